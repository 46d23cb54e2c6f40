"""One question in the form that the kernels take: each feature's options, and their costs."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import AdditiveCost, sizes
from cfx_core.tabular.trees.forest import Forest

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
    fee: float  # paid once more for each feature that leaves `stay`
    first: np.ndarray  # by feature, with the number of options last
    home: np.ndarray
    stay: np.ndarray  # `home`, or -1 where the rules force a change
    max_changes: int  # of features that could stay
    excluded: np.ndarray  # sets × features: no answer changes all the features of one set


class Options:
    """The values that a record's features may move to: in each bin, the nearest allowed one."""

    def __init__(self, forest: Forest, bounds: Bounds, cost: AdditiveCost) -> None:
        self._forest, self._bounds = forest, bounds
        record, owner = bounds.record, forest.bin_feature
        first, last = bounds.ends(owner, forest.above, forest.up_to)
        current = record[owner]
        nearest = np.clip(current, first, last)
        is_option = (first <= last) & ~np.isnan(current)
        may_stay = bounds.permits(record[None])[0]
        own_bin = forest.bins(record[None])[0]
        nearest[own_bin[may_stay]], is_option[own_bin[may_stay]] = record[may_stay], True

        self._is_option, self.bin = is_option, np.flatnonzero(is_option)
        feature = owner[self.bin]
        self.first = np.searchsorted(feature, np.arange(len(record) + 1)).astype(np.int32)
        self.exist = bool(np.diff(self.first).all())
        if not self.exist:
            return
        distance = np.nan_to_num(np.abs(nearest[self.bin] - record[feature]))
        for at in np.flatnonzero(forest.split_by_sets):
            own = slice(self.first[at], self.first[at + 1])
            order = np.argsort(distance[own], kind="stable")
            self.bin[own], distance[own] = self.bin[own][order], distance[own][order]
        self.value = nearest[self.bin]
        is_nearest = distance == np.minimum.reduceat(distance, self.first[:-1])[feature]
        candidates = np.flatnonzero(is_nearest)
        self.home = candidates[np.searchsorted(candidates, self.first[:-1])].astype(np.int32)
        is_free = bounds.space.is_derived
        self._stay = np.where(may_stay & ~is_free, self.home, -1).astype(np.int32)
        self._forced = int((~may_stay & ~is_free).sum())
        self._price(cost, feature)

    def _price(self, cost: AdditiveCost, feature: np.ndarray) -> None:
        """Split the cost into a fee for any change, the same for all features, and the rest."""
        size, difficulty = sizes(self._bounds, feature, self.value), self._bounds.difficulty
        parts = cost.parts(size, size > 0, difficulty[feature])
        self._fee = cost.fee * float(difficulty.min())
        self.cost = parts - self._fee * ((size > 0) & (self._stay[feature] >= 0))
        self.tie_allowance = 0.0
        if not cost.weight:
            ties = size * difficulty[feature]
            self.tie_allowance = _TIE_WEIGHT * self._fee
            most = np.maximum.reduceat(ties, self.first[:-1]).sum()
            self.cost += ties * self.tie_allowance / max(most, 1.0)

    @cached_property
    def _nodes(self) -> np.ndarray:
        forest = self._forest
        nodes = forest.nodes.copy()
        test = nodes["test"]
        is_threshold = test >= 0
        last_option = np.cumsum(self._is_option, dtype=np.int32) - 1
        nodes["test"] = np.where(is_threshold, last_option[np.maximum(test, 0)], test)
        if (is_empty := np.isnan(self._bounds.record)).any():
            turned = is_threshold & forest.missing_left & is_empty[nodes["feature"]]
            nodes["test"][turned] = self.first[nodes["feature"][turned]]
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
