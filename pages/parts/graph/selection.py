"""What one visitor has chosen on one graph."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import streamlit as st

from cfx_core.graph.layout import MOST_NODES_IN_WHOLE_VIEW
from cfx_core.graph.result import Edge, GraphResult, Outcome
from pages.parts.graph.loaded_graph import Subject
from pages.parts.graph.scene import Frame
from pages.parts.graph.sources import SOURCES
from pages.parts.links import Address, one_of
from pages.parts.text import plain

_MOST_NODES_IN_LIST = 5000


@dataclass
class Visit:
    subject: Subject
    node: int  # a position in the graph
    protected: list[Edge] = field(default_factory=list)
    question: Hashable = None  # what `result` answers, and what `own_changes` were made to
    result: GraphResult | None = None
    own_changes: Outcome | None = None  # shown in place of the answer
    frame: Frame | None = None

    @property
    def node_id(self) -> Hashable:
        return self.subject.explainer.nodes[self.node]

    @property
    def shown(self) -> Outcome:
        if self.own_changes:
            return self.own_changes
        return (
            self.result.after if self.result else self.subject.explainer.what_if(self.node_id, [])
        )

    def show(self, outcome: Outcome | None) -> None:
        self.own_changes = None if self.result and outcome == self.result.after else outcome

    def click(self, positions: list[int]) -> None:
        """A click on a node asks about it. A click on an edge cuts or restores it."""
        explainer = self.subject.explainer
        if not all(0 <= position < self.subject.size for position in positions):
            return  # the click was on the graph before this one
        if len(positions) == 1:
            self.node = positions[0]
            return
        edge = explainer.nodes[min(positions)], explainer.nodes[max(positions)]
        toggled = {changed for _, changed in self.shown.changes} ^ {edge}
        self.show(explainer.what_if(self.node_id, toggled))


def choose_source(address: Address) -> str:
    address.keep("graph", "graph_source", next(iter(SOURCES)), one_of(SOURCES), stays=True)
    return st.selectbox(
        "Graph",
        SOURCES,
        format_func=SOURCES.__getitem__,
        key="graph_source",
        persist_state="session",
        width=195,
    )


def current_visit(subject: Subject) -> Visit:
    visit = st.session_state.get("graph_visit")
    if visit is None or visit.subject.key != subject.key:
        # Only the choices are kept from earlier graphs, which can be large.
        earlier = st.session_state.setdefault("graph_earlier_choices", {})
        if visit:
            earlier[visit.subject.graph_key] = visit.node, visit.protected
        if subject.graph_key in earlier:
            visit = Visit(subject, *earlier[subject.graph_key])
        else:
            visit = Visit(subject, subject.start)
        st.session_state.graph_visit = visit
    if (asked := st.session_state.pop("graph_asked_node", None)) is not None:
        _go_to(visit, asked)
    return visit


def choose_node(visit: Visit) -> None:
    """Draw the node's list, or a box to type its id in where a list would be too long."""
    names, key = visit.subject.explainer.nodes.all, "graph_node"
    st.session_state[key] = str(visit.node_id)

    def chosen() -> None:
        st.session_state.graph_asked_node = st.session_state[key]

    if len(names) > _MOST_NODES_IN_LIST:
        st.text_input("Node", key=key, on_change=chosen, width=145)
    else:
        st.selectbox("Node", list(map(str, names)), key=key, on_change=chosen, width=145)


def choose_whole_view(subject: Subject, address: Address) -> bool:
    views = ["Neighbourhood", "Whole graph"]
    address.keep("show", "graph_whole", views[0], one_of(views))
    if subject.size > MOST_NODES_IN_WHOLE_VIEW:
        return False
    view = st.segmented_control(
        "Show",
        views,
        default=views[0],
        required=True,
        key="graph_whole",
        persist_state="session",
        label_visibility="collapsed",
    )
    return view == views[1]


def _go_to(visit: Visit, name: str) -> None:
    nodes = visit.subject.explainer.nodes
    name = name if name in nodes else name.strip()  # GraphML ids can have spaces around them
    if name in nodes:
        visit.node = nodes.position(name)
    else:
        st.toast(f"This graph has no node {plain(name)}.", icon=":material/search_off:")
