"""Writes files whole or not at all, so that a full disk or Ctrl-C never spoils an earlier one."""

import os
import shutil
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from secrets import token_hex

from cfx_core.errors import InputError


def require_writable(path: str | PathLike[str]) -> None:
    """Refuse a file that could not be written. Call this before the work that fills it."""
    folder = Path(path).parent
    if not folder.is_dir():
        raise InputError(f"Cannot write '{path}': there is no folder '{folder}'.")
    if Path(path).is_dir():
        raise InputError(f"Cannot write '{path}': it is a folder. Give a file's name.")
    if not os.access(path if Path(path).exists() else folder, os.W_OK):
        raise InputError(f"Cannot write '{path}': permission denied.")


def require_unused(path: Path, in_use: Iterable[Path]) -> None:
    """Refuse to write to `path` if it is one of the files that a command has `in_use`."""
    if any(path.resolve() == other.resolve() for other in in_use):
        raise InputError(f"'{path}' is already in use by this command. Write to another file.")


def require_writable_folder(folder: Path) -> None:
    """Refuse a folder that could not be made or written to, without making it yet."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write to '{folder}': '{nearest}' is not a writable folder.")


def write_whole(path: str | PathLike[str], content: bytes) -> None:
    """Write `content` to the file `path`. If that fails, what was there before is untouched."""
    write_together({Path(path): content})


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write files that belong together. None takes its place until all are on the disk."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            require_writable(path)
            if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
                path.write_bytes(content)
                continue
            target = path.resolve()
            drafts[target] = target.with_name(f".cfx-{token_hex(8)}.part")
            _write_draft(drafts[target], target, content)
        for target, draft in drafts.items():
            draft.replace(target)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _write_draft(draft: Path, target: Path, content: bytes) -> None:
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
