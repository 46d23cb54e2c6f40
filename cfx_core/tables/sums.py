"""Tells whether a number below a column is the column's sum or mean."""

import math
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd

from cfx_core.tables.numbers import column_readings, readings
from cfx_core.tables.spelling import trim

_SAMPLE = 50  # how many records are enough to show what an ordinary row looks like
_LARGEST = 1e300  # larger numbers would overflow a sum
_DISPLAY_ERROR = 0.002  # exports add the exact values, and show them rounded


@dataclass(frozen=True)
class Records:
    """A selection of rows of text cells. Selections share a cache of the parsed columns."""

    table: pd.DataFrame
    positions: np.ndarray
    _numbers: dict[int, list[np.ndarray]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.positions)

    def select(self, which: slice | np.ndarray) -> "Records":
        """The rows that `which`, a slice or a mask, picks from these."""
        return replace(self, positions=self.positions[which])

    def sample(self, column: int) -> pd.Series:
        """The column's last cells."""
        return self.table.iloc[:, column].take(self.positions[-_SAMPLE:])

    def numbers(self, column: int) -> list[np.ndarray]:
        """The column read with a decimal point and with a decimal comma, NaN for no number."""
        if column not in self._numbers:
            self._numbers[column] = _read(self.table.iloc[:, column])
        return [values[self.positions] for values in self._numbers[column]]


class Comparison:
    """Compares one cell's number with the column of records above it.

    The decimal mark is not known yet, so each test passes if it holds with either mark.
    """

    def __init__(self, text: str, records: Records, column: int) -> None:
        self._text, self._records, self._column = text, records, column

    @cached_property
    def cells_added(self) -> int:
        """How many cells the number adds up or counts; 0 if it is not the column's total."""
        sample = self._pair_up(_read(self._records.sample(self._column)))
        # The sample rules out nearly every record, which saves reading the whole column.
        if sample and not any(_could_be_sum(number, values) for number, values in sample):
            return 0
        if not self._whole:
            return len(self._records) if self._text == str(len(self._records)) else 0
        sums = [values for number, values in self._whole if _is_sum(number, values)]
        return int(np.count_nonzero(sums[0])) if sums else 0

    @property
    def is_sum_of_gains_and_losses(self) -> bool:
        """Whether it sums a column of mixed signs. Such a sum can be as small as a record."""
        return any(
            values.min() < 0 < values.max()
            and not _are_signs(values)
            and _is_near_sum(number, values)
            for number, values in self._whole
        )

    @property
    def is_mean(self) -> bool:
        """Whether it is the column's mean, to the decimals that it shows."""
        return any(
            abs(number - values.mean()) <= _last_digit(number) * 0.51 + abs(number) * 1e-9
            for number, values in self._whole
        )

    @property
    def fits_totals(self) -> bool:
        """Whether a totals row could hold it: a sum, a mean, or a rate within the rows' range."""
        return (
            self.is_mean
            or any(
                _is_near_sum(number, values)
                or (("%" in self._text or number % 1) and values.min() <= number <= values.max())
                for number, values in self._whole
            )
            or self.cells_added > 0
        )

    def exceeds_records(self, times: float = 1) -> bool:
        """Whether the number is over `times` the size of every number in the column."""
        return any(abs(number) > times * np.abs(values).max() for number, values in self._whole)

    @cached_property
    def _whole(self) -> list[tuple[float, np.ndarray]]:
        return self._pair_up(self._records.numbers(self._column))

    def _pair_up(self, by_mark: list[np.ndarray]) -> list[tuple[float, np.ndarray]]:
        """(the number, the column's numbers) for each decimal mark that reads the most cells."""
        by_mark = [values[np.abs(values) < _LARGEST] for values in by_mark]
        most = max(1, *map(len, by_mark))
        return [
            (number, values)
            for number, values in zip(readings(self._text), by_mark, strict=True)
            if math.isfinite(number) and len(values) == most
        ]


def _read(cells: pd.Series) -> list[np.ndarray]:
    codes, texts = pd.factorize(cells.array)
    return [values[codes] for values in column_readings([trim(text) for text in texts.tolist()])]


def _are_signs(values: np.ndarray) -> bool:
    """Whether the values are codes of -1, 0 and 1, whose sum often matches by chance."""
    return bool(np.isin(values, [-1, 0, 1]).all())


def _could_be_sum(number: float, some_values: np.ndarray) -> bool:
    if some_values.min() < 0:
        return bool(abs(number) >= np.abs(some_values).max())
    return number > 0 and number >= 0.9 * some_values.sum()


def _is_sum(number: float, values: np.ndarray) -> bool:
    """Whether `number` is the sum of `values` and larger than each, so is no record."""
    stands_out = len(values) == 1 or abs(number) > np.abs(values).max()
    return bool(stands_out) and _is_near_sum(number, values)


def _is_near_sum(number: float, values: np.ndarray) -> bool:
    roundings = 1 + math.sqrt(len(values)) if number % 1 else 1
    allowed = roundings * _last_digit(number) / 2 + _DISPLAY_ERROR * abs(number)
    return bool(abs(number - values.sum()) <= allowed)


def _last_digit(number: float) -> float:
    """The place value of the last decimal: 0.01 for 2.75, and 1 for a whole number."""
    return 10.0 ** int(Decimal(repr(number)).as_tuple().exponent) if number % 1 else 1.0
