"""What the steps on graphs share: cutting edges by hand, and showing the prediction."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import streamlit as st

from cfx_core.graph.methods import EXACT
from cfx_core.graph.result import Edge, GraphResult, Outcome
from pages.parts.checks import list_of, one_of
from pages.parts.graph.loaded_graph import LoadedGraph
from pages.parts.graph.scene import Frame, make_frame, neighbourhood_frame
from pages.parts.graph.sources import example_graph
from pages.parts.graph.view import Clicked, graph_view
from pages.parts.graph.words import edge_name, probability_text
from pages.parts.learn.lessons.graphs import explain
from pages.parts.learn.step_controls import StepControls


def example(name: str, node: int) -> tuple[LoadedGraph, GraphResult]:
    """An example graph, whose nodes' names are their positions, and one node's fewest cuts."""
    loaded = example_graph(name)
    return loaded, explain(loaded.explainer, node, EXACT.name)


@lru_cache(16)
def frame_with(loaded: LoadedGraph, node: int, *edges: Edge) -> Frame:
    """The node's neighbourhood, with these edges in it."""
    frame = neighbourhood_frame(loaded, node, [loaded.explainer.what_if(node, edges)], None)
    # The node goes in the upper half, where there is room for its label below it.
    up = -1 if frame.places[node][1] > 0 else 1
    places = {at: (x, up * y) for at, (x, y) in frame.places.items()}
    return make_frame(loaded, frame.name, places, frame.edges)


def choose_cuts(
    controls: StepControls, edges: Iterable[Edge], default: Iterable[Edge]
) -> tuple[list[Edge], Callable[[Clicked], None]]:
    """Draw the list of cut edges. Return them, and what a click in the picture should call."""
    by_name = {_spelt(edge): edge for edge in edges}
    control = controls.declare("cut", list(map(_spelt, default)), list_of(one_of(by_name)))
    cut = control.value

    def follow(clicked: Clicked) -> None:
        control.set(sorted(by_name.keys() & map(_spelt, clicked.changed or [])))

    st.multiselect(
        "Cut edges",
        sorted(by_name),
        format_func=lambda name: edge_name(by_name[name]),
        placeholder="None",
        select_all=False,
        **control.widget(),
    )
    return [by_name[name] for name in cut], follow


def draw_graph(
    scene: dict[str, Any],
    height: int,
    on_click: Callable[[Clicked], None] | None = None,
    *,
    is_reset: bool = False,
) -> None:
    """Draw the `scene`, as `graph_view` does. In a lesson, the ring stays on its node."""
    graph_view(scene | {"height": height}, key="learn_graph", on_click=on_click, is_reset=is_reset)


def verdict(outcome: Outcome) -> str:
    """The predicted class and its probability, as Markdown."""
    return f"**{outcome.predicted}** ({probability_text(outcome.probabilities[outcome.predicted])})"


def _spelt(ends: Iterable[Any]) -> str:
    return "-".join(map(str, ends))
