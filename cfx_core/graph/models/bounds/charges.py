"""The bound for a few removals: each place keeps its edges, and charges what their loss could add.

Charges go to accounts: one for each removal, and then one for each node, which counts once for each
edge that the node loses. A removal's gain is its own account plus those of its two ends.
"""

from typing import NamedTuple

import numpy as np

from cfx_core.graph.models.bounds.tree import Edges, Place, Region, add, kernel, scale, step, value


class Removals(NamedTuple):
    """The removals that may be made."""

    of_arc: np.ndarray  # for each of `around.neighbours` that is not kept, the removal of its edge
    ends: np.ndarray  # (removals, 2): their ends' accounts; a spare last one if outside the ball
    most: int  # how many may be made together


class Ledger(NamedTuple):
    """The accounts."""

    charges: np.ndarray  # (accounts, functions)
    is_used: np.ndarray
    used: np.ndarray  # how many accounts are in use, and then which


class Kinks(NamedTuple):
    """How far removals can take ReLUs past their kinks, as sparse charges for each unit."""

    spans: np.ndarray  # (layers, inner nodes, 2): the first row and the one after the last
    accounts: np.ndarray  # of each row
    rows: np.ndarray  # (rows, width)


@kernel
def new_ledger(accounts: int, functions: int) -> Ledger:
    """Return so many empty `accounts`, for so many `functions`."""
    used = np.zeros(accounts + 1, np.int64)
    return Ledger(np.zeros((accounts, functions)), np.zeros(accounts, np.bool_), used)


@step
def _use(ledger: Ledger, number: int) -> int:
    """Note that an account is in use, and return its number."""
    if not ledger.is_used[number]:
        ledger.is_used[number] = True
        ledger.used[0] += 1
        ledger.used[ledger.used[0]] = number
    return number


# A scale grows by more with each edge lost. So each loss adds at least the first step, and they add
# at most the mean step each.
@step
def charge_scales(
    ledger: Ledger, removals: Removals, region: Region, edges: Edges, sent: np.ndarray
) -> None:
    """Multiply the inputs `sent` along `edges` by their scales, and charge for those growing.

    The `region` says how far they can, and the charges go to the `ledger` of the `removals`.
    """
    for index, at in enumerate(edges.others):
        fewest, degree, values = max(region.fewest[at], 1), region.most[at], sent[index]
        now = scale(degree)
        if fewest < degree:
            rise = edges.most_weight * (scale(fewest) - now) / (degree - fewest)
            fall = 0.0 if edges.is_free[index] else edges.least_weight * (scale(degree - 1) - now)
            account = ledger.charges[_use(ledger, len(removals.ends) + at)]
            for each in range(len(values)):
                account[each] += values[each] * (rise if values[each] > 0 else fall)
        for each in range(len(values)):
            values[each] *= now


# For a given number of edges lost, the gain is an equal share for each of what the new scale adds,
# less what each one sent. An edge is charged for the number at which that comes to most.
@kernel
def charge_edges(
    ledger: Ledger,
    removals: Removals,
    place: Place,
    edges: Edges,
    terms: np.ndarray,
    sent: np.ndarray,
) -> np.ndarray:
    """Return the `value` of `terms` at a `place`, and charge for the loss of each of its `edges`.

    Each takes what it `sent` with it. The charges go to the `ledger` of the `removals`.
    """
    degree, functions = len(edges.others), terms.shape[1]
    values, gains = np.zeros(functions), np.full((degree, functions), -1e300)
    shares = np.zeros(functions)
    for each in range(functions):
        values[each] = value(place, terms, each, scale(degree))
    for count in range(1, edges.most_lost + 1):
        own_scale = scale(degree - count)
        factor = own_scale**2 if place.is_sent else own_scale
        for each in range(functions):
            shares[each] = (value(place, terms, each, own_scale) - values[each]) / count
        for index in range(degree):
            for each in range(functions):
                gain = shares[each] - factor * sent[index, each]
                gains[index, each] = max(gains[index, each], gain)
    if edges.most_lost:
        _charge_free_edges(ledger, removals, place, edges, gains)
    return values


@step
def _charge_free_edges(
    ledger: Ledger, removals: Removals, place: Place, edges: Edges, gains: np.ndarray
) -> None:
    for index in range(len(gains)):
        if edges.is_free[index]:
            account = ledger.charges[_use(ledger, removals.of_arc[edges.first + index])]
            for each in range(len(account)):
                gain = gains[index, each]
                account[each] += gain * (place.most_weight if gain > 0 else place.least_weight)


# A ReLU is its tangent on the unchanged graph, plus however far its input has gone past the kink.
# That excess is never negative, so only rising functions need to be charged for it.
@kernel
def charge_kinks(
    ledger: Ledger, kinks: Kinks, region: Region, place: Place, slopes: np.ndarray
) -> int:
    """Charge the `ledger` for the `kinks` at a `place`, and return how many accounts that took.

    The functions have these `slopes` in the ReLUs' outputs, and the `region` limits the scale.
    """
    first, last = kinks.spans[place.layer, place.at, 0], kinks.spans[place.layer, place.at, 1]
    if first < last:
        weight = place.most_weight * (scale(region.fewest[place.at]) if place.is_sent else 1)
        charges = kinks.rows[first:last] @ np.maximum(slopes, 0.0)
        _charge_rows(ledger, kinks.accounts[first:last], charges, weight)
    return last - first


@step
def _charge_rows(ledger: Ledger, accounts: np.ndarray, rows: np.ndarray, weight: float) -> None:
    for index, number in enumerate(accounts):
        add(ledger.charges[_use(ledger, number)], rows[index], weight)


# Give each removal an equal part of the distance to the kink. The excess is then at most the sum of
# how far each one's gain is over its part. A node's account is charged for what it has over half a
# part, and a removal's own account for whatever its two ends leave uncovered.
@step
def write_kinks(
    ledger: Ledger, removals: Removals, starts: np.ndarray, kinks: Kinks, row: int
) -> int:
    """Move the charges for one node's ReLU inputs to the kinks, and clear the ledger.

    Args:
        ledger: Its functions are the inputs, each with the sign that makes it 0 or less.
        removals: Those of the ledger.
        starts: The functions' values on the unchanged graph.
        kinks: With room for a row for each account in use.
        row: The first one to write.

    Returns:
        The first row that is still unwritten.
    """
    charges, used, part = ledger.charges, ledger.used[1 : ledger.used[0] + 1], 1 / removals.most
    for number in used:
        excess, total = kinks.rows[row], 0.0
        if number < len(removals.ends):
            one, other = charges[removals.ends[number, 0]], charges[removals.ends[number, 1]]
            for unit in range(len(excess)):
                half = starts[unit] * part / 2
                uncovered = min(one[unit] + half, 0.0) + min(other[unit] + half, 0.0)
                excess[unit] = max(charges[number, unit] + uncovered, 0.0)
        else:
            for unit in range(len(excess)):
                excess[unit] = max(charges[number, unit] + starts[unit] * part / 2, 0.0)
        for unit in range(len(excess)):
            total += excess[unit]
        kinks.accounts[row] = number
        row += total > 0
    for number in used:
        ledger.is_used[number] = False
        for unit in range(charges.shape[1]):
            charges[number, unit] = 0
    ledger.used[0] = 0
    return row
