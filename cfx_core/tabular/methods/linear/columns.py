"""The columns of the linear program: a value of one feature each, with its cost and its terms."""

from typing import NamedTuple

import numpy as np

from cfx_core.tabular.methods.linear.problem import Problem
from cfx_core.tabular.trees.kernels import inlined, inner

NO_FEATURE = -1  # the column is a sum's surplus, or its shortfall
TINY = 1e-11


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


@inlined
def over_key(simplex: Simplex, column: int, row: int) -> float:
    feature = simplex.feature[column]
    key = 0.0 if feature == NO_FEATURE else simplex.terms[feature, row]
    return simplex.terms[column, row] - key


@inlined
def worth_at(terms: np.ndarray, at: int, prices: np.ndarray) -> float:
    worth = 0.0
    for row in range(len(prices)):
        worth += terms[at, row] * prices[row]
    return worth


@inner
def set_column(
    problem: Problem, simplex: Simplex, column: int, feature: int, piece: int, tick: float
) -> None:
    move = tick - problem.origin[feature]
    simplex.feature[column], simplex.tick[column] = feature, tick
    simplex.cost[column] = problem.fee[piece] + move * (
        problem.rate[piece] + problem.curve[feature] * move
    )
    for row in range(len(problem.need)):
        simplex.terms[column, row] = problem.terms[piece, row] + problem.slopes[feature, row] * move


@inner
def set_slack(simplex: Simplex, column: int, row: int, is_shortfall: bool) -> None:
    simplex.feature[column], simplex.cost[column] = NO_FEATURE, is_shortfall
    simplex.terms[column] = 0.0
    simplex.terms[column, row] = 1.0 if is_shortfall else -1.0


@inner
def set_softmax_column(problem: Problem, simplex: Simplex, column: int) -> None:
    """Share out the probability that is left for the rivals, as is cheapest: by their prices.

    A rival with a share of it must be behind by minus the log of that share, beyond the need.
    """
    simplex.feature[column], simplex.cost[column] = len(problem.origin), 0.0
    simplex.terms[column] = 0.0
    total = simplex.prices[: problem.rivals].sum()
    for rival in range(problem.rivals):
        share = simplex.prices[rival] / total if total > 0 else 1 / problem.rivals
        simplex.terms[column, rival] = np.log(max(share, 1e-15))


@inner
def copy_column(simplex: Simplex, source: int, column: int) -> None:
    simplex.feature[column], simplex.tick[column] = simplex.feature[source], simplex.tick[source]
    simplex.cost[column] = simplex.cost[source]
    for row in range(len(simplex.prices)):
        simplex.terms[column, row] = simplex.terms[source, row]


@inlined
def cheapest_value(
    problem: Problem, simplex: Simplex, feature: int, prices: np.ndarray
) -> tuple[float, int, float]:
    """The least (cost - prices · terms) of a feature, and the piece and tick that have it."""
    least, best_piece, best_tick = np.inf, 0, 0.0
    origin, curve = problem.origin[feature], problem.curve[feature]
    gain = worth_at(problem.slopes, feature, prices)
    for piece in range(problem.first[feature], problem.first[feature + 1]):
        if simplex.low[piece] <= simplex.high[piece]:
            rate = problem.rate[piece] - gain
            wanted = origin - rate / (2 * curve) if rate else origin  # infinite with no curve
            tick = _within(problem, simplex, piece, wanted)
            net = problem.fee[piece] - worth_at(problem.terms, piece, prices)
            net += (tick - origin) * (rate + curve * (tick - origin))
            if net < least:
                least, best_piece, best_tick = net, piece, tick
    return least, best_piece, best_tick


@inlined
def _within(problem: Problem, simplex: Simplex, piece: int, tick: float) -> float:
    tick = np.rint(tick) if problem.is_whole[piece] else tick
    return min(max(tick, simplex.low[piece]), simplex.high[piece])


@inner
def nearest_value(
    problem: Problem, simplex: Simplex, feature: int, wanted: float
) -> tuple[int, float]:
    nearest, best_piece, best_tick = np.inf, 0, 0.0
    for piece in range(problem.first[feature], problem.first[feature + 1]):
        tick = _within(problem, simplex, piece, wanted)
        if simplex.low[piece] <= simplex.high[piece] and abs(tick - wanted) < nearest:
            nearest, best_piece, best_tick = abs(tick - wanted), piece, tick
    return best_piece, best_tick
