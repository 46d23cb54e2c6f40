"""CF-GNNExplainer, one iteration at a time."""

from functools import partial

import numpy as np
import streamlit as st

from cfx_core.graph.result import GraphResult, Steps
from cfx_core.text import counted
from cfx_core.workers import here_if_quick
from pages.parts.charts import ACCENT, AMBER, MUTED, RED, horizontal_line
from pages.parts.checks import number
from pages.parts.graph.loaded_graph import LoadedGraph
from pages.parts.graph.scene import scene
from pages.parts.graph.words import edge_name
from pages.parts.jobs import shared_job_result
from pages.parts.learn.cutting import draw_graph, example, frame_with, verdict
from pages.parts.learn.layout import headline, notes
from pages.parts.learn.lessons.graphs import BETAS, ITERATIONS, every_beta, smallest_flip
from pages.parts.learn.player import draw_run_chart, move_cursor, player
from pages.parts.learn.step_controls import StepControls
from pages.parts.links import Address
from pages.parts.text import synthetic_badge

_NODES = [549, 552, 551]
_LAST = ITERATIONS - 1
_ACROSS = {"title": {"text": "Iteration"}, "range": [0, _LAST]}
_NOTES = {
    "Two losses pull against each other": r"""
$$
\mathcal L = \mathcal L_{pred} + \beta\, \mathcal L_{dist}
$$

$\mathcal L_{pred}$ is the log-probability of the first prediction, so lowering it fades the edges
that support that class. It is switched off, to 0, while the class is flipped.

$\mathcal L_{dist} = \sum_e \big(1 - \sigma(\hat P_e)\big)$ is a soft count of the cut edges, and
pulls them all back. With $\beta = 0$ needless cuts stay. With a large $\beta$ nothing is cut.
""",
    "The algorithm": r"""
Zeros and ones have no gradient, so learn a real number $\hat P_e$ for each edge, starting at 1.
Then repeat:

1. Threshold: $P_e = 1$ if $\sigma(\hat P_e) \ge \tfrac12$, else 0.
2. If $P \odot A_v$ flips the prediction with fewer cuts than any before, keep it.
3. Step down the loss: $\hat P \leftarrow \hat P - \alpha \nabla_{\hat P} \mathcal L$.

Here $\alpha$ is 0.1, with momentum 0.9. The descent may miss the fewest cuts, or all of them.
""",
}


def draw(controls: StepControls) -> None:
    with st.container(horizontal=True, gap="medium"):
        st.markdown(
            "**Let gradient descent choose the cuts.** Each edge gets a mask from 0 to 1, and is "
            "cut while that is under one half. Press Play, then try another β.",
            width=420,
        )
        beta = controls.slider("β: the price of a cut", "beta", BETAS, 0.1)
        node = controls.choice("Node of Tree-Grid", "node", _NODES, _NODES[0])
    loaded, fewest = example("tree-grid", node)
    chosen = controls.declare("iteration", _LAST, number(0, _LAST))
    # All at once, so that moving β waits for nothing.
    work = here_if_quick(partial(every_beta, loaded.explainer, node))
    runs = shared_job_result(f"learn_masks_{node}", work)
    if runs is None or (steps := runs[beta].steps) is None:
        return
    for_graph, for_masks, for_losses = st.columns([9, 5, 5])
    with for_graph:
        draw_iteration = partial(_draw_iteration, loaded, node, steps, fewest, controls.address)
        player(chosen, "Iteration", _LAST, draw_iteration, stride=2, seconds=0.35)
    with for_masks:
        _draw_masks(steps)
        synthetic_badge()
    with for_losses:
        _draw_losses(steps)
    notes(_NOTES)


def _draw_iteration(
    loaded: LoadedGraph, node: int, steps: Steps, fewest: GraphResult, address: Address, at: int
) -> None:
    masks = dict(zip(steps.edges, steps.mask[at].tolist(), strict=True))
    outcome = loaded.explainer.what_if(node, [edge for edge in masks if masks[edge] < 0.5])
    drawn = scene(loaded, frame_with(loaded, node, *masks), node, outcome)
    for edge in drawn["edges"]:
        mask = masks[edge["from"], edge["to"]]
        edge["title"] = f"Edge {edge_name((edge['from'], edge['to']))}\nMask: {mask:.2f}"
        if mask >= 0.5:
            edge["width"] = 1 + 12 * (mask - 0.5)
    now = "flips to" if steps.flipped[at] else "still predicts"
    with st.container(gap="xsmall"):
        headline(f"With {counted(outcome.size, 'edge')} cut, the model {now} {verdict(outcome)}.")
        draw_graph(drawn, 270, is_reset=address.is_reset)
        st.markdown(f"{_best_so_far(steps, at)} The proven minimum is {fewest.after.size}.")
    move_cursor(at / _LAST)


def _best_so_far(steps: Steps, at: int) -> str:
    if (best := smallest_flip(steps, at)) is None:
        return "Nothing has flipped it so far."
    cuts, when = best
    return f"Smallest flip so far: **{counted(cuts, 'edge')}**, at iteration {when}."


def _draw_masks(steps: Steps) -> None:
    # Two traces with gaps draw far sooner than one for each edge.
    masks = np.vstack([steps.mask, np.full(len(steps.edges), np.nan)]).T
    is_cut = (steps.mask < 0.5).any(axis=0)
    lines = [
        {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "line": line}
        | {"x": np.tile(np.arange(ITERATIONS + 1), which.sum()), "y": masks[which].ravel()}
        for which, line in [
            (~is_cut, {"color": MUTED, "width": 1}),
            (is_cut, {"color": RED, "width": 3}),
        ]
    ]
    draw_run_chart(
        "masks",
        "Each edge's mask at each iteration",
        lines,
        height=420,
        showlegend=False,
        xaxis=_ACROSS,
        yaxis={"range": [0, 1], "title": {"text": "Each edge's mask. Thick red: it gets cut"}},
        shapes=[horizontal_line(0.5)],
    )


def _draw_losses(steps: Steps) -> None:
    lines = [
        {"type": "scatter", "mode": "lines", "name": name, "y": loss, "yaxis": axis}
        | {"line": {"color": colour}, "hoverinfo": "skip"}
        for name, loss, colour, axis in [
            ("prediction", steps.prediction_loss, ACCENT, "y"),
            ("distance", steps.distance_loss, AMBER, "y2"),
        ]
    ]
    lowest, highest = float(steps.prediction_loss.min()), float(steps.distance_loss.max())
    draw_run_chart(
        "losses",
        "The prediction loss and the distance loss at each iteration",
        lines,
        height=420,
        showlegend=False,
        xaxis=_ACROSS | {"anchor": "y2"},
        yaxis={"domain": [0.55, 1], "range": [1.1 * lowest, -0.1 * lowest]}
        | {"title": {"text": "Prediction loss"}},
        yaxis2={"domain": [0, 0.45], "range": [0, 1.1 * highest], "fixedrange": True}
        | {"title": {"text": "Distance loss"}},
    )
