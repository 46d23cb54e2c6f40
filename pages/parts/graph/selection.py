"""What a visitor has chosen on one graph: the node, the edges to keep, and changes by hand."""

from collections.abc import Hashable
from typing import Any

import streamlit as st

from cfx_core.graph.layout import MOST_NODES_IN_WHOLE_VIEW
from cfx_core.graph.result import Edge, GraphResult, Outcome
from pages.parts.checks import PAIR_SEPARATOR, list_of
from pages.parts.controls import Choice, Control, mirror
from pages.parts.graph.loaded_graph import LoadedGraph
from pages.parts.graph.scene import Frame
from pages.parts.links import Address
from pages.parts.memory import remembered
from pages.parts.text import plain

_MOST_NODES_IN_LIST = 5000
_SHOW = Choice("graph", "show", ["Neighbourhood", "Whole graph"])


class Selection:
    """The choices on one graph, which are controls, and the answer and picture last made for them.

    Attributes:
        protected: The edges that an answer must leave as they are.
        by_hand: The edges that the visitor changed, shown in place of the answer, or None.
        question: What `result` answers.
        frame: The part of the graph that was last drawn.
    """

    def __init__(self, page: str, loaded: LoadedGraph) -> None:
        self.loaded = loaded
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
        self.frame: Frame | None = None

    @property
    def node_id(self) -> Hashable:
        return self._node.value

    @property
    def node(self) -> int:
        """The node's position in the graph."""
        return self.loaded.explainer.nodes.position(self.node_id)

    @property
    def own_changes(self) -> Outcome | None:
        """What the changes by hand do, unless there are none or they are the answer itself."""
        if (edges := self.by_hand.value) is None:
            return None
        outcome = remembered(
            f"{self.by_hand.page}_by_hand",
            (self.loaded.key, self.node_id, *edges),
            lambda: self.loaded.explainer.what_if(self.node_id, edges),
        )
        is_answer = self.result and set(outcome.changes) == set(self.result.after.changes)
        return None if is_answer else outcome

    @property
    def shown(self) -> Outcome:
        """The changes in the picture."""
        if own := self.own_changes:
            return own
        return self.result.after if self.result else self.loaded.explainer.what_if(self.node_id, [])

    def keep_question(self, address: Address) -> None:
        """Let the node and the protected edges follow the link."""
        address.keep(self._node)
        address.keep(self.protected)

    def start_question(self, question: Hashable) -> None:
        """Drop the last answer. Changes by hand go only with their node, or for a new rule."""
        subject = (self.node_id, *self.protected.value)
        if self._subject not in (None, subject):
            self.by_hand.reset()
        self._subject = subject
        self.question, self.result = question, None

    def show(self, outcome: Outcome) -> None:
        """Show these changes in place of the answer."""
        self.by_hand.set([edge for _, edge in outcome.changes])
        if self.own_changes is None:
            self.by_hand.reset()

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

    def click(self, positions: list[int]) -> None:
        """A click on a node asks about it. A click on an edge cuts or restores it."""
        explainer = self.loaded.explainer
        if not all(0 <= position < self.loaded.size for position in positions):
            return  # the click was on the graph before this one
        if len(positions) == 1:
            self._node.set(explainer.nodes[positions[0]])
            return
        edge = explainer.nodes[min(positions)], explainer.nodes[max(positions)]
        toggled = {changed for _, changed in self.shown.changes} ^ {edge}
        self.show(explainer.what_if(self.node_id, toggled))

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
    if len(names) > _MOST_NODES_IN_LIST:
        st.text_input("Node", width=145, **widget)
    else:
        st.selectbox("Node", list(map(str, names)), width=145, **widget)


def choose_whole_view(loaded: LoadedGraph, address: Address) -> bool:
    """Draw the choice of view, unless the graph is too large. Return whether to show all of it."""
    address.keep(_SHOW)
    if loaded.size > MOST_NODES_IN_WHOLE_VIEW:
        return False
    view = _SHOW.draw(st.segmented_control, "Show", required=True, label_visibility="collapsed")
    return view != _SHOW.default
