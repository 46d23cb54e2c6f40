"""The features' side of the bound: which cells earn most for their cost (see bound.py)."""

import numpy as np

from cfx_core.tabular.methods.exact.rough import exp, log_ratio
from cfx_core.tabular.methods.exact.workspace import Cells
from cfx_core.tabular.trees.kernels import inlined, inner, larger

_SPREAD = 0.5  # the share spread evenly over a feature's cells before each step, so that none dies
_STEEPEST = 4.0  # one step divides a share by e to this power at most
_CAUTION = (
    0.9  # below 1, so that prices move gently even when a feature's shares are all in one cell
)


# For any prices of cost and of a change that are not negative, no affordable point earns more than
#     price of cost × budget + price of a change × spare changes + each feature's best profit,
# where a cell's profit is what it earns, less its cost and its change at those prices.
@inner
def most_earned(cells: Cells, prices: np.ndarray, budget: float, spare: int) -> float:
    """That bound. Fills `profit` and `best_profit` on the way."""
    of_cost, of_change = prices[0], prices[1]
    most = of_cost * budget + of_change * spare
    for feature in range(len(cells.best_profit)):
        best = -np.inf
        for cell in range(cells.first[feature], cells.first[feature + 1]):
            profit = cells.earned[cell] - of_cost * cells.cost[cell]
            cells.profit[cell] = profit = profit - of_change * cells.is_change[cell]
            best = larger(best, profit)
        cells.best_profit[feature] = best
        most += best
    return most


@inner
def shift_shares(
    cells: Cells, prices: np.ndarray, budget: float, spare: int, softness: float
) -> None:
    """Move the shares towards the profitable cells, then set prices that keep them affordable.

    The prices take one Newton step, for which the shares' covariances are the slopes.
    """
    cost, changes = 0.0, 0.0
    cost_slope, cross_slope, change_slope = 1e-9 * budget**2 / softness, 0.0, 1e-9 / softness
    for feature in range(len(cells.best_profit)):
        pace = _pace(cells, feature, softness)
        own_cost, squared_cost, own_change = _favour_profit(cells, feature, pace)
        cost, changes = cost + own_cost, changes + own_change
        cost_slope += pace * (squared_cost - _CAUTION * own_cost**2)
        change_slope += pace * own_change * (1 - _CAUTION * own_change)
        cross_slope += pace * own_cost * (1 - _CAUTION * own_change) * (own_change > 0)
    over_cost, over_changes = _excess(cost, budget), _excess(changes, spare + 1e-3)
    cross_slope *= 0.98  # or the two equations would be one when all changes cost the same
    on_change = over_changes * cost_slope - over_cost * cross_slope
    on_change = max(on_change / (cost_slope * change_slope - cross_slope**2), -prices[1])
    on_cost = max((over_cost - cross_slope * on_change) / cost_slope, -prices[0])
    on_change = max((over_changes - cross_slope * on_cost) / change_slope, -prices[1])
    prices[0] += on_cost
    prices[1] += on_change
    _charge(cells, on_cost, on_change, softness)


@inlined
def _pace(cells: Cells, feature: int, softness: float) -> float:
    """Each toll on a feature answers a change of its shares, so many call for small steps."""
    return 2 / (softness * (cells.tolls[feature] + 3))


@inlined
def _excess(spent: float, allowed: float) -> float:
    """About their difference, but fit for a step in which shares change by a factor."""
    return spent * max(log_ratio(spent, allowed), -1.0)


@inlined
def _favour_profit(cells: Cells, feature: int, pace: float) -> tuple[float, float, float]:
    """Returns the feature's mean cost, squared cost and change under its new shares."""
    first, end = cells.first[feature], cells.first[feature + 1]
    even, best = _SPREAD / (end - first), cells.best_profit[feature]
    total, cost, squared_cost, change = 0.0, 0.0, 0.0, 0.0
    for cell in range(first, end):
        share = cells.share[cell] + even
        cells.share[cell] = share = share * exp(
            larger(pace * (cells.profit[cell] - best), -_STEEPEST)
        )
        total += share
        cost += share * cells.cost[cell]
        squared_cost += share * cells.cost[cell] ** 2
        change += share * cells.is_change[cell]
    return cost / total, squared_cost / total, change / total


@inlined
def _charge(cells: Cells, on_cost: float, on_change: float, softness: float) -> None:
    """Let the shares answer a rise in the prices, and make each feature's add up to 1."""
    below = cells.below[0] = 0.0
    for feature in range(len(cells.best_profit)):
        first, end = cells.first[feature], cells.first[feature + 1]
        pace, total = _pace(cells, feature, softness), 0.0
        for cell in range(first, end):
            rise = on_cost * cells.cost[cell] + on_change * cells.is_change[cell]
            cells.share[cell] *= exp(-pace * rise)
            total += cells.share[cell]
        scale = 1 / total
        for cell in range(first, end):
            cells.share[cell] *= scale
            below += cells.share[cell]
            cells.below[cell + 1] = below
