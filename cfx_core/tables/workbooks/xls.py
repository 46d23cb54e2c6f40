"""The size and the per cent cells of an Excel 97-2003 workbook's sheets."""

import io

from cfx_core import guards
from cfx_core.tables.workbooks.formats import Formatting, is_per_cent


def survey(data: bytes) -> dict[str, Formatting]:
    """Sheet name -> its formatting, for the workbook `data`. Refuses one that is too large."""
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    formats = {key for key, each in book.format_map.items() if is_per_cent(each.format_str or "")}
    styles = {style.xf_index for style in book.xf_list if style.format_key in formats}
    sheets, rows, columns = {}, 0, 0
    for sheet in book.sheets():
        filled = [row for row in range(sheet.nrows) if any(sheet.row_values(row))]
        rows += max(filled, default=-1) + 1
        columns = max([columns, *map(sheet.row_len, filled)])
        per_cent = {
            row + 1: [at for at, cell in enumerate(sheet.row(row)) if cell.xf_index in styles]
            for row in filled
            if styles
        }
        sheets[sheet.name] = Formatting(per_cent)
    guards.check_sheet_area(rows, columns)  # all its sheets are loaded at once
    return sheets
