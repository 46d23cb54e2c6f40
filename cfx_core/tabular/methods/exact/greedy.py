"""A quick first answer: climb by the best gain for its cost, then pull the changes back."""

from typing import NamedTuple

import numpy as np

from cfx_core.tabular.methods.exact.problem import Problem, goes_left
from cfx_core.tabular.trees.kernels import inlined, inner, kernel

_STRIDE = 0.2  # a move that closes less of the shortfall than this counts for less
_REACH = 2.0  # the climb looks this many times as far as its last move's pace would take to pass
_NOISE = 1e-13


class Scratch(NamedTuple):
    totals: np.ndarray  # the point's scores
    change: np.ndarray  # scores × options: what moving there alone would add to them
    low: np.ndarray  # by feature: the options to try, with the point's own among them
    high: np.ndarray
    seen: np.ndarray
    pending: np.ndarray  # a stack of (node, lowest option, highest option)
    work: np.ndarray


def scratch(problem: Problem) -> Scratch:
    features, options, scores = len(problem.home), len(problem.cost), len(problem.need)
    return Scratch(
        totals=np.empty(scores),
        change=np.empty((scores, options + 1)),
        low=np.empty(features, np.int32),
        high=np.empty(features, np.int32),
        seen=np.empty(features, np.int64),
        pending=np.empty((options + 1, 3), np.int32),  # the intervals on it never overlap
        work=np.zeros(1, np.int64),
    )


@kernel
def climb(
    problem: Problem, scratch: Scratch, point: np.ndarray, work_limit: int, alarm: np.ndarray
) -> bool:
    """Move `point`, one feature at a time, until it passes. Returns whether it got there."""
    reach = np.inf
    while scratch.work[0] < work_limit and not alarm[0]:
        _mark_reach(problem, scratch, point, reach)
        _scan(problem, scratch, point)
        shortfall = _shortfall(problem, scratch, point[0])
        if shortfall <= 0:
            return True
        feature, option = _best_step(problem, scratch, point, shortfall)
        if feature < 0 and reach == np.inf:
            return False
        reach = np.inf
        if feature >= 0:
            added = _price(problem, feature, option) - _price(problem, feature, point[feature])
            point[feature], left = option, _shortfall(problem, scratch, option)
            if left <= 0:
                return True
            if added > 0:
                reach = _REACH * added * max(left / (shortfall - left), 1.0)
    return False


@inlined
def _best_step(
    problem: Problem, scratch: Scratch, point: np.ndarray, shortfall: float
) -> tuple[int, int]:
    best, best_option, most = -1, -1, 0.0
    for feature in range(len(point)):
        paid = _price(problem, feature, point[feature])
        for option in range(scratch.low[feature], scratch.high[feature] + 1):
            left = _shortfall(problem, scratch, option)
            gain = shortfall - left
            if gain > _NOISE or left <= 0:
                added = max(_price(problem, feature, option) - paid, 0.0) + _NOISE
                merit = gain * min(gain, _STRIDE * shortfall) / added
                if merit > most:
                    best, best_option, most = feature, option, merit
    return best, best_option


@kernel
def pull_back(
    problem: Problem, scratch: Scratch, point: np.ndarray, work_limit: int, alarm: np.ndarray
) -> None:
    """Take the largest saving that keeps the passing `point` passing, while there is one."""
    while scratch.work[0] < work_limit and not alarm[0]:
        for feature in range(len(point)):
            _mark_up_to(problem, scratch, point, feature, 0.0)
        _scan(problem, scratch, point)
        best, best_option, most = -1, -1, 0.0
        for feature in range(len(point)):
            here, home = point[feature], problem.home[feature]
            for option in range(scratch.low[feature], scratch.high[feature] + 1):
                saving = _price(problem, feature, here) - _price(problem, feature, option)
                if saving == 0 and home <= option < here:  # at equal cost, the nearer category
                    saving = _NOISE * (here - option)
                if saving > most and _shortfall(problem, scratch, option) <= 0:
                    best, best_option, most = feature, option, saving
        if best < 0:
            return
        point[best] = best_option


@inlined
def _price(problem: Problem, feature: int, option: int) -> float:
    return problem.cost[option] + problem.fee * (0 <= problem.stay[feature] != option)


@inlined
def _shortfall(problem: Problem, scratch: Scratch, option: int) -> float:
    total = 0.0
    for score in range(len(problem.need)):
        total += max(problem.need[score] - scratch.totals[score] - scratch.change[score, option], 0)
    return total


