"""One question in the form that the kernels take: each feature's options, and their costs."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import AdditiveCost, sizes
from cfx_core.tabular.trees.forest import Forest, TreeArrays
from cfx_core.tabular.trees.kernels import inlined, kernel

_TIE_WEIGHT = 1e-4  # all of a record's sizes together weigh this much when they only break ties


class Problem(NamedTuple):
    """Choose one option for each feature so that every score reaches its need, at least cost.

    An option is a bin that holds an allowed value. Options are numbered across all features, and
    ordered so that their cost never falls on the way out from a feature's cheapest, `home`.
    A *point* is one option for each feature.
    """

    nodes: np.ndarray  # as in Forest, but a test that is not a set is the last option to go left
    roots: np.ndarray
    left_bins: np.ndarray
    option_bin: np.ndarray
    scores: np.ndarray  # scores × rows of leaf values
    need: np.ndarray
    cost: np.ndarray  # by option, without the fee
    fee: float  # paid once more for each feature that leaves `stay`; only `count` has one
    first: np.ndarray  # by feature, with the number of options last
    home: np.ndarray
    stay: np.ndarray  # `home`, or -1 where the rules force a change
    max_changes: int  # of features that could stay
    excluded: np.ndarray  # sets × features: no answer changes all the features of one set


@inlined
def goes_left(problem: Problem, test: int, option: int) -> bool:
    """Whether a node with `test` sends `option` left."""
    return option <= test if test >= 0 else problem.left_bins[~test + problem.option_bin[option]]


class Options:
    """The values that a record's features may move to: in each bin, the nearest allowed one."""

    def __init__(self, forest: Forest, bounds: Bounds, cost: AdditiveCost) -> None:
        self._forest, self._bounds = forest, bounds
        record, owner = bounds.record, forest.bin_feature
        first, last = bounds.ends(owner, forest.above, forest.up_to)
        current = record[owner]
        nearest = current.clip(first, last)
        is_option = (first <= last) & ~np.isnan(current)
        may_stay = bounds.permits(record[None])[0]
        staying = forest.bins(record[None])[0][may_stay]
        nearest[staying], is_option[staying] = record[may_stay], True

        self._is_option, self.bin = is_option, np.flatnonzero(is_option)
        feature = owner[self.bin]
        self.first = self.bin.searchsorted(forest.first_bin).astype(np.int32)
        self.exist = bool((self.first[:-1] < self.first[1:]).all())
        if not self.exist:
            return
        distance = np.fmax(np.abs(nearest - current), 0.0)[self.bin]  # 0 for an empty cell
        by_distance = np.lexsort((distance, feature))
        is_reordered = forest.split_by_sets[feature]
        self.bin = np.where(is_reordered, self.bin[by_distance], self.bin)
        self.value = nearest[self.bin]
        starts = self.first[:-1]
        self.home = np.where(forest.split_by_sets, starts, by_distance[starts]).astype(np.int32)
        is_free = bounds.space.is_derived
        self._stay = np.where(may_stay & ~is_free, self.home, -1).astype(np.int32)
        self._forced = int((~may_stay & ~is_free).sum())
        self._price(cost, feature)

    def _price(self, cost: AdditiveCost, feature: np.ndarray) -> None:
        """Price each option. A cost that only counts changes has its common fee kept apart."""
        size, difficulty = sizes(self._bounds, feature, self.value), self._bounds.difficulty
        parts = cost.parts(size, size > 0, difficulty[feature])
        self._fee = 0.0 if cost.weight else cost.fee * float(difficulty.min())
        self.cost = parts - self._fee * ((size > 0) & (self._stay[feature] >= 0))
        self.tie_allowance = 0.0
        if not cost.weight:
            ties = size * difficulty[feature]
            self.tie_allowance = _TIE_WEIGHT * self._fee
            most = np.maximum.reduceat(ties, self.first[:-1]).sum()
            self.cost += ties * self.tie_allowance / max(most, 1.0)

    @cached_property
    def _nodes(self) -> np.ndarray:
        forest, nodes = self._forest, np.empty_like(self._forest.nodes)
        last_option = self._is_option.cumsum(dtype=np.int32) - 1
        _renumber(forest.walk, last_option, np.isnan(self._bounds.record), self.first, nodes)
        return nodes

    @property
    def spare_changes(self) -> int:
        """How many features may change beyond those that must."""
        return int(min(self._bounds.max_changes - self._forced, (self._stay >= 0).sum()))

    def problem(self, scores: np.ndarray, need: np.ndarray, excluded: np.ndarray) -> Problem:
        return Problem(
            self._nodes,
            self._forest.roots,
            self._forest.left_bins,
            self.bin,
            np.ascontiguousarray(scores.T),
            need,
            self.cost,
            self._fee,
            self.first,
            self.home,
            self._stay,
            self.spare_changes,
            excluded & (self._stay >= 0),
        )

    def points_near(self, rows: np.ndarray) -> np.ndarray:
        """For each of `rows`, the point in the same bins; `home` where a bin is no option."""
        option = self.home[self._forest.bin_feature]
        option[self.bin] = np.arange(len(self.bin))
        return option[self._forest.bins(rows)]


@kernel
def _renumber(
    walk: TreeArrays,
    last_option: np.ndarray,
    is_empty: np.ndarray,
    first: np.ndarray,
    nodes: np.ndarray,
) -> None:
    """Fill `nodes` with the forest's, their thresholds counted in options instead of bins."""
    for index in range(len(nodes)):
        nodes[index] = walk.nodes[index]
        node = nodes[index]
        if node.test >= 0:
            is_turned = is_empty[node.feature] and walk.missing_left[index]
            node.test = first[node.feature] if is_turned else last_option[node.test]
