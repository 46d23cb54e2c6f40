"""Depth-first branch and bound over boxes: for each feature, an interval of its options.

A box's cheapest point is `home` clipped into it. If that point passes, it is the box's answer.
Otherwise the trees are *unfolded* around it into the leaves that the budget can still reach, the
scores are bounded from those, and the box is dropped, or trimmed and split in two.

These kernels call each other, so they share a file: numba's cache misses changes in other files.
"""

import numpy as np

from cfx_core.tabular.methods.exact.problem import Problem
from cfx_core.tabular.methods.exact.workspace import SHRINK, Workspace
from cfx_core.tabular.trees.kernels import inlined, kernel

_MULTIPLIER_ROUNDS = 8
_MOST_APART = 2  # up to this many failing scores, each is bounded on its own
_NOISE = 1e-13
_MEMORY = 0.7  # how much of `usage` outlasts one more choice of the knapsack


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
        detours = _unfold(problem, space, top, budget - spent - _NOISE, spare)
        if _failing(problem, space) == 0:
            budget = spent
            _copy(space.point, best)
            top -= 1
            continue
        feature, option = _bound(problem, space, top, budget - spent, spare)
        if feature < 0:
            top -= 1
            continue
        if detours < SHRINK * space.trees[top].size:
            _fold(problem, space, top)
        top = _split(space, top, feature, option)
    return top, budget


@inlined
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@inlined
def _failing(problem: Problem, space: Workspace) -> int:
    failing = 0
    for score in range(len(problem.need)):
        failing += space.totals[score] < problem.need[score]
    return failing


@kernel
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


@kernel
def _unfold(problem: Problem, space: Workspace, top: int, budget: float, spare: int) -> int:
    """List every tree's affordable detours, and score the cheapest point. Returns their number."""
    _copy(space.point, space.path)
    _copy(space.point, space.reach_low)
    _copy(space.point, space.reach_high)
    _copy(space.low, space.path_low)
    _copy(space.high, space.path_high)
    _copy(space.settled[top], space.totals)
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
    _copy(space.reach_low, space.low)
    _copy(space.reach_high, space.high)
    _copy(space.low, space.lows[top])
    _copy(space.high, space.highs[top])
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
    index, steps = detour.node, 6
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


@kernel
def _fold(problem: Problem, space: Workspace, top: int) -> None:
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
                goes_left = _goes_left(problem, old.test, detour.option)
                new.left = detour.leaf if goes_left else parent.leaf
                new.right = parent.leaf if goes_left else detour.leaf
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


@inlined
def _goes_left(problem: Problem, test: int, option: int) -> bool:
    return option <= test if test >= 0 else problem.left_bins[~test + problem.option_bin[option]]


@kernel
def _bound(
    problem: Problem, space: Workspace, top: int, budget: float, spare: int
) -> tuple[int, int]:
    """Trim the top box by the bounds. Returns where to split it, or -1 to drop it."""
    trees = space.trees[top].end - space.trees[top].start
    is_blended = _failing(problem, space) > _MOST_APART
    feature, option, tightest = -1, -1, np.inf
    for only in range(-1, 0) if is_blended else range(len(problem.need)):
        shortfall = _blend_scores(problem, space, space.first_detour[trees], only)
        if shortfall == 0:
            continue
        if _credit_gains(problem, space, trees) < shortfall:
            return -1, -1
        _list_moves(problem, space)
        most, rate, fee, eager_rate = _best_rate(problem, space, budget, spare, shortfall)
        if most < shortfall or not _trim(problem, space, top, rate, fee, most - shortfall):
            return -1, -1
        _note_usage(problem, space, rate, spare)
        if most / shortfall < tightest:
            tightest = most / shortfall
            feature, option = _largest_contributor(problem, space, eager_rate, spare)
    return feature, option


# A point that passes every score passes any blend of them. With many rival classes, one blend costs
# less to bound than each score, and sees that a vote taken from one rival may only go to another.
@kernel
def _blend_scores(problem: Problem, space: Workspace, detours: int, only: int) -> float:
    """Give each detour its leaf's value in score `only`, or with -1 in a blend of all that fail.

    Returns how far the box's cheapest point falls short in it.
    """
    worst, shortfall = 0.0, 0.0
    for score in range(len(problem.need)):
        worst = max(worst, problem.need[score] - space.totals[score])
    for score in range(len(problem.need)):
        own = problem.need[score] - space.totals[score]
        if own > 0 and (only < 0 or only == score):
            weight, is_first = np.sqrt(own / worst), shortfall == 0
            shortfall += weight * own
            for at in range(detours):
                detour = space.detours[at]
                earlier = 0.0 if is_first else detour.value
                detour.value = earlier + weight * problem.scores[score, ~detour.leaf]
            space.work[0] += detours >> 1
    return shortfall


