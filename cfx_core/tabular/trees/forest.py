"""The trees as the searches walk them: every feature cut into bins at the model's thresholds."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from cfx_core.compiling import compiled
from cfx_core.tabular.data.space import FeatureSpace
from cfx_core.tabular.trees.kernels import inlined
from cfx_core.tabular.trees.splits import Splits

# A bin goes left when it is at most `test`. A negative test is ~(where its set of bins starts in
# `left_bins`, counted from bin 0 of the whole forest). A negative child is ~(a row of leaf values).
NODE = np.dtype([("feature", "i4"), ("test", "i4"), ("left", "i4"), ("right", "i4")])


class TreeArrays(NamedTuple):
    nodes: np.ndarray
    missing_left: np.ndarray
    left_bins: np.ndarray
    empty_bin: np.ndarray


class Forest:
    """One or more models' trees over shared bins; each model has its own columns of leaf values.

    Bins are numbered across all features. Bin `b` holds the values in (above[b], up_to[b]]: for a
    category, its code alone. Each feature's last bin is for an empty cell.
    """

    def __init__(self, space: FeatureSpace, models: Sequence[Splits]) -> None:
        self.models = models
        splits = _joined(models)
        self.missing_left = splits.missing_left
        self.leaf_values, kind = _distinct_rows(splits.leaf_values)

        def shared(children: np.ndarray) -> np.ndarray:
            return np.where(children < 0, ~kind[np.maximum(~children, 0)], children)

        self.roots = shared(splits.roots).astype(np.int32)
        self.nodes = np.zeros(len(splits.feature), NODE)
        self.nodes["feature"] = splits.feature
        self.nodes["left"], self.nodes["right"] = shared(splits.left), shared(splits.right)
        self._cut_into_bins(space, splits)
        self._list_sets(space, splits)
        self.walk = TreeArrays(
            self.nodes, self.missing_left, self.left_bins, self.first_bin[1:] - 1
        )

    def _cut_into_bins(self, space: FeatureSpace, splits: Splits) -> None:
        by_feature = pd.Series(splits.feature).groupby(splits.feature).indices
        marked: dict[int, list[float]] = {}
        for special, above, up_to, _ in splits.taken_as_empty:
            marked.setdefault(splits.feature[special[0]], []).extend([above, up_to])
        above_parts: list[Any] = []
        up_to_parts: list[Any] = []
        bins = 0
        for at, feature in enumerate(space.features):
            if feature.is_category:
                cuts = np.arange(len(feature.categories), dtype=float)
                above_parts += [cuts - 1, [np.nan]]
            else:
                own = by_feature.get(at, [])
                cuts = np.unique([*marked.get(at, []), np.inf])
                cuts = np.union1d(splits.threshold[own], cuts)
                self.nodes["test"][own] = bins + np.searchsorted(cuts, splits.threshold[own])
                above_parts += [[-np.inf], cuts[:-1], [np.nan]]
            up_to_parts += [cuts, [np.nan]]
            bins += len(cuts) + 1
        self.above, self.up_to = np.concatenate(above_parts), np.concatenate(up_to_parts)
        self.first_bin = np.concatenate([[0], np.flatnonzero(np.isnan(self.up_to)) + 1])
        self.bin_feature = np.repeat(np.arange(len(space)), np.diff(self.first_bin))
        # No threshold can tell these features' splits: each lists the bins that it sends left.
        self.split_by_sets = space.is_category.copy()
        self.split_by_sets[list(marked)] = True

    def _list_sets(self, space: FeatureSpace, splits: Splits) -> None:
        tables = list(splits.on_categories)
        for at in np.flatnonzero(self.split_by_sets & ~space.is_category):
            own = np.flatnonzero(splits.feature == at)
            tops = self.up_to[self.first_bin[at] : self.first_bin[at + 1] - 1]
            sides = tops <= splits.threshold[own, None]
            for special, above, up_to, left in splits.taken_as_empty:
                if splits.feature[special[0]] == at:
                    cells: Any = np.ix_(
                        np.searchsorted(own, special), (above < tops) & (tops <= up_to)
                    )
                    sides[cells] = left[:, None]
            tables.append((own, sides))
        # The padding keeps every set's start, counted from bin 0, from being negative.
        parts, length = [np.zeros(len(self.up_to), bool)], len(self.up_to)
        for own, sides in tables:
            sets, which = _distinct_rows(np.column_stack([sides, self.missing_left[own]]))
            start = length - self.first_bin[splits.feature[own[0]]]
            self.nodes["test"][own] = ~(start + which * sets.shape[1])
            parts.append(sets.ravel())
            length += sets.size
        self.left_bins = np.concatenate(parts)

    def bins(self, rows: np.ndarray) -> np.ndarray:
        return _bins(self.up_to, self.first_bin, np.array(rows, float, order="C"))

    def sums(
        self, rows: np.ndarray, values: np.ndarray, near: np.ndarray | None = None
    ) -> np.ndarray:
        """For each row, the sum over the trees of `values` (one row for each of `leaf_values`).

        It is fastest when the rows differ from `near` in few features.
        """
        bins = self.bins(np.vstack([rows[:1] if near is None else near, rows]))
        differences = np.argwhere(bins != bins[:1])
        changes = np.column_stack([differences, bins[tuple(differences.T)]])
        changes, values = np.array(changes, np.uint32, order="C"), np.ascontiguousarray(values)
        return _sums(self.walk, self.roots, bins, changes, values)[1:]

    def with_own_leaves(self, row: np.ndarray) -> tuple["Forest", np.ndarray]:
        """A copy in which each leaf that `row` reaches has a new row of leaf values to itself.

        The new rows come last. Also returns the old row that each of them repeats.
        """
        splits, is_left = _last_splits(self.walk, self.roots, self.bins(row[None])[0])
        forest, nodes = copy(self), self.nodes.copy()
        repeated = ~np.where(is_left, nodes["left"][splits], nodes["right"][splits])
        leaves = ~(len(self.leaf_values) + np.arange(len(splits)))
        nodes["left"][splits[is_left]] = leaves[is_left]
        nodes["right"][splits[~is_left]] = leaves[~is_left]
        forest.nodes, forest.walk = nodes, self.walk._replace(nodes=nodes)
        forest.leaf_values = np.vstack([self.leaf_values, self.leaf_values[repeated]])
        return forest, repeated


def averaged(models: Sequence[Splits]) -> Splits:
    """The trees of all `models` as those of one, whose sums are the mean of theirs."""
    leaf_values = np.vstack([each.leaf_values for each in models]) / len(models)
    without_values = [replace(each, leaf_values=each.leaf_values[:, :0]) for each in models]
    return replace(_joined(without_values), leaf_values=leaf_values)


def _joined(models: Sequence[Splits]) -> Splits:
    first, *others = models
    if not others:
        return first
    second, splits, leaves = _joined(others), len(first.feature), len(first.leaf_values)

    def children(name: str) -> np.ndarray:
        more = getattr(second, name)
        return np.concatenate(
            [getattr(first, name), np.where(more < 0, more - leaves, more + splits)]
        )

    return Splits(
        children("roots"),
        children("left"),
        children("right"),
        np.concatenate([first.feature, second.feature]),
        np.concatenate([first.threshold, second.threshold]),
        np.concatenate([first.missing_left, second.missing_left]),
        first.on_categories + [(own + splits, sides) for own, sides in second.on_categories],
        first.taken_as_empty + [(each[0] + splits, *each[1:]) for each in second.taken_as_empty],
        block_diag(first.leaf_values, second.leaf_values),
    )


def _distinct_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(The distinct rows, which of them each row is.) Far faster than `np.unique(axis=0)`."""
    which = np.zeros(len(table), np.int64)
    for column in table.T:
        codes, values = pd.factorize(column)
        which, _ = pd.factorize(which * len(values) + codes)
    distinct = np.empty((which.max(initial=-1) + 1, table.shape[1]), table.dtype)
    distinct[which] = table
    return distinct, which


