"""Tables as files for spreadsheets, in which users' text never becomes a formula."""

import io
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

# Spreadsheets run a cell that starts like this, unless it is a plain number.
FORMULA_START = r"(?![+-][\d.]+(?:[eE][+-]?\d+)?$)[=+\-@\t\r]"
_FORMULA = re.compile(FORMULA_START)


def to_csv(table: pd.DataFrame) -> str:
    """CSV text. Formula-like cells get a leading apostrophe, which `read_table` takes off again."""
    safe = table.astype(object).map(_defuse).rename(columns=_defuse)
    return safe.to_csv(index=False, lineterminator="\r\n")


def to_csv_file(table: pd.DataFrame) -> bytes:
    """`to_csv` with the byte-order mark that Excel needs to read accents."""
    return to_csv(table).encode("utf-8-sig")


def to_excel(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    file = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with pd.ExcelWriter(file, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
        for name, table in sheets.items():
            sheet = writer.book.add_worksheet(name)
            # Otherwise "{=...}" becomes an array formula whatever the options say.
            sheet.add_write_handler(
                str, lambda to, *cell: to.write_string(*cell) if cell[2] else None
            )
            zoned = table.select_dtypes("datetimetz")  # Excel has no time zones
            table = table.astype(dict.fromkeys(zoned, str))
            table.to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
            sheet.autofit()
    return file.getvalue()


def _defuse(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
