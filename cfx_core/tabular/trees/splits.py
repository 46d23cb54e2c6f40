"""A model's trees restated over the user's features, in the user's units."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfx_core.errors import InputError
from cfx_core.tabular.data.space import FeatureSpace
from cfx_core.tabular.models.model import RefusedRowsError
from cfx_core.tabular.models.pipelines import Input
from cfx_core.tabular.models.trees import MOST_NODES, Ensemble
from cfx_core.tabular.trees.rounding import before_rounding, last_that_fits

_ZERO = 1e-35  # LightGBM takes anything nearer to 0 for 0

TreeInputs = Callable[[np.ndarray], tuple[np.ndarray, float | None]]
"""Rows -> (the numbers that reach the trees, any number that they take for an empty cell)."""


@dataclass
class Splits:
    """Arrays by split. A child or root is a split's index, or ~(a leaf's index)."""

    roots: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray  # a number goes left when it is at most this
    missing_left: np.ndarray
    # (splits, for each whether each category goes left)
    on_categories: list[tuple[np.ndarray, np.ndarray]]
    # (splits, above, up to, whether each sends them left): these numbers count as empty cells
    taken_as_empty: list[tuple[np.ndarray, float, float, np.ndarray]]
    leaf_values: np.ndarray


def read_splits(
    ensemble: Ensemble, inputs: list[Input], tree_inputs: TreeInputs, space: FeatureSpace
) -> Splits:
    nodes = _Nodes(ensemble)
    feature_of = source_features(inputs, space)
    by_category, marker = tree_inputs(every_category(space))
    when_empty = inputs_when_empty(space, tree_inputs, feature_of)
    if marker is not None:
        nodes.take_as_empty(marker)

    threshold = np.zeros(len(nodes.column))
    missing_left = np.zeros(len(nodes.column), bool)
    on_categories, taken_as_empty = [], []
    by_column = pd.Series(nodes.column).groupby(nodes.column).indices
    distinct = {
        column: np.union1d(nodes.threshold[splits], nodes.marker_ends)
        for column, splits in by_column.items()
        if not space.is_category[feature_of[column]]
    }
    edges = _edges(distinct, inputs, feature_of, tree_inputs, space)
    for column, splits in by_column.items():
        missing_left[splits] = nodes.go_left(splits, when_empty[[column]])[:, 0]
        if categories := space.features[feature_of[column]].categories:
            sides = nodes.go_left(splits, by_category[: len(categories), column])
            on_categories.append((splits, sides))
            continue
        threshold[splits] = edges[column][distinct[column].searchsorted(nodes.threshold[splits])]
        if len(special := splits[nodes.has_marker[splits]]):
            above, up_to = edges[column][distinct[column].searchsorted(nodes.marker_ends)]
            taken_as_empty.append((special, above, up_to, nodes.missing_left[special]))
        if (own := inputs[column]).floor > -np.inf and not own.is_floor_refused:
            sides = nodes.go_left(splits, np.array([own.below_floor]))[:, 0]
            taken_as_empty.append((splits, -np.inf, own.floor, sides))
    return Splits(
        nodes.roots,
        nodes.left,
        nodes.right,
        feature_of[nodes.column],
        threshold,
        missing_left,
        on_categories,
        taken_as_empty,
        nodes.leaf_values,
    )


class _Nodes:
    """All of an ensemble's splits in flat arrays, still over the model's own columns."""

    def __init__(self, ensemble: Ensemble) -> None:
        trees = ensemble.trees
        sizes = [len(tree.left) for tree in trees]
        if not 0 < sum(sizes) <= MOST_NODES:
            raise InputError(f"The model has {sum(sizes):,} nodes; the limit is {MOST_NODES:,}.")
        starts = np.cumsum([0, *sizes[:-1]])

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        is_split = joined("left") >= 0
        index = np.where(is_split, np.cumsum(is_split) - 1, np.negative(np.cumsum(~is_split)))
        shift = np.repeat(starts, sizes)[is_split]
        self.roots = index[starts]
        self.left = index[joined("left")[is_split] + shift]
        self.right = index[joined("right")[is_split] + shift]
        self.column = joined("column")[is_split]
        self.missing_left = joined("missing_left")[is_split].astype(bool)
        self.leaf_values = np.concatenate([tree.value[tree.left < 0] for tree in trees])
        self.threshold = joined("threshold")[is_split]
        if ensemble.float32:
            self.threshold = before_rounding(self.threshold)
        # At some splits, the numbers above one end and up to the other count as empty cells.
        self.has_marker, self.marker_ends = (
            np.zeros(len(self.column), bool),
            np.array([-_ZERO, _ZERO]),
        )
        if trees[0].zero_is_missing is not None:
            self.has_marker = joined("zero_is_missing")[is_split]
        self._left_codes = {
            index[start + node]: codes
            for start, tree in zip(starts, trees, strict=True)
            for node, codes in tree.left_codes.items()
        }

    def take_as_empty(self, marker: float) -> None:
        """As XGBoost does: at every split, any number that is `marker` in 32 bits."""
        self.has_marker[:] = True
        ends = np.array([np.nextafter(np.float32(marker), np.float32(-np.inf)), np.float32(marker)])
        self.marker_ends = before_rounding(ends.astype(float))

    def go_left(self, splits: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Splits × values."""
        left = values <= self.threshold[splits, None]
        if splits[0] in self._left_codes:
            codes = np.nan_to_num(values, nan=-1).astype(int)
            left = np.array([(codes[:, None] == self._left_codes[at]).any(axis=1) for at in splits])
        is_marker = (self.marker_ends[0] < values) & (values <= self.marker_ends[1])
        empty = np.isnan(values) | (self.has_marker[splits, None] & is_marker)
        return np.where(empty, self.missing_left[splits, None], left)


