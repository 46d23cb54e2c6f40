"""Carries linear functions down a GCN's tree, and their bounds back up."""

from typing import NamedTuple

import numpy as np

from cfx_core.graph.models.bounds.charges import (
    Kinks,
    Ledger,
    Removals,
    charge_edges,
    charge_kinks,
    charge_scales,
    new_ledger,
    write_kinks,
)
from cfx_core.graph.models.bounds.choices import choose_edges, choose_scales
from cfx_core.graph.models.bounds.tree import (
    Edges,
    Linear,
    Network,
    Place,
    Region,
    add,
    below,
    edges_at,
    kernel,
    step,
    top,
)


class Walk(NamedTuple):
    """What the walks for one bound read and write."""

    network: Network
    region: Region
    ranges: np.ndarray  # (layers, inner nodes, 2 × width): upper bounds on ± each ReLU's input
    removals: Removals  # with a `most` of 0, places choose their edges and charge nothing
    work_left: np.ndarray  # one number; once it is negative, all results are void


@kernel
def upper_bounds(walk: Walk) -> tuple[np.ndarray, np.ndarray]:
    """Bound the outputs of the ball's centre.

    Args:
        walk: If it charges, its ranges are the ReLUs' inputs on the unchanged graph. Otherwise they
            are zeros, which get filled in.

    Returns:
        A bound for each output, and the accounts' charges, which come on top.
    """
    network, around = walk.network, walk.region.around
    (layers, width, outputs), inner = network.readout.shape, len(around.starts) - 1
    accounts = len(walk.removals.ends) + len(around.nodes) + 1 if walk.removals.most else 0
    of_units, of_outputs = new_ledger(accounts, width), new_ledger(accounts, outputs)
    kinks = Kinks(
        np.zeros((layers, inner, 2), np.int64), np.zeros(0, np.int64), np.zeros((0, width))
    )
    bounds, centre, row = np.zeros(outputs), np.int64(0), 0
    for layer in range(layers - 1):
        for at in range(inner):
            if around.ring[at] >= layers - layer or walk.work_left[0] < 0:
                break
            inputs = _before_matrix(network, layer, _directions(walk, layer, at))
            highest = _highest(walk, of_units, kinks, top(layer, at), inputs)
            if walk.removals.most:
                walk.work_left[0] -= 3 * width * of_units.used[0]
                kinks = _with_room(kinks, row + of_units.used[0])
                first, row = row, write_kinks(of_units, walk.removals, highest, kinks, row)
                kinks.spans[layer, at, 0], kinks.spans[layer, at, 1] = first, row
            else:
                add(walk.ranges[layer, at], highest, 1.0)
        place = top(layer, centre)
        linear = _before_relu(walk, of_outputs, kinks, place, network.readout[layer])
        add(bounds, _highest(walk, of_outputs, kinks, place, linear), 1.0)
    linear = Linear(network.readout[-1], np.zeros(outputs))
    add(bounds, _highest(walk, of_outputs, kinks, top(layers - 1, centre), linear), 1.0)
    return bounds, of_outputs.charges


@kernel
def _directions(walk: Walk, layer: int, at: int) -> np.ndarray:
    """The functions of a node's ReLU inputs to bound: each towards its kink, or each both ways."""
    width = walk.network.biases.shape[1]
    slopes = np.zeros((width, width if walk.removals.most else 2 * width))
    for unit in range(width):
        if walk.removals.most:
            slopes[unit, unit] = -1 if walk.ranges[layer, at, unit] >= 0 else 1
        else:
            slopes[unit, unit], slopes[unit, width + unit] = 1, -1
    return slopes


@kernel
def _with_room(kinks: Kinks, rows: int) -> Kinks:
    if rows <= len(kinks.rows):
        return kinks
    size = max(2 * rows, 4096)
    larger = Kinks(kinks.spans, np.empty(size, np.int64), np.empty((size, kinks.rows.shape[1])))
    for row in range(len(kinks.rows)):
        larger.accounts[row] = kinks.accounts[row]
        for unit in range(kinks.rows.shape[1]):
            larger.rows[row, unit] = kinks.rows[row, unit]
    return larger


