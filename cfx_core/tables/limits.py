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
