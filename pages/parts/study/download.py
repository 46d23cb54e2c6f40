"""A download button that still works after a restart.

Streamlit's own fetches its file from the session that drew it, and does nothing once that is gone.
"""

from base64 import b64encode
from collections.abc import Callable
from secrets import token_hex
from typing import Any

import streamlit as st

_SAVE = """
export default async function save({ data, parentElement }) {
  if (parentElement.savedClick === data.click) return;
  parentElement.savedClick = data.click;
  const bytes = Uint8Array.from(atob(data.content), (character) => character.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: data.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
"""
_HIDDEN = "<style>div:has(> .st-key-studies_saving) { display: none }</style>"


def draw_download(label: str, make: Callable[[], bytes], name: str, **button: Any) -> None:
    """Draw a button that saves what `make` returns as `name`. `button` goes to `st.button`."""
    if st.button(label, icon=":material/download:", **button):
        data = {"click": token_hex(8), "name": name, "content": b64encode(make()).decode()}
        st.html(_HIDDEN)
        with st.container(key="studies_saving"):
            st.components.v2.component("cfx_save", js=_SAVE)(data=data)
