"""A simplex method for a linear program with a column for every allowed value of every feature.

It never lists them: at given prices for the sums, each feature's best value is known at once. Each
feature has one *key* column in the basis, which leaves a matrix with only a row for each sum
(generalised upper bounding: Dantzig and Van Slyke, 1967).
"""

import numpy as np

from cfx_core.tabular.methods.linear.columns import (
    NO_FEATURE,
    TINY,
    Simplex,
    cheapest_value,
    copy_column,
    nearest_value,
    over_key,
    set_column,
    set_slack,
    set_softmax_column,
    worth_at,
)
from cfx_core.tabular.methods.linear.problem import Problem
from cfx_core.tabular.trees.kernels import inner

_FIRST_PENALTY, _PENALTY_GROWTH, _MOST_PENALTY = 1e3, 1e3, 1e15  # for a unit of shortfall
_LEAST_SAVING = 1e-8
_PIVOTS_PER_COLUMN = 40


@inner
def start_at(problem: Problem, simplex: Simplex, point: np.ndarray) -> None:
    features, sums = len(problem.origin), len(problem.need)
    for feature in range(features):
        piece, tick = nearest_value(problem, simplex, feature, point[feature])
        set_column(problem, simplex, feature, feature, piece, tick)
    simplex.prices[:] = 1.0
    set_softmax_column(problem, simplex, features)
    _left_to_reach(problem, simplex)
    for row in range(sums):
        set_slack(simplex, features + 1 + row, row, simplex.totals[row] > 0)


@inner
def solve(
    problem: Problem, simplex: Simplex, limit: float, alarm: np.ndarray
) -> tuple[float, bool]:
    """Pivot until the bound reaches `limit`, or the program is solved, which it also returns."""
    bound, penalty, entering = -np.inf, _FIRST_PENALTY, len(simplex.feature) - 1
    simplex.best_prices[:] = 0.0
    for _ in range(_PIVOTS_PER_COLUMN * entering):
        if alarm[0] or not _invert(problem, simplex):
            break
        value, falls_short = _weigh(problem, simplex, penalty)
        cheapest = np.argmin(simplex.prices)
        if simplex.prices[cheapest] < -TINY:
            set_slack(simplex, entering, cheapest, False)
        else:
            new_bound, saving = _price(problem, simplex)
            if new_bound > bound:
                bound = new_bound
                for row in range(len(problem.need)):
                    simplex.best_prices[row] = simplex.prices[row]
            if bound >= limit:
                break
            if saving <= _LEAST_SAVING * abs(value):
                if not falls_short or penalty >= _MOST_PENALTY:
                    return bound, not falls_short
                penalty *= _PENALTY_GROWTH
                continue
        if not _pivot(problem, simplex):
            break
    return bound, False


@inner
def _invert(problem: Problem, simplex: Simplex) -> bool:
    """Invert the columns that are no keys, less their keys. Returns whether that can be done."""
    matrix, sums, keys = simplex.matrix, len(problem.need), len(problem.origin) + 1
    for row in range(sums):
        for at in range(sums):
            matrix[row, at], matrix[row, sums + at] = over_key(simplex, keys + at, row), row == at
    for at in range(sums):
        largest = at
        for row in range(at + 1, sums):
            if abs(matrix[row, at]) > abs(matrix[largest, at]):
                largest = row
        pivot = matrix[largest, at]
        if pivot == 0:
            return False
        for column in range(at, 2 * sums):
            scaled = matrix[largest, column] / pivot
            matrix[largest, column] = matrix[at, column]
            matrix[at, column] = scaled
        for row in range(sums):
            factor = matrix[row, at]
            if row != at and factor != 0:
                for column in range(at, 2 * sums):
                    matrix[row, column] -= factor * matrix[at, column]
    simplex.work[0] += sums**3 // 8
    return True


