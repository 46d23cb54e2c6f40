"""Which nodes to draw around a node, and where to put them."""

from collections.abc import Iterable, Mapping

import numpy as np
from numba import njit
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from cfx_core.graph.neighbourhood import NOTHING, Adjacency, ball, blank_slots

MOST_NODES_IN_WHOLE_VIEW = 3000
_MOST_NODES = 36
_MOST_NEIGHBOURS = (20, 6, 4)  # drawn for the node, for a neighbour, and further out


def nodes_to_draw(
    graph: Adjacency, node: int, hops: int, wanted: Iterable[int] = ()
) -> tuple[np.ndarray, int]:
    """As much of the node's neighbourhood as stays legible, and how many nodes all of it has.

    The first `wanted` nodes are drawn as well, each with a path to the node.
    """
    around = ball(graph, NOTHING, node, NOTHING, hops, blank_slots(graph))
    reached, first_arc = np.unique(around.neighbours, return_index=True)
    parent = np.zeros(len(around.nodes), np.int64)
    parent[reached] = np.searchsorted(around.starts, first_arc, "right") - 1
    drawn = [0]
    for at in drawn:
        if around.ring[at] < hops:
            row = around.neighbours[around.starts[at] : around.starts[at + 1]]
            room = min(_MOST_NEIGHBOURS[min(around.ring[at], 2)], _MOST_NODES - len(drawn))
            drawn += row[(parent[row] == at) & (row > at)][:room].tolist()
    nodes = dict.fromkeys(around.nodes[drawn].tolist())
    for other in wanted:
        if len(nodes) >= 2 * _MOST_NODES:
            break
        nodes[other] = None
        at = int(np.argmax(around.nodes == other))  # 0 if it is further out
        while at := parent[at] if at else 0:
            nodes[int(around.nodes[at])] = None
    return np.array(list(nodes)), len(around.starts) - 1


def edges_among(graph: Adjacency, nodes: np.ndarray) -> np.ndarray:
    """Each edge between two of `nodes` once, as places in `nodes`: (2, edges)."""
    matrix = sparse.csr_array(
        (np.ones(len(graph.neighbours), bool), graph.neighbours, graph.starts),
        shape=(graph.size, graph.size),
    )
    return np.array(sparse.triu(matrix[nodes][:, nodes]).nonzero(), np.int64)


def lay_out(
    size: int, edges: np.ndarray, pinned: Mapping[int, tuple[float, float]] | None = None
) -> np.ndarray:
    """Places, (size, 2), at which nodes are about as far apart as the hops between them.

    `pinned` nodes stay where they are. A layout without any is turned to lie on its long side.
    """
    matrix = sparse.coo_array((np.ones(edges.shape[1]), edges), shape=(size, size))
    hops = shortest_path(matrix.tocsr(), directed=False, unweighted=True)
    apart = np.isinf(hops)
    hops[apart] = hops[~apart].max() / 2 + 1.5
    if edges.shape[1] > 2 * size:  # a dense tangle needs room between its nodes
        stretch = np.sqrt(np.bincount(edges.ravel(), minlength=size)) / 4
        hops += stretch[:, None] + stretch
    generator = np.random.default_rng(0)
    places, is_free = generator.random((size, 2)), np.ones(size)
    if pinned:
        places += np.mean(list(pinned.values()), axis=0)
        places[list(pinned)], is_free[list(pinned)] = list(pinned.values()), 0
    _relax(places, is_free, hops, generator.permutation(size), 15 if size > 300 else 200)
    if pinned or size < 2:
        return places
    places -= places.mean(axis=0)
    return places @ np.linalg.svd(places, full_matrices=False).Vh.T


@njit(cache=True, nogil=True, fastmath=True)
def _relax(
    places: np.ndarray, is_free: np.ndarray, hops: np.ndarray, order: np.ndarray, rounds: int
) -> None:
    """Lower the stress by moving one pair at a time towards its distance, by ever smaller steps."""
    size = len(places)
    for rate in np.exp(np.linspace(2 * np.log(hops.max() + 1), np.log(0.05), rounds)):
        order = order[order]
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
