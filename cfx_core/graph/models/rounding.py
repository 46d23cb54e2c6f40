"""Ranks values so that rounding, which differs between processors, does not decide the order."""

import numpy as np


def rounding_error(logits: np.ndarray) -> float:
    """Return how far apart two ways of computing these `logits` may be, with room to spare."""
    return 2e-5 * max(1.0, float(abs(logits).max()))


def largest(values: np.ndarray, most: int, tolerance: float) -> np.ndarray:
    """Rank values, treating nearly equal ones as tied.

    Args:
        values: One-dimensional.
        most: How many to return.
        tolerance: Values this close together keep their order.

    Returns:
        The indices of the largest values, largest first.
    """
    if len(values) < 2:
        return np.arange(len(values))
    most = min(most, len(values))
    places = np.flatnonzero(values >= np.partition(values, -most)[-most] - tolerance)
    places = places[np.argsort(-values[places])]
    level = np.cumsum(np.diff(values[places], prepend=np.inf) < -tolerance)
    return places[np.lexsort((places, level))[:most]]
