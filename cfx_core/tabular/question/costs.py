"""How large a change is. docs/methods.md gives each definition in full."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cfx_core.tabular.data.space import differs
from cfx_core.tabular.question.bounds import Bounds


@dataclass(frozen=True)
class AdditiveCost:
    """(Sum over changed features of: difficulty × (fee + weight × size)) ^ power) ^ (1 / power)."""

    fee: float = 0.0
    weight: float = 1.0
    power: int = 1

    def parts(self, size: np.ndarray, changed: np.ndarray, difficulty: np.ndarray) -> np.ndarray:
        return (difficulty * (self.fee * changed + self.weight * size)) ** self.power

    def total(self, summed_parts: Any) -> Any:
        return summed_parts ** (1 / self.power)

    def __call__(self, bounds: Bounds, rows: np.ndarray) -> np.ndarray:
        size = sizes(bounds, slice(None), rows)
        return self.total(self.parts(size, size > 0, bounds.difficulty).sum(axis=1))


def sizes(bounds: Bounds, features: np.ndarray | slice, values: np.ndarray) -> np.ndarray:
    """Standard deviations moved; 1 for another category; 0 for a derived feature."""
    space = bounds.space
    per_unit = np.where(space.is_derived, 0.0, 1 / space.spread)[features]
    with np.errstate(invalid="ignore"):
        size = np.fmax(np.abs(values - bounds.record[features]) * per_unit, 0.0)
    return np.minimum(size, np.where(space.is_category, 1.0, np.inf)[features])


def _feature_rate(bounds: Bounds, rows: np.ndarray) -> np.ndarray:
    return ADDITIVE_COSTS["count"](bounds, rows) / (~bounds.space.is_derived).sum()


def _vectors(bounds: Bounds, rows: np.ndarray) -> np.ndarray:
    """The record, then `rows`: numbers standardised (empty as 0), each category a 0/1 column."""
    space = bounds.space
    rows = np.vstack([bounds.record, rows])
    numbers = ((rows - space.mean) / space.spread)[:, ~space.is_category]
    switches = [
        rows[:, [at]] == np.arange(len(space.features[at].categories))
        for at in np.flatnonzero(space.is_category)
    ]
    return np.hstack([np.where(np.isfinite(numbers), numbers, 0.0), *switches])


def _angle_distance(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    products = np.einsum("ij,j->i", vectors[1:], vectors[0])
    return np.maximum(1 - products / np.maximum(lengths[1:] * lengths[0], 1e-300), 0.0)


def _cosine(bounds: Bounds, rows: np.ndarray) -> np.ndarray:
    return _angle_distance(_vectors(bounds, rows))


def _pearson(bounds: Bounds, rows: np.ndarray) -> np.ndarray:
    vectors = _vectors(bounds, rows)
    return _angle_distance(vectors - vectors.mean(axis=1, keepdims=True))


def _jaccard(bounds: Bounds, rows: np.ndarray) -> np.ndarray:
    """Over the sets of (feature, value) pairs of the two records."""
    changes = differs(bounds.record, rows).sum(axis=1)
    return 2 * changes / (rows.shape[1] + changes)


Cost = Callable[[Bounds, np.ndarray], np.ndarray]

ADDITIVE_COSTS = {
    "effort": AdditiveCost(fee=0.5),
    "l1": AdditiveCost(),
    "l2": AdditiveCost(power=2),
    "count": AdditiveCost(fee=1.0, weight=0.0),
}
TALK_COSTS: dict[str, Cost] = {
    "feature_rate": _feature_rate,
    "euclidean": ADDITIVE_COSTS["l2"],
    "cosine": _cosine,
    "jaccard": _jaccard,
    "pearson": _pearson,
}
COSTS: dict[str, Cost] = {**ADDITIVE_COSTS, **TALK_COSTS}