# First bound: no tree can gain more than its best reachable leaf does.
#
# For the second, each tree credits gains to single features so that, for every leaf, the credits
# of the moves that it needs add up to at least its gain. It may also debit one detour's loss. A
# point with that move ends under that detour or under one higher up the tree, so those leaves are
# owed the loss back. At any point, the sum of `gain` over its options is then at least its gain.
@kernel
def _credit_gains(problem: Problem, space: Workspace, trees: int) -> float:
    """Fill `gain` with the steps of all trees' credits. Returns the first bound."""
    for feature in range(len(problem.home)):
        space.gain[space.low[feature] : space.high[feature] + 1] = 0.0
        space.loss[space.low[feature] : space.high[feature] + 1] = 0.0
    best_leaves = 0.0
    for tree in range(trees):
        first, end = space.first_detour[tree], space.first_detour[tree + 1]
        debited, loss = _debit(problem, space, first, end)
        current, best, count = space.detours[first].value, 0.0, 0
        for at in range(first + 1, end):
            detour = space.detours[at]
            is_direct = detour.parent == first
            detour.owed = loss * (at <= debited) if is_direct else space.detours[detour.parent].owed
            gain = detour.value - current
            best = max(best, gain)
            if gain + detour.owed > 0:
                count = _cover(problem, space, at, gain + detour.owed, count)
        best_leaves += best
        for at in range(count):
            credit = space.credits[at]
            space.first_credit[credit.feature] = -1
            _add_step(space, credit.feature, credit.low, credit.high, credit.amount)
    space.work[0] += 5 * space.first_detour[trees]
    return best_leaves


@inlined
def _add_step(space: Workspace, feature: int, low: int, high: int, amount: float) -> None:
    space.gain[low] += amount
    if high < space.high[feature]:
        space.gain[high + 1] -= amount


@inlined
def _debit(problem: Problem, space: Workspace, first: int, end: int) -> tuple[int, float]:
    """Debit the loss likeliest to lower the bound, if any. Returns its detour and its size."""
    current = space.detours[first].value
    debited, size, most = -1, 0.0, 0.0
    higher_usage, higher_losses = 0.0, 0.0
    for at in range(first + 1, end):
        detour = space.detours[at]
        if detour.parent != first:
            break
        loss, usage = max(current - detour.value, 0.0), space.usage[detour.option] + 0.05
        space.loss[detour.option] += loss
        worth = loss * usage - max(loss * higher_usage - higher_losses, 0.0)
        if worth > most and _is_unbroken(problem, space, detour):
            debited, size, most = at, loss, worth
        higher_usage += usage
        higher_losses += usage * loss
    if debited >= 0:
        low, high = _interval(space, space.detours[debited])
        _add_step(space, space.detours[debited].feature, low, high, -size)
    return debited, size


@inlined
def _is_unbroken(problem: Problem, space: Workspace, detour: np.void) -> bool:
    """Whether every option of the detour's interval takes it, which a set does not promise."""
    test = space.nodes[detour["split"]].test
    if test < 0:
        side = _goes_left(problem, test, detour["option"])
        for option in range(detour["option"] + 1, detour["end"]):
            if _goes_left(problem, test, option) != side:
                return False
    return True


@inlined
def _cover(problem: Problem, space: Workspace, at: int, gain: float, count: int) -> int:
    """Share what earlier credits leave of a leaf's gain among the moves that it needs."""
    needs, weight = 0, 0.0
    while space.detours[at].parent >= 0:
        detour = space.detours[at]
        if space.path[detour.feature] >= 0:
            space.path[detour.feature] = -1
            space.needed[needs] = at
            needs += 1
            gain -= _credited(space, detour)
            weight += _weight(problem, space, detour)
        at = detour.parent
    for need in range(needs):
        detour = space.detours[space.needed[need]]
        space.path[detour.feature] = space.point[detour.feature]
        if gain > _NOISE * 0.01:
            count = _add_credit(
                space, detour, gain * _weight(problem, space, detour) / weight, count
            )
    return count


@inlined
def _weight(problem: Problem, space: Workspace, detour: np.void) -> float:
    """Credit does least harm to the bound on a move that is dear and seldom chosen."""
    here, option = space.point[detour["feature"]], detour["option"]
    fee = problem.fee * (here == problem.stay[detour["feature"]])
    cost = problem.cost[option] - problem.cost[here] + fee + _NOISE
    return cost * (1 - 0.9 * space.usage[option])


