"""Upper bounds on a GCN's output for one node, over all the graphs that removals can lead to.

Unroll the GCN into a tree: a node's sum in one layer is made of what it and its neighbours send
from the layer below. Each ReLU lies between two lines over the range of its input, so a linear
function of what a node sends is at most a linear function of that node's own sum (as in CROWN,
Zhang et al. 2018). That carries any linear function down to the features. The ranges come from the
same bound, one layer at a time from the bottom.

On the way back up, each place in the tree chooses its own edges, as if it were the only place where
that node occurs. This can only raise the bound, and it keeps the scale, degree^-½, exact: with a
given number of edges lost, it is best to lose the neighbours that send least.

If only a few edges may go in all, it is far too generous to let every place lose that many. Each
place then keeps its edges, and what it could gain by losing one is charged to that edge.

All is in 64 bits, so the bounds' own rounding is negligible beside the model's.
"""

import math
from typing import NamedTuple

import numpy as np

from cfx_core.compiling import compiled
from cfx_core.graph.neighbourhood import Ball

_kernel = compiled(nogil=True, fastmath=True, error_model="numpy")
# For steps that allocate nothing, where counting references to their arrays is wasted time.
_step = compiled(fastmath=True, error_model="numpy", forceinline=True, _nrt=False)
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


class Charges(NamedTuple):
    """The most that each output gains from a removal: the sum over its two arcs and two ends."""

    arcs: np.ndarray  # (arcs, outputs), in the order of `around.neighbours`
    ends: np.ndarray  # (nodes, outputs)


class _Walk(NamedTuple):
    """What one walk over the tree reads and writes."""

    network: Network
    region: Region
    ranges: np.ndarray  # (layers, inner nodes, 2 × width): bounds on ± each ReLU's input
    charges: Charges  # empty if each place chooses its own edges
    work_left: np.ndarray  # one number; once it is negative, all results are void


class _Linear(NamedTuple):
    """Several linear functions of a vector."""

    slopes: np.ndarray  # (width, functions)
    offsets: np.ndarray


class _Place(NamedTuple):
    """Where a node's sum occurs in the tree."""

    layer: int
    at: int
    parent: int  # the place exists only while the edge to this node does
    is_sent: bool  # whether the node sends its result on, and so scales it once more
    least_weight: float  # the range of the factor by which the result counts at the top
    most_weight: float


class _Edges(NamedTuple):
    """The node's edges at one place."""

    others: np.ndarray
    is_free: np.ndarray  # whether each may go
    fewest_lost: int
    most_lost: int
    least_weight: float  # as in `_Place`, for what comes along an edge that stays
    most_weight: float


@_kernel
def upper_bounds(
    network: Network, region: Region, charges: Charges, allowance: int
) -> tuple[np.ndarray, int]:
    """Bound the outputs of the ball's centre.

    Args:
        network: The model.
        region: The graphs to cover.
        charges: Either empty, or zeros to fill in. Then `region.most` must be the ball's degrees.
        allowance: The most work to spend.

    Returns:
        A bound for each output, to which the charges of a graph's removals must be added, and the
        work that took. If that is over the allowance, the bounds are void.
    """
    layers, width = network.biases.shape
    ranges = np.zeros((layers - 1, len(region.around.starts) - 1, 2 * width))
    work_left = np.full(1, allowance)
    for_ranges = _Walk(
        network, region, ranges, Charges(charges.arcs[:0], charges.ends[:0]), work_left
    )
    for_outputs = _Walk(network, region, ranges, charges, work_left)
    up_and_down = np.zeros((width, 2 * width))
    for unit in range(width):
        up_and_down[unit, unit], up_and_down[unit, width + unit] = 1, -1
    bounds, centre = np.zeros(network.readout.shape[2]), np.int64(0)
    for layer in range(layers - 1):
        inputs = _before_matrix(network, layer, up_and_down)
        for at in range(len(region.around.starts) - 1):
            if region.around.ring[at] < layers - layer:  # else this layer's output is not used
                _add(ranges[layer, at], _highest(for_ranges, _top(layer, at), inputs))
        outputs = _before_relu(for_outputs, layer, centre, network.readout[layer])
        _add(bounds, _highest(for_outputs, _top(layer, centre), outputs))
    outputs = _Linear(network.readout[-1], np.zeros(len(bounds)))
    _add(bounds, _highest(for_outputs, _top(layers - 1, centre), outputs))
    return bounds, allowance - work_left[0]


