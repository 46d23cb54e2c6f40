"""How large a graph may be. Larger ones are refused before any work is done on them."""

import zlib
from os import PathLike
from typing import IO
from zipfile import BadZipFile, ZipFile

from cfx_core.errors import InputError

NODES = 500_000
EDGES = 2_000_000
CLASSES = 100
FEATURE_VALUES = 100_000_000  # nodes x features
GRAPHML_BYTES = 30 * 2**20
UNZIPPED_BYTES = 500 * 2**20

# What numpy and scipy raise on an .npz file that is damaged, pickled or something else.
DAMAGED_ARRAYS = (ValueError, TypeError, KeyError, EOFError, MemoryError, BadZipFile, zlib.error)


def require_at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise InputError(f"That is {count:,} {what}. CFX takes at most {limit:,}.")


def require_small_archive(file: str | PathLike | IO[bytes]) -> None:
    with ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
    require_at_most(UNZIPPED_BYTES, size, "bytes once unzipped")
    if hasattr(file, "seek"):
        file.seek(0)
