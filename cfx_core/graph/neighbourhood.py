"""The part of a graph around one node, after some edits, and the edits that could follow.

Nodes are positions here: rows of `x`. Only the explainer knows the user's ids. An edit removes the
edge between two nodes if it is there, and adds it if not. It is held as one number, `low * size +
high`, so a set of edits is a flat array. A node's ring is its distance in hops from the node to
explain.
"""

from typing import NamedTuple

import numpy as np

from cfx_core.compiling import compiled

NOTHING = np.empty(0, np.int64)


class Adjacency(NamedTuple):
    """An undirected graph without loops, in compressed sparse rows.

    Node i's neighbours are `neighbours[starts[i] : starts[i + 1]]`, sorted.
    """

    starts: np.ndarray
    neighbours: np.ndarray

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.starts) - 1


class Ball(NamedTuple):
    """The nodes within some hops of one node, renumbered from 0, nearest first.

    The inner nodes have rows of neighbours, as in `Adjacency`. The outermost ring, which those rows
    reach, has none.
    """

    nodes: np.ndarray  # each one's position in the whole graph
    ring: np.ndarray
    degree: np.ndarray  # in the whole edited graph
    starts: np.ndarray
    neighbours: np.ndarray


class Scope(NamedTuple):
    """Which edits may be tried."""

    node: int
    hops: int  # an edit matters only if one of its ends is this near to the node
    partners: np.ndarray  # nodes that a new edge may lead to, sorted
    protected: np.ndarray  # edits that are ruled out, sorted
    merge_twins: bool  # whether to list only one of interchangeable edits: see `next_moves`
    extra_nodes: np.ndarray  # nodes whose edges matter whether or not a path leads to them


def adjacency(edge_index: np.ndarray, size: int) -> Adjacency:
    """Make a graph undirected.

    Args:
        edge_index: Of shape (2, edges). Loops and repeats are ignored.
        size: The number of nodes.

    Returns:
        The graph that joins two nodes if `edge_index` does in either direction.
    """
    source, target = edge_index[:, edge_index[0] != edge_index[1]]
    arcs = np.unique(np.concatenate([source * size + target, target * size + source]))
    return Adjacency(np.searchsorted(arcs, np.arange(size + 1) * size), arcs % size)


def encode(pairs: np.ndarray, size: int) -> np.ndarray:
    """Return the edit for each of `pairs`, of shape (2, edits), in a graph of `size` nodes."""
    return np.minimum(*pairs) * size + np.maximum(*pairs)


def decode(edits: np.ndarray, size: int) -> np.ndarray:
    """Return the two ends of `edits`, of shape (2, edits), in a graph of `size` nodes."""
    return np.array(np.divmod(edits, size))


def blank_slots(graph: Adjacency) -> np.ndarray:
    """Return working space for the kernels below: a zero for each node of `graph`.

    The kernels leave it zero again, so it can be reused, but by one thread only.
    """
    return np.zeros(graph.size, np.int32)


@compiled(nogil=True)
def _holds(ordered: np.ndarray, value: int) -> bool:
    at = int(np.searchsorted(ordered, value))
    return at < len(ordered) and ordered[at] == value


