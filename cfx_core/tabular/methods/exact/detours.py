"""A box's trees as *detours* from the paths of its cheapest point: see `DETOUR`."""

from cfx_core.tabular.methods.exact.problem import Problem, goes_left
from cfx_core.tabular.methods.exact.workspace import Workspace
from cfx_core.tabular.trees.kernels import copy_to, inlined, inner


@inner
def unfold(problem: Problem, space: Workspace, top: int, budget: float, spare: int) -> int:
    """List every tree's affordable detours, and score the cheapest point. Returns their number."""
    copy_to(space.point, space.path)
    copy_to(space.point, space.reach_low)
    copy_to(space.point, space.reach_high)
    copy_to(space.low, space.path_low)
    copy_to(space.high, space.path_high)
    copy_to(space.settled[top], space.totals)
    trees, count = space.trees[top], 0
    for tree in range(trees.end - trees.start):
        at = space.first_detour[tree] = count
        own = space.detours[at]
        own.parent, own.node, own.cost, own.changes = -1, space.roots[trees.start + tree], 0.0, 0
        count += 1
        while at < count:
            _take_detour(space, at)
            count = _follow(problem, space, at, count, budget, spare)
            _leave_detour(space, at)
            at += 1
        for score in range(len(problem.need)):
            space.totals[score] += problem.scores[score, ~own.leaf]
    space.first_detour[trees.end - trees.start] = count
    # Past the farthest detour, an option costs more and reaches no new leaf.
    copy_to(space.reach_low, space.low)
    copy_to(space.reach_high, space.high)
    copy_to(space.low, space.lows[top])
    copy_to(space.high, space.highs[top])
    return count - (trees.end - trees.start)


@inlined
def _take_detour(space: Workspace, at: int) -> None:
    detour = space.detours[at]
    if detour.parent >= 0:
        # Each option of a set may lead to its own combination of leaves.
        farthest = detour.end if space.nodes[detour.split].test < 0 else detour.option
        space.reach_low[detour.feature] = min(space.reach_low[detour.feature], farthest)
        space.reach_high[detour.feature] = max(space.reach_high[detour.feature], farthest)
    while detour.parent >= 0:
        feature = detour.feature
        if space.path[feature] == space.point[feature]:  # a feature's last move is its farthest
            space.path[feature] = detour.option
            space.path_low[feature] = min(detour.option, detour.end)
            space.path_high[feature] = max(detour.option, detour.end)
        detour = space.detours[detour.parent]


@inlined
def _leave_detour(space: Workspace, at: int) -> None:
    detour = space.detours[at]
    while detour.parent >= 0:
        feature = detour.feature
        space.path[feature] = space.point[feature]
        space.path_low[feature], space.path_high[feature] = space.low[feature], space.high[feature]
        detour = space.detours[detour.parent]


@inlined
def _follow(
    problem: Problem, space: Workspace, at: int, count: int, budget: float, spare: int
) -> int:
    """Walk detour `at` down to its leaf, adding the detours that leave it. Returns the count."""
    detour = space.detours[at]
    index, steps = detour.node, 4
    while index >= 0:
        node = space.nodes[index]
        feature = node.feature
        here, low, high = space.path[feature], space.path_low[feature], space.path_high[feature]
        if node.test >= 0:
            left = here <= node.test
            option, end = (node.test + 1, high) if left else (node.test, low)
        else:
            left, option, end = _other_side(problem, ~node.test, here, high)
            steps += 2 + (option - here + high - end >> 1)
        if low <= option <= high:
            cost = detour.cost + problem.cost[option] - problem.cost[here]
            changes = detour.changes + (here == problem.stay[feature])
            # Written whether affordable or not: an unpredictable branch would cost more.
            new = space.detours[count]
            new.parent, new.split, new.feature = at, index, feature
            new.option, new.end, new.cost, new.changes = option, end, cost, changes
            new.node = node.right if left else node.left
            count += (cost < budget) & (changes <= spare)
        index = node.left if left else node.right
        steps += 1
    detour.leaf = index
    space.work[0] += steps
    return count


@inlined
def _other_side(problem: Problem, start: int, here: int, high: int) -> tuple[bool, int, int]:
    """For a split by a set: whether `here` goes left, and the first and last option that do not.

    Such a feature's options start at `home`, so the others all lie above `here`.
    """
    left = problem.left_bins[start + problem.option_bin[here]]
    first, last = here + 1, high
    while first <= high and problem.left_bins[start + problem.option_bin[first]] == left:
        first += 1
    while last > first and problem.left_bins[start + problem.option_bin[last]] == left:
        last -= 1
    return left, first, last


@inner
def fold(problem: Problem, space: Workspace, top: int) -> None:
    """Rebuild the box's trees from their detours alone, merging leaves of equal value."""
    trees = space.trees[top]
    free, end = trees.free, trees.end
    for tree in range(trees.end - trees.start):
        first = space.first_detour[tree]
        # Backwards, each detour's `leaf` grows into the whole subtree that starts at its node.
        for at in range(space.first_detour[tree + 1] - 1, first, -1):
            detour = space.detours[at]
            parent = space.detours[detour.parent]
            if detour.leaf != parent.leaf:
                old, new = space.nodes[detour.split], space.nodes[free]
                new.feature, new.test = old.feature, old.test
                is_left = goes_left(problem, old.test, detour.option)
                new.left = detour.leaf if is_left else parent.leaf
                new.right = parent.leaf if is_left else detour.leaf
                space.left_toll[free] = _left_toll(space, at, is_left)
                parent.leaf = free
                free += 1
        root = space.detours[first].leaf
        if root >= 0:
            space.roots[end] = root
            end += 1
        else:
            for score in range(len(problem.need)):
                space.settled[top, score] += problem.scores[score, ~root]
    space.work[0] += 2 * space.first_detour[trees.end - trees.start]
    trees.start, trees.end, trees.size, trees.free = trees.end, end, free - trees.free, free


@inner
def keep_tolls(problem: Problem, space: Workspace, top: int) -> None:
    """Note the detours' tolls at their splits, for the box's parts to start from."""
    for at in range(space.first_detour[space.trees[top].end - space.trees[top].start]):
        detour = space.detours[at]
        if detour.parent >= 0:
            is_left = goes_left(problem, space.nodes[detour.split].test, detour.option)
            space.left_toll[detour.split] = _left_toll(space, at, is_left)


@inlined
def _left_toll(space: Workspace, at: int, is_left: bool) -> float:
    link = space.links.of_detour[at]
    return space.links.toll[max(link, 0)] * (link >= 0) * (2 * is_left - 1)
