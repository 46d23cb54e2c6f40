"""An upload box whose file is still there after a visit to another page."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from pages.parts.text import plain

TABLE_TYPES = ("csv", "tsv", "txt", "xlsx", "xls", "ods")


@dataclass(frozen=True)
class Upload:
    id: str  # new with every upload: use it to tell when work on the file is out of date
    name: str
    data: bytes

    def open(self) -> io.BytesIO:
        file = io.BytesIO(self.data)
        file.name = self.name
        return file


def kept_upload(
    label: str, *, key: str, types: Sequence[str] | None = TABLE_TYPES, help: str | None = None
) -> Upload | None:
    """Draw the box and return this visitor's file. Streamlit itself forgets it on leaving."""
    kept_key = f"{key}_kept"

    def keep() -> None:
        file = st.session_state[key]
        st.session_state[kept_key] = file and Upload(file.file_id, file.name, file.getvalue())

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
    return kept
