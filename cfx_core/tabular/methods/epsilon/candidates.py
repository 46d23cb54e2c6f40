"""The talk's candidates: the record moved just inside each path that votes for the target."""

from dataclasses import dataclass

import numpy as np

from cfx_core.tabular.data.space import FeatureSpace
from cfx_core.tabular.methods.base import EncodedQuestion
from cfx_core.tabular.methods.epsilon.index import LeafIndex
from cfx_core.tabular.methods.epsilon.paths import Paths
from cfx_core.tabular.methods.exact.problem import Options
from cfx_core.tabular.question.costs import COSTS, AdditiveCost, sizes
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.trees.copy import TreeCopy

CELLS_AT_ONCE = 250_000


class PositivePaths:
    """The paths whose leaves vote for one outcome."""

    def __init__(self, copy: TreeCopy, space: FeatureSpace, goal: Goal, indexed: bool) -> None:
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
        """Those of `paths` whose tree votes against the outcome for the row in `bins`."""
        return paths[~self.is_positive[self.paths.taken_by(bins)][self.paths.tree(paths)]]


@dataclass
class Candidates:
    """ε-satisfactory instances: candidate c is `home` with entries starts[c]:starts[c + 1] set."""

    question: EncodedQuestion
    home: np.ndarray
    starts: np.ndarray
    feature: np.ndarray
    value: np.ndarray
    paths: np.ndarray  # the path that each candidate takes

    def rows(self, which: np.ndarray) -> np.ndarray:
        """The candidates at the positions `which`, as whole rows."""
        counts = self.starts[which + 1] - self.starts[which]
        owner = np.repeat(np.arange(len(which)), counts)
        entries = np.arange(len(owner)) + (self.starts[which + 1] - np.cumsum(counts))[owner]
        rows = np.tile(self.home, (len(which), 1))
        rows[owner, self.feature[entries]] = self.value[entries]
        return self.question.bounds.space.follow(self.question.bounds.record, rows)

    def costs(self, name: str) -> np.ndarray:
        """Each candidate's cost. An additive one is summed without making the rows."""
        cost, bounds, count = COSTS[name], self.question.bounds, len(self.starts) - 1
        if not isinstance(cost, AdditiveCost):
            pieces = np.array_split(np.arange(count), 1 + count * len(self.home) // CELLS_AT_ONCE)
            return np.concatenate([cost(bounds, self.rows(piece)) for piece in pieces])
        size = sizes(bounds, self.feature, self.value)
        home_size = sizes(bounds, slice(None), self.home)
        at_home = cost.parts(home_size, home_size > 0, bounds.difficulty)
        added = cost.parts(size, size > 0, bounds.difficulty[self.feature]) - at_home[self.feature]
        owner = np.repeat(np.arange(count), np.diff(self.starts))
        return cost.total(np.bincount(owner, added, count) + at_home.sum())


def candidates(
    question: EncodedQuestion, options: Options, positive: PositivePaths, paths: np.ndarray
) -> Candidates:
    """Move the record just inside each of some paths.

    Args:
        question: It gives the record, the rules and ε.
        options: The values that the rules leave open.
        positive: The paths that vote for the wanted outcome.
        paths: Those of them to try.

    Returns:
        A candidate for each path that is in a negative tree and that the rules leave open.
    """
    bounds, forest, home = question.bounds, positive.paths.forest, options.value[options.home]
    bins = forest.bins(home[None])[0]
    paths = positive.in_negative_trees(paths, bins)
    path, feature, low, high = positive.paths.failed(paths, bins, options.bin, options.first)
    above, up_to = forest.above[low], forest.up_to[high]
    first, last = bounds.ends(feature, above, up_to)
    # ε past the threshold; or, where the interval is no wider than that, in its middle.
    past = question.epsilon * bounds.space.spread[feature]
    with np.errstate(invalid="ignore"):
        past = np.where(past < up_to - above, past, (up_to - above) / 2)
        aim = np.where(home[feature] <= above, above + past, up_to - past)
        value = np.clip(bounds.round_down(feature, aim + bounds.step[feature] / 2), first, last)
    is_moved = ~bounds.space.is_derived[feature]
    is_shut = is_moved & ~((low <= high) & (first <= last) & ~np.isnan(home[feature]))
    kept = is_moved & (np.bincount(path, is_shut, len(paths)) == 0)[path]
    starts = np.flatnonzero(np.diff(path[kept], prepend=-1, append=-1))
    starts = starts if kept.any() else np.zeros(1, int)
    taken = paths[path[kept][starts[:-1]]]
    return Candidates(question, home, starts, feature[kept], value[kept], taken)
