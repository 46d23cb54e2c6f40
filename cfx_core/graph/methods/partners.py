"""Chooses a few distant nodes to try as the other end of a new edge."""

import numpy as np

from cfx_core.graph.models.rounding import largest, rounding_error
from cfx_core.graph.neighbourhood import Adjacency

MOST_SHAPES = 64
MOST_EXAMPLES = 64


def choose_far_partners(graph: Adjacency, logits: np.ndarray) -> np.ndarray:
    """Choose a node of each common shape, and the nodes that pull hardest towards each class.

    A node's shape is its degree and its neighbours' degrees: all that a model can see of it where
    the features are the same everywhere.

    Args:
        graph: The whole graph.
        logits: The model's output on it, of shape (nodes, classes).

    Returns:
        The nodes' positions, sorted.
    """
    degree = np.diff(graph.starts)
    codes = np.random.default_rng(0).integers(1 << 40, size=degree.max() + 1)
    running = np.concatenate([[0], np.cumsum(codes[degree[graph.neighbours]])])
    shape = np.diff(running[graph.starts])
    _, firsts, counts = np.unique(shape, return_index=True, return_counts=True)
    shapes = firsts[np.argsort(-counts, kind="stable")[:MOST_SHAPES]]
    # What a node sends along a new edge is diluted by its degree.
    centred = logits - logits.mean(axis=1, keepdims=True)
    pull = centred / np.sqrt(degree + 2)[:, None]
    each = max(1, MOST_EXAMPLES // logits.shape[1])
    tolerance = rounding_error(logits)
    return np.union1d(shapes, [largest(towards, each, tolerance) for towards in pull.T])
