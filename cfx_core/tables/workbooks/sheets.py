"""Rows from the table sheet of an Excel or OpenDocument workbook."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

from cfx_core import guards
from cfx_core.errors import InputError, listing, require_choice
from cfx_core.tables.layout import HEAD_ROWS, FileRow
from cfx_core.tables.numbers import AMBIGUOUS
from cfx_core.tables.spelling import is_blank, match_names, name_key
from cfx_core.tables.workbooks import ods, xls, xlsb, xlsx
from cfx_core.tables.workbooks.formats import Formatting, MergedRange, PerCentCells

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    """Whether a file's `data` starts as a workbook does."""
    return data.startswith((_ZIP, _OLD_EXCEL))


def sheet_names(data: bytes) -> list[str]:
    """The visible sheets of a workbook."""
    with _refuse_if_damaged():
        return _Book(data).visible


def read_rows(
    data: bytes, name: str | None, known: set[str], path: str | None
) -> Iterator[FileRow]:
    """Read one sheet of a workbook.

    Args:
        data: The file's content.
        name: The sheet, or None for the only one that holds a table.
        known: The `name_key` of each expected column, which helps to choose the sheet.
        path: The file's path, for the message that asks for a sheet.

    Returns:
        The sheet's rows, with their cells as text.
    """
    with _refuse_if_damaged():
        book = _Book(data)
        yield from book.rows(_table_sheet(book, known, path) if name is None else name)


@contextmanager
def _refuse_if_damaged() -> Iterator[None]:
    try:
        yield
    except (InputError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # calamine's panics are not an Exception
        raise InputError(
            "The file is not a workbook that can be opened: it is damaged, has a password, or is "
            "another kind of file. Save the table again as .xlsx or CSV."
        ) from error


class _Book:
    def __init__(self, data: bytes) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        self._survey = _surveyor(data)
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self.visible = [
            about.name
            for about in self._book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        ]

    def rows(self, name: str) -> Iterator[FileRow]:
        name = str(next(iter(match_names(self._book.sheet_names, [name])), name))
        require_choice("sheet", name, self._book.sheet_names)
        formatting = self._survey(name) or Formatting(merged=[])
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=formatting.merged is None)
        if sheet.start is None:
            return
        first_column = sheet.start[1]
        merged = sheet.merged_cell_ranges if formatting.merged is None else formatting.merged
        rows = _as_shown(sheet.iter_rows(), formatting.per_cent, first_column)
        yield from _fill_merged(rows, merged, first_column) if merged else rows

    def head(self, name: str) -> list[list[str]]:
        return list(islice(filter(None, (row.filled for row in self.rows(name))), HEAD_ROWS))


def _as_shown(
    rows: Iterable[list[Any]], per_cent: PerCentCells, first_column: int
) -> Iterator[FileRow]:
    """The values as text, with 0.12 as 12% where the sheet shows it so."""
    for line, cells in enumerate(rows, start=1):
        texts = [_text(cell) for cell in cells]
        for column in per_cent.get(line, ()):
            at = column - first_column
            if 0 <= at < len(cells) and type(cells[at]) in (int, float):
                # In binary, 0.07 * 100 is not 7.
                texts[at] = _text(float(Decimal(texts[at]) * 100)) + "%"
        yield FileRow(line, texts)


def _fill_merged(
    rows: Iterable[FileRow], merged: list[MergedRange], first_column: int
) -> Iterator[FileRow]:
    """Give the value of a cell that is merged down a column to each of its rows.

    Nothing is filled sideways or into an otherwise empty row: that would repeat titles and headers.
    """
    starting = defaultdict(list)
    for (top, column), (bottom, _) in merged:
        starting[top + 1].append((column - first_column, bottom + 1))
    open_cells: dict[int, tuple[str, int]] = {}  # column -> its text, and its last line
    for row in rows:
        open_cells = {at: cell for at, cell in open_cells.items() if row.line <= cell[1]}
        if open_cells and not is_blank(row.cells):
            for at, (text, _) in open_cells.items():
                row.cells[at] = row.cells[at] or text
        for at, last_line in starting.get(row.line, ()):
            if 0 <= at < len(row.cells):
                open_cells[at] = row.cells[at], last_line
        yield row


def _surveyor(data: bytes) -> Callable[[str], Formatting | None]:
    """A function from a sheet's name to its formatting. It refuses a sheet too large to load."""
    if data.startswith(_OLD_EXCEL):
        return xls.survey(data).get
    archive = guards.open_zip(io.BytesIO(data), guards.UNZIPPED_WORKBOOK)
    if ods.CONTENT in archive.namelist():
        return ods.survey(archive).get
    return partial(xlsb.survey if xlsb.CONTENT in archive.namelist() else xlsx.survey, archive)


def _table_sheet(book: _Book, known: set[str], path: str | None) -> str:
    """Choose the sheet with the table: not empty, not notes, and with expected columns."""
    if len(book.visible) == 1:
        return book.visible[0]
    heads = {name: head for name in book.visible if (head := book.head(name))}
    if not heads:
        raise InputError("The workbook is empty.")
    tables = [name for name in heads if sum(len(row) > 1 for row in heads[name]) > 1] or [*heads]
    expected = [
        name
        for name in tables
        if any(known.intersection(map(name_key, row)) for row in heads[name])
    ] or tables
    if len(expected) > 1:
        how = f", as in '{path}#{expected[0]}'" if path else ""
        raise InputError(
            f"The workbook has several sheets with tables: {listing(expected)}. "
            f"Choose the sheet to use{how}."
        )
    return expected[0]


def _text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A stored 1.234 cannot mean 1234. Written 1.2340, it is not taken for ambiguous.
    return f"{text}0" if AMBIGUOUS.fullmatch(text) else text
