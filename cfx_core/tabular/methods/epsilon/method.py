"""`method="epsilon"`: move the record just inside one positive path, and see if the model flips."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cfx_core.tabular.data.space import FeatureSpace
from cfx_core.tabular.methods.epsilon.index import LeafIndex, indexed_features
from cfx_core.tabular.methods.epsilon.paths import Paths
from cfx_core.tabular.methods.exact.method import is_plainly_impossible
from cfx_core.tabular.methods.exact.problem import Options
from cfx_core.tabular.question.costs import ADDITIVE_COSTS, COSTS, AdditiveCost, sizes
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.question.question import Proposal, Task
from cfx_core.tabular.trees.scoring import ModelCopy

# Where the index measures faster than sorting every candidate: see benchmarks/table_speed.py.
_MOST_DIMENSIONS, _FEWEST_PATHS = 8, 5000
_WORK_PER_PATH = 80
_FIRST_BATCH, _CELLS_AT_ONCE = 64, 250_000


class PositivePaths:
    """The paths whose leaves vote for one outcome."""

    def __init__(self, copy: ModelCopy, space: FeatureSpace, goal: Goal, indexed: bool) -> None:
        self.paths = paths = Paths(copy.forest)
        scores = copy.scores(Goal(goal.target))
        if goal.is_range:
            # A leaf is positive if the prediction would be in range were all trees like it.
            by_leaf = (scores.values >= scores.need / len(copy.forest.roots)).all(axis=1)
        else:
            by_leaf = (scores.values.min(axis=1) >= 0) & (scores.values.max(axis=1) > 0)
        self.is_positive = (paths.child < 0) & by_leaf[np.maximum(~paths.child, 0)]
        self.all = np.flatnonzero(self.is_positive)
        self.index = LeafIndex(space, paths, self.all) if indexed and len(self.all) else None
        # Have numba compile or load the kernels now, so that no time limit pays for it.
        bins, nothing = copy.forest.first_bin.astype(np.int32), self.all[:0]
        paths.failed(self.in_negative_trees(nothing, bins[:-1]), bins[:-1], nothing, bins)

    def in_negative_trees(self, paths: np.ndarray, bins: np.ndarray) -> np.ndarray:
        return paths[~self.is_positive[self.paths.taken_by(bins)][self.paths.tree(paths)]]


def index_pays(copy: ModelCopy, space: FeatureSpace, cost: str) -> bool:
    """The distance to a leaf's box bounds only the Euclidean cost."""
    dimensions = indexed_features(space, copy.forest).sum()
    is_narrow = 2 <= dimensions == len(space) <= _MOST_DIMENSIONS
    is_large = len(copy.forest.nodes) / 2 >= _FEWEST_PATHS
    return bool(COSTS[cost] is COSTS["euclidean"] and is_narrow and is_large)


