"""Finds the rows of totals and averages with which many exports end.

A label alone is no proof, as a firm may be called Total. Nor is a sum alone, as the edge 3,5 may
follow 1,2 and 2,3. The less clear the label, the more cells must add up.
"""

import re
from collections.abc import Collection
from functools import cached_property

import numpy as np
import pandas as pd

from cfx_core.errors import InputError, listing
from cfx_core.tables.numbers import is_number
from cfx_core.tables.spelling import NO_VALUE, SPREADSHEET_ERRORS, is_blank, name_key, trim
from cfx_core.tables.sums import Comparison, Records

MOST_ROWS = 30  # of totals at the end of a table
_MOST_NUMBERS = 30  # of a row's numbers are compared with their columns
_LONGEST_LABEL = 100
# Sums that add up this many cells between them are no coincidence.
_CELLS_WITH_LABEL, _CELLS_WITH_GAPS, _CELLS_WITHOUT_LABEL = 4, 6, 12

_TOTAL_WORD = r"(?:totals?|totale|totaal|sums?|summe|somme|suma|gesamt|insgesamt)"
_TOTAL = re.compile(rf"(?:.+ )?{_TOTAL_WORD}(?:\W.*)?|all|overall|alle")
_SUBTOTAL = re.compile(rf"(?:.+ |sub-?|zwischen)?{_TOTAL_WORD}(?:\W.*)?|.+ ergebnis")
# Labels that hardly any record has, such as "Total: Account" or "Grand total".
_REPORT_TOTAL = re.compile(
    rf"{_TOTAL_WORD}(?::| [-–—] | \().*|(?:grand |sub-?)totals?:?|total général"
    r"|gesamt(?:summe|ergebnis)"
)
_AVERAGE = re.compile(
    r"(?:overall |grand )?(?:averages?|avg|mean|durchschnitt|mittelwert|moyenne|promedio)(?:\W.*)?"
)
_OTHER_STATISTIC = re.compile(r"(?:count|median|min(?:imum)?|max(?:imum)?|sd|std?\.? ?(?:dev)?)\W?")
_LABELS = (_TOTAL, _REPORT_TOTAL, _AVERAGE, _OTHER_STATISTIC)
_RATING_WORDS = {"low", "high", "good", "bad", "poor", "excellent", "above average", "average"}


def drop_totals(table: pd.DataFrame, id_columns: Collection[str]) -> tuple[pd.DataFrame, list[str]]:
    """Take the rows of totals off the end of a table.

    Args:
        table: The cells as text, indexed by their row in the file.
        id_columns: The `name_key` of columns that identify a record, such as an edge's two ends.
            A row is a record if it has anything but its label in one of them.

    Returns:
        The records, and notes on rows that were left out, or kept although they look like totals.
    """
    ids = {at for at, name in enumerate(table) if name_key(name) in id_columns}
    if len(table) < 2:
        return table, []
    every_row = Records(table, np.arange(len(table)))
    footers = [
        [_Row(at, every_row.select(slice(start)), ids) for at in range(start, len(table))]
        for start in _possible_starts(every_row, ids)
    ]
    for rows in footers:
        if rows[0].adds_up() or (rows[0].is_bare_label and any(row.adds_up() for row in rows)):
            return table.iloc[: -len(rows)], [_left_out_note(rows)]
    (last,) = footers[-1]
    if records := _without_subtotals(last, ids):
        note = f"Left out {len(table) - len(records):,} rows, which are subtotals and their total."
        return table.iloc[records.positions], [note]
    for rows in footers:
        if rows[0].is_total_of_more_rows():
            return table.iloc[: -len(rows)], [_left_out_note(rows)]
    return table, _notes_on_lookalike(last)


