"""Rows from the table sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

from cfx_core.errors import InputError, listing, require_choice
from cfx_core.tables import limits
from cfx_core.tables.layout import HEAD_ROWS, Row
from cfx_core.tables.numbers import AMBIGUOUS
from cfx_core.tables.spelling import match_names, name_key

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


def read_rows(data: bytes, sheet: str | None, known: set[str]) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if data.startswith(_ZIP):
            _require_modest_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None:
            sheet = next(iter(match_names(book.sheet_names, [sheet])), sheet)
            require_choice("sheet", sheet, book.sheet_names)
            return _rows(book.get_sheet_by_name(sheet))
        sheets = [
            book.get_sheet_by_name(about.name)
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        ]
    except (CalamineError, zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError):
        raise InputError(
            "The file is not a workbook that can be opened: it is damaged, has a password, or is "
            "another kind of file. Save the table again as .xlsx or CSV."
        ) from None
    return _table_rows(sheets, known)


def _require_modest_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.UNZIPPED_BYTES:
            raise InputError(
                f"The workbook unzips to more than {limits.UNZIPPED_BYTES // 2**20} MB. "
                "Save the table as CSV, or use a part of it."
            )
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as part:
                    _require_modest_area(part.read(4096))


def _require_modest_area(sheet_start: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could use up all memory."""
    if last := _LAST_CELL.search(sheet_start):
        columns = sum((letter - 64) * 26**place for place, letter in enumerate(last[1][::-1]))
        if columns * int(last[2]) > limits.CELLS:
            raise InputError(
                f"A sheet reaches to cell {(last[1] + last[2]).decode()}, which makes more than "
                f"{limits.CELLS:,} cells. Copy the table, or a part of it, to a new workbook."
            )


def _table_rows(sheets: list[Any], known: set[str]) -> Iterator[Row]:
    """Pass over empty sheets, then notes, then sheets without any expected column."""
    heads = {
        sheet.name: list(islice(filter(None, (row.filled for row in _rows(sheet))), HEAD_ROWS))
        for sheet in sheets
    }
    used = [sheet for sheet in sheets if heads[sheet.name]]
    tables = [sheet for sheet in used if sum(len(row) > 1 for row in heads[sheet.name]) > 1] or used
    expected = [
        sheet
        for sheet in tables
        if any(name_key(text) in known for row in heads[sheet.name] for text in row)
    ] or tables
    if len(expected) > 1:
        raise InputError(
            f"The workbook has several sheets with tables: {listing(s.name for s in expected)}. "
            "Save the one to use as a file of its own."
        )
    return _rows(expected[0]) if expected else iter(())


def _rows(sheet: Any) -> Iterator[Row]:
    if sheet.start is not None:
        for line, cells in enumerate(sheet.iter_rows(), start=1):
            yield Row(line, [_text(cell) for cell in cells])


def _text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A stored 1.234 is certain; a fourth decimal says so to the reader of numbers.
    return f"{text}0" if AMBIGUOUS.fullmatch(text) else text