@kernel
def _highest(walk: Walk, ledger: Ledger, kinks: Kinks, place: Place, linear: Linear) -> np.ndarray:
    """Bound functions of scale × sum at one place, times the scale if it sends them on."""
    edges, functions = edges_at(walk.region, place), len(linear.offsets)
    degree = len(edges.others)
    walk.work_left[0] -= _work(edges, linear.slopes)
    if walk.work_left[0] < 0:
        return np.zeros(functions)

    terms = np.zeros((3, functions))  # as in `value`
    add(terms[0], linear.offsets, 1.0)
    if place.layer == 0:
        sent = _inputs(walk.network.inputs, edges.others, place.at) @ linear.slopes
        if walk.removals.most:
            charge_scales(ledger, walk.removals, walk.region, edges, sent)
        else:
            choose_scales(walk.region, edges, sent)
        add(terms[2], sent[degree], 1.0)
    else:
        sent = np.zeros((degree + 1, functions))
        for index in range(degree + 1):
            lower = below(place, edges, index)
            relaxed = _before_relu(walk, ledger, kinks, lower, linear.slopes)
            add(sent[index], _highest(walk, ledger, kinks, lower, relaxed), 1.0)
        add(terms[1], sent[degree], 1.0)
    _add_rows(terms[1], sent[:degree])
    if walk.removals.most:
        return charge_edges(ledger, walk.removals, place, edges, terms, sent)
    return choose_edges(place, edges, terms, sent)


# Between low < 0 and high > 0, a ReLU is below its chord, and above any line through the origin
# with a slope from 0 to 1. A rising function takes the first, and a falling one the second. On a
# range of one point both are the tangent, and what that misses is charged for.
@kernel
def _before_relu(
    walk: Walk, ledger: Ledger, kinks: Kinks, place: Place, slopes: np.ndarray
) -> Linear:
    """Bound functions of a node's output in a layer by functions of its scale × sum."""
    width, functions = slopes.shape
    relaxed, lifts = np.zeros((width, functions)), np.zeros(functions)
    for unit in range(width):
        high = walk.ranges[place.layer, place.at, unit]
        low = -walk.ranges[place.layer, place.at, width + unit]
        chord = 1.0 if low >= 0 else 0.0 if high <= 0 else high / (high - low)
        floor, lift = 1.0 if chord > 0.5 else 0.0, -chord * min(low, 0.0)
        for each in range(functions):
            slope = slopes[unit, each]
            relaxed[unit, each] = slope * (chord if slope > 0 else floor)
            lifts[each] += max(slope, 0.0) * lift
    accounts = charge_kinks(ledger, kinks, walk.region, place, slopes)
    walk.work_left[0] -= accounts * (slopes.size // 7 + 20)
    linear = _before_matrix(walk.network, place.layer, relaxed)
    add(linear.offsets, lifts, 1.0)
    return linear


@kernel
def _before_matrix(network: Network, layer: int, slopes: np.ndarray) -> Linear:
    """Turn functions of the input to a layer's ReLUs into functions of scale × sum."""
    offsets = network.biases[layer] @ slopes
    return Linear(network.matrices[layer].T @ slopes if layer else slopes, offsets)


@kernel
def _inputs(table: np.ndarray, others: np.ndarray, at: int) -> np.ndarray:
    """The rows of the neighbours, and then the node's own."""
    rows = np.empty((len(others) + 1, table.shape[1]))
    for index in range(len(rows)):
        row = others[index] if index < len(others) else at
        for unit in range(table.shape[1]):
            rows[index, unit] = table[row, unit]
    return rows


@step
def _add_rows(total: np.ndarray, rows: np.ndarray) -> None:
    for index in range(len(rows)):
        add(total, rows[index], 1.0)


@step
def _work(edges: Edges, slopes: np.ndarray) -> int:
    """Roughly the nanoseconds that one place takes, without those below it."""
    losses = len(edges.others) * edges.most_lost * slopes.shape[1] // 4
    return 4500 + (len(edges.others) + 5) * (slopes.size // 7 + 60) + losses
