"""An upload box whose file is still there after a visit to another page."""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from cfx_core.errors import InputError
from cfx_core.jobs import Progress
from cfx_core.tables.reader import TABLE_TYPES, WORKBOOK_TYPES, reader_notes
from cfx_core.tables.workbooks.sheets import sheet_names
from cfx_core.workers import in_worker
from pages.parts.controls import Choice, fingerprint
from pages.parts.jobs import job_result
from pages.parts.memory import remembered
from pages.parts.text import plain

T = TypeVar("T")

SMALL_FILE = 1_500_000  # bytes that are read well within a second


@dataclass(frozen=True)
class Upload:
    id: str  # from the file's name and content: work on the file is out of date once it changes
    name: str  # ends in #SHEET once a workbook's sheet is chosen, which `read_table` understands
    data: bytes
    sheets: Sequence[str] = ()

    def open(self) -> io.BytesIO:
        file = io.BytesIO(self.data)
        file.name = self.name
        return file


def kept_upload(
    label: str, *, key: str, types: Sequence[str] | None = TABLE_TYPES, help: str | None = None
) -> Upload | None:
    """Draw the box and return this visitor's file, which Streamlit itself forgets on leaving.

    Args:
        label, help: As for `st.file_uploader`.
        key: The page's name and the box's, such as "record_table".
        types: The file endings to accept, or None for any.
    """
    kept_key = f"{key}_kept"

    def keep() -> None:
        file = st.session_state[key]
        st.session_state[kept_key] = file and _upload(file.name, file.getvalue())

    in_box = st.file_uploader(label, type=types, key=key, help=help, on_change=keep)
    kept = st.session_state.get(kept_key)
    if kept and not in_box:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Using {plain(kept.name)}", width="content")
            st.button(
                "Remove",
                key=f"{key}_remove",
                type="tertiary",
                on_click=st.session_state.pop,
                args=[kept_key],
            )
    return _with_sheet(kept, key) if kept and len(kept.sheets) > 1 else kept


def read_upload(
    upload: Upload, slot: str, inputs: Any, read: Callable[[io.BytesIO], T]
) -> T | None:
    """`read` of the file: at once if it is small, and in a worker if not."""
    file = upload.open()

    def work(progress: Progress) -> Any:  # not `T`, which would make the worker import Streamlit
        progress(0.0, f"Reading {file.name}")
        return read(file)

    result: T | None
    if len(upload.data) <= SMALL_FILE:
        result = remembered(slot, (upload.id, inputs), lambda: read(file))
    else:
        result = job_result(slot, (upload.id, inputs), in_worker(work))
    _show_notes(result)
    return result


def _show_notes(read: object) -> None:
    """Say what the reader left out of a table.

    Args:
        read: What was read from an upload. Only a table from `read_table` has notes.
    """
    if isinstance(read, pd.DataFrame):
        for note in reader_notes(read):
            st.info(plain(note), icon=":material/info:")


def _upload(name: str, data: bytes) -> Upload:
    file_id = fingerprint(name + fingerprint(data))
    if name.rpartition(".")[2].lower() in WORKBOOK_TYPES:
        with suppress(InputError):  # reading the table will say what is wrong
            return Upload(file_id, name, data, tuple(sheet_names(data)))
    return Upload(file_id, name, data)


def _with_sheet(upload: Upload, key: str) -> Upload:
    page, _, box = key.partition("_")
    choice = Choice(page, f"{box}_sheet", upload.sheets, None)
    choice.reset_on_change(upload.id)
    sheet = choice.draw(st.selectbox, "Sheet", index=None, placeholder="Automatic")
    if sheet is None:
        return upload
    return replace(upload, id=f"{upload.id}#{sheet}", name=f"{upload.name}#{sheet}")
