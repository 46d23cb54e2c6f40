"""Depth-first branch and bound over boxes: for each feature, an interval of its options.

A box's cheapest point is `home` clipped into it. If that point passes, it is the box's answer.
Otherwise the trees are *unfolded* around it into the leaves that the budget can still reach, the
scores are bounded from those, and the box is dropped, or trimmed and split in two.
"""

import numpy as np

from cfx_core.tabular.methods.exact.bound import bound
from cfx_core.tabular.methods.exact.detours import fold, keep_tolls, unfold
from cfx_core.tabular.methods.exact.problem import Problem
from cfx_core.tabular.methods.exact.workspace import SHRINK, Workspace
from cfx_core.tabular.trees.kernels import copy_to, inlined, inner, kernel

_NOISE = 1e-13
_SPLIT_AT = 0.45  # the share of a move's doubt that lies before the split


@kernel
def search(
    problem: Problem,
    space: Workspace,
    top: int,
    max_changes: int,
    budget: float,
    best: np.ndarray,
    work_limit: int,
    alarm: np.ndarray,
) -> tuple[int, float]:
    """Put in `best` the cheapest passing point on the stack that costs under `budget`, fees aside.

    Returns the stack's top (-1 when done; otherwise call again to go on) and the budget now.
    """
    space.work[0] = 0
    while 0 <= top < len(space.trees) - 1 and space.work[0] < work_limit and not alarm[0]:
        spent, spare = _enter_box(problem, space, top, max_changes, budget)
        if spent >= budget - _NOISE or spare < 0:
            top -= 1
            continue
        detours = unfold(problem, space, top, budget - spent - _NOISE, spare)
        if _passes(problem, space):
            budget = spent
            copy_to(space.point, best)
            top -= 1
            continue
        slack, span = bound(problem, space, top, budget - spent, spare)
        if slack < 0:
            top -= 1
            continue
        _trim(space, top, slack)
        feature, option = _most_in_doubt(space, top, span)
        if detours < SHRINK * space.trees[top].size:
            fold(problem, space, top)
        else:
            keep_tolls(problem, space, top)
        top = _split(space, top, feature, option)
    return top, budget


@inlined
def _passes(problem: Problem, space: Workspace) -> bool:
    passes = True
    for score in range(len(problem.need)):
        passes &= space.totals[score] >= problem.need[score]
    return passes


@inner
def _enter_box(
    problem: Problem, space: Workspace, top: int, max_changes: int, budget: float
) -> tuple[float, int]:
    """Take up the top box. Returns its cheapest point's cost, and how many changes that leaves."""
    spent, spare = 0.0, max_changes
    for feature in range(len(problem.home)):
        low, high = space.lows[top, feature], space.highs[top, feature]
        option = min(max(problem.home[feature], low), high)
        space.low[feature], space.high[feature], space.point[feature] = low, high, option
        spent += problem.cost[option]
        spare -= 0 <= problem.stay[feature] != option
    for members in problem.excluded:
        unchanged, last = 0, 0
        for feature in range(len(members)):
            if members[feature] and space.point[feature] == problem.stay[feature]:
                unchanged, last = unchanged + 1, feature
        if unchanged == 0:
            return budget, spare
        if unchanged == 1:
            space.low[last] = space.high[last] = space.point[last]
    space.work[0] += 8 * len(problem.home)
    return spent, spare


# An option whose profit falls short of its feature's best by more than the bound's slack would
# pull the bound below the need, so no passing point has it.
@inner
def _trim(space: Workspace, top: int, slack: float) -> None:
    """Drop such options from both ends of each feature."""
    cells = space.cells
    for feature in range(len(space.point)):
        least = cells.best_profit[feature] - slack
        while cells.profit[cells.of_option[space.lows[top, feature]]] < least:
            space.lows[top, feature] += 1
        while cells.profit[cells.of_option[space.highs[top, feature]]] < least:
            space.highs[top, feature] -= 1


@inner
def _most_in_doubt(space: Workspace, top: int, span: float) -> tuple[int, int]:
    """The move that the bound relies on most while making it only in part, and its middle."""
    links, cells = space.links, space.cells
    for cell in range(cells.first[-1]):
        space.usage[cells.option[cell]], cells.doubt[cell] = cells.share[cell], 0.0
    for at in range(links.first[space.trees[top].end - space.trees[top].start]):
        detour = space.detours[links.detour[at]]
        if detour.parent >= 0:
            stake = abs(links.toll[at]) * links.share[at] + span * (links.flow[at] + 1e-9)
            doubt = stake * (abs(1 - links.share[at]) + 1e-9)
            cells.doubt[cells.of_option[detour.option]] += doubt
    best, best_step, most = -1, 0, 0.0
    for feature in range(len(space.point)):
        here = cells.of_option[space.point[feature]]
        first, after = np.int64(cells.first[feature]), np.int64(cells.first[feature + 1])
        for step, end in ((-1, first - 1), (1, after)):
            doubt = 0.0
            for cell in range(here + step, end, step):
                doubt += cells.doubt[cell]
            if doubt > most:
                best, best_step, most = feature, step, doubt
    cell, doubt = cells.of_option[space.point[best]], 0.0
    while doubt < _SPLIT_AT * most:
        cell += best_step
        doubt += cells.doubt[cell]
    return best, cells.option[cell]


@inner
def _split(space: Workspace, top: int, feature: int, option: int) -> int:
    """Replace the top box by the part short of `option` and, above it, the part from there on."""
    is_up = option > space.point[feature]
    cut = option - 1 if is_up else option
    if not space.lows[top, feature] <= cut < space.highs[top, feature]:
        return top  # trimming has already taken one of the two parts
    copy_to(space.lows[top], space.lows[top + 1])
    copy_to(space.highs[top], space.highs[top + 1])
    copy_to(space.settled[top], space.settled[top + 1])
    copy_to(space.weights[top], space.weights[top + 1])
    copy_to(space.prices[top], space.prices[top + 1])
    space.trees[top + 1] = space.trees[top]
    space.highs[top if is_up else top + 1, feature] = cut
    space.lows[top + 1 if is_up else top, feature] = cut + 1
    return top + 1