@_step
def _top(layer: int, at: int) -> _Place:
    return _Place(layer, at, _NOBODY, False, 1.0, 1.0)


@_kernel
def _before_matrix(network: Network, layer: int, slopes: np.ndarray) -> _Linear:
    """Turn functions of the input to a layer's ReLUs into functions of scale × sum."""
    offsets = network.biases[layer] @ slopes
    return _Linear(network.matrices[layer].T @ slopes if layer else slopes, offsets)


# Between low < 0 and high > 0, a ReLU is below its chord, and above any line through the origin
# with a slope from 0 to 1. A rising function takes the first, and a falling one the second.
@_kernel
def _before_relu(walk: _Walk, layer: int, at: int, slopes: np.ndarray) -> _Linear:
    """Bound functions of a node's output in a layer by functions of its scale × sum."""
    relaxed, lifts = np.zeros(slopes.shape), np.zeros(slopes.shape[1])
    for unit in range(len(slopes)):
        high, low = walk.ranges[layer, at, unit], -walk.ranges[layer, at, len(slopes) + unit]
        chord = 1.0 if low >= 0 else 0.0 if high <= 0 else high / (high - low)
        floor, lift = 1.0 if chord > 0.5 else 0.0, -chord * min(low, 0.0)
        for each in range(len(lifts)):
            slope = slopes[unit, each]
            relaxed[unit, each] = slope * (chord if slope > 0 else floor)
            lifts[each] += max(slope, 0.0) * lift
    linear = _before_matrix(walk.network, layer, relaxed)
    _add(linear.offsets, lifts)
    return linear


@_kernel
def _highest(walk: _Walk, place: _Place, linear: _Linear) -> np.ndarray:
    """Bound functions of scale × sum at one place, times the scale if it sends them on."""
    region, at, functions = walk.region, place.at, len(linear.offsets)
    edges = _edges(region, place)
    degree = len(edges.others)
    walk.work_left[0] -= _work(edges, linear.slopes)
    highest = np.full(functions, -1e300)
    if walk.work_left[0] < 0:
        return np.zeros(functions)

    # The bound is a polynomial in the node's own scale. These are its three coefficients.
    terms = np.zeros((3, functions))
    _add(terms[0], linear.offsets)
    if place.layer == 0:
        sent = _inputs(walk.network.inputs, edges.others, at) @ linear.slopes
        _scale_inputs(walk, edges, sent)
        _add(terms[2], sent[degree])
    else:
        sent = np.zeros((degree + 1, functions))
        for index in range(degree + 1):
            below = _below(place, edges, index)
            relaxed = _before_relu(walk, below.layer, below.at, linear.slopes)
            _add(sent[index], _highest(walk, below, relaxed))
        _add(terms[1], sent[degree])
    _add_rows(terms[1], sent[:degree])
    if len(walk.charges.ends):
        _charge_edges(walk, place, edges, terms, sent, highest)
    else:
        lowest = np.full((edges.most_lost, functions), 1e300)
        _sort_lowest(sent, edges.is_free, lowest)
        _choose_edges(place, edges, terms, lowest, highest)
    return highest


@_kernel
def _edges(region: Region, place: _Place) -> _Edges:
    first, last = region.around.starts[place.at], region.around.starts[place.at + 1]
    others, degree = region.around.neighbours[first:last], last - first
    is_free, free = np.zeros(degree, np.bool_), 0
    for index in range(degree):
        is_free[index] = not region.is_kept[first + index] and others[index] != place.parent
        free += is_free[index]
    most_lost = min(degree - region.fewest[place.at], free)
    fewest_lost = min(degree - region.most[place.at], most_lost)
    power = 2 if place.is_sent else 1
    least_weight = place.least_weight * _scale(degree) ** power
    most_weight = place.most_weight * _scale(degree - most_lost) ** power
    return _Edges(others, is_free, fewest_lost, most_lost, least_weight, most_weight)


@_step
def _below(place: _Place, edges: _Edges, index: int) -> _Place:
    """The place of a neighbour in the layer below. After the neighbours comes the node itself."""
    at, parent, least_weight = place.at, place.parent, edges.least_weight
    if index < len(edges.others):
        at, parent = edges.others[index], place.at
        least_weight = 0.0 if edges.is_free[index] else least_weight
    return _Place(place.layer - 1, at, parent, True, least_weight, edges.most_weight)


