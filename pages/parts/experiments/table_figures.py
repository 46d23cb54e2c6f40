"""The talk's figures for a table."""

from itertools import pairwise

import numpy as np
import streamlit as st

from cfx_core.experiments import published
from cfx_core.experiments.report import Report
from cfx_core.text import counted
from pages.parts.experiments import charts
from pages.parts.experiments.choices import choose, open_tab
from pages.parts.experiments.words import share
from pages.parts.links import Address
from pages.parts.text import plain

_EPSILONS = {epsilon: f"{epsilon:g}" for epsilon in published.COVERAGE}
_EPSILON_AXIS = "ε, in standard deviations"
_OURS, _EXACT = "Feature tweaking", "Exact search"
_COSTS = {
    "euclidean": ("Euclidean", "The straight-line distance, in standard deviations."),
    "feature_rate": ("Feature rate", "The share of the features that change."),
    "cosine": ("Cosine", "1 minus the cosine of the angle between the two records."),
    "jaccard": ("Jaccard", "1 minus the Jaccard similarity of the two records' sets of values."),
    "pearson": ("Pearson", "1 minus the correlation between the two records."),
}
_MINIMISED = ("euclidean", "feature_rate")
_BIN_STARTS = [0, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000]
_THEIR_DATA = "1,500 real ads from Yahoo Gemini, which are private"
_ORIGINS = {
    "ads": "The model learnt from {rows:,} synthetic ads.",
    "diabetes": "The model learnt from {rows:,} synthetic patients.",
    "cancer": "Real data: Wisconsin Diagnostic Breast Cancer (Wolberg, Street and Mangasarian).",
}


def draw_table_figures(name: str, report: Report, address: Address) -> None:
    """Draw a tab for each figure, from the `report` on the table called `name`."""
    figures = {
        "Coverage": _coverage,
        "Tweaks per record": _tweaks,
        "Costs": _costs,
        "Models": _models,
        "Settings": _settings,
    }
    title, tab = open_tab(address, "figure", list(figures))
    with tab:
        figures[title](report, address)
    facts = report.settings
    looked_at = facts["rows looked at"]
    among = f", among {counted(looked_at, 'row')} looked at" if looked_at < facts["rows"] else ""
    lacking = facts["rows that lack it"]
    st.caption(
        plain(
            f"{_ORIGINS.get(name, '').format(rows=facts['rows'])} {facts['model']} "
            f"Tweaked towards {facts['wanted']}: {counted(facts['explained'], 'record')}, drawn at "
            f"random from {lacking:,} that {'lacks' if lacking == 1 else 'lack'} it{among}."
        )
    )


def _coverage(report: Report, address: Address) -> None:
    table = report.tables["coverage"]
    ours, exact = table[table["method"] == "epsilon"], table[table["method"] == "exact"].iloc[0]
    best = ours.loc[ours["coverage"].idxmax()]
    st.subheader(
        f"At its best ε, feature tweaking flips {share(best['coverage'])} of the records. "
        f"The exact search flips {share(exact['coverage'])}.",
        anchor=False,
    )
    for_chart, for_words = st.columns([5, 2], gap="medium")
    with for_chart:
        shown, steps = {"texttemplate": "%{y:.0%}", "yhoverformat": ".1%"}, _EPSILONS.values()
        theirs = published.COVERAGE.values()
        traces = [
            charts.bars(_OURS, steps, ours["coverage"], charts.OURS, offsetgroup=0, **shown),
            charts.bars(
                "Published (real ads)", steps, theirs, charts.PUBLISHED, offsetgroup=1, **shown
            )
            | {"texttemplate": "%{y:.1%}"},
            charts.bars(_EXACT, ["no ε"], [exact["coverage"]], charts.EXACT, **shown)
            | {"offsetgroup": 0, "offset": -0.2, "width": 0.4},
        ]
        charts.draw(
            report,
            traces,
            "coverage",
            "Coverage against ε",
            x=_EPSILON_AXIS,
            y="Records flipped",
            tickformat=".0%",
            range=[0, 1.08],
        )
    proofs = f"it proves its result for {share(exact['proven'])} of the records"
    proofs = proofs if exact["proven"] else "none of these is proven to be the smallest"
    for_words.markdown(
        "**Coverage** is the share of records for which some tweak flips the whole model.\n\n"
        f"**Published** is the talk's figure, on {_THEIR_DATA}. These are other data, so "
        "compare the shapes, not the heights.\n\n"
        f"The exact search needs no ε. The model confirms each of its answers, and {proofs}."
    )


