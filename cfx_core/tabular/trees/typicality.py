"""How typical a row is of real rows, by an isolation forest: one more sum of leaf values."""

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.ensemble._iforest import _average_path_length

from cfx_core.tabular.cache import Cache
from cfx_core.tabular.data.space import FeatureSpace
from cfx_core.tabular.models.libraries.sklearn_trees import tree_with_values
from cfx_core.tabular.models.model import one_thread
from cfx_core.tabular.models.pipelines import Input
from cfx_core.tabular.models.trees import Ensemble, Link
from cfx_core.tabular.trees.forest import Forest
from cfx_core.tabular.trees.splits import read_splits

FEWEST_ROWS = 10
_TREES = 50


class Typicality:
    """Typical rows take many random splits to isolate, so their paths are long."""

    def __init__(self, space: FeatureSpace, rows: np.ndarray) -> None:
        self._space = space
        self._joined: Cache[Forest] = Cache(2)  # the model's forest, and that with a committee
        # Categories are numbered by frequency, which puts the rare ones out at the edge.
        self._ranks = {
            at: _frequency_ranks(rows[:, at], len(space.features[at].categories))
            for at in np.flatnonzero(space.is_category)
        }
        self.detector = IsolationForest(n_estimators=_TREES, random_state=0)
        with one_thread():
            self.detector.fit(self.inputs(rows))
        trees = []
        for each in self.detector.estimators_:
            unsplit = _average_path_length(each.tree_.n_node_samples)
            trees.append(
                tree_with_values(each, (each.tree_.compute_node_depths() + unsplit)[:, None])
            )
        self._splits = read_splits(
            Ensemble(trees, np.zeros(1), Link.IDENTITY, float32=True),
            [Input(space.columns.get_loc(feature.columns[0])) for feature in space.features],
            lambda probes: (self.inputs(probes), None),
            space,
        )
        self.forest = Forest(space, [self._splits])
        self._real_lengths = np.sort(self.path_lengths(rows))

    def inputs(self, rows: np.ndarray) -> np.ndarray:
        inputs = rows.copy()
        for at, ranks in self._ranks.items():
            inputs[:, at] = ranks[np.nan_to_num(rows[:, at], nan=-1).astype(int)]
        return inputs

    def path_lengths(self, rows: np.ndarray) -> np.ndarray:
        return self.forest.sums(rows, self.forest.leaf_values)[:, 0]

    def of(self, rows: np.ndarray) -> np.ndarray:
        """For each row, the share of the real rows that are at least as unusual."""
        lengths = self.path_lengths(rows) * (1 + 1e-9)
        return np.searchsorted(self._real_lengths, lengths) / len(self._real_lengths)

    def demand(self, model: Forest, share: float) -> tuple[Forest, float]:
        """The model's forest joined with this one, and the path length that `share` asks for."""
        joined = self._joined.get(model, lambda: Forest(self._space, [*model.models, self._splits]))
        return joined, self.least_length(share)

    def margins(self, rows: np.ndarray, share: float) -> np.ndarray:
        """How far each row is past `share`, in standard deviations of the real rows' lengths."""
        lengths = self.path_lengths(rows) * (1 + 1e-10)
        return (lengths - self.least_length(share)) / (self._real_lengths.std() or 1.0)

    def least_length(self, share: float) -> float:
        """The path length that `share` asks for."""
        shares = np.arange(1, len(self._real_lengths) + 1) / len(self._real_lengths)
        return float(self._real_lengths[np.searchsorted(shares, share)])


def _frequency_ranks(codes: np.ndarray, categories: int) -> np.ndarray:
    """By code, with NaN last for an empty cell."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=categories)
    return np.append(np.argsort(np.argsort(-counts, kind="stable")), np.nan)
