"""The talk's method on a forest small enough to draw."""

from string import ascii_lowercase

import pandas as pd
import streamlit as st

from cfx_core.status import Status
from cfx_core.tabular import TALK_COSTS, Bundle, Result, candidate_table, wording
from pages.parts.charts import ACCENT, MUTED, VIOLET
from pages.parts.learn.layout import headline, html, notes
from pages.parts.learn.lessons import loans, tweaking
from pages.parts.learn.plane import answers, choose_applicant, draw_plane, points
from pages.parts.learn.step_controls import StepControls
from pages.parts.text import synthetic_badge

_EPSILONS = [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0]
_STUCK = {"income": 10, "savings": 10, "epsilon": 0.1}
_COST_TITLES = {name: name.replace("_", " ").capitalize() for name in TALK_COSTS}
_NOTES = {
    "Paths and candidates": r"""
The forest takes a vote: $f(x) = \operatorname{sign} \sum_k h_k(x)$. A **positive path** leads from
a root to a + leaf. For each one in a tree that votes −, move every feature that fails a test to
just past its threshold $\theta$:

$$
x^+_i = \begin{cases} \theta_i - \varepsilon & \text{if it needs } x_i \le \theta_i \\
\theta_i + \varepsilon & \text{if it needs } x_i > \theta_i \end{cases}
$$

This is the path's **ε-satisfactory** instance. Here ε counts standard deviations, and values stay
whole numbers.
""",
    "The winner": r"""
A candidate wins over its own tree, but the others may still outvote it. Of all the candidates
$\Gamma$, keep the cheapest that flips the whole forest:

$$
x' = \arg\min_{x^+ \in \Gamma,\; f(x^+) = +1} \delta(x, x^+)
$$

The method aims at one tree at a time. Where two must change together, it pays too much or finds
nothing. A larger ε sometimes carries a candidate over a second tree's threshold too.
""",
    "Five costs δ": r"""
On standardised features:

- **Feature rate**: the share of features changed
- **Euclidean**: $\lVert x - x' \rVert$
- **Cosine**: $1 - \cos(x, x')$
- **Jaccard**: $1 - |x \cap x'| \,/\, |x \cup x'|$, on sets of (feature, value)
- **Pearson**: $1 - \operatorname{corr}(x, x')$

Two features say little about a correlation: here Pearson is 0 or 2, or 1 where income equals
savings. So ties are common, and only one of the tied gets the star.
""",
}


def draw(controls: StepControls) -> None:
    bundle = loans.three_trees()
    st.markdown(
        "Three trees vote on a loan. **The talk's method moves the applicant just inside each "
        "path that says yes**, and keeps the cheapest move that wins the vote."
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        record = choose_applicant(controls, 55, 30)
        epsilon = controls.slider("ε: how far past a threshold", "epsilon", _EPSILONS, 0.1)
        st.button("A case where it finds nothing", on_click=controls.set, kwargs=_STUCK)
    results = {cost: tweaking.tweak(bundle, record, epsilon, cost) for cost in TALK_COSTS}
    result, best = results["euclidean"], tweaking.optimum(bundle, record)
    found = candidate_table(bundle.explainer, result)
    if result.status is Status.ALREADY_MET:
        found = found[:0]
    found = found.assign(letter=list(ascii_lowercase[: len(found)]))

    for_trees, for_plane = st.columns([3, 2], gap="medium")
    with for_trees.container(gap="xsmall"):
        headline(_in_words(result, best))
        _draw_trees(bundle, result, found)
        st.caption(
            "Left is yes. Solid lines are positive paths. The applicant is in the ringed leaves. "
            "★ wins under that cost."
        )
        if len(found):
            _draw_candidates(found, results)
    with for_plane:
        _draw_plane(bundle, result, best, found)
        synthetic_badge()
    notes(_NOTES)


def _in_words(result: Result, best: Result) -> str:
    if not best.tweaks:
        return "Most trees vote +, so the loan is approved. Lower the income or the savings."
    least = f"{best.tweaks[0].cost:.2f}"
    if not result.tweaks:
        return (
            "No candidate flips the forest, so the talk's method finds nothing. "
            f"Yet there is a way, at a cost of {least}."
        )
    return (
        f"To get the loan, {wording.all_advice(result.tweaks[0])}. "
        f"Its Euclidean cost is {result.tweaks[0].cost:.2f}; the true optimum's is {least}."
    )


def _draw_trees(bundle: Bundle, result: Result, found: pd.DataFrame) -> None:
    row, trees = [result.record.tolist()], []
    for at, tree in enumerate(bundle.model.estimators_):
        own = found[found["tree"] == at]
        leaves = tree.apply(own[loans.FEATURES].to_numpy()) if len(own) else []
        trees.append(
            {
                "root": tweaking.branches(bundle, tree),
                "taken": tree.apply(row)[0],
                "approves": bundle.model.classes_[tree.predict(row)[0]] == bundle.target,
                "letters": dict(zip(leaves, own["letter"], strict=True)),
            }
        )
    html("trees.html", trees=trees)


def _draw_candidates(found: pd.DataFrame, results: dict[str, Result]) -> None:
    winners = {cost: answers(result).to_numpy().tolist() for cost, result in results.items()}
    rows = []
    for each in found.to_dict("records"):
        look, place = "" if each["flips"] else "quiet", [each[name] for name in loans.FEATURES]
        texts = [each["letter"], *map(int, place), "yes" if each["flips"] else "no"]
        costs = [
            (f"{each[cost]:.2f} ★", "marked") if place in won else (f"{each[cost]:.2f}", look)
            for cost, won in winners.items()
        ]
        rows.append([(text, look) for text in texts] + costs)
    columns = ["Path", "Income", "Savings", "Flips it?", *_COST_TITLES.values()]
    html("table.html", title="Candidates", columns=columns, rows=rows)


def _draw_plane(bundle: Bundle, result: Result, best: Result, found: pd.DataFrame) -> None:
    lettered = [
        points(name, rows, symbol, colour, 11)
        | {"mode": "markers+text", "text": rows["letter"].tolist(), "textposition": "top right"}
        for name, rows, symbol, colour in [
            ("flips", found[found["flips"]], "circle", ACCENT),
            ("outvoted", found[~found["flips"]], "x", MUTED),
        ]
    ]
    optimum = points("optimum", answers(best), "diamond", VIOLET, 13)
    moves = [
        {"type": "line", "x0": result.record["income"], "y0": result.record["savings"]}
        | {"x1": income, "y1": savings, "line": {"color": ACCENT, "width": 2}}
        for income, savings in answers(result).to_numpy().tolist()
    ]
    draw_plane(bundle, result, [*lettered, optimum], height=410, shapes=moves)