def _tweaks(report: Report, address: Address) -> None:
    headline = st.empty()
    for_chart, for_words = st.columns([5, 2], gap="medium")
    with for_words:
        titles = {epsilon: f"ε = {text}" for epsilon, text in _EPSILONS.items()}
        epsilon = choose(address, "epsilon", "ε", titles, default=0.1)
        st.markdown(
            "Each positive path of each tree proposes a tweak. This counts the different ones "
            "that flip the whole model.\n\nThe exact search lists no candidates: it goes "
            "straight to the cheapest change."
        )
    records = report.tables["records"]
    counts = {each: records["tweaks"][records["epsilon"] == each].astype(int) for each in _EPSILONS}
    shares = {
        each: np.histogram(tweaks, [*_BIN_STARTS, np.inf])[0] / len(tweaks)
        for each, tweaks in counts.items()
    }
    headline.subheader(
        f"With ε = {epsilon:g}, the median number of tweaks that work is "
        f"{counts[epsilon].median():,.0f}, and {share(shares[epsilon][0])} of records have none.",
        anchor=False,
    )
    ranges = [f"{low}–{high - 1}" for low, high in pairwise(_BIN_STARTS[1:])]
    bins = ["none", *ranges, f"{_BIN_STARTS[-1]}+"]
    with for_chart:
        charts.draw(
            report,
            [charts.bars(_OURS, bins, shares[epsilon], charts.OURS, texttemplate="%{y:.0%}")],
            "tweaks-per-record",
            "How many tweaks work for each record",
            x="Tweaks that work",
            y="Records",
            tickformat=".0%",
            range=[0, 1.1 * np.max(list(shares.values()))],  # the same for every ε
        )


def _costs(report: Report, address: Address) -> None:
    headline = st.empty()
    for_chart, for_words = st.columns([5, 2], gap="medium")
    with for_words:
        cost = choose(address, "cost", "Cost", {name: words[0] for name, words in _COSTS.items()})
    title, definition = _COSTS[cost]
    table = report.tables["costs"]
    table = table[table["cost"] == cost]
    if not table["records"].any():
        headline.subheader("Feature tweaking flips no record, so it has no costs.", anchor=False)
        return
    best = table.loc[table["feature tweaking"].idxmin()]
    headline.subheader(
        f"{title} cost is least at ε = {best['epsilon']:g}: {best['feature tweaking']:.3g} for "
        f"feature tweaking, and {best['exact']:.3g} for the exact search.",
        anchor=False,
    )
    meaning = (
        f"{definition}\n\nEach point is the mean of the cheapest tweaks, over the records that "
        "both methods flip at that ε."
    )
    if cost not in _MINIMISED:
        meaning += (
            " The exact search does not minimise this cost: its answers are only measured by it."
        )
    for_words.markdown(meaning)
    steps = [
        f"{epsilon:g}<br>({count:,})"
        for epsilon, count in zip(table["epsilon"], table["records"], strict=True)
    ]
    with for_chart:
        traces = [
            charts.line(_OURS, steps, table["feature tweaking"], charts.OURS),
            charts.line(_EXACT, steps, table["exact"], charts.EXACT),
        ]
        alt = f"{title} cost against ε"
        charts.draw(
            report, traces, "costs", alt, x="ε (and the number of records)", y=f"{title} cost"
        )


def _models(report: Report, address: Address) -> None:
    if "models" not in report.tables:
        st.info(plain(report.settings["models not compared"]), icon=":material/info:")
        return
    score, trials = report.settings["score"], report.tables["models"]
    chosen = trials.loc[trials.groupby("model", sort=False)["cross-validated"].idxmax()]
    best = chosen.sort_values(["held out", "cross-validated"], ascending=False).iloc[0]
    st.subheader(
        f"Best on held-out rows: {best['model'].lower()}, with an {score} of "
        f"{best['held out']:.3f}.",
        anchor=False,
    )
    for_chart, for_words = st.columns([5, 2], gap="medium")
    names = [
        f"{model.replace('Gradient-boosted trees', 'GBDT')}<br>depth {depth}"
        for model, depth in zip(chosen["model"], chosen["depth"], strict=True)
    ]
    with for_chart:
        traces = [
            charts.bars(title, names, chosen[column], colour, texttemplate="%{y:.3f}")
            for title, column, colour in (
                ("10-fold cross-validation", "cross-validated", charts.PALE),
                ("Held-out rows", "held out", charts.OURS),
            )
        ]
        charts.draw(report, traces, "models", f"Each model's {score}", x="Model", y=score)
    for_words.markdown(
        "Cross-validation on four fifths of the rows picks each model's depth, and the last fifth "
        "tests it. GBDT (gradient-boosted trees) and the forest have 100 trees here.\n\n"
        f"**Published:** the talk's best was {published.BEST_MODEL}, on {_THEIR_DATA}."
    )
    with st.expander("Every depth tried"):
        st.dataframe(trials.round(3), hide_index=True, placeholder="", alt="Every depth tried")


def _settings(report: Report, address: Address) -> None:
    st.dataframe(report.settings_table(), hide_index=True, alt="The settings")
