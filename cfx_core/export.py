"""Files to download. In those for spreadsheets, users' text never becomes a formula."""

import io
import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

# Spreadsheets run a cell that starts like this, some even after quotes or spaces. An apostrophe
# stops that. Text that already starts with one gets another, so that removing one restores it.
_FORMULA = r"""['"]*+[=+\-@]|['" ]*+="""
_NUMBER = r"'*+[+-][\d.]+(?:[eE][+-]?\d+)?$"
_AT_START = rf"(?!{_NUMBER})(?={_FORMULA}|'*+[\t\r])"
# A spreadsheet that expects another separator than the comma starts a new cell inside the text,
# quoted or not.
_AFTER_SEPARATOR = r"(?<=[;|\t\r\n])"
_NEEDS_APOSTROPHE = re.compile(rf"^{_AT_START}|{_AFTER_SEPARATOR}(?={_FORMULA})")
_ADDED_APOSTROPHE = re.compile(rf"^'{_AT_START}|{_AFTER_SEPARATOR}'(?={_FORMULA})")


def to_csv(table: pd.DataFrame) -> str:
    """Write a table as CSV that no spreadsheet runs, whichever separator it expects.

    Args:
        table: The table. Its index is not written.

    Returns:
        The text, with an apostrophe before anything like a formula. `read_table` takes it off.
    """
    safe = table.astype(object).map(_keep_as_text).rename(columns=_keep_as_text)
    return safe.to_csv(index=False, lineterminator="\r\n")


def to_csv_file(table: pd.DataFrame) -> bytes:
    """`table` as the bytes of a CSV file, with the mark that Excel needs to read accents."""
    return to_csv(table).encode("utf-8-sig")


def to_excel(
    sheets: Mapping[str, pd.DataFrame],
    marked: Mapping[str, Iterable[tuple[int, Hashable]]] | None = None,
) -> bytes:
    """Write tables as an .xlsx file, in which text is stored as text.

    Args:
        sheets: A sheet's name -> its table.
        marked: A sheet's name -> the cells to show in bold and shaded, as (position, column).

    Returns:
        The file.
    """
    file = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with pd.ExcelWriter(file, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
        mark = writer.book.add_format({"bold": True, "bg_color": "yellow"})
        for name, table in sheets.items():
            sheet = writer.book.add_worksheet(name)
            # Otherwise "{=...}" becomes an array formula whatever the options say.
            sheet.add_write_handler(
                str, lambda to, *cell: to.write_string(*cell) if cell[2] else None
            )
            zoned = table.select_dtypes("datetimetz")  # Excel has no time zones
            table = table.astype(dict.fromkeys(zoned, str))
            table.to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
            for at, column in (marked or {}).get(name, ()):
                place = table.columns.get_loc(column)
                cell = table.iat[at, place]
                sheet.write(at + 1, place, cell.item() if hasattr(cell, "item") else cell, mark)
            sheet.autofit()
    return file.getvalue()


def to_zip(files: Mapping[str, bytes | str]) -> bytes:
    """A zip file of `files`, which maps each name to its content."""
    zipped = io.BytesIO()
    with ZipFile(zipped, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return zipped.getvalue()


def restore_text(cell: str) -> str:
    """The text of `cell` without the apostrophes that `to_csv` adds."""
    return _ADDED_APOSTROPHE.sub("", cell)


def _keep_as_text(cell: Any) -> Any:
    return _NEEDS_APOSTROPHE.sub("'", cell) if isinstance(cell, str) else cell
