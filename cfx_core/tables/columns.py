"""Decides whether a column of cells holds numbers or text, and converts it."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.errors import InputError, listing
from cfx_core.tables.numbers import UNIT, are_plain, column_readings, parse_number
from cfx_core.tables.spelling import NO_VALUE, SPREADSHEET_ERRORS, UNREADABLE, merge_spellings, trim

_EXACT_INTEGERS = 2**53
_ZERO_PADDED = re.compile(r"\n0\d+\n")
_FRACTION = "fraction"
_FEW = 12  # distinct values: this few numbers may be levels, and this few words may be typos


class Kind(Enum):
    """What is known about a column before its cells are seen."""

    UNKNOWN = auto()
    NUMBERS = auto()
    CATEGORIES = auto()
    AS_TYPED = auto()
    EXTRA = auto()  # not used by the model, so never a reason to refuse the file


@dataclass(frozen=True)
class Ambiguity:
    """Both readings of a column such as 1.234, whose cells don't show the decimal mark."""

    by_mark: dict[str, Any]
    message: str


@dataclass(frozen=True)
class Column:
    """The values of a column, and what they show about how the file writes numbers."""

    values: Any  # an array, or None until an ambiguity is settled
    marks: frozenset[str] = frozenset()  # the decimal marks that its cells prove
    ambiguity: Ambiguity | None = None
    unit: str | None = None  # the per cent sign or currency that its numbers were written with


class Cells:
    """A column stored as its distinct texts and a code for each row, so each is parsed once."""

    def __init__(self, name: Any, cells: pd.Series) -> None:
        self.name = name
        self.lines = cells.index
        self.codes, distinct = pd.factorize(cells.array)
        self.counts = np.bincount(self.codes)
        texts = distinct.to_numpy().tolist()
        self.are_plain = are_plain(texts)
        self.texts: list[str] = texts if self.are_plain else [trim(text) for text in texts]

    def as_text(self, *, merge: bool) -> Any:
        """The column as text. With `merge`, spellings of one category become the same."""
        texts = merge_spellings(self.texts, self.counts.tolist()) if merge else self.texts
        kept = [text if text and text not in SPREADSHEET_ERRORS else None for text in texts]
        return pd.array(kept, dtype="str").take(self.codes)

    def as_numbers(self, values: np.ndarray, is_word: np.ndarray) -> Any:
        """The column, given each distinct text's value. Texts marked in `is_word` stay text."""
        if is_word.any():
            mixed = np.where(is_word, np.array(self.texts, dtype=object), values.astype(object))
            return pd.Series(mixed[self.codes], dtype=object)
        is_whole = (np.abs(values) <= _EXACT_INTEGERS) & (values == np.trunc(values))
        if is_whole.all() and not np.signbit(values[values == 0]).any():
            values = values.astype(np.int64)
        return values[self.codes]

    def locate(self, which: np.ndarray) -> str:
        """For a message: the text and row of the first cell whose text is marked in `which`."""
        row = which[self.codes].argmax()
        text = self.texts[self.codes[row]]
        return f"'{text[:60]}' in row {self.lines[row]}"


def read_column(cells: Cells, kind: Kind) -> Column:
    """Convert a column of text cells to numbers or categories.

    Args:
        cells: The column.
        kind: What it is known to hold. If unknown, the majority of its cells decides.

    Returns:
        Its values, or both readings of them if its decimal mark is unclear.
    """
    if kind in (Kind.AS_TYPED, Kind.CATEGORIES):
        return Column(cells.as_text(merge=kind is Kind.CATEGORIES))
    try:
        column = _read_numbers(cells, kind)
    except InputError:
        if kind is not Kind.EXTRA:
            raise
        column = None
    if column is None or (column.ambiguity and kind is Kind.EXTRA):
        return Column(cells.as_text(merge=kind is Kind.UNKNOWN))
    return column


