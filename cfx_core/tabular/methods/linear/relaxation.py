"""A lower bound on the cost within a box, from the question in which features may mix values.

That question is a linear program with a column for every allowed value of every feature. A simplex
method solves it without listing them: at given prices for the sums, each feature's best value is
known at once. Each feature has one *key* column in the basis, which leaves a matrix with only a row
for each sum (generalised upper bounding: Dantzig and Van Slyke, 1967).

No proof rests on the simplex. At any prices that are not negative, a point that reaches the needs
costs at least: prices · needs + the sum over features of the least (cost - prices · terms).
"""

from typing import NamedTuple

import numpy as np

from cfx_core.tabular.methods.linear.problem import Problem
from cfx_core.tabular.trees.kernels import inlined, kernel

SOLVED, UNSOLVED = -1, -2  # in place of a feature to split
_NO_FEATURE = -1  # the column is a sum's surplus, or its shortfall
_FIRST_PENALTY, _PENALTY_GROWTH, _MOST_PENALTY = 1e3, 1e3, 1e15  # for a unit of shortfall
_TINY, _LEAST_SAVING = 1e-11, 1e-8
_PIVOTS_PER_COLUMN = 40


class Simplex(NamedTuple):
    """The basis has a key column for each feature, one for the softmax, and one for each sum.

    The last place holds the column that is about to enter.
    """

    feature: np.ndarray
    tick: np.ndarray
    cost: np.ndarray
    terms: np.ndarray  # columns × sums
    weight: np.ndarray
    rate: np.ndarray  # at which each weight falls as the entering column's grows
    matrix: np.ndarray  # sums × twice the sums: the right half becomes the inverse
    prices: np.ndarray
    best_prices: np.ndarray  # those that gave the bound
    totals: np.ndarray  # by sum
    low: np.ndarray  # by piece, within the box
    high: np.ndarray
    work: np.ndarray


def new_simplex(problem: Problem) -> Simplex:
    sums, pieces = len(problem.need), len(problem.low)
    columns = len(problem.origin) + 1 + sums + 1
    return Simplex(
        feature=np.zeros(columns, np.int64),
        tick=np.zeros(columns),
        cost=np.zeros(columns),
        terms=np.zeros((columns, sums)),
        weight=np.zeros(columns),
        rate=np.zeros(columns),
        matrix=np.zeros((sums, 2 * sums)),
        prices=np.zeros(sums),
        best_prices=np.zeros(sums),
        totals=np.zeros(sums),
        low=np.zeros(pieces),
        high=np.zeros(pieces),
        work=np.zeros(1, np.int64),
    )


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
    _start_at(problem, simplex, box[2])
    bound, is_solved = _solve(problem, simplex, limit, alarm)
    if bound >= limit:
        return bound, np.inf, UNSOLVED, 0.0
    _tighten(problem, simplex, box, limit - bound)
    cost, feature, tick = _round(problem, simplex, box)
    return bound, cost, feature if feature >= 0 or is_solved else UNSOLVED, tick


@kernel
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


# The simplex method


@kernel
def _start_at(problem: Problem, simplex: Simplex, point: np.ndarray) -> None:
    features, sums = len(problem.origin), len(problem.need)
    for feature in range(features):
        piece, tick = _nearest(problem, simplex, feature, point[feature])
        _set_column(problem, simplex, feature, feature, piece, tick)
    simplex.prices[:] = 1.0
    _set_softmax_column(problem, simplex, features)
    _left_to_reach(problem, simplex)
    for row in range(sums):
        _set_slack(simplex, features + 1 + row, row, simplex.totals[row] > 0)


