"""Lays a box's detours out as the `Links` and `Cells` that bound.py works on."""

import numpy as np

from cfx_core.tabular.methods.exact.problem import Problem, goes_left
from cfx_core.tabular.methods.exact.workspace import Workspace
from cfx_core.tabular.trees.kernels import copy_to, inlined, inner, larger

_FRESH = 0.1  # the part of a box's blend that comes from the scores that its cheapest point fails
_SLIGHT = 0.02  # a score that passes is left out of the blend below this weight


# A point that passes every score passes any blend of them. With many rival classes, a blend sees
# that a vote taken from one rival may only go to another.
@inner
def blend_scores(problem: Problem, space: Workspace, weights: np.ndarray, count: int) -> float:
    """Give each link its leaf's value in the blend. Returns the cheapest point's shortfall."""
    inherited, failed = 0.0, 0.0
    for score in range(len(weights)):
        inherited += weights[score] * (problem.need[score] - space.totals[score])
        failed += max(problem.need[score] - space.totals[score], 0.0)
    fresh = _FRESH if inherited > 0 else 1.0  # a blend that the point passes can rule nothing out
    shortfall = 0.0
    space.links.gain[:count] = 0.0
    for score in range(len(weights)):
        own = problem.need[score] - space.totals[score]
        weights[score] = weight = (1 - fresh) * weights[score] + fresh * max(own, 0.0) / failed
        if weight > _SLIGHT or own > 0:
            shortfall += weight * own
            for at in range(count):
                space.links.gain[at] += weight * problem.scores[score, ~space.detours[at].leaf]
            space.work[0] += count >> 2
    return shortfall


# First bound: no tree can gain more than its best reachable leaf does.
@inner
def count_gains(space: Workspace, trees: int) -> tuple[float, float, float]:
    """Count each link's value from its tree's present leaf.

    Returns the first bound, and the sums of the trees' *spans*, from worst leaf to best, and of
    their squares.
    """
    gain, most, spans, squares = space.links.gain, 0.0, 0.0, 0.0
    for tree in range(trees):
        first, end = space.first_detour[tree], space.first_detour[tree + 1]
        present, rise, fall = gain[first], 0.0, 0.0
        for at in range(first, end):
            gain[at] -= present
            rise, fall = larger(rise, gain[at]), larger(fall, -gain[at])
        most, spans, squares = most + rise, spans + rise + fall, squares + (rise + fall) ** 2
    return most, spans, squares


# Below a tree's present path, a detour that leads to no better leaf than its parent's needs no
# link: a point that takes it is no worse off in the parent's leaf. To get there, it must pass the
# parent's later detours by wherever it lies, so passing those has to stay free.
@inner
def choose_links(space: Workspace, trees: int) -> int:
    """Keep the links that can matter, and close the gaps between them. Returns their number."""
    links, count = space.links, 0
    best_below = links.net
    for tree in range(trees):
        first, end = space.first_detour[tree], space.first_detour[tree + 1]
        copy_to(links.gain[first:end], best_below[first:end])
        for at in range(end - 1, first, -1):
            parent = space.detours[at].parent
            best_below[parent] = larger(best_below[parent], best_below[at])
        links.first[tree] = links.of_detour[first] = root = count
        links.detour[root], links.gain[root], links.least_toll[root] = first, 0.0, 0.0
        count, skipping = count + 1, -1
        for at in range(first + 1, end):
            parent = links.of_detour[space.detours[at].parent]
            is_better = best_below[at] > links.gain[max(parent, 0)]
            is_kept = (parent == root) | ((parent >= 0) & is_better)
            # Written whether kept or not: an unpredictable branch would cost more.
            links.detour[count], links.parent[count] = at, parent
            links.gain[count] = links.gain[at]
            links.least_toll[count] = 0.0 if parent == skipping else -np.inf
            links.of_detour[at] = count if is_kept else -1
            skipping = skipping if is_kept else parent
            count += is_kept
    links.first[trees] = count
    space.work[0] += space.first_detour[trees]
    return count


@inner
def lay_out(problem: Problem, space: Workspace, count: int) -> None:
    """Cut the box into cells, and give each of the `count` links its cells and its last toll."""
    links, cell_of = space.links, space.cells.of_option
    for feature in range(len(space.point)):
        cell_of[space.low[feature] : space.high[feature] + 1] = 0
    for at in range(count):
        detour = space.detours[links.detour[at]]
        if detour.parent >= 0:
            links.feature[at] = detour.feature
            links.start[at] = max(min(detour.option, detour.end), space.low[detour.feature])
            links.stop[at] = min(max(detour.option, detour.end), space.high[detour.feature])
            cell_of[links.start[at]] = cell_of[links.stop[at] + 1] = 1
    _number_cells(problem, space)
    for at in range(count):
        detour = space.detours[links.detour[at]]
        if detour.parent >= 0:
            links.start[at], links.stop[at] = cell_of[links.start[at]], cell_of[links.stop[at]] + 1
            test = space.nodes[detour.split].test
            toll = space.left_toll[detour.split] * (2 * goes_left(problem, test, detour.option) - 1)
            if not _is_unbroken(problem, test, detour.option, detour.end):
                links.least_toll[at] = 0.0
            links.toll[at], links.drift[at] = larger(toll, links.least_toll[at]), 0.0
        else:  # unused, but kept free of stray bits, which can be slow to compute with
            links.toll[at] = links.drift[at] = links.share[at] = links.passing[at] = 0.0
    space.work[0] += 4 * count


@inlined
def _number_cells(problem: Problem, space: Workspace) -> None:
    """`of_option` comes with a 1 wherever a cell must start, and leaves with each option's cell."""
    cells, count = space.cells, 0
    for feature in range(len(space.point)):
        low, here, high = space.low[feature], space.point[feature], space.high[feature]
        cells.first[feature] = count
        cells.of_option[low] = cells.of_option[here] = cells.of_option[here + 1] = 1
        for option in range(low, high + 1):
            starts = cells.of_option[option]
            count += starts
            cells.of_option[option] = count - 1
            # Any but the cell's nearest goes to the next cell's place: a branch would cost more.
            cells.option[count - (starts | (option <= here))] = option
        shared = 0.0
        for cell in range(cells.first[feature], count):
            option = cells.option[cell]
            cells.cost[cell] = problem.cost[option] - problem.cost[here]
            cells.is_change[cell] = (here == problem.stay[feature]) & (option != here)
            cells.share[cell] = space.usage[option]
            shared += space.usage[option]
        cells.share[cells.of_option[here]] += max(1 - shared, 0.0)
        space.work[0] += (high - low) >> 1
    cells.first[len(space.point)] = count


@inlined
def _is_unbroken(problem: Problem, test: int, first: int, last: int) -> bool:
    """Whether all options from `first` to `last` take the detour, which a set does not promise."""
    if test < 0:
        for option in range(first + 1, last):
            if goes_left(problem, test, option) != goes_left(problem, test, first):
                return False
    return True
