"""Rows from the table sheet of an Excel or OpenDocument workbook."""

import io
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import islice
from typing import Any
from zipfile import ZipFile

from cfx_core.errors import InputError, listing, require_choice
from cfx_core.tables import xlsx
from cfx_core.tables.layout import HEAD_ROWS, Row
from cfx_core.tables.numbers import AMBIGUOUS
from cfx_core.tables.spelling import match_names, name_key

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


def read_rows(data: bytes, name: str | None, known: set[str]) -> Iterator[Row]:
    """The rows of the sheet called `name`, or else of the one sheet with a table."""
    from python_calamine import CalamineWorkbook

    try:
        archive = ZipFile(io.BytesIO(data)) if data.startswith(_ZIP) else None
        if archive:
            xlsx.require_modest_size(archive)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _table_sheet(book, known) if name is None else _named_sheet(book, name)
        return _rows(sheet, xlsx.per_cent_cells(archive, sheet.name) if archive else {})
    except InputError:
        raise
    except Exception as error:  # the zip, XML and workbook readers each fail in many ways
        raise InputError(
            "The file is not a workbook that can be opened: it is damaged, has a password, or is "
            "another kind of file. Save the table again as .xlsx or CSV."
        ) from error


def _named_sheet(book: Any, name: str) -> Any:
    as_saved = next(iter(match_names(book.sheet_names, [name])), name)
    require_choice("sheet", as_saved, book.sheet_names)
    return book.get_sheet_by_name(as_saved, load_merged_cells=False)


def _table_sheet(book: Any, known: set[str]) -> Any:
    """Pass over hidden and empty sheets, then notes, then sheets without any expected column."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = {
        about.name: _named_sheet(book, about.name)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    }
    heads = {name: head for name, sheet in sheets.items() if (head := _head(sheet))}
    if not heads:
        raise InputError("The workbook is empty.")
    tables = [name for name in heads if sum(len(row) > 1 for row in heads[name]) > 1] or [*heads]
    expected = [
        name
        for name in tables
        if any(known.intersection(map(name_key, row)) for row in heads[name])
    ] or tables
    if len(expected) > 1:
        raise InputError(
            f"The workbook has several sheets with tables: {listing(expected)}. "
            "Save the one to use as a file of its own."
        )
    return sheets[expected[0]]


def _head(sheet: Any) -> list[list[str]]:
    return list(islice(filter(None, (row.filled for row in _rows(sheet, {}))), HEAD_ROWS))


def _rows(sheet: Any, per_cent: Mapping[int, list[int]]) -> Iterator[Row]:
    if sheet.start is None:
        return
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        texts = [_text(cell) for cell in cells]
        for column in per_cent.get(line, ()):
            at = column - sheet.start[1]
            if 0 <= at < len(cells) and type(cells[at]) in (int, float):
                # In binary, 0.07 * 100 is not 7.
                texts[at] = _text(float(Decimal(texts[at]) * 100)) + "%"
        yield Row(line, texts)


def _text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A stored 1.234 is certain; a fourth decimal says so to the reader of numbers.
    return f"{text}0" if AMBIGUOUS.fullmatch(text) else text
