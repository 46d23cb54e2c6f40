"""The choices about one graph that the page's address holds."""

from cfx_core.graph.result import Edge
from pages.parts.graph.selection import Visit
from pages.parts.links import Address, Reader, list_of


def keep_question(address: Address, visit: Visit) -> None:
    nodes, subject = visit.subject.explainer.nodes, visit.subject
    name = address.value("node", visit.node_id, nodes[subject.start], _node(visit))
    visit.node = nodes.position(name)
    visit.protected = _keep_edges(address, "keep", visit, visit.protected, []) or []


def keep_own_changes(address: Address, visit: Visit) -> None:
    """After the search, since a new answer clears them."""
    own = [edge for _, edge in visit.own_changes.changes] if visit.own_changes else None
    if (edges := _keep_edges(address, "by_hand", visit, own, None)) != own:
        visit.show(None if edges is None else visit.subject.explainer.what_if(visit.node_id, edges))


def _node(visit: Visit) -> Reader:
    nodes = visit.subject.explainer.nodes
    return lambda text: nodes[nodes.position(text)]


def _keep_edges(
    address: Address, name: str, visit: Visit, edges: list[Edge] | None, default: list[Edge] | None
) -> list[Edge] | None:
    def read(text: str) -> _Pair:
        nodes = visit.subject.explainer.nodes
        one, other = sorted(set(map(nodes.position, text.split("-"))))
        return _Pair((nodes[one], nodes[other]))

    pairs = address.value(name, edges and list(map(_Pair, edges)), default, list_of(read))
    return pairs and [(one, other) for one, other in pairs]


class _Pair(tuple):
    """An edge as a link spells it. The graphs that have links number their nodes."""

    def __str__(self) -> str:
        return "-".join(map(str, self))
