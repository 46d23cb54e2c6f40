"""An upload box whose file is still there after a visit to another page, a reload or a restart."""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from cfx_core.errors import InputError
from cfx_core.jobs import Progress
from cfx_core.projects.store import ProjectFile
from cfx_core.tables.reader import TABLE_TYPES, WORKBOOK_TYPES, reader_notes
from cfx_core.tables.workbooks.sheets import sheet_names
from cfx_core.workers import in_worker
from pages.parts.controls import Choice, fingerprint
from pages.parts.jobs import job_result
from pages.parts.memory import remembered
from pages.parts.projects import (
    drop_if_empty,
    go_on_in,
    project_of,
    times_emptied,
    use_project,
    visitors_store,
)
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
    label: str,
    *,
    key: str,
    types: Sequence[str] | None = TABLE_TYPES,
    help: str | None = None,
    is_main: bool = False,
) -> Upload | None:
    """Draw the box and return this visitor's file, which is kept in the page's project.

    Args:
        label, help: As for `st.file_uploader`.
        key: The page's name and the box's, such as "record_table".
        types: The file endings to accept, or None for any.
        is_main: Whether the project is about this file, and so is named after it. Once it has
            results, another file goes into a new project.
    """
    project = use_project(key)
    # A box can be emptied only by giving it a new key.
    box = f"{key}_{times}" if (times := times_emptied(project.page)) else key
    refusal_key = f"{key}_refusal"

    def keep(file: UploadedFile | None) -> None:
        st.session_state.pop(refusal_key, None)
        try:
            _replace_file(key, file, is_main)
        except InputError as error:
            st.session_state[refusal_key] = f"{file.name if file else 'It'} was not taken. {error}"

    in_box = st.file_uploader(
        label,
        type=types,
        key=box,
        help=f"{help or ''} {where_files_are_kept()}".strip(),
        on_change=lambda: keep(st.session_state[box]),
    )
    refusal = in_box and st.session_state.get(refusal_key)
    if refusal:
        st.error(plain(refusal), icon=":material/error:")
    kept = uploaded(key)
    if kept and (refusal or not in_box):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Using {plain(kept.name)}", width="content")
            st.button("Remove", key=f"{key}_remove", type="tertiary", on_click=keep, args=[None])
    return _with_sheet(kept, key) if kept and len(kept.sheets) > 1 else kept


def uploaded(key: str) -> Upload | None:
    """The file in the `kept_upload` with this key, whether or not its box is drawn."""
    file = project_of(key).upload(key)
    return remembered(f"upload_{key}", file, lambda: file and _upload(file))


def where_files_are_kept() -> str:
    """A sentence to show beside an upload box."""
    if visitors_store() is None:
        return "Files go to the computer that runs CFX, and last only until you reload the page."
    return (
        "Files are kept in CFX's database, on the computer that runs it or its database server. "
        "Only this browser can open them, and you can delete them on Home."
    )


def _replace_file(key: str, file: UploadedFile | None, is_main: bool) -> None:
    earlier = use_project(key)
    project = earlier.with_same_uploads() if is_main and earlier.has_results else earlier
    if file:
        project.put_upload(key, file.name, file.getvalue())
    else:
        project.remove_upload(key)
    if project is not earlier:
        go_on_in(project)
        st.toast(f"{plain(earlier.name)} is still under “Your work” on Home.")
    elif is_main and file:
        project.rename(file.name)
    elif is_main:
        drop_if_empty(project)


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


def _upload(file: ProjectFile) -> Upload:
    name, data = file.label, file.content or b""
    file_id = fingerprint(name + fingerprint(data))
    if name.rpartition(".")[2].lower() in WORKBOOK_TYPES:
        with suppress(InputError):  # reading the table will say what is wrong
            return Upload(file_id, name, data, tuple(sheet_names(data)))
    return Upload(file_id, name, data)


def _with_sheet(upload: Upload, key: str) -> Upload:
    page, _, box = key.partition("_")
    choice = Choice(page, f"{box}_sheet", upload.sheets, None, scope=upload.id)
    sheet = choice.draw(st.selectbox, "Sheet", index=None, placeholder="Automatic")
    if sheet is None:
        return upload
    return replace(upload, id=f"{upload.id}#{sheet}", name=f"{upload.name}#{sheet}")