class _Row:
    """The row at position `at` of the table, which may sum up `records`."""

    def __init__(self, at: int, records: Records, ids: set[int]) -> None:
        self.line, self.records = records.table.index[at], records
        cells = [trim(cell) for cell in records.table.iloc[at].tolist()]
        self.filled = {column: text for column, text in enumerate(cells) if _has_value(text)}
        self.words = {column: text for column, text in self.filled.items() if not is_number(text)}
        self.label_column = next(iter(self.words), 0)
        self.label = self.words.get(self.label_column, "")
        if len(self.label) > _LONGEST_LABEL or not self.is_called(*_LABELS):
            self.label = ""
        self.has_id = not ids.isdisjoint(
            column for column in self.filled if not self.label or column != self.label_column
        )

    def is_called(self, *labels: re.Pattern[str]) -> bool:
        """Whether the row's label matches one of the patterns `labels`."""
        return any(label.fullmatch(self.label.lower()) for label in labels)

    @cached_property
    def numbers(self) -> list[Comparison]:
        columns = [column for column in self.filled if column not in self.words][:_MOST_NUMBERS]
        return [Comparison(self.filled[at], self.records, at) for at in columns]

    @cached_property
    def is_bare_label(self) -> bool:
        """Whether its label is its only text, apart from text that all rows have, like "USD"."""
        return bool(self.label) and all(
            self._sample(column) == {text.lower()} or _TOTAL.fullmatch(text.lower())
            for column, text in self.words.items()
            if column != self.label_column and text.lower() not in NO_VALUE
        )

    def adds_up(self) -> bool:
        """Whether its numbers show it to be the total or the average of the records."""
        if self.has_id or not self.numbers or (self.words and not self.label):
            return False
        if self.is_called(_AVERAGE):
            return self._is_average()
        if self.is_called(_OTHER_STATISTIC):
            return False  # Max may have the highest score
        if self.is_bare_label and all(number.is_sum_of_gains_and_losses for number in self.numbers):
            return True
        added = sum(number.cells_added for number in self.numbers)
        if added < 2:
            return False
        if self.is_bare_label:
            return added >= _CELLS_WITH_LABEL or self.share_explained() == 1
        if len(self.records) < 2:
            return False
        # Most tables start with the record's name, which no record lacks.
        is_set_apart = self._lacks_value_in(0) or (added >= _CELLS_WITH_GAPS and self._has_gaps())
        if is_set_apart and not self.words and self.share_explained() == 1:
            return True
        return added >= _CELLS_WITHOUT_LABEL and self.share_explained() > 0.5

    def is_total_of_more_rows(self) -> bool:
        """Whether it is a total that also covers rows that were not exported."""
        if not (self.is_bare_label and self.is_called(_REPORT_TOTAL) and self.numbers):
            return False
        return not (self.has_id or self.has_label_of_a_record()) and (
            any(number.exceeds_records() for number in self.numbers) or self._has_gaps()
        )

    def has_label_of_a_record(self) -> bool:
        """Whether a record above has the same label, which is then a category."""
        return self.label.lower() in self._sample(self.label_column)

    def share_explained(self) -> float:
        """The share of its numbers that a row of totals could have."""
        return sum(number.fits_totals for number in self.numbers) / len(self.numbers)

    def _is_average(self) -> bool:
        is_rating = not _RATING_WORDS.isdisjoint(self._sample(self.label_column))
        if is_rating or not self.is_bare_label or len(self.records) < 2:
            return False
        return 2 * sum(number.is_mean for number in self.numbers) > len(self.numbers)

    def _has_gaps(self) -> bool:
        return any(map(self._lacks_value_in, range(self.records.table.shape[1])))

    def _lacks_value_in(self, column: int) -> bool:
        """Whether it is empty in a column that records fill."""
        return column not in self.filled and all(map(_has_value, self._sample(column)))

    def _sample(self, column: int) -> set[str]:
        return {trim(cell).lower() for cell in self.records.sample(column)}


def _has_value(text: str) -> bool:
    """Whether a cell is filled. A dash is not; "NA" and "None" are, as they may be ids."""
    return not is_blank([text]) and text not in SPREADSHEET_ERRORS


def _possible_starts(every_row: Records, ids: set[int]) -> range:
    """The positions of the labelled rows at the end, and of the one row above them."""
    end = len(every_row)
    start, labels = end - 1, []
    while start > max(1, end - MOST_ROWS) and (label := _Row(start, every_row, ids).label):
        labels.append(label)
        if labels.count(label) > 2:
            return range(end - 1, end)  # a category, such as "All", by which the table is sorted
        start -= 1
    return range(start, end)


def _without_subtotals(last: _Row, ids: set[int]) -> Records | None:
    """The records, if `last` adds them up once rows such as "East Total" are taken out."""
    if not (last.is_bare_label and last.is_called(_TOTAL, _REPORT_TOTAL)):
        return None
    labels = last.records.table.iloc[:-1, last.label_column]
    subtotals = [
        text
        for text in labels.unique().tolist()
        if len(text) <= _LONGEST_LABEL and _SUBTOTAL.fullmatch(trim(text).lower())
    ]
    records = last.records.select(~labels.isin(subtotals).to_numpy())
    return records if subtotals and records and _Row(-1, records, ids).adds_up() else None


def _left_out_note(rows: list[_Row]) -> str:
    labels = [row.label for row in rows if row.label]
    named = f" ({listing(labels, 3)})" if labels else ""
    if len(rows) == 1:
        return f"Left out the last row{named}, which sums up the rows above it."
    return f"Left out the last {len(rows)} rows{named}, which sum up the rows above them."


def _notes_on_lookalike(last: _Row) -> list[str]:
    """Warn of a kept last row that may be totals. Refuse it if it dwarfs the rest."""
    if last.has_id or not last.numbers or len(last.records) < 2:
        return []
    if last.is_bare_label and last.is_called(_TOTAL, _REPORT_TOTAL):
        if last.has_label_of_a_record():
            return []
        outsized = sum(number.exceeds_records(times=2) for number in last.numbers)
        if len(last.records) >= 5 and 2 * outsized >= len(last.numbers):
            raise InputError(
                f"Row {last.line} ('{last.label}') looks like totals, but the rows above it "
                "do not add up to it. Delete it or, if it is a record, move it higher up."
            )
        return [
            f"Kept row {last.line} ('{last.label}') as a record: it is not the sum of the rows "
            "above it."
        ]
    if len(last.numbers) > 1 and all(number.cells_added for number in last.numbers):
        return [f"Kept row {last.line} as a record, although it is the sum of the rows above it."]
    return []
