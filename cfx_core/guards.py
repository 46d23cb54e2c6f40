"""How large a file, a table or a graph may be, and the checks that refuse a larger one at once.

docs/files.md states these limits for users.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

from cfx_core.errors import InputError

File = str | PathLike[str] | IO[bytes]
_MB = 2**20


@dataclass
class Limit:
    """The largest allowed size of something.

    Attributes:
        most: The size, as a count or in bytes.
        refusal: The message for a larger size. It may hold `{most}` and `{size}`.
    """

    most: int
    refusal: str

    def check(self, size: int, **details: Any) -> None:
        """Raise an `InputError` if `size` is too large. `details` fill the rest of the message."""
        if size > self.most:
            raise InputError(self.refusal.format(most=self.most, size=size, **details))


TABLE_FILE = Limit(100 * _MB, "The file is larger than 100 MB. Use a part of the table.")
UNZIPPED_WORKBOOK = Limit(
    500 * _MB,
    "The workbook unzips to more than 500 MB. Save the table as CSV, or use a part of it.",
)
ROWS = Limit(2_000_000, "The table has more than {most:,} rows. Use a part of it.")
COLUMNS = Limit(10_000, "The table has more than {most:,} columns. Use a part of it.")
CELLS = Limit(20_000_000, "The table has more than {most:,} cells. Use a part of it.")
SHEET_AREA = Limit(
    CELLS.most,
    "The workbook has values as far out as row {rows:,} and column {columns:,}, which makes more "
    "than {most:,} cells. Copy the table, or a part of it, to a new workbook.",
)

MODEL_FILE = Limit(10**9, "The model file is over the limit of 1,000 MB.")
UNZIPPED_MODEL = Limit(10**9, "Unzipped, the file is over the limit of 1,000 MB.")

ADS = Limit(20_000, "The table has more than {most:,} ads. Use a part of it.")
HEADLINES = Limit(60_000, "The table has more than {most:,} headlines. Use a part of it.")
REPORT_ROWS = Limit(
    200_000, "The report has more than {most:,} rows. Download it without a row for each day."
)
LANDING_PAGE = Limit(20_000_000, "The page's HTML is over the limit of 20 MB.")
PAGE_TEXT = Limit(5_000_000, "The page has more than {most:,} characters of text.")
PAGE_TAGS = Limit(100_000, "The page has more than {most:,} tags.")
PAGE_ATTRIBUTES = Limit(500_000, "The page's tags have more than {most:,} attributes in all.")
TAG_ATTRIBUTES = Limit(1000, "A tag of the page has more than {most:,} attributes.")
UNZIPPED_PAGES = Limit(10**9, "Unzipped, the file is over the limit of 1,000 MB.")

UNZIPPED_STUDY = Limit(300 * 10**6, "A study's file may unpack to 300 MB at most.")
UNZIPPED_PROJECT = Limit(10**9, "Unzipped, the project is over the limit of 1,000 MB.")
UNZIPPED_RESULT = Limit(10**9, "Unzipped, the result is over the limit of 1,000 MB.")

NODES = Limit(500_000, "That is {size:,} nodes. CFX takes at most {most:,}.")
EDGES = Limit(2_000_000, "That is {size:,} edges. CFX takes at most {most:,}.")
NODE_CLASSES = Limit(
    100, "That is {size:,} classes in the column '{column}'. CFX takes at most {most:,}."
)
FEATURE_VALUES = Limit(100_000_000, "That is {size:,} feature values. CFX takes at most {most:,}.")
GRAPH_FILE = Limit(30 * _MB, "{kind} can be up to 30 MB. Use CSV files.")
UNZIPPED_GRAPH = Limit(500 * _MB, "The file unzips to more than 500 MB.")


def check_sheet_area(rows: int, columns: int) -> None:
    """Refuse a sheet that is too large. It loads as a full rectangle, so empty cells count."""
    SHEET_AREA.check(rows * columns, rows=rows, columns=columns)


def read_bytes(file: File, limit: Limit, **details: Any) -> bytes:
    """Read a file, but never more of it than the limit allows.

    Args:
        file: A path, or an open file, which is read from its current position.
        limit: Its largest size in bytes.
        details: Values for the limit's message.

    Returns:
        The file's content.
    """
    if isinstance(file, str | PathLike):
        limit.check(Path(file).stat().st_size, **details)
        with Path(file).open("rb") as opened:
            return read_bytes(opened, limit, **details)
    content = file.read(limit.most + 1)
    limit.check(len(content), **details)
    return content


def open_zip(file: File, limit: Limit) -> ZipFile:
    """Open a zip file, unless its members are too large. Nothing is unzipped to find out.

    Args:
        file: A path or an open file.
        limit: The largest total size of its members, unzipped.

    Returns:
        The open archive.
    """
    archive = ZipFile(file)
    try:
        limit.check(sum(member.file_size for member in archive.infolist()))
    except InputError:
        archive.close()
        raise
    return archive


def check_zip(file: File, limit: Limit) -> None:
    """`open_zip`'s check alone, for a file that another library opens next, such as an .npz."""
    open_zip(file, limit).close()
    if hasattr(file, "seek"):
        file.seek(0)


@contextmanager
def refuse_if_damaged(message: str) -> Iterator[None]:
    """Turn any failure to parse a file inside the block into an `InputError` with `message`."""
    try:
        yield
    except (InputError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:  # every library fails in its own ways on a damaged file
        raise InputError(message) from error
