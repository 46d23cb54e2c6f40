"""Bounds the score that any affordable point of a box can reach, by a Lagrangian relaxation.

Each tree may choose its leaf freely, but pays a *toll* for each detour that it takes. A point earns
the tolls of all detours whose cells hold it. (A negative toll is instead paid for passing the
detour by, and earned by the points outside its cells.) On a point's own paths, the trees pay no
more than the point earns. So, whatever the tolls,

    the point's gain <= each tree's best gain less tolls + the most that an affordable point earns.

The rest only looks for tolls that make this small. A point is blurred into *shares* of each
feature's cells, and a tree's choice into a *flow* that favours its best leaves. A toll rises while
more flows into its detour than the share of its cells, and shares move to the cells that earn most.
That approaches the bound of the linear programme, and each box starts from its parent's tolls.
"""

import numpy as np

from cfx_core.tabular.methods.exact.knapsack import most_earned, shift_shares
from cfx_core.tabular.methods.exact.problem import Problem
from cfx_core.tabular.methods.exact.relaxation import (
    blend_scores,
    choose_links,
    count_gains,
    lay_out,
)
from cfx_core.tabular.methods.exact.rough import exp, log_ratio
from cfx_core.tabular.methods.exact.workspace import Cells, Links, Workspace
from cfx_core.tabular.trees.kernels import inlined, inner, larger

_ROUNDS = 8
_SOFTNESS = 0.03  # a leaf that is worse by this share of a typical span gets 1/e of the flow
_STEP, _MOMENTUM = 0.6, 0.5  # of the tolls
_REWEIGHING = 20.0  # the step of the scores' weights
_ROUNDING = 1e-10  # far more than the sums below can be off by


@inner
def bound(
    problem: Problem, space: Workspace, top: int, budget: float, spare: int
) -> tuple[float, float]:
    """Returns by how much the bound passes (if negative, no point does), and a typical span."""
    links, cells, prices = space.links, space.cells, space.prices[top]
    trees = space.trees[top].end - space.trees[top].start
    shortfall = blend_scores(problem, space, space.weights[top], space.first_detour[trees])
    most, spans, squares = count_gains(space, trees)
    if most < shortfall or spans == 0:
        return -1.0, 0.0
    count, first_link = choose_links(space, trees), links.first[: trees + 1]
    lay_out(problem, space, count)
    span = squares / spans  # unlike the mean, it overlooks the many trees that hardly matter
    softness, slack = _SOFTNESS * span, 0.0
    for done in range(_ROUNDS):
        space.work[0] += (count >> 1) + cells.first[-1] + 2 * trees + 4 * len(space.point)
        if done:
            _adjust_tolls(links, count, softness)
        surplus = _collect_tolls(links, first_link, cells) - shortfall + _ROUNDING
        slack = surplus + most_earned(cells, prices, budget, spare)
        if slack >= 0:
            shift_shares(cells, prices, budget, spare, softness)
            slack = surplus + most_earned(cells, prices, budget, spare)
        if slack < 0:
            return slack, span
        _send_flow(links, first_link, cells, softness)
    if len(problem.need) > 1:
        _reweigh(problem, space, space.weights[top], count, spans)
    return slack, span


@inner
def _collect_tolls(links: Links, first_link: np.ndarray, cells: Cells) -> float:
    """Fill `net` and `earned`. Returns the trees' best net gains, and what every point earns."""
    cells.earned[: cells.first[-1] + 1] = 0.0
    cells.tolls[:] = 0
    total = 0.0
    for tree in range(len(first_link) - 1):
        first, end = first_link[tree], first_link[tree + 1]
        links.net[first] = 0.0
        for at in range(np.uint32(first + 1), end):
            toll, parent = links.toll[at], links.parent[at]
            to_take = larger(toll, 0.0)
            to_pass = to_take - toll
            links.net[at] = links.net[parent] - to_take
            links.net[parent] -= to_pass
            total += to_pass
            cells.earned[links.start[at]] += toll
            cells.earned[links.stop[at]] -= toll
            cells.tolls[links.feature[at]] += toll != 0
        best = -np.inf
        for at in range(first, end):
            links.net[at] += links.gain[at]
            best = larger(best, links.net[at])
        links.best_net[tree] = best
        total += best
    earned = 0.0
    for cell in range(cells.first[-1]):
        cells.earned[cell] = earned = earned + cells.earned[cell]
    return total


@inner
def _send_flow(links: Links, first_link: np.ndarray, cells: Cells, softness: float) -> None:
    """Share 1 among each tree's leaves by a softmax of `net`, and add that up towards the root."""
    sharpness = 1 / softness
    for tree in range(len(first_link) - 1):
        first, end = first_link[tree], first_link[tree + 1]
        best, total = links.best_net[tree], 0.0
        for at in range(first, end):
            links.flow[at] = exp((links.net[at] - best) * sharpness)
            total += links.flow[at]
        scale = np.float32(1 / total)
        for back in range(first + 1, end):
            link = np.uint32(end + first - back)  # children before their parents
            flow, passing = links.flow[link], links.flow[links.parent[link]]
            links.flow[links.parent[link]] = passing + flow
            links.flow[link], links.passing[link] = flow * scale, passing * scale
            links.share[link] = cells.below[links.stop[link]] - cells.below[links.start[link]]


@inner
def _adjust_tolls(links: Links, count: int, softness: float) -> None:
    """Raise the toll of whichever way at a split has more flow than share, or else lower it."""
    step = _STEP * softness
    for at in range(count):
        toll, drift, share = links.toll[at], _MOMENTUM * links.drift[at], links.share[at]
        allowed = _log_odds(share, 1e-3)
        to_take = toll + drift + step * (_log_odds(links.flow[at], 1e-4) - allowed)
        to_pass = -toll - drift + step * (_log_odds(links.passing[at], 1e-4) + allowed)
        new = larger(to_take, 0.0) * (toll >= 0) - larger(to_pass, 0.0) * (toll <= 0)
        links.toll[at] = larger(new, links.least_toll[at])
        links.drift[at] = links.toll[at] - toll


@inlined
def _log_odds(part: float, least: float) -> float:
    return log_ratio(abs(part) + np.float32(least), abs(np.float32(1) - part) + np.float32(least))


@inner
def _reweigh(
    problem: Problem, space: Workspace, weights: np.ndarray, count: int, spans: float
) -> None:
    """For the box's parts, move weight to the scores that the flows pass by least."""
    surplus = space.surplus
    for score in range(len(weights)):
        surplus[score] = space.totals[score] - problem.need[score]
    for at in range(count):
        detour, flow = space.detours[space.links.detour[at]], space.links.flow[at]
        if flow > 1e-3 and detour.parent >= 0:
            new, old = ~detour.leaf, ~space.detours[detour.parent].leaf
            for score in range(len(weights)):
                surplus[score] += flow * (problem.scores[score, new] - problem.scores[score, old])
    least, total = np.inf, 0.0
    for each in surplus:
        least = min(least, each)
    for score in range(len(weights)):
        lead = min(_REWEIGHING * (surplus[score] - least) / spans, 1.0)
        weights[score] = (weights[score] + 1e-4) * exp(-lead)  # so that a weight of 0 can grow
        total += weights[score]
    for score in range(len(weights)):
        weights[score] /= total
    space.work[0] += count
