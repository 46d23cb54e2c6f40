"""Why the problem is hard, and which paths a spatial index lets the search skip."""

import numpy as np
import streamlit as st

from cfx_core.status import Status
from cfx_core.tabular import candidate_table, paths_looked_up
from pages.parts.charts import ACCENT, MUTED, VIOLET
from pages.parts.learn.layout import headline, notes, opening, synthetic
from pages.parts.learn.lessons import loans, tweaking
from pages.parts.learn.plane import answers, choose_applicant, draw_plane, points
from pages.parts.learn.step_controls import StepControls

_EPSILON = 0.1
_NOTES = {
    "Why it is hard": r"""
Each tree is a formula: *this path, or that one, or that one*, where a path is an *and* of tests.
To flip the forest, one record must satisfy most of these formulas at once. That is a
satisfiability problem (the talk names DNF-MAXSAT), and it is **NP-hard**.

With $K$ trees of depth $d$, there are up to $2^{dK}$ choices of leaves. The talk's method tries
at most $K \cdot 2^d$ candidates, and gives up the promise of the best answer.
""",
    "What the index skips": r"""
A positive path is a box $B$. Its candidate lies inside, so it costs at least the distance to the
box:

$$
\delta(x, x^+) \ge \min_{z \in B} \lVert x - z \rVert
$$

An R-tree hands out the boxes nearest first. Once the next box is further off than the best answer
so far, the rest can stay shut. This holds for the Euclidean cost, and pays on few features.
""",
}


def draw(controls: StepControls) -> None:
    for_controls, for_picture = opening(
        "A real forest has thousands of positive paths, and so thousands of candidates to check. "
        "**A spatial index finds the near ones without looking at the rest.** Grow the forest."
    )
    with for_controls:
        bundle = loans.grown_forest(controls.slider("Trees", "trees", [3, 10, 30, 100], 30))
        with st.container(horizontal=True):
            record = choose_applicant(controls, 30, 30)
        power = round(tweaking.leaf_choices(bundle))
        st.markdown(f"Ways to pick a leaf in every tree: about $10^{{{power}}}$")
    result = tweaking.tweak(bundle, record, _EPSILON)
    found = candidate_table(bundle.explainer, result)
    boxes = tweaking.nearest_points(bundle, result, found)
    is_opened = found.index.isin(paths_looked_up(bundle.explainer, result))
    with for_picture:
        if result.status is Status.ALREADY_MET:
            headline("This loan is approved already. Lower the income or the savings.")
            draw_plane(bundle, result, [], height=390)
        else:
            skipped = (~is_opened).sum()
            headline(
                f"Of {len(found):,} candidates, {is_opened.sum():,} have a box within the "
                f"winner's distance. The index skips the other {skipped:,}, or "
                f"{skipped / len(found):.0%}."
                if result.tweaks
                else f"None of the {len(found):,} candidates flips the forest, so none is skipped."
            )
            traces = [
                points("skipped", boxes[~is_opened].drop_duplicates(), "x", MUTED, 5),
                points("checked", boxes[is_opened].drop_duplicates(), "circle", ACCENT, 7),
                points("winner", answers(result), "star", VIOLET, 18),
            ]
            reach = [
                _reach(
                    record,
                    tweak.cost * np.array([each.spread for each in bundle.explainer.features]),
                )
                for tweak in result.tweaks
            ]
            draw_plane(bundle, result, traces, height=390, shapes=reach)
        st.caption(
            "Each mark is a path's box, at its nearest point to the applicant. The dotted ring is "
            f"the winner's distance, at ε = {_EPSILON}."
        )
        synthetic(f"A forest trained on {len(bundle.table)} made-up loans.")
    notes(_NOTES)


def _reach(record: dict[str, int], radii: list[float]) -> dict:
    (x, y), (across, up) = record.values(), radii
    box = {"x0": x - across, "x1": x + across, "y0": y - up, "y1": y + up}
    return {"type": "circle", "line": {"color": ACCENT, "dash": "dot"}} | box
