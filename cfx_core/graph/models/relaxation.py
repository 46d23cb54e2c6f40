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


class _Pass(NamedTuple):
    """What one walk over the tree reads and writes."""

    network: Network
    region: Region
    ranges: np.ndarray  # (layers, inner nodes, 2, width): each ReLU's highest and lowest input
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
    power: int  # 1 if the node sends its result on, and so scales it once more; else 0
    least_weight: float  # the range of the factor by which the result counts at the top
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
    ranges = np.empty((layers - 1, len(region.around.starts) - 1, 2, width))
    work_left = np.array([allowance])
    no_charges = Charges(charges.arcs[:0], charges.ends[:0])
    _fill_ranges(_Pass(network, region, ranges, no_charges, work_left))
    walk = _Pass(network, region, ranges, charges, work_left)
    bounds = np.zeros(network.readout.shape[2])
    for layer in range(layers):
        linear = _Linear(network.readout[layer], np.zeros(len(bounds)))
        if layer < layers - 1:
            linear = _before_relu(walk, layer, 0, linear.slopes)
        bounds += _highest(walk, _Place(layer, 0, _NOBODY, 0, 1.0, 1.0), linear)
    return bounds, allowance - work_left[0]


@_kernel
def _fill_ranges(walk: _Pass) -> None:
    layers, width = walk.network.biases.shape
    up_and_down = np.hstack((np.eye(width), -np.eye(width)))
    for layer in range(layers - 1):
        linear = _before_matrix(walk.network, layer, up_and_down)
        for at in range(np.searchsorted(walk.region.around.ring, layers - layer)):
            highest = _highest(walk, _Place(layer, at, _NOBODY, 0, 1.0, 1.0), linear)
            for unit in range(width):
                walk.ranges[layer, at, 0, unit] = highest[unit]
                walk.ranges[layer, at, 1, unit] = -highest[width + unit]


@_kernel
def _before_matrix(network: Network, layer: int, slopes: np.ndarray) -> _Linear:
    """Turn functions of the input to a layer's ReLUs into functions of scale × sum."""
    offsets = network.biases[layer] @ slopes
    return _Linear(network.matrices[layer].T @ slopes if layer else slopes, offsets)


# Between low < 0 and high > 0, a ReLU is below its chord, and above any line through the origin
# with a slope from 0 to 1. A rising function takes the first, and a falling one the second.
@_kernel
def _before_relu(walk: _Pass, layer: int, at: int, slopes: np.ndarray) -> _Linear:
    """Bound functions of a node's output in a layer by functions of its scale × sum."""
    relaxed, lifts = np.empty_like(slopes), np.zeros(slopes.shape[1])
    for unit in range(len(slopes)):
        high, low = walk.ranges[layer, at, 0, unit], walk.ranges[layer, at, 1, unit]
        chord = 1.0 if low >= 0 else 0.0 if high <= 0 else high / (high - low)
        floor, lift = 1.0 if chord > 0.5 else 0.0, -chord * min(low, 0.0)
        for each in range(len(lifts)):
            slope = slopes[unit, each]
            relaxed[unit, each] = slope * (chord if slope > 0 else floor)
            lifts[each] += max(slope, 0.0) * lift
    linear = _before_matrix(walk.network, layer, relaxed)
    return _Linear(linear.slopes, linear.offsets + lifts)


@_kernel
def _highest(walk: _Pass, place: _Place, linear: _Linear) -> np.ndarray:
    """Bound scale^power × linear(scale × sum) at one place."""
    region, at = walk.region, place.at
    first, last = region.around.starts[at], region.around.starts[at + 1]
    members = np.append(region.around.neighbours[first:last], at)
    is_free = np.append(~region.is_kept[first:last], False) & (members != place.parent)
    most_lost = min(last - first - region.fewest[at], is_free.sum())
    walk.work_left[0] -= _work(len(members), most_lost, linear.slopes)
    if walk.work_left[0] < 0:
        return linear.offsets

    least = place.least_weight * _scale(last - first) ** (1 + place.power)
    most = place.most_weight * _scale(last - first - most_lost) ** (1 + place.power)
    # The bound is a polynomial in the node's own scale. These are its three coefficients.
    terms = np.zeros((3, len(linear.offsets)))
    _add(terms[0], linear.offsets)
    if place.layer == 0:
        sent = _rows(walk.network.inputs, members) @ linear.slopes
        _add(terms[2], sent[-1])
        _scale_inputs(walk, members[:-1], sent, is_free, least, most)
    else:
        sent = np.zeros((len(members), terms.shape[1]))
        for index, member in enumerate(members):
            parent, weight = place.parent if member == at else at, 0.0 if is_free[index] else least
            below = _Place(place.layer - 1, member, parent, 1, weight, most)
            relaxed = _before_relu(walk, below.layer, member, linear.slopes)
            _add(sent[index], _highest(walk, below, relaxed))
        _add(terms[1], sent[-1])
    _add_rows(terms[1], sent[:-1])
    highest = np.full(terms.shape[1], -1e300)
    if len(walk.charges.ends):
        _charge_edges(walk, place, terms, sent, is_free, most_lost, highest)
    else:
        lowest = np.full((most_lost + 1, len(highest)), 1e300)
        _sort_lowest(sent, is_free, lowest[1:])
        fewest_lost = min(last - first - region.most[at], most_lost)
        _choose_edges(place, terms, lowest, last - first, fewest_lost, highest)
    return highest