@compiled(nogil=True)
def _bins(up_to: np.ndarray, first_bin: np.ndarray, rows: np.ndarray) -> np.ndarray:
    bins = np.empty(rows.shape, np.int32)
    for feature in range(rows.shape[1]):
        first, empty = first_bin[feature], first_bin[feature + 1] - 1
        tops = up_to[first:empty]
        for row in range(len(rows)):
            value = rows[row, feature]
            if row > 0 and value == rows[row - 1, feature]:
                bins[row, feature] = bins[row - 1, feature]
            else:
                bins[row, feature] = (
                    empty if np.isnan(value) else first + np.searchsorted(tops, value)
                )
    return bins


@compiled(nogil=True)
def _sums(
    walk: TreeArrays,
    roots: np.ndarray,
    bins: np.ndarray,
    changes: np.ndarray,
    values: np.ndarray,
) -> np.ndarray:
    """`changes` lists (row, feature, bin) wherever a row differs from row 0.

    A row reaches row 0's leaf unless one of those leaves the bins that row 0's path allows.
    """
    sums = np.zeros((len(bins), values.shape[1]))
    low, high = np.empty(bins.shape[1], np.int32), np.empty(bins.shape[1], np.int32)
    reached, walking = np.empty(len(bins), np.int32), np.empty(len(bins), np.uint32)
    strays = np.empty(len(bins), np.bool_)
    for root in roots if len(bins) else roots[:0]:
        low[:] = 0
        high[:] = walk.empty_bin
        high -= 1
        shared = root
        while shared >= 0:
            node = walk.nodes[shared]
            bin = bins[0, node.feature]
            if node.test < 0 or bin == walk.empty_bin[node.feature]:
                high[node.feature] = -1
            elif bin <= node.test:
                high[node.feature] = min(high[node.feature], node.test)
            else:
                low[node.feature] = max(low[node.feature], node.test + 1)
            shared = _child(walk, shared, bin)
        strays[:] = False
        for at in range(len(changes)):
            feature, moved_to = changes[at, 1], changes[at, 2]
            strays[changes[at, 0]] |= (moved_to < low[feature]) | (moved_to > high[feature])
        count = 0
        for row in range(len(bins)):
            reached[row], walking[count] = root if strays[row] else shared, row
            count += reached[row] >= 0
        # A step for each row in turn: unlike the steps of one walk, these can overlap in the CPU.
        while count > 0:
            count, stepping = 0, count
            for at in range(stepping):
                walker = walking[at]
                index = reached[walker]
                reached[walker] = _child(walk, index, bins[walker, walk.nodes[index].feature])
                walking[count] = walker
                count += reached[walker] >= 0
        for row in range(len(bins)):
            for output in range(values.shape[1]):
                sums[row, output] += values[~reached[row], output]
    return sums


@compiled(nogil=True)
def _last_splits(
    walk: TreeArrays, roots: np.ndarray, bins: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """In each tree that has a split, the last one on a row's path, and whether it turns left."""
    splits = roots[roots >= 0]
    is_left = np.empty(len(splits), np.bool_)
    for tree in range(len(splits)):
        node = splits[tree]
        while node >= 0:
            splits[tree], bin = node, bins[walk.nodes[node].feature]
            is_left[tree], node = turns_left(walk, node, bin), _child(walk, node, bin)
    return splits, is_left


@inlined
def _child(walk: TreeArrays, index: int, bin: int) -> int:
    node = walk.nodes[index]
    return node.right + (node.left - node.right) * turns_left(walk, index, bin)  # with no branch


@inlined
def turns_left(walk: TreeArrays, index: int, bin: int) -> bool:
    node = walk.nodes[index]
    if node.test < 0:
        return walk.left_bins[~node.test + bin]
    return walk.missing_left[index] if bin == walk.empty_bin[node.feature] else bin <= node.test
