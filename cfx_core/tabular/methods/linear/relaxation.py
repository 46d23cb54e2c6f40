"""A lower bound on the cost within a box, from a linear program in which features may mix values.

No proof rests on solving it. At any prices that are not negative, a point that reaches the needs
costs at least: prices · needs + the sum over features of the least (cost - prices · terms).
"""

import numpy as np

from cfx_core.tabular.methods.linear.columns import (
    TINY,
    Simplex,
    cheapest_value,
    nearest_value,
    over_key,
    set_column,
    worth_at,
)
from cfx_core.tabular.methods.linear.problem import Problem
from cfx_core.tabular.methods.linear.simplex import solve, start_at
from cfx_core.tabular.trees.kernels import inlined, inner, kernel

SOLVED, UNSOLVED = -1, -2  # in place of a feature to split


@kernel
def relax(
    problem: Problem, simplex: Simplex, box: np.ndarray, limit: float, alarm: np.ndarray
) -> tuple[float, float, int, float]:
    """Bound the cost in `box`, whose rows are the lowest ticks, the highest and a point.

    The box loses the values that cannot cost less than `limit`. The search starts from the point,
    which ends as the nearest to the mixed answer.

    Returns:
        The bound. The point's cost, or infinity if its sums fall short. The feature whose mix is
        least like the point, and the tick to split it at; or `SOLVED` where the point is the answer
        to the linear program, and `UNSOLVED` where that has not been found.
    """
    simplex.work[0] = 0
    if not _cut_pieces(problem, simplex, box):
        return np.inf, np.inf, UNSOLVED, 0.0
    start_at(problem, simplex, box[2])
    bound, is_solved = solve(problem, simplex, limit, alarm)
    if bound >= limit:
        return bound, np.inf, UNSOLVED, 0.0
    _tighten(problem, simplex, box, limit - bound)
    cost, feature, tick = _round(problem, simplex, box)
    return bound, cost, feature if feature >= 0 or is_solved else UNSOLVED, tick


@inner
def _cut_pieces(problem: Problem, simplex: Simplex, box: np.ndarray) -> bool:
    """Keep each piece's part of the box. Returns whether every feature has a value left."""
    for feature in range(len(problem.origin)):
        has_value = False
        for piece in range(problem.first[feature], problem.first[feature + 1]):
            low = max(problem.low[piece], box[0, feature])
            high = min(problem.high[piece], box[1, feature])
            if problem.is_whole[piece]:
                low, high = np.ceil(low), np.floor(high)
            simplex.low[piece], simplex.high[piece] = low, high
            has_value |= low <= high
        if not has_value:
            return False
    return True


@inner
def _tighten(problem: Problem, simplex: Simplex, box: np.ndarray, room: float) -> None:
    """Drop from the box's ends the values that, by themselves, raise the bound by `room`."""
    prices = simplex.best_prices
    for feature in range(len(problem.origin)):
        least, _, tick = cheapest_value(problem, simplex, feature, prices)
        origin, curve = problem.origin[feature], problem.curve[feature]
        gain, lowest, highest = worth_at(problem.slopes, feature, prices), tick, tick
        for piece in range(problem.first[feature], problem.first[feature + 1]):
            spare = least + room - problem.fee[piece] + worth_at(problem.terms, piece, prices)
            start, end = _moves_within(problem.rate[piece] - gain, curve, spare)
            low = max(simplex.low[piece], origin + start)
            high = min(simplex.high[piece], origin + end)
            if low <= high:
                lowest, highest = min(lowest, low), max(highest, high)
        box[0, feature], box[1, feature] = lowest, highest


@inlined
def _moves_within(rate: float, curve: float, most: float) -> tuple[float, float]:
    """The first and last move for which move × (rate + curve × move) is at most `most`."""
    if curve:
        square = rate * rate + 4 * curve * most
        if square < 0:
            return np.inf, -np.inf
        return (-rate - np.sqrt(square)) / (2 * curve), (-rate + np.sqrt(square)) / (2 * curve)
    if rate:
        return (-np.inf, most / rate) if rate > 0 else (most / rate, np.inf)
    return (-np.inf, np.inf) if most >= 0 else (np.inf, -np.inf)


@inner
def _round(problem: Problem, simplex: Simplex, box: np.ndarray) -> tuple[float, int, float]:
    """Set the box's point nearest to each feature's mean. Returns the rest of what `relax` does."""
    features, sums, spare = len(problem.origin), len(problem.need), len(simplex.feature) - 1
    cost, worst, split, split_tick = 0.0, TINY, SOLVED, 0.0
    simplex.totals[:] = 0.0
    for feature in range(features):
        mean, staying = _mix(problem, simplex, feature)
        piece, tick = nearest_value(problem, simplex, feature, mean)
        set_column(problem, simplex, spare, feature, piece, tick)
        box[2, feature] = tick
        cost += simplex.cost[spare]
        for row in range(sums):
            simplex.totals[row] += simplex.terms[spare, row]
        error = _rounding_error(problem, simplex, feature)
        # The number of changes comes last, and is settled first: that tightens the bounds most.
        if error > worst or (error > TINY and feature == features - 1):
            worst, split = error, feature
            split_tick = problem.origin[feature] if staying > 0 and feature < features - 1 else tick
    for row in range(sums):
        if simplex.totals[row] < problem.need[row]:
            cost = np.inf
    return cost, split, split_tick


@inner
def _mix(problem: Problem, simplex: Simplex, feature: int) -> tuple[float, float]:
    """A feature's mean tick, and the weight of the record's own value in that."""
    origin, mean = problem.origin[feature], simplex.tick[feature]
    staying = simplex.weight[feature] * (mean == origin)
    for column in range(len(problem.origin) + 1, len(simplex.feature) - 1):
        if simplex.feature[column] == feature:
            mean += simplex.weight[column] * (simplex.tick[column] - simplex.tick[feature])
            staying += simplex.weight[column] * (simplex.tick[column] == origin)
    return origin if staying > 1 - TINY else mean, staying


@inner
def _rounding_error(problem: Problem, simplex: Simplex, feature: int) -> float:
    """How far the last column is from the mix of a feature's columns, in its terms and its cost."""
    keys, spare = len(problem.origin) + 1, len(simplex.feature) - 1
    dearer = simplex.cost[spare] - simplex.cost[feature]
    for column in range(keys, spare):
        if simplex.feature[column] == feature:
            dearer -= simplex.weight[column] * (simplex.cost[column] - simplex.cost[feature])
    error = max(dearer, 0.0)
    for row in range(len(problem.need)):
        off = over_key(simplex, spare, row)
        for column in range(keys, spare):
            if simplex.feature[column] == feature:
                off -= simplex.weight[column] * over_key(simplex, column, row)
        error += abs(off)
    return error
