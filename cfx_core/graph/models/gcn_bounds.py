"""How much a distant removal can matter to a GCN, so that the proof can skip most of them.

With L layers, call a removal distant if both its ends are L - 1 or more hops from the node. Such
removals change nothing but what the first layer sends on to the second, which for a node w is

    relu(mean of (input × scale) over w and its neighbours + scale(w) × bias),  scale = degree^-½.

The later layers keep their edges and degrees, and a ReLU never widens a change. So the absolute
values of their weights give each w a `reach`: the most that a unit change there moves the gap
between two logits. When a node x loses an edge, its scale grows, which moves its own bias term and
every mean that x is part of; and its own mean loses a member, which moves it by at most the
members' range over their number. Each term is taken at its worst over `count` removals, so the
bounds of that many removals add up.
"""

import numpy as np

from cfx_core.compiling import compiled
from cfx_core.graph.neighbourhood import Ball


@compiled(nogil=True, fastmath=True)
def _reach(around: Ball, matrices: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """`spread` is, for each layer and unit, the range of its read-out weights over the classes."""
    layers, width = spread.shape
    inner = len(around.starts) - 1
    squared_scale = 1 / (around.degree + 1)
    reach = np.zeros((inner, width))
    for layer in range(layers - 1, 0, -1):
        later, reach = reach, np.zeros((inner, width))
        for at in range(np.searchsorted(around.ring, layers - layer)):
            of_sum = spread[layer] * np.sqrt(squared_scale[0])
            if layer < layers - 1:
                of_sum[:] = 0
                for unit in range(width):
                    for source in range(width):
                        weight = abs(matrices[layer, unit, source])
                        of_sum[source] += weight * later[at, unit] * squared_scale[at]
            reach[at] += of_sum
            for other in around.neighbours[around.starts[at] : around.starts[at + 1]]:
                for unit in range(width):
                    reach[other, unit] += of_sum[unit]
        reach[0] += spread[layer - 1] / np.sqrt(squared_scale[0])
    return reach


@compiled(nogil=True, fastmath=True)
def end_bounds(
    around: Ball,
    inputs: np.ndarray,
    bias: np.ndarray,
    matrices: np.ndarray,
    spread: np.ndarray,
    count: int,
) -> np.ndarray:
    """Bound how far losing one distant edge can move the gap between two logits.

    Args:
        around: The neighbourhood of the node to explain.
        inputs: The features times the first layer's matrix.
        bias: The first layer's.
        matrices: The layers' weights, as in `Weights`.
        spread: For each layer and unit, the range of its read-out weights over the classes.
        count: The most removals that are made together.

    Returns:
        A bound for each node of `around`. That of a removal is the sum over its two ends.
    """
    layers, width = spread.shape
    reach = _reach(around, matrices, spread)
    least_degree = np.maximum(around.degree - count * (around.ring >= layers - 1), 0)
    scale, most_scale = 1 / np.sqrt(around.degree + 1), 1 / np.sqrt(least_degree + 1)
    growth = most_scale - 1 / np.sqrt(least_degree + 2)
    bounds = np.zeros(len(around.nodes))
    low, high = np.empty(width), np.empty(width)
    for at in range(len(reach)):
        low[:], high[:] = 1e30, -1e30
        for place in range(around.starts[at] - 1, around.starts[at + 1]):
            member = at if place < around.starts[at] else around.neighbours[place]
            pull = 0.0
            for unit in range(width):
                value = inputs[around.nodes[member], unit]
                pull += reach[at, unit] * abs(value)
                low[unit] = min(low[unit], value * scale[member], value * most_scale[member])
                high[unit] = max(high[unit], value * scale[member], value * most_scale[member])
            bounds[member] += pull * growth[member] * most_scale[at] ** 2
        for unit in range(width):
            shift = (high[unit] - low[unit]) * most_scale[at] ** 2 + growth[at] * abs(bias[unit])
            bounds[at] += reach[at, unit] * shift
    return bounds