def _edges(
    thresholds: dict[int, np.ndarray],
    inputs: list[Input],
    feature_of: np.ndarray,
    tree_inputs: TreeInputs,
    space: FeatureSpace,
) -> dict[int, np.ndarray]:
    """For each column's thresholds, the largest value of its feature that is still at most that."""
    edges = {column: inputs[column].unscale(own) for column, own in thresholds.items()}
    narrow = [column for column in edges if space.features[feature_of[column]].is_float32]
    # In 32 bits each step of a scaler may round, so ask the Pipeline: one column a feature a time.
    scaled = [column for column in narrow if inputs[column].scalings]
    while batch := list({feature_of[column]: column for column in scaled}.values()):
        scaled = [column for column in scaled if column not in batch]
        longest = max(len(thresholds[column]) for column in batch)
        wanted = np.column_stack([np.resize(thresholds[column], longest) for column in batch])
        far = 4 * np.maximum(-space.low, space.high)[feature_of[batch]] + 1
        found = _probe(wanted, batch, feature_of[batch], far, tree_inputs, space)
        for column, own, limit in zip(batch, found.T, far, strict=True):
            guess = edges[column]
            edges[column] = np.where(np.abs(guess) < limit, own[: len(guess)], guess)
    return edges | {column: before_rounding(edges[column]) for column in narrow}


def _probe(
    thresholds: np.ndarray,
    columns: list[int],
    features: np.ndarray,
    far: np.ndarray,
    tree_inputs: TreeInputs,
    space: FeatureSpace,
) -> np.ndarray:
    rows = np.repeat(every_category(space)[:1], len(thresholds), axis=0)

    def fits(values: np.ndarray) -> np.ndarray:
        rows[:, features] = values
        return tree_inputs(rows)[0][:, columns] <= thresholds

    highest = np.tile(far.astype(np.float32), (len(thresholds), 1))
    return last_that_fits(fits, -highest, highest)


def source_features(inputs: list[Input], space: FeatureSpace) -> np.ndarray:
    """For each of a model's inputs, the feature that it comes from."""
    owner = {name: at for at, each in enumerate(space.features) for name in each.columns}
    return np.array([owner[space.columns[each.source]] for each in inputs])


def every_category(space: FeatureSpace) -> np.ndarray:
    """Row k has every feature at its k-th category. Each tree input depends on one feature."""
    counts = np.array([len(feature.categories) for feature in space.features])
    codes = np.minimum(np.arange(max(counts.max(), 1))[:, None], counts - 1)
    return np.where(space.is_category, codes, space.low)


def inputs_when_empty(
    space: FeatureSpace, tree_inputs: TreeInputs, feature_of: np.ndarray
) -> np.ndarray:
    """What each tree input is when its feature's cell is empty."""
    filled = every_category(space)[:1]
    with suppress(RefusedRowsError):
        return tree_inputs(filled * np.nan)[0][0]
    # Some encoder refuses empty cells, so try its columns one at a time.
    values = np.full(len(feature_of), np.nan)
    each_category = [np.arange(len(space)) == at for at in np.flatnonzero(space.is_category)]
    for emptied in [~space.is_category, *each_category]:
        with suppress(RefusedRowsError):
            seen = tree_inputs(np.where(emptied, np.nan, filled))[0][0]
            values = np.where(emptied[feature_of], seen, values)
    return values
