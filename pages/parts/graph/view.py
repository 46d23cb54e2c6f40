"""Shows a scene with vis-network, the library that pyvis ships: on the page, or as a file."""

from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import streamlit as st
from jinja2 import Template

_CSS, _SCRIPT, _PICTURE = (
    Path(__file__).with_name(name).read_text("utf-8")
    for name in ("view.css", "view.js", "picture.html")
)
# Found without importing pyvis, which takes most of a second.
_FILE = distribution("pyvis").locate_file("pyvis/lib/vis-9.1.2/vis-network.min.js")
_LIBRARY = Path(str(_FILE)).read_text("utf-8").partition("//# sourceMappingURL")[0]
_LOADER = f'{_LIBRARY}\ndispatchEvent(new Event("cfx-vis-loaded"));\nexport default () => {{}};'


def graph_view(
    scene: dict[str, Any], *, key: str, on_click: Callable[[list[int]], None] | None = None
) -> None:
    """Draw the scene. `on_click` gets the position of a node, or those of an edge's two ends."""

    def clicked() -> None:
        if on_click and (positions := st.session_state[key].get("clicked")):
            on_click(positions)

    with st.container(gap=None):
        # The library is a component of its own, which never changes and so is sent only once.
        if not scene["small"]:
            st.components.v2.component("cfx_vis", js=_LOADER)(key=f"{key}_library")
        view = st.components.v2.component("cfx_graph_view", js=_SCRIPT, css=_CSS)
        view(key=key, data=scene, on_clicked_change=clicked)


def picture_file(scene: dict[str, Any], title: str, note: str) -> bytes:
    """One HTML file that needs neither Python nor a network."""
    page = Template(_PICTURE, autoescape=True).render(
        title=title, note=note, data=scene, css=_CSS, script=_SCRIPT, library=_LIBRARY
    )
    return page.encode()