@dataclass
class Candidates:
    """ε-satisfactory instances: candidate c is `home` with entries starts[c]:starts[c + 1] set."""

    task: Task
    home: np.ndarray
    starts: np.ndarray
    feature: np.ndarray
    value: np.ndarray
    paths: np.ndarray  # the path that each candidate takes

    def rows(self, which: np.ndarray) -> np.ndarray:
        counts = self.starts[which + 1] - self.starts[which]
        owner = np.repeat(np.arange(len(which)), counts)
        entries = np.arange(len(owner)) + (self.starts[which + 1] - np.cumsum(counts))[owner]
        rows = np.tile(self.home, (len(which), 1))
        rows[owner, self.feature[entries]] = self.value[entries]
        return self.task.limits.space.follow(self.task.limits.record, rows)

    def costs(self, name: str) -> np.ndarray:
        cost, limits, count = COSTS[name], self.task.limits, len(self.starts) - 1
        if not isinstance(cost, AdditiveCost):
            pieces = np.array_split(np.arange(count), 1 + count * len(self.home) // _CELLS_AT_ONCE)
            return np.concatenate([cost(limits, self.rows(piece)) for piece in pieces])
        size, at_home = (
            sizes(limits, self.feature, self.value),
            sizes(limits, slice(None), self.home),
        )
        at_home = cost.parts(at_home, at_home > 0, limits.difficulty)
        added = cost.parts(size, size > 0, limits.difficulty[self.feature]) - at_home[self.feature]
        owner = np.repeat(np.arange(count), np.diff(self.starts))
        return cost.total(np.bincount(owner, added, count) + at_home.sum())


def candidates(
    task: Task, options: Options, positive: PositivePaths, paths: np.ndarray
) -> Candidates:
    """One for each of `paths` that is in a negative tree and that the rules leave open."""
    limits, forest, home = task.limits, positive.paths.forest, options.value[options.home]
    bins = forest.bins(home[None])[0]
    paths = positive.in_negative_trees(paths, bins)
    path, feature, low, high = positive.paths.failed(paths, bins, options.bin, options.first)
    above, up_to = forest.above[low], forest.up_to[high]
    first, last = limits.ends(feature, above, up_to)
    # ε past the threshold; or, where the interval is no wider than that, in its middle.
    past = task.question.epsilon * limits.space.spread[feature]
    with np.errstate(invalid="ignore"):
        past = np.where(past < up_to - above, past, (up_to - above) / 2)
        aim = np.where(home[feature] <= above, above + past, up_to - past)
        value = np.clip(limits.round_down(feature, aim + limits.step[feature] / 2), first, last)
    is_moved = ~limits.space.is_derived[feature]
    is_shut = is_moved & ~((low <= high) & (first <= last) & ~np.isnan(home[feature]))
    kept = is_moved & (np.bincount(path, is_shut, len(paths)) == 0)[path]
    starts = np.flatnonzero(np.diff(path[kept], prepend=-1, append=-1))
    starts = starts if kept.any() else np.zeros(1, int)
    taken = paths[path[kept][starts[:-1]]]
    return Candidates(task, home, starts, feature[kept], value[kept], taken)


def propose_epsilon(task: Task, positive: PositivePaths) -> Proposal:
    options = Options(positive.paths.forest, task.limits, ADDITIVE_COSTS["l1"])
    proposal = Proposal()
    if not options.exist or options.spare_changes < 0:
        return Proposal(proven=True)
    home = task.limits.space.follow(task.limits.record, options.value[options.home][None])
    for rows in _cheapest_first(task, options, positive, home):
        rows = rows[task.limits.allows(rows)]
        for row in rows[task.scores.shortfall(rows, home[0]) == 0]:
            if not any((task.changed(old) <= task.changed(row)).all() for old in proposal.rows):
                proposal.rows.append(row)
            if len(proposal.rows) == task.question.alternatives:
                return proposal
        task.meter.spend(len(rows) * (2 * len(task.scores.forest.roots) + 10 * rows.shape[1]))
        if not task.meter.left:
            return proposal
    if not proposal.rows:
        proposal.proven = is_plainly_impossible(task)
    return proposal


def _cheapest_first(
    task: Task, options: Options, positive: PositivePaths, home: np.ndarray
) -> Iterator[np.ndarray]:
    """Batches of candidates, which grow: an early answer is cheap, and a late one not slow."""
    yield home  # the rules alone may force enough of a change
    size, largest = _FIRST_BATCH, max(_CELLS_AT_ONCE // home.size // 4, _FIRST_BATCH)
    is_additive = isinstance(COSTS[task.question.cost], AdditiveCost)
    reached, work_per_path = -np.inf, _WORK_PER_PATH + (0 if is_additive else 2 * home.size)
    for paths, radius in _nearest_paths(task, positive):
        # A forest too large for the time limit is cut short, leaving time to check what was made.
        paths = paths[: task.meter.left // (2 * work_per_path)]
        task.meter.spend(len(paths) * work_per_path)
        found = candidates(task, options, positive, paths)
        costs = found.costs(task.question.cost)
        order = np.flatnonzero((reached <= costs) & (costs < radius))
        if task.question.cost in ("count", "feature_rate", "jaccard"):
            order = order[np.argsort(found.costs("l1")[order], kind="stable")]
        order = order[np.argsort(costs[order], kind="stable")]
        reached = radius
        while len(order):
            yield found.rows(order[:size])
            order, size = order[size:], min(2 * size, largest)


def _nearest_paths(task: Task, positive: PositivePaths) -> Iterator[tuple[np.ndarray, float]]:
    """Growing sets of paths, each with a cost that no candidate of any other path is below."""
    record, count = task.limits.record, 512
    while (
        positive.index is not None and not np.isnan(record).any() and count < len(positive.all) / 8
    ):
        paths, distance = positive.index.nearest(record, count)
        yield paths, distance * task.limits.difficulty.min()
        count *= 8
    yield positive.all, np.inf
