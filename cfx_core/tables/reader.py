"""Reads a user's file into a DataFrame."""

import math
import os
import re
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import IO, Any

import pandas as pd

from cfx_core import guards
from cfx_core.errors import InputError
from cfx_core.tables import delimited
from cfx_core.tables.columns import Cells, Column, Kind, read_column
from cfx_core.tables.layout import find_table
from cfx_core.tables.per_cent import on_scale_of
from cfx_core.tables.records import remember_rows
from cfx_core.tables.spelling import UNREADABLE, match_columns, name_key
from cfx_core.tables.workbooks import sheets

TableFile = str | os.PathLike[str] | IO[bytes] | IO[str]

WORKBOOK_TYPES = ("xlsx", "xlsm", "xls", "xlsb", "ods")
TABLE_TYPES = ("csv", "tsv", "txt", *WORKBOOK_TYPES)

_NAME_AND_SHEET = re.compile(rf"(.+\.(?:{'|'.join(WORKBOOK_TYPES)}))#([^/\\]+)", re.IGNORECASE)
_OTHER_FORMATS = {".pkl", ".pickle", ".joblib", ".json", ".html", ".xml", ".pdf", ".parquet"}
_CONTROL_CHARACTER = re.compile(r"[\x01-\x08\x0e-\x19]|\A\0|\0[^\0]\0")
# Some programs' "export to Excel" writes a web page and calls it .xls.
_MARKUP = re.compile(
    r"\ufeff?\s*(?:<(?:!doctype|\?xml|html|head|meta|table)\b|MIME-)", re.IGNORECASE
)
_NOT_A_TABLE = (
    "The file is not a table that can be read. Save it from a spreadsheet as .xlsx or CSV UTF-8."
)


