"""Does the advice on ads work? Promised lift against measured, on real headline tests."""

import pandas as pd
import streamlit as st

from cfx_core.experiments.examples import FOLDER
from cfx_core.experiments.report import Report
from pages.parts.charts import ACCENT, INDIGO, MUTED, Trace, draw_chart
from pages.parts.controls import Choice
from pages.parts.experiments.datasets import HEADLINES
from pages.parts.experiments.running import draw_downloads
from pages.parts.links import Address

_STORIES = {"all": "All stories", "final": "The fifth kept from tuning"}
_SHOWN = Choice("experiments", "stories", _STORIES)
_MEASURED = "Measured, with 95% interval"
_LIFT_AXIS = {"tickformat": "+.0%", "zeroline": True}


def draw_headline_figures(address: Address) -> None:
    """Draw the stored trial of the model of wording."""
    report = Report.load(FOLDER / HEADLINES)
    address.keep(_SHOWN)
    with st.container(horizontal=True, vertical_alignment="center"):
        stories = _SHOWN.draw(
            st.segmented_control,
            "Stories",
            format_func=_STORIES.__getitem__,
            required=True,
            wrap=True,
            label_visibility="collapsed",
        )
        draw_downloads(HEADLINES, lambda: report)
    winners, scores, plans = (
        report.tables[name].query("stories == @stories", local_dict={"stories": stories})
        for name in ("winners", "scores", "plans")
    )
    followed, won = plans.iloc[-1], winners.iloc[0]
    st.subheader(
        f"Plans promised {followed.promised:+.0%} clicks, and headlines that followed them got "
        f"{followed.measured:+.0%}.",
        anchor=False,
    )
    st.markdown(
        f"Of {won.pairs:,} pairs with a clear winner, the model picked {won.right:.0%} "
        f"({won.low:.0%} to {won.high:.0%}). Each story was judged by a model that never saw it."
    )
    for_plans, for_scores = st.columns(2, gap="large")
    with for_plans:
        _draw_plans(plans)
    with for_scores:
        _draw_scores(scores)
    st.caption(
        "These are news headlines of 2013 to 2015, not product ads. Nobody was given a plan: the "
        "other headlines of the same test stand for rewrites, and differ in other words too. "
        f"{report.settings['credit']}"
    )


def _draw_plans(plans: pd.DataFrame) -> None:
    st.markdown("##### Plans", anchors=False)
    promised = plans.dropna(subset="promised")
    promise = {
        "type": "scatter",
        "name": "Promised",
        "mode": "markers",
        "x": list(promised["followed"]),
        "y": list(promised["promised"]),
        "marker": {"symbol": "line-ew", "size": 50, "line": {"color": INDIGO, "width": 3}},
    }
    draw_chart(
        "headline_plans",
        "The lift of headlines that took no, some or every step of a plan, and the plan's promise",
        [_measured(plans, "followed"), promise],
        height=320,
        can_save=True,
        legend={"itemsizing": "constant"},
        xaxis={"title": {"text": "Steps of the plan that a headline took"}},
        yaxis=_LIFT_AXIS | {"title": {"text": "Clicks against the original"}},
    )
    followed = plans.iloc[-1]
    st.caption(
        f"{followed.pairs:,} rewrites took every step. The lift is an average: "
        f"{followed.won:.0%} of them beat the original."
    )


def _draw_scores(scores: pd.DataFrame) -> None:
    st.markdown("##### Scores", anchors=False)
    ends = [0, scores["promised"].max()]
    promise = {"type": "scatter", "name": "Promised", "mode": "lines", "x": ends, "y": ends}
    draw_chart(
        "headline_scores",
        "Measured lift against promised lift, for pairs of headlines in bands of promised lift",
        [_measured(scores, "promised"), promise | {"line": {"color": INDIGO, "width": 2}}],
        height=320,
        can_save=True,
        xaxis=_LIFT_AXIS | {"title": {"text": "Promised lift"}},
        yaxis=_LIFT_AXIS | {"title": {"text": "Measured lift"}},
    )
    kept = scores["promised"].between(scores["low"], scores["high"]).sum()
    st.caption(
        f"{scores['pairs'].sum():,} pairs from the same test. The promise is inside the interval "
        f"in {kept} of {len(scores)} bands."
    )


def _measured(table: pd.DataFrame, along: str) -> Trace:
    above, below = table["high"] - table["measured"], table["measured"] - table["low"]
    return {
        "type": "scatter",
        "name": _MEASURED,
        "mode": "markers",
        "x": list(table[along]),
        "y": list(table["measured"]),
        "marker": {"color": ACCENT, "size": 11},
        "error_y": {"array": list(above), "arrayminus": list(below), "color": MUTED},
    }