def _read_numbers(cells: Cells, kind: Kind) -> Column | None:
    """The column as numbers, or None if it holds text."""
    if kind is Kind.NUMBERS and not cells.are_plain:
        cells.texts = _with_odd_units_marked(cells)
    texts = cells.texts
    if not cells.are_plain or not NO_VALUE.isdisjoint(filter(None, texts)):
        texts = [
            "" if text.lower() in NO_VALUE or text in SPREADSHEET_ERRORS else text for text in texts
        ]
    point, comma = column_readings(texts)
    as_point, as_comma = ~np.isnan(point), ~np.isnan(comma)
    is_number = as_point | as_comma
    is_word = ~is_number & np.fromiter(map(bool, texts), dtype=bool)
    point, comma = np.where(as_point, point, comma), np.where(as_comma, comma, point)
    if kind is not Kind.NUMBERS and not _holds_numbers(cells, point, is_word):
        return None
    unit = None if cells.are_plain else _single_unit(cells, point)

    proof = {".": as_point & ~as_comma, ",": as_comma & ~as_point}
    marks = frozenset(mark for mark, cells_with_it in proof.items() if cells_with_it.any())
    is_ambiguous = is_number & (point != comma)
    if len(marks) == 1 or not is_ambiguous.any():
        return Column(cells.as_numbers(comma if "," in marks else point, is_word), marks, unit=unit)
    first = is_ambiguous.argmax()
    message = (
        f"Column '{cells.name}' has {cells.locate(is_ambiguous)}, which could be "
        f"{point[first]:g} or {comma[first]:g}. Write the column without thousands separators, or "
        "with a fourth decimal, or save the file as an Excel workbook."
    )
    by_mark = {".": cells.as_numbers(point, is_word), ",": cells.as_numbers(comma, is_word)}
    return Column(None, marks, Ambiguity(by_mark, message), unit)


def _holds_numbers(cells: Cells, values: np.ndarray, is_word: np.ndarray) -> bool:
    """Tell numbers from categories and ids. Refuse numbers with a stray word among them."""
    is_number = ~np.isnan(values)
    numbers, words = cells.counts[is_number].sum(), cells.counts[is_word].sum()
    if not numbers:
        return all(not text or text in SPREADSHEET_ERRORS for text in cells.texts)
    if words > numbers or _has_ids(cells.texts, values):
        return False
    repeats_few_numbers = is_number.sum() <= min(_FEW, numbers / 2)
    if repeats_few_numbers and (words > 1 or "none" in map(str.lower, cells.texts)):
        return False  # levels such as None, 1, 2, 3+
    if is_word.sum() > _FEW and words > numbers / 10:
        return False  # references such as 113803, PC 17599
    if words:
        raise InputError(
            f"Column '{cells.name}' holds numbers, but has {cells.locate(is_word)}. Make that a "
            "number or an empty cell, or delete the row. If the numbers are labels, put a letter "
            "before each."
        )
    return True


def _has_ids(texts: list[str], values: np.ndarray) -> bool:
    """Whether conversion would drop leading zeros or the last digits of a long integer."""
    huge = np.flatnonzero(np.abs(values) >= _EXACT_INTEGERS)
    if any(texts[index].lstrip("+-").isdigit() for index in huge):
        return True
    return bool(_ZERO_PADDED.search("\n".join(["", *texts, ""])))


def _with_odd_units_marked(cells: Cells) -> list[str]:
    """The column's texts, where a number in another unit than most is no number any more."""
    units = [_unit_of(text) for text in cells.texts]
    uses: Counter[str] = Counter()
    for unit, count in zip(units, cells.counts.tolist(), strict=True):
        uses[unit] += count if unit else 0
    usual, count = uses.most_common(1)[0]
    if usual != "%":
        del uses[_FRACTION]  # 0.5 is a fine number of dollars
    if usual == _FRACTION or 2 * count <= uses.total():
        return cells.texts
    return [
        f"{UNREADABLE}'{cells.name}' is '{text}', but the other rows are in {usual}."
        if uses[unit] and unit != usual
        else text
        for text, unit in zip(cells.texts, units, strict=True)
    ]


def _unit_of(text: str) -> str:
    if unit := UNIT.search(text):
        return unit[0]
    number = parse_number(text)
    return _FRACTION if number and abs(number) <= 1 else ""


def _single_unit(cells: Cells, values: np.ndarray) -> str | None:
    """The unit that the column's numbers show, if any. Refuse a column that mixes units."""
    numbers = [cells.texts[index] for index in np.flatnonzero(~np.isnan(values)).tolist()]
    units = sorted(set(UNIT.findall(" ".join(numbers))))
    if len(units) > 1:
        raise InputError(f"Column '{cells.name}' mixes {listing(units)}. Convert it to one unit.")
    if units == ["%"]:
        is_bare = np.array(["%" not in text for text in cells.texts])
        is_fraction = is_bare & (values != 0) & (np.abs(values) <= 1)
        if is_fraction.any():
            raise InputError(
                f"Column '{cells.name}' holds percentages, but {cells.locate(is_fraction)} may be "
                "a fraction. Write it with a per cent sign too."
            )
    return units[0] if units else None
