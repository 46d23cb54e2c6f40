"""Which nodes to draw around a node, and where to put them."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

from cfx_core.compiling import compiled
from cfx_core.graph.neighbourhood import NOTHING, Adjacency, ball, blank_slots

MOST_NODES_IN_WHOLE_VIEW = 3000
_GRAVITY = 0.05  # keeps loose pieces of a graph from drifting off
_MOST_NODES = 36
_MOST_WANTED = 26
_MOST_NEIGHBOURS = (20, 6, 4)  # drawn for the node, for a neighbour, and further out


def nodes_to_draw(
    graph: Adjacency, node: int, hops: int, wanted: Iterable[int] = ()
) -> tuple[np.ndarray, int]:
    """Choose as much of a node's neighbourhood as stays legible.

    Args:
        graph: The whole graph.
        node: The position of the node in the middle.
        hops: How far its neighbourhood reaches.
        wanted: More nodes to draw, each with a path to `node`, for as long as there is room.

    Returns:
        The positions of the nodes to draw, and the number of nodes in the whole neighbourhood.
    """
    around = ball(graph, NOTHING, node, NOTHING, hops, blank_slots(graph))
    reached, first_arc = np.unique(around.neighbours, return_index=True)
    parent = np.zeros(len(around.nodes), np.int64)
    parent[reached] = np.searchsorted(around.starts, first_arc, "right") - 1
    total = len(around.starts) - 1
    drawn = list(range(total if total <= _MOST_NODES else 1))
    for at in drawn if total > _MOST_NODES else ():
        if around.ring[at] < hops:
            row = around.neighbours[around.starts[at] : around.starts[at + 1]]
            room = min(_MOST_NEIGHBOURS[min(around.ring[at], 2)], _MOST_NODES - len(drawn))
            children = row[(parent[row] == at) & (row > at)]
            # Nodes with few edges weigh most in a GCN, and tangle a picture least.
            drawn += children[np.argsort(around.degree[children], kind="stable")][:room].tolist()
    nodes = dict.fromkeys([node])
    for other in wanted:
        if len(nodes) >= _MOST_WANTED:
            return np.array(list(nodes)), total  # so large an answer fills the picture by itself
        nodes[other] = None
        at = int(np.argmax(around.nodes == other))  # 0 if it is further out
        while at := parent[at] if at else 0:
            nodes[int(around.nodes[at])] = None
    nodes = dict.fromkeys(around.nodes[drawn].tolist()) | nodes
    return np.array(list(nodes)), total


def edges_among(graph: Adjacency, nodes: np.ndarray) -> np.ndarray:
    """Find the edges between some nodes.

    Args:
        graph: The whole graph.
        nodes: Their positions.

    Returns:
        Each edge once, as indices into `nodes`, of shape (2, edges).
    """
    matrix = sparse.csr_array(
        (np.ones(len(graph.neighbours), bool), graph.neighbours, graph.starts),
        shape=(graph.size, graph.size),
    )
    return np.array(sparse.triu(matrix[nodes][:, nodes]).nonzero(), np.int64)


def lay_out(
    size: int, edges: np.ndarray, pinned: Mapping[int, tuple[float, float]] | None = None
) -> np.ndarray:
    """Place nodes about as far apart as the number of hops between them (stress layout).

    Args:
        size: The number of nodes.
        edges: Of shape (2, edges).
        pinned: Nodes that must keep their places. Without any, the layout is turned so that it is
            wider than it is high.

    Returns:
        The places, of shape (size, 2).
    """
    matrix = sparse.coo_array((np.ones(edges.shape[1]), edges), shape=(size, size))
    hops = shortest_path(matrix.tocsr(), directed=False, unweighted=True)
    apart = np.isinf(hops)
    hops[apart] = hops[~apart].max() / 2 + 1.5
    is_small, pinned = size <= 2 * _MOST_NODES, pinned or {}
    is_free = np.isin(np.arange(size), list(pinned), invert=True).astype(float)
    generator = np.random.default_rng(0)
    tries = generator.random((8 if is_small else 1, size, 2))  # some starts end up folded
    if pinned:
        tries += np.mean(list(pinned.values()), axis=0)
        tries[:, list(pinned)] = list(pinned.values())
    for places in tries:
        _relax(places, is_free, hops, generator.permutation(size), 40 if size < 300 else 5)
    places = min(tries, key=lambda places: _stress(places, hops)) if is_small else tries[0]
    if not is_small or edges.shape[1] > 1.5 * size:
        _untangle(places, is_free, edges, 120)
    if pinned or size < 2:
        return places
    places -= places.mean(axis=0)
    places = places @ np.linalg.svd(places, full_matrices=False).Vh.T
    width, height = np.ptp(places, axis=0)
    is_round = size > 24 and width < 1.4 * height
    return places * [1.4, 1] if is_round else places  # screens and labels are wide


def _stress(places: np.ndarray, hops: np.ndarray) -> float:
    return float(((pdist(places) / squareform(hops, checks=False) - 1) ** 2).sum())


@compiled(nogil=True, fastmath=True)
def _relax(
    places: np.ndarray, is_free: np.ndarray, hops: np.ndarray, order: np.ndarray, rounds: int
) -> None:
    """Lower the stress by moving one pair at a time towards its distance, by ever smaller steps."""
    size = len(places)
    for rate in np.exp(np.linspace(2 * np.log(hops.max() + 1), np.log(0.05), rounds)):
        for one in order:
            for other in range(size):
                movers = is_free[one] + is_free[other]
                if one == other or not movers:
                    continue
                dx, dy = places[one, 0] - places[other, 0], places[one, 1] - places[other, 1]
                excess = 1 - hops[one, other] / (np.sqrt(dx * dx + dy * dy) + 1e-9)
                step = min(rate / hops[one, other] ** 2, 1) * excess / movers
                places[one, 0] -= step * dx * is_free[one]
                places[one, 1] -= step * dy * is_free[one]
                places[other, 0] += step * dx * is_free[other]
                places[other, 1] += step * dy * is_free[other]


@compiled(nogil=True, fastmath=True, error_model="numpy")
def _untangle(places: np.ndarray, is_free: np.ndarray, edges: np.ndarray, rounds: int) -> None:
    """Let nodes repel and edges pull, for where many nodes are the same few hops apart."""
    x, y = places[:, 0].astype(np.float32), places[:, 1].astype(np.float32)
    degree = np.bincount(edges.ravel(), minlength=len(x))
    force = np.empty_like(places)
    for stride in np.linspace(np.sqrt(len(x)) / 25, 0.01, rounds):
        for one in range(len(x)):
            push_x = push_y = np.float32(0)
            for other in range(len(x)):
                dx, dy = x[one] - x[other], y[one] - y[other]
                squared = dx * dx + dy * dy + np.float32(1e-4)
                push = np.float32(1) / (squared * np.sqrt(squared))
                push_x, push_y = push_x + dx * push, push_y + dy * push
            force[one] = push_x - _GRAVITY * x[one], push_y - _GRAVITY * y[one]
        for one, other in edges.T:
            dx, dy = x[one] - x[other], y[one] - y[other]
            fewer, more = min(degree[one], degree[other]), max(degree[one], degree[other])
            pull = 8 * np.hypot(dx, dy) / (fewer**2 + more / 2)
            force[one, 0], force[one, 1] = force[one, 0] - dx * pull, force[one, 1] - dy * pull
            force[other, 0] += dx * pull
            force[other, 1] += dy * pull
        step = is_free * stride / (np.hypot(force[:, 0], force[:, 1]) + 1)
        x += force[:, 0] * step
        y += force[:, 1] * step
    for free in np.flatnonzero(is_free):
        places[free] = x[free], y[free]
