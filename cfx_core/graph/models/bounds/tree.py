"""The tree into which a GCN unrolls, and arithmetic on many linear functions at once."""

import math
from typing import NamedTuple

import numpy as np

from cfx_core.compiling import compiled
from cfx_core.graph.neighbourhood import Ball

kernel = compiled(nogil=True, fastmath=True, error_model="numpy")
# For steps that allocate nothing, where counting references to their arrays is wasted time.
step = compiled(fastmath=True, error_model="numpy", forceinline=True, _nrt=False)
_NOBODY = -1


class Region(NamedTuple):
    """All graphs that come from a ball by removing edges, within some limits."""

    around: Ball
    is_kept: np.ndarray  # for each of `around.neighbours`: whether that edge has to stay
    fewest: np.ndarray  # the range of each node's degree, for as long as a path leads to it
    most: np.ndarray


class Network(NamedTuple):
    """A GCN on a ball, as in `Weights`. Its outputs are the functions to bound."""

    inputs: np.ndarray  # (nodes of the ball, width)
    matrices: np.ndarray
    biases: np.ndarray
    readout: np.ndarray  # (layers, width, outputs)


class Linear(NamedTuple):
    """Several linear functions of a vector."""

    slopes: np.ndarray  # (width, functions)
    offsets: np.ndarray


class Place(NamedTuple):
    """Where a node's sum occurs in the tree."""

    layer: int
    at: int
    parent: int  # the place exists only while the edge to this node does
    is_sent: bool  # whether the node sends its result on, and so scales it once more
    least_weight: float  # the range of the factor by which the result counts at the top
    most_weight: float


class Edges(NamedTuple):
    """The node's edges at one place."""

    first: int  # where they start in `around.neighbours`
    others: np.ndarray
    is_free: np.ndarray  # whether each may go
    fewest_lost: int
    most_lost: int
    least_weight: float  # as in `Place`, for what comes along an edge that stays
    most_weight: float


@step
def top(layer: int, at: int) -> Place:
    """Return the place at the top of the tree for the sum of the node `at` in this `layer`."""
    return Place(layer, at, _NOBODY, False, 1.0, 1.0)


@kernel
def edges_at(region: Region, place: Place) -> Edges:
    """Return what the `region` lets a `place` do with its edges."""
    first, last = region.around.starts[place.at], region.around.starts[place.at + 1]
    others, degree = region.around.neighbours[first:last], last - first
    is_free, free = np.zeros(degree, np.bool_), 0
    for index in range(degree):
        is_free[index] = not region.is_kept[first + index] and others[index] != place.parent
        free += is_free[index]
    most_lost = min(degree - region.fewest[place.at], free)
    fewest_lost = min(degree - region.most[place.at], most_lost)
    power = 2 if place.is_sent else 1
    least_weight = place.least_weight * scale(degree) ** power
    most_weight = place.most_weight * scale(degree - most_lost) ** power
    return Edges(first, others, is_free, fewest_lost, most_lost, least_weight, most_weight)


@step
def below(place: Place, edges: Edges, index: int) -> Place:
    """Return the place under `place` for the `index` of one of its `edges`, or next for itself."""
    at, parent, least_weight = place.at, place.parent, edges.least_weight
    if index < len(edges.others):
        at, parent = edges.others[index], place.at
        least_weight = 0.0 if edges.is_free[index] else least_weight
    return Place(place.layer - 1, at, parent, True, least_weight, edges.most_weight)


@step
def scale(degree: int) -> float:
    """Return the factor on what a node of this `degree` sends and receives."""
    return 1 / math.sqrt(degree + 1)


@step
def value(place: Place, terms: np.ndarray, each: int, own_scale: float) -> float:
    """Return function `each` at a `place`, from its `terms` in 1, `own_scale` and its square."""
    total = terms[0, each] + own_scale * (terms[1, each] + own_scale * terms[2, each])
    return total * own_scale if place.is_sent else total


@step
def add(total: np.ndarray, row: np.ndarray, factor: float) -> None:
    """Add `row` times `factor` to `total`."""
    for each in range(len(total)):
        total[each] += row[each] * factor
