"""How large a table may be."""

from cfx_core.errors import InputError

FILE_BYTES = 100 * 2**20
UNZIPPED_BYTES = 500 * 2**20
ROWS = 2_000_000
COLUMNS = 10_000
CELLS = 20_000_000


def require_at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise InputError(f"The table has more than {limit:,} {what}. Use a part of it.")


def require_modest_area(rows: int, columns: int) -> None:
    """Sheets are loaded as full rectangles, so one far-off cell could use up all memory."""
    if rows * columns > CELLS:
        raise InputError(
            f"The workbook has values as far out as row {rows:,} and column {columns:,}, which "
            f"makes more than {CELLS:,} cells. Copy the table, or a part of it, to a new workbook."
        )