@inlined
def _interval(space: Workspace, detour: np.void) -> tuple[int, int]:
    feature, option, end = detour["feature"], detour["option"], detour["end"]
    return max(min(option, end), space.low[feature]), min(max(option, end), space.high[feature])


@inlined
def _credited(space: Workspace, detour: np.void) -> float:
    """What the tree already credits to every option of the detour."""
    low, high = _interval(space, detour)
    amount, at = 0.0, space.first_credit[detour["feature"]]
    while at >= 0:
        credit = space.credits[at]
        if credit.low <= low and high <= credit.high:
            amount += credit.amount
        at = credit.next
    return amount


@inlined
def _add_credit(space: Workspace, detour: np.void, amount: float, count: int) -> int:
    """Credit `amount` more to the detour's options. Credits inside those can then give that up."""
    feature = detour["feature"]
    low, high = _interval(space, detour)
    spare, same, at = amount, -1, space.first_credit[feature]
    while at >= 0:
        credit = space.credits[at]
        if credit.low == low and credit.high == high:
            same = at
        elif low <= credit.low and credit.high <= high:
            given = min(spare, credit.amount)
            credit.amount -= given
            spare -= given
        at = credit.next
    if same >= 0:
        space.credits[same].amount += amount
        return count
    new = space.credits[count]
    new.low, new.high, new.feature, new.amount = low, high, feature, amount
    new.next = space.first_credit[feature]
    space.first_credit[feature] = count
    return count + 1


@kernel
def _list_moves(problem: Problem, space: Workspace) -> None:
    """Add up `gain` from its steps, and list the options that gain more than any nearer one."""
    count = 0
    for feature in range(len(problem.home)):
        space.first_move[feature] = count
        low, here, high = space.low[feature], space.point[feature], space.high[feature]
        total = 0.0
        for option in range(low, high + 1):
            total += space.gain[option]
            space.gain[option] = total
        for end, step in ((low - 1, -1), (high + 1, 1)):
            most = _NOISE
            for option in range(here + step, end, step):
                move, gain = space.moves[count], space.gain[option]
                move.option, move.gain = option, gain
                move.cost = problem.cost[option] - problem.cost[here]
                count += gain > most
                most = max(most, gain)
        space.work[0] += high - low
    space.first_move[len(problem.home)] = count


# Second bound: for any rate and fee that are not negative, no affordable point gains more than
#     rate × budget + fee × spare changes + the sum over features of their best profit,
# where an option's profit is its gain - rate × its cost - the fee if it is a new change.
# The bound is convex in the rate, so the next rate to try is where two tangents meet.
@kernel
def _best_rate(
    problem: Problem, space: Workspace, budget: float, spare: int, shortfall: float
) -> tuple[float, float, float, float]:
    """Returns the bound, its rate and fee, and a rate whose choice of moves overspends."""
    eager_gain, eager_cost, fee = _choose(problem, space, 0.0, spare)
    best, best_rate, best_fee, eager_rate = eager_gain, 0.0, fee, 0.0
    shy_gain, shy_cost = 0.0, 0.0
    for _ in range(_MULTIPLIER_ROUNDS):
        if best < shortfall or eager_cost <= budget:
            break
        rate = (eager_gain - shy_gain) / (eager_cost - shy_cost)
        gain, cost, fee = _choose(problem, space, rate, spare)
        bound = gain + rate * (budget - cost)
        if bound < best:
            best, best_rate, best_fee = bound, rate, fee
        if bound <= (shy_gain + rate * (budget - shy_cost)) * (1 + 1e-3):
            break
        if cost > budget:
            eager_gain, eager_cost, eager_rate = gain, cost, rate
        else:
            shy_gain, shy_cost = gain, cost
    return best, best_rate, best_fee, eager_rate


@kernel
def _choose(
    problem: Problem, space: Workspace, rate: float, spare: int
) -> tuple[float, float, float]:
    """Choose the most profitable moves, with the least fee that keeps to `spare` new changes.

    Returns their gain, their cost and that fee.
    """
    ranked = 0
    for feature in range(len(problem.home)):
        profit, chosen = 0.0, -1
        for at in range(space.first_move[feature], space.first_move[feature + 1]):
            own = space.moves[at].gain - rate * space.moves[at].cost
            if own > profit:
                profit, chosen = own, at
        space.profit[feature], space.chosen[feature] = profit, chosen
        if (
            chosen >= 0
            and space.point[feature] == problem.stay[feature]
            and spare < len(space.point)
        ):
            ranked = _rank(space.ranked, ranked, spare + 1, profit)
    fee = space.ranked[spare] if ranked > spare else 0.0
    ties = spare
    for at in range(min(ranked, spare)):
        ties -= space.ranked[at] > fee
    gain, cost = 0.0, 0.0
    for feature in range(len(problem.home)):
        if space.point[feature] == problem.stay[feature] and 0 < space.profit[feature] <= fee:
            if space.profit[feature] == fee and ties > 0:
                ties -= 1
            else:
                space.chosen[feature] = -1
        if space.chosen[feature] >= 0:
            gain += space.moves[space.chosen[feature]].gain
            cost += space.moves[space.chosen[feature]].cost
    space.work[0] += len(problem.home) + (space.first_move[len(problem.home)] >> 2)
    return gain, cost, fee


