"""Puts numeric bands, such as "<5", "5-9" and "10+", in order."""

import re
from collections.abc import Hashable
from itertools import pairwise
from math import inf
from typing import NamedTuple

import pandas as pd

from cfx_core.tabular.data.features import holds_categories

# A dash is a minus only where it cannot join two numbers.
_NUMBER = re.compile(
    r"((?:^|(?<=[(\[,<>=])|(?<=to)) ?-)?(\d+(?:,\d{3})*(?:\.\d+)?|\binf\b)([km]\b)?"
)
_BELOW = re.compile(r"<|≤|\b(?:under|below|less|fewer|up to|at most|younger|lower)\b")
_ABOVE = re.compile(r">|≥|\+|\b(?:over|above|more|greater|at least|plus|older|higher|up)\b")
_LINKS = re.compile(r"\b(?:to|and|or|than|from|between|x)\b")
_SCALES = {"": 1, "k": 1e3, "m": 1e6}
_MOST_BANDS = 200


class Bands(NamedTuple):
    """A column's bands, lowest first, and its one other level, such as "unknown", if it has one."""

    in_order: list[str]
    others: list[str]

    @property
    def levels(self) -> list[str]:
        """Every level, in the order that a model is given them."""
        return self.others + self.in_order


class _Band(NamedTuple):
    low: float
    high: float
    unit: str


def banded_columns(features: pd.DataFrame) -> dict[Hashable, Bands]:
    """Column -> its bands, for the text columns that hold bands and have no order yet."""
    found = {
        name: _bands(column.dropna().unique().tolist())
        for name, column in features.items()
        if holds_categories(column) and not getattr(column.dtype, "ordered", False)
    }
    return {name: bands for name, bands in found.items() if bands}


def _bands(levels: list[str]) -> Bands | None:
    if len(levels) > _MOST_BANDS or not all(isinstance(level, str) for level in levels):
        return None
    bands = {level: band for level in levels if (band := _read(level))}
    others = [level for level in levels if level not in bands]
    if len(bands) < 2 or len(others) > 1 or any(map(_NUMBER.search, others)):
        return None
    ranked = sorted(bands.values())
    has_width = any(band.low < band.high for band in ranked)  # "type 1" and "type 2" have none
    has_one_unit = len({band.unit for band in ranked} - {""}) <= 1
    are_apart = all(lower.high <= upper.low for lower, upper in pairwise(ranked))
    if not (has_width and has_one_unit and are_apart):
        return None
    return Bands(sorted(bands, key=bands.__getitem__), others)


def _read(level: str) -> _Band | None:
    text = level.lower().strip()
    numbers = _NUMBER.findall(text)
    ends = [
        float(sign.strip() + digits.replace(",", "")) * _SCALES[scale]
        for sign, digits, scale in numbers
    ]
    rest = _NUMBER.sub(" ", text)
    for keywords in (_BELOW, _ABOVE, _LINKS):
        rest = keywords.sub(" ", rest)
    unit = " ".join(dict.fromkeys(word.rstrip("s") for word in re.findall(r"[^\W\d_]+", rest)))
    if len(ends) == 2:
        low, high = ends
        if not numbers[0][2] and (scaled := low * _SCALES[numbers[1][2]]) <= high:
            low = scaled  # as in "10-20k"
        return _Band(low, high, unit) if low <= high else None
    if len(ends) != 1:
        return None
    if _BELOW.search(text):
        return _Band(-inf, ends[0], unit)
    return _Band(ends[0], inf if _ABOVE.search(text) else ends[0], unit)
