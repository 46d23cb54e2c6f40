"""The talk's spatial index: an R-tree of the positive leaves, which yields the nearest first."""

from threading import Lock

import numpy as np
from rtree.index import Index, Property

from cfx_core.tabular.data.space import FeatureSpace
from cfx_core.tabular.methods.epsilon.paths import Paths
from cfx_core.tabular.trees.forest import Forest

_FAR = 50.0  # in standard deviations; the library crashes on infinite or huge bounds


class LeafIndex:
    """Each path's box, over the numbers that can be moved, in standard deviations."""

    def __init__(self, space: FeatureSpace, paths: Paths, positive: np.ndarray) -> None:
        forest, self._space = paths.forest, space
        self._axes = indexed_features(space, forest)
        failing = np.where(self._axes, -1, forest.first_bin[:-1]).astype(np.int32)
        no_choices = np.zeros(len(space) + 1, np.int32)
        path, feature, low, high = paths.failed(positive, failing, np.zeros(0, int), no_choices)
        lows = np.full((len(positive), len(space)), -np.inf)
        highs = -lows
        lows[path, feature], highs[path, feature] = forest.above[low], forest.up_to[high]
        lows, highs = self._placed(lows), self._placed(highs)
        # A path for empty cells alone has no interval, and any box will do for it.
        lows, highs = np.nan_to_num(lows, nan=-_FAR), np.nan_to_num(highs, nan=_FAR)
        boxes = (positive, np.minimum(lows, highs), np.maximum(lows, highs))
        self._tree = Index(boxes, properties=Property(dimension=int(self._axes.sum())))
        self._lock = Lock()  # libspatialindex is not safe to share between threads

    def _placed(self, rows: np.ndarray) -> np.ndarray:
        standard = (rows - self._space.mean) / self._space.spread
        return np.ascontiguousarray(np.clip(standard[:, self._axes], -_FAR, _FAR))

    def nearest(self, row: np.ndarray, count: int) -> tuple[np.ndarray, float]:
        """`count` paths, and a distance from `row` that no other path is nearer than."""
        point = self._placed(row[None])
        with self._lock:
            paths, _, radius = self._tree.nearest_v(
                point, point, num_results=count, strict=True, return_max_dists=True
            )
        return paths.astype(np.int64), float(radius[0]) if len(paths) == count else np.inf


def indexed_features(space: FeatureSpace, forest: Forest) -> np.ndarray:
    """Which features are axes of the R-tree: those that can be moved and are split at values."""
    return ~(forest.split_by_sets | space.is_derived)