@inlined
def _rank(largest: np.ndarray, count: int, most: int, value: float) -> int:
    """Insert `value` among the `most` largest so far, which are kept in falling order."""
    if count == most and value <= largest[count - 1]:
        return count
    at = min(count, most - 1)
    while at > 0 and largest[at - 1] < value:
        largest[at] = largest[at - 1]
        at -= 1
    largest[at] = value
    return min(count + 1, most)


# An option whose profit falls short of its feature's best by more than the bound's slack would
# pull the bound below the shortfall, so no passing point has it.
@kernel
def _trim(
    problem: Problem, space: Workspace, top: int, rate: float, fee: float, slack: float
) -> bool:
    """Drop such options from both ends of each feature. Returns whether any box is left."""
    _choose(problem, space, rate, len(problem.home))
    for feature in range(len(problem.home)):
        here = space.point[feature]
        own_fee = fee * (here == problem.stay[feature])
        least = max(space.profit[feature] - own_fee, 0.0) - slack - _NOISE
        low, high = space.lows[top, feature], space.highs[top, feature]
        while low <= high and _profit(problem, space, here, low, rate, own_fee) < least:
            low += 1
        while low < high and _profit(problem, space, here, high, rate, own_fee) < least:
            high -= 1
        if low > high:
            return False
        space.lows[top, feature], space.highs[top, feature] = low, high
    return True


@inlined
def _profit(
    problem: Problem, space: Workspace, here: int, option: int, rate: float, fee: float
) -> float:
    cost = problem.cost[option] - problem.cost[here]
    return space.gain[option] - rate * cost - fee * (option != here)


@kernel
def _note_usage(problem: Problem, space: Workspace, rate: float, spare: int) -> None:
    _choose(problem, space, rate, spare)
    for feature in range(len(problem.home)):
        here, chosen = space.point[feature], space.chosen[feature]
        there = space.moves[chosen].option if chosen >= 0 else here
        for option in range(space.low[feature], space.high[feature] + 1):
            # The floor keeps it from decaying into subnormal floats, which are slow.
            space.usage[option] = space.usage[option] * _MEMORY + _NOISE
        for option in range(min(here, there), max(here, there) + 1):
            space.usage[option] += 1 - _MEMORY


@kernel
def _largest_contributor(
    problem: Problem, space: Workspace, rate: float, spare: int
) -> tuple[int, int]:
    """The chosen move with most at stake, in gains and in losses, and where half of that lies."""
    _choose(problem, space, rate, spare)
    best, step, most = -1, 0, 0.0
    for feature in range(len(problem.home)):
        if space.chosen[feature] >= 0:
            here, move = space.point[feature], space.moves[space.chosen[feature]]
            stake = move.gain
            for option in range(min(here, move.option), max(here, move.option) + 1):
                stake += 2 * space.loss[option]
            if stake > most:
                best, step, most = feature, 1 if move.option > here else -1, stake
    if best < 0:
        return -1, -1
    option, losses = space.point[best], 0.0
    while option == space.point[best] or space.gain[option] + 2 * losses < most / 2:
        option += step
        losses += space.loss[option]
    return best, option


@kernel
def _split(space: Workspace, top: int, feature: int, option: int) -> int:
    """Replace the top box by the part short of `option` and, above it, the part from there on."""
    is_up = option > space.point[feature]
    cut = option - 1 if is_up else option
    if not space.lows[top, feature] <= cut < space.highs[top, feature]:
        return top  # trimming has already taken one of the two parts
    _copy(space.lows[top], space.lows[top + 1])
    _copy(space.highs[top], space.highs[top + 1])
    _copy(space.settled[top], space.settled[top + 1])
    space.trees[top + 1] = space.trees[top]
    space.highs[top if is_up else top + 1, feature] = cut
    space.lows[top + 1 if is_up else top, feature] = cut + 1
    return top + 1
