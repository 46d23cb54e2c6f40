"""Sums with one term for each feature: a straight line for a number, a table for a category."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class LinearSums:
    """Several such sums. The last axis of each array but `first_code` is the sum.

    Attributes:
        base: The sums with every number at `origin`, and without the categories' terms.
        origin: By feature.
        slopes: By feature; 0 for a category.
        by_code: The term of each category, numbered across all features.
        first_code: Where each feature's categories start in `by_code`, with their number last.
        when_empty: By feature, the term of an empty cell.
    """

    base: np.ndarray
    origin: np.ndarray
    slopes: np.ndarray
    by_code: np.ndarray
    first_code: np.ndarray
    when_empty: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Rows × sums."""
        is_known, categories = np.isfinite(rows), np.flatnonzero(np.diff(self.first_code))
        sums = self.base + np.where(is_known, rows - self.origin, 0) @ self.slopes
        if not is_known.all():
            sums += np.isnan(rows) @ self.when_empty
        for at in categories:
            known = is_known[:, at]
            sums[known] += self.by_code[self.first_code[at] + rows[known, at].astype(int)]
        return sums

    def mixed(self, weights: np.ndarray) -> "LinearSums":
        """A new sum for each column of `weights`, which has a row for each of these sums."""
        return replace(self, **{name: getattr(self, name) @ weights for name in _BY_SUM})


_BY_SUM = ("base", "slopes", "by_code", "when_empty")


def side_by_side(parts: Sequence[LinearSums]) -> LinearSums:
    """All the sums of `parts`, which are over the same features."""
    joined = {name: np.concatenate([getattr(each, name) for each in parts], -1) for name in _BY_SUM}
    return replace(parts[0], **joined)


def of_slopes(slopes: np.ndarray, like: LinearSums) -> LinearSums:
    """The sums `row @ slopes`, over the same features as `like`."""
    zeros = like.mixed(np.zeros((len(like.base), slopes.shape[1])))
    return replace(
        zeros, base=like.origin @ slopes, slopes=slopes, when_empty=-like.origin[:, None] * slopes
    )