def read_table(
    source: TableFile,
    *,
    text_columns: Iterable[Hashable] = (),
    like: pd.DataFrame | None = None,
    sheet: str | None = None,
    keep_totals: bool = False,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or OpenDocument table as people save it.

    Numbers come back as int64 or float64, and all else, dates included, as text with NaN for an
    empty cell. A file that could be read in two ways raises an `InputError` that names the fix.

    Args:
        source: A path, or a binary or text file object, which is read from its start.
        text_columns: Columns to keep as typed, such as ids. Any that the file lacks are ignored.
        like: The table that these records belong to. Columns take its names and its kinds,
            number or text. A cell that should be a number and is not stays as text, in an object
            column, so that the other rows can still be used. So does one in another currency than
            its column, and a row with too few or too many cells holds its fault as text.
            12% is 0.12 if it holds fractions.
        sheet: The workbook's sheet, if several hold tables. It may also follow the file's name,
            as in ``loans.xlsx#2024``.
        keep_totals: Take every row for a record. By default, rows at the end that sum up the
            others are left out.

    Returns:
        The table. Its `attrs` has each of two lists only if there is something to put in it:
        ``"notes"``, sentences for the user about what was left out, and ``"percent_columns"``,
        the names of the columns that were written or formatted as per cent, where 12% is 12.
        `row_numbers` gives each record's row in the file.

    >>> import io
    >>> read_table(io.StringIO("id;price\\n007;1.250,50 €")).to_dict("records")
    [{'id': '007', 'price': 1250.5}]
    """
    as_typed = {name_key(name) for name in text_columns}
    kinds = {} if like is None else {name: _kind(column) for name, column in like.items()}
    known = as_typed | {name_key(name) for name in kinds}

    file_name, named_sheet = split_sheet(source_name(source))
    content = file_content(source, file_name)
    if isinstance(content, bytes) and sheets.is_workbook(content):
        path = file_name if isinstance(source, str | os.PathLike) else None
        rows, separator = sheets.read_rows(content, sheet or named_sheet, known, path), ""
    else:
        rows, separator = delimited.read_rows(decoded(content), known)
    broken: dict[int, str] = {}
    are_records = like is not None and not like.empty
    table = find_table(
        rows,
        known,
        id_columns=as_typed,
        keep_totals=keep_totals,
        broken=broken if are_records else None,
    )
    table = match_columns(table, kinds)
    broken_rows = _broken_rows(table, broken, kinds)
    whole_rows = table.drop(index=broken_rows.index) if broken else table

    otherwise = Kind.UNKNOWN if like is None else Kind.EXTRA

    def kind_of(name: Hashable) -> Kind:
        return Kind.AS_TYPED if name_key(name) in as_typed else kinds.get(name, otherwise)

    columns = _read_columns(whole_rows, kind_of)
    result = pd.DataFrame(_settle_decimal_mark(columns, separator))
    if len(broken_rows):
        in_file = pd.concat([result.set_axis(whole_rows.index), broken_rows]).sort_index()
        result = in_file.reset_index(drop=True)
    remember_rows(result, table.index)
    # pandas copies `attrs` in every operation, unless it is empty.
    if notes := reader_notes(table):
        result.attrs["notes"] = notes
    if per_cent := [name for name, column in columns.items() if column.unit == "%"]:
        result.attrs["percent_columns"] = per_cent
    return result if like is None else on_scale_of(result, like)


def _broken_rows(
    table: pd.DataFrame, faults: dict[int, str], needed: Iterable[Hashable]
) -> pd.DataFrame:
    """The rows with `faults`. The fault replaces their values, which may be out of place."""
    rows = table.loc[table.index.intersection(list(faults))].copy()
    names = [name for name in needed if name in table]
    if not len(rows):
        return rows
    if not names or 2 * len(rows) > len(table):  # then the header is at fault
        raise InputError(faults[rows.index[0]])
    for name in names:
        rows[name] = [UNREADABLE + faults[line] for line in rows.index]
    return rows


def reader_notes(table: pd.DataFrame) -> list[str]:
    """What the user should be told about how a file was read.

    Args:
        table: A table from `read_table`.

    Returns:
        Plain sentences, such as "Left out the last row, which sums up the rows above it."
    """
    return list(table.attrs.get("notes", ()))


def read_cells(
    table: pd.DataFrame, kind_of: Callable[[Hashable], Kind], separator: str
) -> dict[Any, Any]:
    """Convert a table of text cells to numbers and categories.

    Args:
        table: The cells, indexed by their row in the file.
        kind_of: Gives what is known about the column of that name.
        separator: What stood between the cells. A comma implies decimal points.

    Returns:
        An array of values for each column's name.
    """
    return _settle_decimal_mark(_read_columns(table, kind_of), separator)


def _read_columns(
    table: pd.DataFrame, kind_of: Callable[[Hashable], Kind]
) -> dict[Hashable, Column]:
    return {name: read_column(Cells(name, cells), kind_of(name)) for name, cells in table.items()}


def split_sheet(name: str) -> tuple[str, str | None]:
    """The file and the sheet in a name such as ``loans.xlsx#2024``."""
    parts = _NAME_AND_SHEET.fullmatch(name)
    return (parts[1], parts[2]) if parts else (name, None)


def _kind(column: pd.Series) -> Kind:
    """How to read records' cells for this column of their training table."""
    if column.dtype.kind in "iuf":
        return Kind.NUMBERS
    categories = (column.astype(str) if column.dtype == object else column).unique()
    # Where the table has both AA and aa, a rare aa among the records is no misspelling.
    differ_in_case = len({str(each).casefold() for each in categories}) < len(categories)
    return Kind.AS_TYPED if differ_in_case else Kind.CATEGORIES


def source_name(source: TableFile) -> str:
    """The path or name of a file, or nothing if it has none."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return str(getattr(source, "name", ""))


def file_content(source: TableFile, name: str) -> bytes | str:
    """Read a table's file whole, unless it is too large.

    Args:
        source: A path or an open file.
        name: Its path or name, without a sheet.

    Returns:
        Its bytes, or its text if it was opened as text.
    """
    if isinstance(source, str | os.PathLike):
        try:
            with Path(name).open("rb") as file:
                return file_content(file, name)
        except OSError as error:
            raise InputError(f"Can't open '{name}': {error.strerror}.") from None
    if Path(name).suffix.lower() in _OTHER_FORMATS:
        raise InputError(_NOT_A_TABLE)
    if source.seekable():
        source.seek(0)
    try:
        content = source.read(guards.TABLE_FILE.most + 1)
    except UnicodeDecodeError:
        raise InputError("The file was opened with the wrong encoding. Pass its path.") from None
    guards.TABLE_FILE.check(len(content))
    return content


def decoded(content: bytes | str) -> str:
    """The text in a file's content. Refuses what is not text."""
    from charset_normalizer import from_bytes

    if isinstance(content, bytes):
        # Tables are not prose: judged by how natural the text looks, "€5" in UTF-8 passes for
        # cp1252. With one character judged, the first encoding that fits every byte wins.
        match = from_bytes(
            content,
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            steps=1,
            chunk_size=1,
            threshold=math.inf,
            preemptive_behaviour=False,
        ).best()
        if match is None:
            raise InputError(_NOT_A_TABLE)
        content = str(match)
    if _CONTROL_CHARACTER.search(content[:4096]) or _MARKUP.match(content[:4096]):
        raise InputError(_NOT_A_TABLE)
    return content.removeprefix("\ufeff")


def _settle_decimal_mark(columns: dict[Hashable, Column], separator: str) -> dict[Hashable, Any]:
    """Read an ambiguous 1.234 with the decimal mark of the file's other columns."""
    marks = {mark for column in columns.values() for mark in column.marks}
    if separator == ",":
        marks.add(".")
    values = {}
    for name, column in columns.items():
        if column.ambiguity and len(marks) != 1:
            raise InputError(column.ambiguity.message)
        values[name] = column.ambiguity.by_mark[min(marks)] if column.ambiguity else column.values
    return values