@_kernel
def _inputs(table: np.ndarray, others: np.ndarray, at: int) -> np.ndarray:
    """The rows of the neighbours, and then the node's own."""
    rows = np.zeros((len(others) + 1, table.shape[1]))
    for index in range(len(rows)):
        row = others[index] if index < len(others) else at
        for unit in range(table.shape[1]):
            rows[index, unit] = table[row, unit]
    return rows


# The scale grows by more with each edge lost. So each loss adds at least the first step, and they
# add at most the mean step each.
@_step
def _scale_inputs(walk: _Walk, edges: _Edges, sent: np.ndarray) -> None:
    """Multiply functions of the neighbours' inputs by their scales."""
    for index, at in enumerate(edges.others):
        fewest, degree = max(walk.region.fewest[at], 1), walk.region.most[at]
        low, high, values = _scale(degree), _scale(fewest), sent[index]
        if len(walk.charges.ends) and fewest < degree:
            rise = edges.most_weight * (high - low) / (degree - fewest)
            fall = 0.0 if edges.is_free[index] else edges.least_weight * (_scale(degree - 1) - low)
            for each in range(len(values)):
                walk.charges.ends[at, each] += values[each] * (rise if values[each] > 0 else fall)
            high = low
        for each in range(len(values)):
            values[each] *= high if values[each] > 0 else low


@_step
def _sort_lowest(sent: np.ndarray, is_free: np.ndarray, lowest: np.ndarray) -> None:
    """An insertion sort of the free rows of `sent`, in all columns at once. It spoils `sent`."""
    seen = 0
    for index in range(len(is_free)):
        if is_free[index]:
            seen += 1
            for rank in range(min(seen, len(lowest))):
                for each in range(sent.shape[1]):
                    one, other = lowest[rank, each], sent[index, each]
                    lowest[rank, each], sent[index, each] = min(one, other), max(one, other)


@_step
def _choose_edges(
    place: _Place, edges: _Edges, terms: np.ndarray, lowest: np.ndarray, highest: np.ndarray
) -> None:
    """Write each function's `highest` value as the `lowest` senders go, one after the other."""
    for count in range(edges.most_lost + 1):
        if count:
            for each in range(len(highest)):
                terms[1, each] -= lowest[count - 1, each]
        if count >= edges.fewest_lost:
            scale = _scale(len(edges.others) - count)
            for each in range(len(highest)):
                highest[each] = max(highest[each], _value(place, terms, each, 0.0, scale))


# With a given number of edges lost, the gain is linear in what their other ends sent. So it is the
# mean, over those edges, of the gain if all had sent the same as that one. An edge is charged its
# share of this, for the number at which the share is largest.
@_step
def _charge_edges(
    walk: _Walk,
    place: _Place,
    edges: _Edges,
    terms: np.ndarray,
    sent: np.ndarray,
    values: np.ndarray,
) -> None:
    """Write each function's value with no edge lost, and charge each edge what its loss may add."""
    degree, first = len(edges.others), walk.region.around.starts[place.at]
    for each in range(len(values)):
        values[each] = _value(place, terms, each, 0.0, _scale(degree))
        for index in range(degree):
            if edges.most_lost and edges.is_free[index]:
                share = -1e300
                for count in range(1, edges.most_lost + 1):
                    lost, scale = count * sent[index, each], _scale(degree - count)
                    gain = _value(place, terms, each, lost, scale) - values[each]
                    share = max(share, gain / count)
                weight = place.most_weight if share > 0 else place.least_weight
                walk.charges.arcs[first + index, each] += share * weight


@_step
def _value(place: _Place, terms: np.ndarray, each: int, lost: float, scale: float) -> float:
    """One function at a place whose sum has `lost` so much."""
    value = terms[0, each] + scale * (terms[1, each] - lost + scale * terms[2, each])
    return value * scale if place.is_sent else value


@_step
def _scale(degree: int) -> float:
    return 1 / math.sqrt(degree + 1)


@_step
def _add(total: np.ndarray, row: np.ndarray) -> None:
    for each in range(len(total)):
        total[each] += row[each]


@_step
def _add_rows(total: np.ndarray, rows: np.ndarray) -> None:
    for index in range(len(rows)):
        _add(total, rows[index])


@_step
def _work(edges: _Edges, slopes: np.ndarray) -> int:
    """Roughly the nanoseconds that one place takes, without those below it."""
    sorting = len(edges.others) * edges.most_lost * slopes.shape[1] // 4
    return 3000 + (len(edges.others) + 5) * (slopes.size // 7 + 60) + sorting
