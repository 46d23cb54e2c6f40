"""Finds the table among a file's rows: below any title, without empty rows and columns."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfx_core import guards
from cfx_core.errors import InputError, listing
from cfx_core.tables import totals
from cfx_core.tables.dates import is_date
from cfx_core.tables.numbers import is_number
from cfx_core.tables.spelling import NO_VALUE, is_blank, name_key, trim

HEAD_ROWS = 50  # the separator and the header are judged from this many rows
_BLOCK_CELLS = 500_000
_ANSWERS = {"yes", "no", "true", "false"}


class FileRow(NamedTuple):
    """One row of a file: its line number, and its cells as text."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        """The cells that are not empty."""
        return [text for text in map(trim, self.cells) if text]


def find_table(
    rows: Iterable[FileRow],
    known: set[str],
    *,
    id_columns: Collection[str] = (),
    keep_totals: bool = False,
    broken: dict[int, str] | None = None,
) -> pd.DataFrame:
    """Find the header and the records among a file's rows.

    Args:
        rows: Every row of the file or sheet.
        known: The `name_key` of each column name that the caller expects.
        id_columns: Those of `known` that identify a record.
        keep_totals: Take every row for a record, even one that sums up the others.
        broken: If given, a row with too few or too many cells is no error. It is cut to size, and
            what is wrong with it is put here under its row number.

    Returns:
        The cells as text under their column names, indexed by their row in the file. Any notes
        for the user are in ``attrs["notes"]``.
    """
    rows = (row for row in rows if not is_blank(row.cells))
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise InputError("The file is empty.")
    guards.COLUMNS.check(max(len(row.cells) for row in head))
    start = _header_position(head, known)
    header = head[start]
    body = _refuse_second_header(header, chain(head[start + 1 :], rows))
    below = list(islice(body, HEAD_ROWS))
    notes = []
    if known.isdisjoint(map(name_key, header.filled)):
        _require_names(header, below)
        notes += _notes_on_doubtful_title(head[:start], header, below)
    if not below:
        raise InputError(f"The file has no rows below its column names, {listing(header.filled)}.")

    names = [" ".join(trim(cell).split()) for cell in header.cells]
    while names and not names[-1]:
        names.pop()
    short_rows: list[FileRow] = []
    table = pd.concat(
        _blocks(_pad_last_rows(chain(below, body), len(names), short_rows), len(names), broken)
    )
    table, on_columns = _name_columns(table, names, header.line)
    table, on_totals = (table, []) if keep_totals else totals.drop_totals(table, id_columns)
    for row in short_rows:
        if row.line in table.index:
            _fit(row, len(names), broken)
    _refuse_footnote(table)
    notes += on_columns + on_totals
    if notes:
        table.attrs["notes"] = notes
    return table


def _header_position(head: list[FileRow], known: set[str]) -> int:
    """Skip titles: rows at most half as full as the header, or short lines set apart above it."""
    rows = [row.filled for row in head]
    matches = [len(known.intersection(map(name_key, row))) if known else 0 for row in rows]
    if max(matches) > 1:
        return matches.index(max(matches))
    widths = [len(row) for row in rows]
    # A wide row of numbers below a header is a fault to report, not a second header.
    candidates = [0] + [
        at
        for at, row in enumerate(rows[1:], start=1)
        if not any(map(is_number, row)) or (max(widths[:at]) == 1 and not all(map(is_number, row)))
    ]
    fullest = max(candidates, key=widths.__getitem__)
    if fullest and max(widths[:fullest]) <= 2 and head[fullest].line > head[fullest - 1].line + 1:
        return fullest
    return next((at for at in range(fullest) if 2 * widths[at] > widths[fullest]), fullest)


def _refuse_second_header(header: FileRow, rows: Iterable[FileRow]) -> Iterator[FileRow]:
    for row in rows:
        if row.cells == header.cells and len(header.filled) > 1:
            raise InputError(
                f"Row {row.line} repeats row {header.line}. The table needs one row of column "
                "names, above the data."
            )
        yield row


def _require_names(header: FileRow, below: list[FileRow]) -> None:
    """Refuse a first row that looks like the rows below it."""
    names = header.filled
    if values := [name for name in names if is_number(name) or is_date(name)]:
        is_header = _is_numbering(values, len(names)) or _has_word_over_numbers(header, below)
    else:
        seen = {text for row in below for text in row.filled}
        is_header = len(names) == 1 or not (seen.issuperset(names) or _is_record(header, below))
    if not is_header:
        raise InputError(
            f"Row {header.line} should name the columns, but holds values such as "
            f"{listing(values or names, 3)}. Put one row of names, in words, above the data."
        )


def _is_record(header: FileRow, below: list[FileRow]) -> bool:
    """Whether the supposed header is a record: its words recur in the columns below it."""
    if _has_word_over_numbers(header, below):
        return False
    recurring = []
    for name, *cells in zip(*(map(trim, row.cells) for row in [header, *below]), strict=False):
        # A column "smoker" may well hold "smoker", beside "non-smoker" or nothing.
        is_flag = any(not cell or name.lower() in cell.lower() for cell in set(cells) - {name})
        if name and name in cells and not is_flag:
            recurring.append(name.lower())
    return not _ANSWERS.isdisjoint(recurring) or len(recurring) >= max(2, len(header.filled) / 2)


def _notes_on_doubtful_title(
    above: list[FileRow], header: FileRow, below: list[FileRow]
) -> list[str]:
    """Warn if a skipped title may be the header of a column such as "Lee, Bo"."""
    if [(row.line, len(row.cells)) for row in above] != [(header.line - 1, 1)]:
        return []
    if _has_word_over_numbers(header, below):
        return []
    title = above[0].cells[0][:60]
    return [f"Took '{title}' for a title, and {listing(header.filled, 3)} for the column names."]


def _has_word_over_numbers(header: FileRow, below: list[FileRow]) -> bool:
    columns = zip(*(map(trim, row.cells) for row in [header, *below]), strict=False)
    return len(below) > 1 and any(
        name.lower() not in NO_VALUE and not is_number(name) and all(map(is_number, cells))
        for name, *cells in columns
    )


def _is_numbering(names: list[str], columns: int) -> bool:
    """Whether `names` count up as column names do: id, 0, 1, 2 or name, 2023, 2024."""
    if not all(name.isdecimal() for name in names):
        return False
    first = int(names[0])
    counts_up = [int(name) for name in names] == list(range(first, first + len(names)))
    are_years = 1900 < first < 2100 and 1 < len(names) < columns
    return counts_up and (are_years or (first <= 1 and len(names) >= 3 and columns >= 4))


def _pad_last_rows(
    rows: Iterator[FileRow], width: int, short_rows: list[FileRow]
) -> Iterator[FileRow]:
    """Rows of totals may end early. Those that do are added to `short_rows`, for a later check."""
    last_rows = deque(islice(rows, totals.MOST_ROWS))
    for row in rows:
        last_rows.append(row)
        yield last_rows.popleft()
    for row in last_rows:
        if len(row.cells) < width:
            short_rows.append(row)
        yield FileRow(row.line, row.cells + [""] * (width - len(row.cells)))


def _blocks(
    rows: Iterator[FileRow], width: int, broken: dict[int, str] | None
) -> Iterator[pd.DataFrame]:
    """The rows as compact data frames. As Python strings they take ten times the file's size."""
    count = 0
    while block := list(islice(rows, _BLOCK_CELLS // max(width, 1))):
        count += len(block)
        guards.ROWS.check(count)
        guards.CELLS.check(count * width)
        cells = [
            row.cells if len(row.cells) == width else _fit(row, width, broken) for row in block
        ]
        lines = np.array([row.line for row in block])
        yield pd.DataFrame(np.array(cells, dtype=object), index=lines, dtype="str")


def _fit(row: FileRow, width: int, broken: dict[int, str] | None) -> list[str]:
    if fault := _misfit(row, width):
        if broken is None:
            raise InputError(fault)
        broken[row.line] = fault
    return (row.cells + [""] * width)[:width]


def _misfit(row: FileRow, width: int) -> str | None:
    if len(row.cells) < width:
        return (
            f"Row {row.line} ends after {len(row.cells)} of the {width} columns: "
            f"{listing(row.cells, 4)}. Complete the row or delete it."
        )
    if beyond := FileRow(row.line, row.cells[width:]).filled:
        return (
            f"Row {row.line} has {listing(beyond, 3)} beyond the {width} named columns. Name that "
            "column, or put quotes around any value that contains the separator."
        )
    return None


def _name_columns(
    table: pd.DataFrame, names: list[str], line: int
) -> tuple[pd.DataFrame, list[str]]:
    """The named table, without empty columns and copies of columns, and notes on the copies."""
    empty = [at for at, name in enumerate(names) if not name and not any(map(trim, table[at]))]
    named = {at: name for at, name in enumerate(names) if at not in empty}
    if named.get(0) == "":  # pandas and R save row labels in an unnamed column
        named[0] = "row"
    for at, name in named.items():
        if not name:
            raise InputError(f"Column {at + 1} has values but no name in row {line}. Name it.")
    first_use = {name: at for at, name in reversed(named.items())}
    copies = {at: name for at, name in named.items() if at != first_use[name]}
    for at, name in copies.items():
        copy, original = table[at], table[first_use[name]]
        for row in table.index[copy != original]:
            if trim(copy[row]) != trim(original[row]):
                raise InputError(
                    f"Row {line} names more than one column '{name}', and they differ in row "
                    f"{row}. Give each its own name."
                )
    notes = []
    if copies:
        repeated = listing(list(dict.fromkeys(copies.values())))
        notes.append(f"Left out the copies of {repeated}, which have the same name and values.")
    return table.drop(columns=[*empty, *copies]).rename(columns=named), notes


def _refuse_footnote(table: pd.DataFrame) -> None:
    """Refuse a note below the table, which would otherwise be read as a record."""
    last = FileRow(table.index[-1], table.iloc[-1].tolist())
    if len(table) < 2 or table.shape[1] < 2 or len(last.filled) != 1:
        return
    (text,) = last.filled
    if " " in text and last.line > table.index[-2] + 1:
        raise InputError(f"Row {last.line} ('{text[:60]}') is a note below the table. Delete it.")
