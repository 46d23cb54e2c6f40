"""Where, among the user's own numbers, a threshold of the model falls: to the last bit."""

from collections.abc import Callable

import numpy as np


def last_that_fits(
    fits: Callable[[np.ndarray], np.ndarray], low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """Elementwise, the largest float from `low` to `high` that `fits`, or else `low`.

    Rounding makes an algebraic inverse land on either side of an edge, so this bisects over every
    float of their type.
    """
    whole = np.dtype(f"i{low.itemsize}")

    def rank(values: np.ndarray) -> np.ndarray:
        return np.abs(values).view(whole) * np.sign(values).astype(whole)

    def value(ranks: np.ndarray) -> np.ndarray:
        return np.abs(ranks).view(low.dtype) * np.sign(ranks).astype(low.dtype)

    below, above = rank(low), rank(high) + 1
    with np.errstate(all="ignore"):
        for _ in range(8 * low.itemsize):
            middle = (below >> 1) + (above >> 1) + (below & above & 1)
            does_fit = fits(value(middle))
            below, above = np.where(does_fit, middle, below), np.where(does_fit, above, middle)
    return value(below)


def before_rounding(thresholds: np.ndarray) -> np.ndarray:
    """The largest 64-bit floats that are at most `thresholds` once rounded to 32 bits."""
    with np.errstate(over="ignore", invalid="ignore"):
        below = thresholds.astype(np.float32)
        below = np.where(below > thresholds, np.nextafter(below, np.float32(-np.inf)), below)
        halfway = (below.astype(float) + np.nextafter(below, np.float32(np.inf))) / 2
        return np.where(halfway.astype(np.float32) > below, np.nextafter(halfway, -np.inf), halfway)
