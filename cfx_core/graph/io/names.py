"""Finds nodes and classes by the names that users know them by."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.errors import InputError, listing
from cfx_core.tables import category_key
from cfx_core.tables.numbers import readings


class Names:
    """Finds a name's position, also from its text: 7 and "7" are the same node."""

    def __init__(self, what: str, names: Sequence[Hashable]) -> None:
        self.what, self.all = what, names

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {str(name): position for position, name in enumerate(self.all)}

    def __contains__(self, name: Any) -> bool:
        return _text(name) in self._positions

    def position(self, name: Any) -> int:
        """Return the position of `name`, or raise an `InputError` that lists the known names."""
        if name not in self:
            known = listing(self.all[:8]) + (" and more" if len(self.all) > 8 else "")
            raise InputError(f"There is no {self.what} '{name}'. This graph has {known}.")
        return self._positions[_text(name)]

    def __getitem__(self, position: int) -> Hashable:
        return self.all[position]


def match_ids(wanted: pd.Series, ids: pd.Index) -> np.ndarray:
    """Find nodes by id, also as spreadsheets respell ids: 1001 as 1001.0 or 1,001, Ada as ADA.

    Args:
        wanted: The ids to find, as text.
        ids: The known ids, as text, each once.

    Returns:
        Each wanted id's position in `ids`, or -1 if none fits, or more than one.
    """
    positions = ids.get_indexer(pd.Index(wanted))
    unmatched = wanted[positions < 0]
    if unmatched.empty:
        return positions
    spelt = defaultdict(set)
    for position, text in enumerate(ids):
        for key in _spellings(text):
            spelt[key].add(position)
    found = {
        text: set().union(*(spelt[key] for key in _spellings(text))) for text in set(unmatched)
    }
    positions[positions < 0] = [
        min(found[text]) if len(found[text]) == 1 else -1 for text in unmatched
    ]
    return positions


def _spellings(text: str) -> set[str]:
    numbers = [] if len(text) > 15 else [each for each in readings(text) if not math.isnan(each)]
    return set(map(category_key, numbers)) or {category_key(text)}


def _text(name: Any) -> str:
    is_one_number = hasattr(name, "item") and math.prod(name.shape) == 1  # numpy's or torch's
    return str(name.item() if is_one_number else name)
