"""What a visitor has chosen on one graph: the node, the edges to keep, and changes by hand."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import streamlit as st

from cfx_core.graph.layout import MOST_NODES_IN_WHOLE_VIEW
from cfx_core.graph.methods import METHODS
from cfx_core.graph.result import Edge, GraphResult, Outcome
from pages.parts.checks import PAIR_SEPARATOR, list_of
from pages.parts.controls import Choice, Control, mirror
from pages.parts.graph.loaded_graph import LoadedGraph
from pages.parts.graph.scene import Frame
from pages.parts.graph.view import Clicked
from pages.parts.links import Address
from pages.parts.memory import remembered
from pages.parts.text import plain

_MOST_NODES_IN_LIST = 5000
_LONGEST_SHORT_ID = 12
_SHOW = Choice("graph", "show", ["Neighbourhood", "Whole graph"])


class Selection:
    """The choices on one graph, which are controls, and the answer and picture last made for them.

    Attributes:
        protected: The edges that an answer must leave as they are.
        by_hand: The edges that the visitor changed, shown in place of the answer, or None.
        question: What `result` answers.
        failed_removal: The search without new edges, if it failed and `result` allows them.
        frame: The part of the graph that was last drawn.
    """

    def __init__(self, page: str, loaded: LoadedGraph) -> None:
        self.page, self.loaded = page, loaded
        start, scope = loaded.explainer.nodes[loaded.start], loaded.graph_key
        edges = list_of(self._check_edge)
        self._node = Control(page, "node", start, self._check_node, scope=scope)
        self.protected: Control[list[Edge]] = Control(page, "keep", [], edges, scope=scope)
        self.by_hand: Control[list[Edge] | None] = Control(
            page, "by_hand", None, lambda each: None if each is None else edges(each), scope=scope
        )
        self._subject: Hashable = None
        self.question: Hashable = None
        self.result: GraphResult | None = None
        self.failed_removal: GraphResult | None = None
        self.frame: Frame | None = None

    @property
    def node_id(self) -> Hashable:
        return self._node.value

    @property
    def node(self) -> int:
        """The node's position in the graph."""
        return self.loaded.explainer.nodes.position(self.node_id)

    @property
    def shown(self) -> Outcome:
        """The changes in the picture."""
        edges = self.by_hand.value
        if self.result and edges is None:
            return self.result.after
        return remembered(
            f"{self.page}_by_hand",
            (self.loaded.key, self.node_id, *(edges or [])),
            lambda: self.loaded.explainer.what_if(self.node_id, edges or []),
        )

    @property
    def is_off_answer(self) -> bool:
        """Whether the picture shows other changes than the search's first answer."""
        return self.result is not None and self.shown.changes != self.result.after.changes

    @property
    def timed_out(self) -> bool:
        """Whether the clock ended a search for this answer."""
        return any(each and each.timed_out for each in (self.failed_removal, self.result))

    def shown_result(self, target: Hashable | None = None) -> GraphResult | None:
        """The result with the shown changes as its answer, or None if they are no such answer.

        What the exact search says of its answer holds for any other that is as small, reaches
        the `target` and leaves the protected edges alone.
        """
        result, shown = self.result, self.shown
        if result is None or not self.is_off_answer:
            return result
        has_flipped = shown.predicted != result.before.predicted
        is_as_good = (
            METHODS[result.method].is_exact
            and shown.size == result.after.size
            and has_flipped
            and target in (None, shown.predicted)
            and not any(edge in self.protected.value for _, edge in shown.changes)
        )
        return replace(result, answers=[shown]) if is_as_good else None

    def keep_question(self, address: Address) -> None:
        """Let the node and the protected edges follow the link."""
        # Set even to its default, so that a project holds it: the node to open on may change.
        self._node.set(address.keep(self._node))
        address.keep(self.protected)

    def start_question(self, question: Hashable) -> None:
        """Drop the last answer. Changes by hand go only with their node, or for a new rule."""
        if self._subject not in (None, self._current_subject()):
            self.by_hand.reset()
        self._subject = self._current_subject()
        self.question, self.result, self.failed_removal = question, None, None

    def show(self, edges: list[Edge] | None) -> None:
        """Show these changes in place of the answer, or the answer for None."""
        is_answer = (
            edges is not None
            and self.result is not None
            and self.result.node == self.node_id
            and set(edges) == {edge for _, edge in self.result.after.changes}
        )
        self.by_hand.set(None if is_answer else edges)
        self._subject = self._current_subject()

    def protect(self, edge: Edge) -> None:
        """Rule out changing this edge."""
        self.protected.set([*self.protected.value, edge])

    def go_to(self, name: str) -> None:
        """Ask about the node with this id, as typed."""
        nodes = self.loaded.explainer.nodes
        name = name if name in nodes else name.strip()  # GraphML ids can have spaces around them
        if name in nodes:
            self._node.set(self._check_node(name))
        else:
            st.toast(f"This graph has no node {plain(name)}.", icon=":material/search_off:")

    def follow(self, clicked: Clicked) -> None:
        """Ask about the node, and show the changes, that were clicked in the picture."""
        names = self.loaded.explainer.nodes
        self._node.set(names[clicked.node])
        if clicked.changed is None:
            self.show(None)
        else:
            self.show([(names[one], names[other]) for one, other in sorted(clicked.changed)])

    def _current_subject(self) -> Hashable:
        return (self.node_id, *self.protected.value)

    def _check_node(self, written: Any) -> Hashable:
        nodes = self.loaded.explainer.nodes
        return nodes[nodes.position(written)]

    def _check_edge(self, written: Any) -> Edge:
        # Only the example graphs have links, and they number their nodes: no id has a dash.
        ends = written if isinstance(written, list) else str(written).split(PAIR_SEPARATOR)
        nodes = self.loaded.explainer.nodes
        one, other = sorted(set(map(nodes.position, ends)))
        return nodes[one], nodes[other]


def current_selection(page: str, loaded: LoadedGraph) -> Selection:
    """This visitor's selection on the page. Of earlier graphs, only the controls' values stay."""
    return remembered(f"{page}_selection", loaded.key, lambda: Selection(page, loaded))


def choose_node(selection: Selection) -> None:
    """Draw the node's list, or a box to type its id in where a list would be too long."""
    names = selection.loaded.explainer.nodes.all
    widget = mirror("graph_node", str(selection.node_id), selection.go_to)
    width = 145 if len(str(selection.node_id)) <= _LONGEST_SHORT_ID else 360
    if len(names) > _MOST_NODES_IN_LIST:
        st.text_input("Node", width=width, **widget)
    else:
        st.selectbox("Node", list(map(str, names)), width=width, **widget)


def choose_whole_view(loaded: LoadedGraph, address: Address) -> bool:
    """Draw the choice of view, unless the graph is too large. Return whether to show all of it."""
    address.keep(_SHOW)
    if loaded.size > MOST_NODES_IN_WHOLE_VIEW:
        return False
    view = _SHOW.draw(st.segmented_control, "Show", required=True, label_visibility="collapsed")
    return view != _SHOW.default
