"""How a GCN sees a node: rings of hops, and the matrices A, P and P ⊙ A."""

from typing import Any

import streamlit as st

from cfx_core.graph.result import Outcome
from cfx_core.text import counted
from pages.parts.charts import ACCENT
from pages.parts.graph.loaded_graph import LoadedGraph
from pages.parts.graph.scene import make_frame, scene
from pages.parts.graph.words import sentence
from pages.parts.learn.cutting import choose_cuts, draw_graph, example, verdict
from pages.parts.learn.layout import headline, html, notes
from pages.parts.learn.lessons.graphs import Rings, rings
from pages.parts.learn.step_controls import StepControls
from pages.parts.text import synthetic_badge

_NODE, _LAYERS = 529, 3
_MEANINGS = {"A": "the edges", "P": "0 cuts an edge", "P ⊙ A": "what is left"}
_NOTES = {
    "A layer is a hop": r"""
A graph neural network labels each node from its surroundings. In a graph convolutional network
(GCN), each layer blends a node's features $X$ with its neighbours':

$$
f(A, X; W) = \operatorname{softmax}\big[\tilde D^{-1/2} (A + I)\, \tilde D^{-1/2} X W\big]
$$

$A$ marks the edges, $I$ lets a node hear itself, $\tilde D$ holds the degrees of $A + I$, and $W$
is learnt. This model has three layers, so it hears three rings. Edges that leave the last ring
count too, through the degrees.
""",
    "Cutting is multiplying": r"""
Here all nodes have the same features, so only edges can explain anything. Keep the part $A_v$
around the node $v$, and multiply it, cell by cell, by a matrix $P$ of ones and zeros:

$$
g(A_v, X_v, W; P) = \operatorname{softmax}\big[\bar D_v^{-1/2} (P \odot A_v + I)\,
\bar D_v^{-1/2} X_v W\big]
$$

The weights stay as they are, and the degrees $\bar D_v$ are counted again. A counterfactual is a
$P$, with as few zeros as can be, for which $g$ disagrees with $f$.
""",
}


def draw(controls: StepControls) -> None:
    loaded, result = example("tree-cycles", _NODE)
    around = rings(loaded.explainer, _NODE)
    st.markdown(
        "This graph network tells nodes on a cycle from nodes in a tree, by the edges alone. "
        "**Each layer lets it hear one hop further.** Click or tap an edge to cut or restore it."
    )
    for_graph, for_matrices = st.columns([2, 3], gap="medium")
    with for_matrices.container(gap="xsmall"):
        with st.container(horizontal=True, gap="medium"):
            hops = controls.slider(
                "Hops from the node", "hops", range(1, _LAYERS + 1), _LAYERS, width=200
            )
            cut, on_click = choose_cuts(controls, around.edges, result.removed)
        outcome, matrices = loaded.explainer.what_if(_NODE, cut), around.matrices(hops, cut)
        kept = matrices["P"].to_dict("list")
        heard = f"With {counted(hops, 'layer')}, node {_NODE} hears {len(kept) - 1} others."
        effect = sentence(result, outcome, None) if cut else "Nothing is cut, so P is all ones."
        with_all_layers = f"With all {_LAYERS}, the model predicts {outcome.predicted}."
        headline(effect if hops == _LAYERS else f"{heard} {with_all_layers}")
        html("matrices.html", matrices=matrices, meanings=_MEANINGS, kept=kept)
        st.markdown(
            f"{heard} On A the model predicts {verdict(result.before)}; on P ⊙ A, "
            f"{verdict(outcome)}."
            if hops == _LAYERS
            else f"{heard} This model has {_LAYERS}, so it hears more than these matrices show."
        )
        synthetic_badge()
    with for_graph:
        drawn = _scene(loaded, around, outcome, hops)
        draw_graph(drawn, 440, on_click, is_reset=controls.address.is_reset)
    notes(_NOTES)


def _scene(loaded: LoadedGraph, around: Rings, outcome: Outcome, hops: int) -> dict[str, Any]:
    frame = make_frame(loaded, "rings", around.places(), around.edges)
    drawn = scene(loaded, frame, _NODE, outcome)
    for node in drawn["nodes"]:
        node["opacity"] = 1 if around.hops[node["id"]] <= hops else 0.25
    radii = {around.hops[node["id"]]: abs(complex(node["x"], node["y"])) for node in drawn["nodes"]}
    return drawn | {
        "rings": [radii[away] for away in range(1, hops + 1)],
        "ringColor": ACCENT,
    }
