"""Finds the pairs of columns of which one is never above the other."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from cfx_core.tabular.suggestions.amounts import Amounts

_LEAST_OVERLAP = 0.02  # the share of rows that would break the pair if they were shuffled
_LOG_ODDS_AGAINST_CHANCE = 6
_CLOSE = 0.1  # of the smaller column's standard deviation
_FEWEST_CLOSE_ROWS, _LEAST_CLOSE_SHARE = 3, 0.005


def ordered_pairs(
    amounts: Amounts, codes: Mapping[Hashable, Sequence[float]]
) -> list[tuple[int, int]]:
    """Positions (a, b) where a is at most b in every row, less those that follow from others."""

    def column(at: int, rows: np.ndarray) -> np.ndarray:
        return np.where(np.isin(rows[:, at], codes.get(amounts.names[at], ())), np.nan, rows[:, at])

    count = len(amounts.names)
    sample = np.array([column(at, amounts.sample) for at in range(count)])
    holds = np.zeros((count, count), bool)
    for a, smaller in enumerate(sample):
        is_larger = ~(smaller > sample).any(axis=1) & (smaller < sample).any(axis=1)
        for b in np.flatnonzero(is_larger).tolist():
            holds[a, b] = _is_no_accident(smaller, sample[b], pairs_tried=count**2)
    # Only the pairs to propose meet all the rows. One that fails uncovers those that it implied.
    checked: set[tuple[int, int]] = set()
    while True:
        pairs = [(a, b) for a, b in np.argwhere(holds & ~(holds @ holds)).tolist()]
        if checked.issuperset(pairs):
            return pairs
        for a, b in set(pairs) - checked:
            holds[a, b] = not (column(a, amounts.rows) > column(b, amounts.rows)).any()
        checked.update(pairs)


def _is_no_accident(smaller: np.ndarray, larger: np.ndarray, pairs_tried: int) -> bool:
    """Whether unrelated columns of these sizes would have crossed, and these do come close."""
    is_filled = ~np.isnan(smaller + larger)
    smaller, larger = smaller[is_filled], larger[is_filled]
    # Meeting at 0 says nothing: no visits take no time.
    is_close = (larger - smaller <= _CLOSE * smaller.std()) & (smaller > smaller.min())
    if is_close.sum() < max(_FEWEST_CLOSE_ROWS, _LEAST_CLOSE_SHARE * len(smaller)):
        return False
    crossings = np.searchsorted(np.sort(larger), smaller).sum() / len(smaller)
    # By chance, none of that many expected crossings happens once in e ** crossings tries.
    beyond_chance = np.log(pairs_tried) + _LOG_ODDS_AGAINST_CHANCE
    return bool(crossings >= max(beyond_chance, _LEAST_OVERLAP * len(smaller)))