@compiled(nogil=True)
def are_edges(graph: Adjacency, edits: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Return whether each of `pairs`, coded like edits, is an edge of `graph` after `edits`."""
    size = len(graph.starts) - 1
    toggled = np.sort(edits)
    joined = np.empty(len(pairs), np.bool_)
    for at, pair in enumerate(pairs):
        low, high = divmod(pair, size)
        row = graph.neighbours[graph.starts[low] : graph.starts[low + 1]]
        joined[at] = _holds(row, high) != _holds(toggled, pair)
    return joined


@compiled(nogil=True)
def _edited_row(graph: Adjacency, arcs: np.ndarray, node: int) -> np.ndarray:
    """The sorted neighbours of `node`, given the edits as sorted arcs in both directions."""
    size = len(graph.starts) - 1
    row = graph.neighbours[graph.starts[node] : graph.starts[node + 1]]
    first = np.searchsorted(arcs, node * size)
    if first == len(arcs) or arcs[first] >= (node + 1) * size:
        return row
    toggled = arcs[first : np.searchsorted(arcs, (node + 1) * size)] - node * size
    kept = [other for other in row if not _holds(toggled, other)]
    joined = [other for other in toggled if not _holds(row, other)]
    return np.sort(np.array(kept + joined)) if joined else np.array(kept)


@compiled(nogil=True)
def ball(
    graph: Adjacency,
    edits: np.ndarray,
    node: int,
    extra_nodes: np.ndarray,
    hops: int,
    slots: np.ndarray,
) -> Ball:
    """Cut out a node's neighbourhood in the edited graph.

    Args:
        graph: The graph before the edits.
        edits: The edits to make.
        node: The centre.
        extra_nodes: Nodes to include as if they were one hop away.
        hops: Nodes up to this far away are the inner ones.
        slots: From `blank_slots`.

    Returns:
        The neighbourhood.
    """
    size = len(graph.starts) - 1
    arcs = np.sort(np.concatenate((edits, edits % size * size + edits // size)))
    nodes, ring, degree = [node], [0], [0][:0]
    starts, neighbours = [0], [0][:0]
    slots[node] = 1
    for extra in extra_nodes:
        if not slots[extra]:
            nodes.append(extra)
            ring.append(1)
            slots[extra] = len(nodes)
    while len(degree) < len(nodes):
        at = len(degree)
        row = _edited_row(graph, arcs, nodes[at])
        degree.append(len(row))
        if ring[at] > hops:
            continue
        for other in row:
            if not slots[other]:
                nodes.append(other)
                ring.append(ring[at] + 1)
                slots[other] = len(nodes)
            neighbours.append(slots[other] - 1)
        starts.append(len(neighbours))
    for seen in nodes:
        slots[seen] = 0
    return Ball(
        np.array(nodes), np.array(ring), np.array(degree), np.array(starts), np.array(neighbours)
    )


# Every set of edits that all matter has exactly one order by rank: the ring of an edit's nearer
# end, then its code. An edit in ring r leaves rings 0 to r as they are, so ranks stay fixed as the
# set grows. Extending sets by higher ranks only therefore meets each such set once, and never
# meets a set in which an edit has been cut off from the node.
#
# Twins are the edits between one node of the last ring and nodes further out. If they act through
# that node's degree alone, they are interchangeable, and only the first one left is listed.
@compiled(nogil=True)
def next_moves(
    graph: Adjacency, edits: np.ndarray, scope: Scope, above: int, most: int, slots: np.ndarray
) -> tuple[np.ndarray, int]:
    """List the edits that can follow a set of edits, nearest first.

    Args:
        graph: The graph before the edits.
        edits: Those made so far.
        scope: Which edits may be tried.
        above: Only higher ranks are listed. -1 lists all.
        most: Listing stops once there are this many.
        slots: From `blank_slots`.

    Returns:
        Their ranks, and the number of pairs of nodes looked at. A rank modulo size² is the edit.
    """
    size = len(graph.starts) - 1
    around = ball(graph, edits, scope.node, scope.extra_nodes, scope.hops, slots)
    barred = np.sort(np.concatenate((edits, scope.protected)))
    inner = len(around.starts) - 1
    for at in range(inner):
        slots[around.nodes[at]] = at + 1
    ranks = [0][:0]
    looked = len(around.neighbours) + 4 * len(around.nodes)
    for at in range(inner):
        node, ring = around.nodes[at], around.ring[at]
        if len(ranks) >= most or (ring + 1) * size * size <= above:
            continue
        row = around.nodes[around.neighbours[around.starts[at] : around.starts[at + 1]]]
        looked += len(scope.partners) // 8
        for adding in (False, True):
            twin_listed = False
            for other in scope.partners if adding else row:
                is_twin = scope.merge_twins and ring == scope.hops and not slots[other]
                if 0 < slots[other] <= at + 1 or (is_twin and twin_listed):
                    continue
                edit = min(node, other) * size + max(node, other)
                if _holds(barred, edit) or (adding and _holds(row, other)):
                    continue
                twin_listed |= is_twin
                if ring * size * size + edit > above:
                    ranks.append(ring * size * size + edit)
    slots[around.nodes] = 0
    return np.array(ranks), looked + len(ranks)


def edges_of(around: Ball) -> np.ndarray:
    """Return each edge of the inner nodes of `around` once, in its numbers: (2, edges)."""
    source = np.repeat(np.arange(len(around.starts) - 1), np.diff(around.starts))
    return np.array([source, around.neighbours])[:, source < around.neighbours]


def induced(graph: Adjacency, node: int, hops: int) -> tuple[Ball, np.ndarray]:
    """Find the subgraph induced by a node's neighbourhood.

    Args:
        graph: The whole graph.
        node: The centre.
        hops: How far the neighbourhood reaches.

    Returns:
        A ball with those inner nodes, and the edges among them in the ball's numbers.
    """
    around = ball(graph, NOTHING, node, NOTHING, hops, blank_slots(graph))
    edges = edges_of(around)
    return around, edges[:, around.ring[edges[1]] <= hops]
