"""How large a graph may be. Larger ones are refused before any work is done on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import IO
from zipfile import ZipFile

from cfx_core.errors import InputError

NODES = 500_000
EDGES = 2_000_000
CLASSES = 100
FEATURE_VALUES = 100_000_000  # nodes x features
GRAPH_FILE_BYTES = 30 * 2**20  # GraphML, GEXF or GML
UNZIPPED_BYTES = 500 * 2**20


def require_at_most(limit: int, count: int, what: str) -> None:
    """Refuse a `count` of `what`, such as "nodes", that is over the `limit`."""
    if count > limit:
        raise InputError(f"That is {count:,} {what}. CFX takes at most {limit:,}.")


@contextmanager
def small_archive(file: str | PathLike | IO[bytes], if_damaged: str) -> Iterator[None]:
    """Around the reading of a .zip or .npz file, which must not unzip past the limit."""
    try:
        with ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > UNZIPPED_BYTES:
            raise InputError(f"The file unzips to more than {UNZIPPED_BYTES >> 20} MB.")
        if hasattr(file, "seek"):
            file.seek(0)
        yield
    except (InputError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:  # zip, numpy and scipy each fail in their own ways
        raise InputError(if_damaged) from error