@inner
def _weigh(problem: Problem, simplex: Simplex, penalty: float) -> tuple[float, bool]:
    """Set the basis's weights and prices. Returns its cost, and whether it misses some need."""
    sums, keys = len(problem.need), len(problem.origin) + 1
    _left_to_reach(problem, simplex)
    simplex.weight[:keys] = 1.0
    _in_the_basis(simplex, simplex.weight, keys)
    simplex.prices[:] = 0.0
    value, falls_short = simplex.cost[:keys].sum(), False
    for at in range(sums):
        column, feature = keys + at, simplex.feature[keys + at]
        if feature == NO_FEATURE:
            cost = simplex.cost[column] * penalty
            falls_short |= cost > 0 and simplex.weight[column] > problem.leeway
        else:
            cost = simplex.cost[column] - simplex.cost[feature]
        value += cost * simplex.weight[column]
        for row in range(sums):
            simplex.prices[row] += cost * simplex.matrix[at, sums + row]
    return value, falls_short


@inner
def _price(problem: Problem, simplex: Simplex) -> tuple[float, float]:
    """Put the column that saves most in the last place. Returns the bound, and that saving."""
    prices, features, entering = simplex.prices, len(problem.origin), len(simplex.feature) - 1
    for row in range(len(prices)):
        prices[row] = max(prices[row], 0.0)
    set_softmax_column(problem, simplex, entering)
    least = -worth_at(simplex.terms, entering, prices)
    bound, most = least, -worth_at(simplex.terms, features, prices) - least
    for row in range(len(prices)):
        bound += prices[row] * problem.need[row]
    for feature in range(features):
        least, piece, tick = cheapest_value(problem, simplex, feature, prices)
        bound += least
        saving = simplex.cost[feature] - worth_at(simplex.terms, feature, prices) - least
        if saving > most:
            most = saving
            set_column(problem, simplex, entering, feature, piece, tick)
    simplex.work[0] += (len(problem.low) + features) * (4 + len(prices)) // 4
    return bound, most


@inner
def _pivot(problem: Problem, simplex: Simplex) -> bool:
    """Bring in the last column for the first whose weight falls to 0, if any does."""
    keys, entering = len(problem.origin) + 1, len(simplex.feature) - 1
    for row in range(len(problem.need)):
        simplex.totals[row] = over_key(simplex, entering, row)
    simplex.rate[:keys] = 0.0
    if simplex.feature[entering] != NO_FEATURE:
        simplex.rate[simplex.feature[entering]] = 1.0
    _in_the_basis(simplex, simplex.rate, keys)
    leaving, soonest = -1, np.inf
    for column in range(entering):
        if simplex.rate[column] > TINY:
            # Among equals the fastest leaves, which keeps the matrix far from singular.
            when = (max(simplex.weight[column], 0.0) + TINY**1.5) / simplex.rate[column]
            if when < soonest:
                leaving, soonest = column, when
    if leaving < 0:
        return False
    if leaving < keys and leaving != simplex.feature[entering]:
        heir = keys
        while simplex.feature[heir] != leaving:
            heir += 1
        copy_column(simplex, heir, leaving)
        leaving = heir
    copy_column(simplex, entering, leaving)
    return True


@inner
def _left_to_reach(problem: Problem, simplex: Simplex) -> None:
    """Set `totals` to what the keys leave of each aim."""
    for row in range(len(problem.aim)):
        simplex.totals[row] = problem.aim[row] - simplex.terms[: len(problem.origin) + 1, row].sum()


@inner
def _in_the_basis(simplex: Simplex, shares: np.ndarray, keys: int) -> None:
    """Set the `shares` of the other columns so that they make `totals`, at their keys' expense."""
    sums = len(simplex.totals)
    for at in range(sums):
        shares[keys + at] = worth_at(simplex.matrix[:, sums:], at, simplex.totals)
        if simplex.feature[keys + at] != NO_FEATURE:
            shares[simplex.feature[keys + at]] -= shares[keys + at]
