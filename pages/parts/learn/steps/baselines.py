"""CF-GNNExplainer and the paper's baselines on one node, beside the talk's table."""

from functools import partial

import pandas as pd
import streamlit as st

from cfx_core.experiments import published
from cfx_core.graph.examples import EXAMPLES
from cfx_core.graph.methods import CF_GNN, EXACT, METHODS
from cfx_core.graph.result import GraphResult
from cfx_core.workers import here_if_quick
from pages.parts.graph.scene import scene, true_motif
from pages.parts.graph.sources import example_graph
from pages.parts.graph.words import METHOD_TITLES, sentence
from pages.parts.jobs import shared_job_result
from pages.parts.learn.cutting import draw_graph, frame_with
from pages.parts.learn.layout import headline, html, notes
from pages.parts.learn.lessons.graphs import every_method
from pages.parts.learn.step_controls import StepControls
from pages.parts.text import synthetic_badge

_NODES = {"tree-cycles": 529, "tree-grid": 552, "ba-shapes": 304}
_NOTES = {
    "Four measures": r"""
- **Fidelity** ↓: the share of nodes whose prediction did *not* change, so 0 is best.
- **Size** ↓: the edges removed, on average.
- **Sparsity** ↑: $1 - \text{size} \,/\, \text{edges in } A_v$.
- **Accuracy** ↑: how far the removed edges lie within the planted shapes.

The last three count only the nodes that flipped.
""",
    "Reading the talk's table": """
Each graph has shapes planted in it, so the right explanation is known. The models are GCNs of three
layers, 20 units wide, and at least 87% accurate in the talk.

Random always flips the node, but by wrecking its surroundings. CF-GNNExplainer flips most nodes
with a few edges, nearly all in the shape. [Experiments](experiments?data=graphs) has our own table
and the histograms of sizes.
""",
}


def draw(controls: StepControls) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        name = controls.choice(
            "Graph", "graph", _NODES, "tree-grid", format_func=published.GRAPHS.__getitem__
        )
        method = controls.declare_choice("method", METHOD_TITLES, CF_GNN.name).draw(
            st.selectbox, "Method", format_func=METHOD_TITLES.__getitem__, width=200
        )
        st.markdown(METHODS[method].summary, width="stretch")
    loaded, node = example_graph(name), _NODES[name]
    results = shared_job_result(
        f"learn_{name}", here_if_quick(partial(every_method, loaded.explainer, node))
    )
    for_graph, for_table = st.columns(2, gap="medium")
    if results:
        result = results[method]
        with for_graph:
            frame = frame_with(
                loaded, node, *results[CF_GNN.name].removed, *results[EXACT.name].removed
            )
            drawn = scene(loaded, frame, node, result.after, band=true_motif(loaded, frame, node))
            draw_graph(drawn, 400, is_reset=controls.address.is_reset)
        with for_table.container(gap="xsmall"):
            headline(sentence(result, result.after, None))
            _draw_table(name, method, results)
            st.caption(
                f"“Cuts here” is computed for node {node}; some may lie outside the picture. The "
                "other columns are **the talk's figures**, over all its test nodes.\n\n"
                + EXAMPLES[name].about
            )
            synthetic_badge()
    notes(_NOTES)


def _draw_table(name: str, chosen: str, results: dict[str, GraphResult]) -> None:
    figures = (
        published.graph_table().set_index(["graph", "method"]).loc[name].reindex(METHOD_TITLES)
    )
    rows = []
    for method, title in METHOD_TITLES.items():
        talks = ["–" if pd.isna(value) else f"{value:.2f}" for value in figures.loc[method]]
        texts = [title, results[method].after.size or "no flip", *talks]
        rows.append([(text, "marked" if method == chosen else "") for text in texts])
    columns = ["Method", "Cuts here", *map(str.capitalize, published.METRICS)]
    html("table.html", title="Methods", columns=columns, rows=rows)