@kernel
def _solve(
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
        if simplex.prices[cheapest] < -_TINY:
            _set_slack(simplex, entering, cheapest, False)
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


@kernel
def _invert(problem: Problem, simplex: Simplex) -> bool:
    """Invert the columns that are no keys, less their keys. Returns whether that can be done."""
    matrix, sums, keys = simplex.matrix, len(problem.need), len(problem.origin) + 1
    for row in range(sums):
        for at in range(sums):
            matrix[row, at], matrix[row, sums + at] = _over_key(simplex, keys + at, row), row == at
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


@kernel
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
        if feature == _NO_FEATURE:
            cost = simplex.cost[column] * penalty
            falls_short |= cost > 0 and simplex.weight[column] > problem.leeway
        else:
            cost = simplex.cost[column] - simplex.cost[feature]
        value += cost * simplex.weight[column]
        for row in range(sums):
            simplex.prices[row] += cost * simplex.matrix[at, sums + row]
    return value, falls_short


@kernel
def _price(problem: Problem, simplex: Simplex) -> tuple[float, float]:
    """Put the column that saves most in the last place. Returns the bound, and that saving."""
    prices, features, entering = simplex.prices, len(problem.origin), len(simplex.feature) - 1
    for row in range(len(prices)):
        prices[row] = max(prices[row], 0.0)
    _set_softmax_column(problem, simplex, entering)
    least = -_worth(simplex.terms, entering, prices)
    bound, most = least, -_worth(simplex.terms, features, prices) - least
    for row in range(len(prices)):
        bound += prices[row] * problem.need[row]
    for feature in range(features):
        least, piece, tick = _cheapest(problem, simplex, feature, prices)
        bound += least
        saving = simplex.cost[feature] - _worth(simplex.terms, feature, prices) - least
        if saving > most:
            most = saving
            _set_column(problem, simplex, entering, feature, piece, tick)
    simplex.work[0] += (len(problem.low) + features) * (4 + len(prices)) // 4
    return bound, most


@kernel
def _pivot(problem: Problem, simplex: Simplex) -> bool:
    """Bring in the last column for the first whose weight falls to 0, if any does."""
    keys, entering = len(problem.origin) + 1, len(simplex.feature) - 1
    for row in range(len(problem.need)):
        simplex.totals[row] = _over_key(simplex, entering, row)
    simplex.rate[:keys] = 0.0
    if simplex.feature[entering] != _NO_FEATURE:
        simplex.rate[simplex.feature[entering]] = 1.0
    _in_the_basis(simplex, simplex.rate, keys)
    leaving, soonest = -1, np.inf
    for column in range(entering):
        if simplex.rate[column] > _TINY:
            # Among equals the fastest leaves, which keeps the matrix far from singular.
            when = (max(simplex.weight[column], 0.0) + _TINY**1.5) / simplex.rate[column]
            if when < soonest:
                leaving, soonest = column, when
    if leaving < 0:
        return False
    if leaving < keys and leaving != simplex.feature[entering]:
        heir = keys
        while simplex.feature[heir] != leaving:
            heir += 1
        _copy_column(simplex, heir, leaving)
        leaving = heir
    _copy_column(simplex, entering, leaving)
    return True


@kernel
def _left_to_reach(problem: Problem, simplex: Simplex) -> None:
    """Set `totals` to what the keys leave of each aim."""
    for row in range(len(problem.aim)):
        simplex.totals[row] = problem.aim[row] - simplex.terms[: len(problem.origin) + 1, row].sum()


@kernel
def _in_the_basis(simplex: Simplex, shares: np.ndarray, keys: int) -> None:
    """Set the `shares` of the other columns so that they make `totals`, at their keys' expense."""
    sums = len(simplex.totals)
    for at in range(sums):
        shares[keys + at] = _worth(simplex.matrix[:, sums:], at, simplex.totals)
        if simplex.feature[keys + at] != _NO_FEATURE:
            shares[simplex.feature[keys + at]] -= shares[keys + at]


@inlined
def _over_key(simplex: Simplex, column: int, row: int) -> float:
    feature = simplex.feature[column]
    key = 0.0 if feature == _NO_FEATURE else simplex.terms[feature, row]
    return simplex.terms[column, row] - key


@inlined
def _worth(terms: np.ndarray, at: int, prices: np.ndarray) -> float:
    worth = 0.0
    for row in range(len(prices)):
        worth += terms[at, row] * prices[row]
    return worth


# Columns


@kernel
def _set_column(
    problem: Problem, simplex: Simplex, column: int, feature: int, piece: int, tick: float
) -> None:
    move = tick - problem.origin[feature]
    simplex.feature[column], simplex.tick[column] = feature, tick
    simplex.cost[column] = problem.fee[piece] + move * (
        problem.rate[piece] + problem.curve[feature] * move
    )
    for row in range(len(problem.need)):
        simplex.terms[column, row] = problem.terms[piece, row] + problem.slopes[feature, row] * move


@kernel
def _set_slack(simplex: Simplex, column: int, row: int, is_shortfall: bool) -> None:
    simplex.feature[column], simplex.cost[column] = _NO_FEATURE, is_shortfall
    simplex.terms[column] = 0.0
    simplex.terms[column, row] = 1.0 if is_shortfall else -1.0


@kernel
def _set_softmax_column(problem: Problem, simplex: Simplex, column: int) -> None:
    """Share out the probability that is left for the rivals, as is cheapest: by their prices.

    A rival with a share of it must be behind by minus the log of that share, beyond the need.
    """
    simplex.feature[column], simplex.cost[column] = len(problem.origin), 0.0
    simplex.terms[column] = 0.0
    total = simplex.prices[: problem.rivals].sum()
    for rival in range(problem.rivals):
        share = simplex.prices[rival] / total if total > 0 else 1 / problem.rivals
        simplex.terms[column, rival] = np.log(max(share, 1e-15))


@kernel
def _copy_column(simplex: Simplex, source: int, column: int) -> None:
    simplex.feature[column], simplex.tick[column] = simplex.feature[source], simplex.tick[source]
    simplex.cost[column] = simplex.cost[source]
    for row in range(len(simplex.prices)):
        simplex.terms[column, row] = simplex.terms[source, row]


# One feature's values


@inlined
def _cheapest(
    problem: Problem, simplex: Simplex, feature: int, prices: np.ndarray
) -> tuple[float, int, float]:
    """The least (cost - prices · terms) of a feature, and the piece and tick that have it."""
    least, best_piece, best_tick = np.inf, 0, 0.0
    origin, curve = problem.origin[feature], problem.curve[feature]
    gain = _worth(problem.slopes, feature, prices)
    for piece in range(problem.first[feature], problem.first[feature + 1]):
        if simplex.low[piece] <= simplex.high[piece]:
            rate = problem.rate[piece] - gain
            wanted = origin - rate / (2 * curve) if rate else origin  # infinite with no curve
            tick = _within(problem, simplex, piece, wanted)
            net = problem.fee[piece] - _worth(problem.terms, piece, prices)
            net += (tick - origin) * (rate + curve * (tick - origin))
            if net < least:
                least, best_piece, best_tick = net, piece, tick
    return least, best_piece, best_tick


@inlined
def _within(problem: Problem, simplex: Simplex, piece: int, tick: float) -> float:
    tick = np.rint(tick) if problem.is_whole[piece] else tick
    return min(max(tick, simplex.low[piece]), simplex.high[piece])


@kernel
def _nearest(problem: Problem, simplex: Simplex, feature: int, wanted: float) -> tuple[int, float]:
    nearest, best_piece, best_tick = np.inf, 0, 0.0
    for piece in range(problem.first[feature], problem.first[feature + 1]):
        tick = _within(problem, simplex, piece, wanted)
        if simplex.low[piece] <= simplex.high[piece] and abs(tick - wanted) < nearest:
            nearest, best_piece, best_tick = abs(tick - wanted), piece, tick
    return best_piece, best_tick


# After the simplex method


@kernel
def _tighten(problem: Problem, simplex: Simplex, box: np.ndarray, room: float) -> None:
    """Drop from the box's ends the values that, by themselves, raise the bound by `room`."""
    prices = simplex.best_prices
    for feature in range(len(problem.origin)):
        least, _, tick = _cheapest(problem, simplex, feature, prices)
        origin, curve = problem.origin[feature], problem.curve[feature]
        gain, lowest, highest = _worth(problem.slopes, feature, prices), tick, tick
        for piece in range(problem.first[feature], problem.first[feature + 1]):
            spare = least + room - problem.fee[piece] + _worth(problem.terms, piece, prices)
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


@kernel
def _round(problem: Problem, simplex: Simplex, box: np.ndarray) -> tuple[float, int, float]:
    """Set the box's point nearest to each feature's mean. Returns the rest of what `relax` does."""
    features, sums, spare = len(problem.origin), len(problem.need), len(simplex.feature) - 1
    cost, worst, split, split_tick = 0.0, _TINY, SOLVED, 0.0
    simplex.totals[:] = 0.0
    for feature in range(features):
        mean, staying = _mix(problem, simplex, feature)
        piece, tick = _nearest(problem, simplex, feature, mean)
        _set_column(problem, simplex, spare, feature, piece, tick)
        box[2, feature] = tick
        cost += simplex.cost[spare]
        for row in range(sums):
            simplex.totals[row] += simplex.terms[spare, row]
        error = _rounding_error(problem, simplex, feature)
        # The number of changes comes last, and is settled first: that tightens the bounds most.
        if error > worst or (error > _TINY and feature == features - 1):
            worst, split = error, feature
            split_tick = problem.origin[feature] if staying > 0 and feature < features - 1 else tick
    for row in range(sums):
        if simplex.totals[row] < problem.need[row]:
            cost = np.inf
    return cost, split, split_tick


@kernel
def _mix(problem: Problem, simplex: Simplex, feature: int) -> tuple[float, float]:
    """A feature's mean tick, and the weight of the record's own value in that."""
    origin, mean = problem.origin[feature], simplex.tick[feature]
    staying = simplex.weight[feature] * (mean == origin)
    for column in range(len(problem.origin) + 1, len(simplex.feature) - 1):
        if simplex.feature[column] == feature:
            mean += simplex.weight[column] * (simplex.tick[column] - simplex.tick[feature])
            staying += simplex.weight[column] * (simplex.tick[column] == origin)
    return origin if staying > 1 - _TINY else mean, staying


@kernel
def _rounding_error(problem: Problem, simplex: Simplex, feature: int) -> float:
    """How far the last column is from the mix of a feature's columns, in its terms and its cost."""
    keys, spare = len(problem.origin) + 1, len(simplex.feature) - 1
    dearer = simplex.cost[spare] - simplex.cost[feature]
    for column in range(keys, spare):
        if simplex.feature[column] == feature:
            dearer -= simplex.weight[column] * (simplex.cost[column] - simplex.cost[feature])
    error = max(dearer, 0.0)
    for row in range(len(problem.need)):
        off = _over_key(simplex, spare, row)
        for column in range(keys, spare):
            if simplex.feature[column] == feature:
                off -= simplex.weight[column] * _over_key(simplex, column, row)
        error += abs(off)
    return error