@_step
def _add(total: np.ndarray, row: np.ndarray) -> None:
    for each in range(len(total)):
        total[each] += row[each]


@_step
def _add_rows(total: np.ndarray, rows: np.ndarray) -> None:
    for index in range(len(rows)):
        _add(total, rows[index])


@_kernel
def _rows(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    rows = np.empty((len(indices), table.shape[1]))
    for index, row in enumerate(indices):
        for column in range(table.shape[1]):
            rows[index, column] = table[row, column]
    return rows


@_kernel
def _work(members: int, most_lost: int, slopes: np.ndarray) -> int:
    """Roughly the nanoseconds that one place takes, without those below it."""
    sorting = members * most_lost * slopes.shape[1] // 4
    return 3000 + (members + 4) * (slopes.size // 7 + 60) + sorting


@_step
def _scale(degree: int) -> float:
    return 1 / np.sqrt(degree + 1)


@_step
def _value(terms: np.ndarray, each: int, lost: float, scale: float, power: int) -> float:
    """One function at a place whose sum has `lost` so much."""
    value = terms[0, each] + scale * (terms[1, each] - lost + scale * terms[2, each])
    return value * scale if power else value


# The scale grows by more with each edge lost. So each loss adds at least the first step, and they
# add at most the mean step each.
@_step
def _scale_inputs(
    walk: _Pass,
    others: np.ndarray,
    sent: np.ndarray,
    is_free: np.ndarray,
    least: float,
    most: float,
) -> None:
    """Multiply functions of the neighbours' inputs by their scales."""
    for index, at in enumerate(others):
        fewest, degree = max(walk.region.fewest[at], 1), walk.region.most[at]
        low, high, values = _scale(degree), _scale(fewest), sent[index]
        if len(walk.charges.ends) and fewest < degree:
            rise = most * (high - low) / (degree - fewest)
            fall = 0.0 if is_free[index] else least * (_scale(degree - 1) - low)
            for each in range(len(values)):
                walk.charges.ends[at, each] += values[each] * (rise if values[each] > 0 else fall)
            high = low
        for each in range(len(values)):
            values[each] *= high if values[each] > 0 else low


@_step
def _sort_lowest(sent: np.ndarray, is_free: np.ndarray, lowest: np.ndarray) -> None:
    """An insertion sort of the free rows of `sent`, in all columns at once. It spoils `sent`."""
    seen = 0
    for index in range(len(sent)):
        if is_free[index]:
            seen += 1
            for rank in range(min(seen, len(lowest))):
                for each in range(sent.shape[1]):
                    one, other = lowest[rank, each], sent[index, each]
                    lowest[rank, each], sent[index, each] = min(one, other), max(one, other)


@_step
def _choose_edges(
    place: _Place,
    terms: np.ndarray,
    lowest: np.ndarray,
    degree: int,
    fewest_lost: int,
    highest: np.ndarray,
) -> None:
    """The highest value of each function, over all numbers of edges lost."""
    lost = lowest[0]
    lost[:] = 0
    for count in range(len(lowest)):
        if count:
            _add(lost, lowest[count])
        if count >= fewest_lost:
            scale = _scale(degree - count)
            for each in range(len(highest)):
                value = _value(terms, each, lost[each], scale, place.power)
                highest[each] = max(highest[each], value)


# With a given number of edges lost, the gain is linear in what their other ends sent. So it is the
# mean, over those edges, of the gain if all had sent the same as that one. An edge is charged its
# share of this, for the number at which the share is largest.
@_step
def _charge_edges(
    walk: _Pass,
    place: _Place,
    terms: np.ndarray,
    sent: np.ndarray,
    is_free: np.ndarray,
    most_lost: int,
    values: np.ndarray,
) -> None:
    """Each function's value with no edge lost. What a loss could add goes to `walk.charges`."""
    degree, first = len(sent) - 1, walk.region.around.starts[place.at]
    for each in range(len(values)):
        values[each] = _value(terms, each, 0.0, _scale(degree), place.power)
        for index in range(degree if most_lost else 0):
            if not is_free[index]:
                continue
            share = -1e300
            for count in range(1, most_lost + 1):
                lost, scale = count * sent[index, each], _scale(degree - count)
                value = _value(terms, each, lost, scale, place.power)
                share = max(share, (value - values[each]) / count)
            weight = place.most_weight if share > 0 else place.least_weight
            walk.charges.arcs[first + index, each] += share * weight
