"""Finds the numbers in a column that are no amounts, such as 999 for "never"."""

import re

import numpy as np

_NINES = re.compile(r"9+[6-9]|99+\.9+")
_NEGATIVE_CODE = re.compile(r"-(?:([1-9])\1*|9+[6-8])")
_MOST_CODES, _FEWEST_AMOUNTS, _NEIGHBOURS = 4, 3, 5


def special_codes(cells: np.ndarray) -> list[float]:
    """The values that look like codes and stand apart from the column's amounts, lowest first."""
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    low_count = _negative_codes(values, counts) or _far_nines(-values[::-1])
    high_count = _far_nines(values[low_count:])
    return [*values[:low_count].tolist(), *values[len(values) - high_count :].tolist()]


def _far_nines(values: np.ndarray) -> int:
    """How many of the last `values` are like 999, past a gap wider than the others' range."""
    for count in range(min(_MOST_CODES, len(values) - _FEWEST_AMOUNTS), 0, -1):
        amounts, codes = values[:-count], values[-count:]
        is_apart = codes[0] - amounts[-1] > amounts[-1] - amounts[0]
        if is_apart and all(_NINES.fullmatch(f"{code:.15g}") for code in codes):
            are_prices = np.mean(np.floor(amounts) % 10 == 9) > 0.5  # 19, 29, 49 and then 99
            return 0 if are_prices else count
    return 0


def _negative_codes(values: np.ndarray, counts: np.ndarray) -> int:
    """How many `values` are negative, if those are a few codes and no tail of the amounts."""
    count = int((values < 0).sum())
    if not 0 < count <= min(_MOST_CODES, len(values) - _NEIGHBOURS) or counts[:count].sum() < 3:
        return 0
    if not all(_NEGATIVE_CODE.fullmatch(f"{code:.15g}") for code in values[:count]):
        return 0
    lowest = slice(count, count + _NEIGHBOURS)
    is_apart = values[count] - values[count - 1] > 3 * np.median(np.diff(values[lowest]))
    is_spike = counts[:count].max() > 3 * np.median(counts[lowest]) + 2
    # On a short scale, such as -2 to 5, any value may be the commonest.
    return count if is_apart or (is_spike and len(values) > 3 * _NEIGHBOURS) else 0