@inner
def _mark_reach(problem: Problem, scratch: Scratch, point: np.ndarray, reach: float) -> None:
    """Try the moves within `reach`, unless they change one feature too many or an excluded set."""
    changes = 0
    for feature in range(len(point)):
        changes += 0 <= problem.stay[feature] != point[feature]
    for feature in range(len(point)):
        _mark_up_to(problem, scratch, point, feature, reach)
        if point[feature] == problem.stay[feature] and changes >= problem.max_changes:
            scratch.low[feature] = scratch.high[feature] = point[feature]
    for members in problem.excluded:
        unchanged, last = 0, 0
        for feature in range(len(point)):
            if members[feature] and point[feature] == problem.stay[feature]:
                unchanged, last = unchanged + 1, feature
        if unchanged == 1:
            scratch.low[last] = scratch.high[last] = point[last]


@inlined
def _mark_up_to(
    problem: Problem, scratch: Scratch, point: np.ndarray, feature: int, reach: float
) -> None:
    """Try the feature's options that cost at most `reach` more than the point's."""
    low = high = point[feature]
    most = _price(problem, feature, low) + reach
    while low > problem.first[feature] and _price(problem, feature, low - 1) <= most:
        low -= 1
    while high + 1 < problem.first[feature + 1] and _price(problem, feature, high + 1) <= most:
        high += 1
    scratch.low[feature], scratch.high[feature] = low, high


@inner
def _scan(problem: Problem, scratch: Scratch, point: np.ndarray) -> None:
    """Score `point`, and every marked move of one feature, in one walk of each tree."""
    scratch.totals[:] = 0.0
    for feature in range(len(point)):
        scratch.change[:, scratch.low[feature] : scratch.high[feature] + 1] = 0.0
    scratch.seen[:] = -1
    for tree in range(len(problem.roots)):
        leaf = problem.roots[tree]
        while leaf >= 0:
            leaf = _child(problem, leaf, point[problem.nodes[leaf].feature])
        for score in range(len(problem.need)):
            scratch.totals[score] += problem.scores[score, ~leaf]
        index = problem.roots[tree]
        while index >= 0:
            feature = problem.nodes[index].feature
            if scratch.low[feature] < scratch.high[feature] and scratch.seen[feature] != tree:
                scratch.seen[feature] = tree
                _sweep(problem, scratch, point, index, leaf)
            index = _child(problem, index, point[feature])
            scratch.work[0] += 2
    for score in range(len(problem.need)):
        change = scratch.change[score]
        for feature in range(len(point)):
            for option in range(scratch.low[feature], scratch.high[feature]):
                change[option + 1] += change[option]
            scratch.work[0] += 1 + 2 * (scratch.high[feature] - scratch.low[feature])
            change[point[feature]] = 0.0  # exactly, whatever the rounding on the way there


@inlined
def _sweep(problem: Problem, scratch: Scratch, point: np.ndarray, index: int, own: int) -> None:
    """Note the leaf that each option of node `index`'s feature leads to, as steps in `change`."""
    feature = problem.nodes[index].feature
    end = scratch.high[feature] + 1
    top = _push(scratch, 0, index, scratch.low[feature], end - 1)
    while top > 0:
        top -= 1
        index, low, high = scratch.pending[top, 0], scratch.pending[top, 1], scratch.pending[top, 2]
        while index >= 0:
            node = problem.nodes[index]
            if node.feature == feature:
                last = _end_of_run(problem, index, low, high)
                if last < high:
                    top = _push(scratch, top, index, last + 1, high)
                high = last
            index = _child(problem, index, low if node.feature == feature else point[node.feature])
            scratch.work[0] += 2
        for score in range(len(problem.need)):
            step = problem.scores[score, ~index] - problem.scores[score, ~own]
            scratch.change[score, low] += step
            if high + 1 < end:
                scratch.change[score, high + 1] -= step


@inlined
def _push(scratch: Scratch, top: int, index: int, low: int, high: int) -> int:
    scratch.pending[top, 0], scratch.pending[top, 1], scratch.pending[top, 2] = index, low, high
    return top + 1


@inlined
def _end_of_run(problem: Problem, index: int, low: int, high: int) -> int:
    """The last option up to `high` that this node sends the same way as all from `low`."""
    test = problem.nodes[index].test
    if test >= 0:
        return min(test, high) if low <= test else high
    last = low
    while last < high and goes_left(problem, test, last + 1) == goes_left(problem, test, low):
        last += 1
    return last


@inlined
def _child(problem: Problem, index: int, option: int) -> int:
    node = problem.nodes[index]
    return node.left if goes_left(problem, node.test, option) else node.right
