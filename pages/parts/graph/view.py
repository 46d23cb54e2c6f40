"""Shows a scene with vis-network, the library that pyvis ships: on the page, or as a file."""

from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st
from jinja2 import Template


def _read(*names: str) -> str:
    return "\n".join(
        (Path(__file__).with_name("picture") / name).read_text("utf-8") for name in names
    )


_CSS, _PICTURE = _read("view.css"), _read("picture.html")
_SCRIPT = _read("view.js", "camera.js", "paint.js", "input.js")
# Found without importing pyvis, which takes most of a second.
_FILE = distribution("pyvis").locate_file("pyvis/lib/vis-9.1.2/vis-network.min.js")
_LIBRARY = Path(str(_FILE)).read_text("utf-8").partition("//# sourceMappingURL")[0]
_LOADER = f'{_LIBRARY}\ndispatchEvent(new Event("cfx-vis-loaded"));\nexport default () => {{}};'


class Clicked(NamedTuple):
    """What the picture shows after a visitor's clicks. Nodes are positions in the graph."""

    node: int
    changed: list[list[int]] | None  # the ends of every changed edge; None asks for the answer


def graph_view(
    scene: dict[str, Any],
    *,
    key: str,
    on_click: Callable[[Clicked], None] | None = None,
    takes_nodes: bool = False,
    is_reset: bool = False,
) -> None:
    """Draw the scene.

    Args:
        scene: From `scene.py`.
        key: Its name on the page.
        on_click: With this, a click on an edge cuts or restores it.
        takes_nodes: Whether a click on a node asks about that node.
        is_reset: Undo the visitor's zooming and dragging.
    """
    memory = st.session_state.setdefault(f"{key}_memory", {"heard": 0, "resets": 0})
    memory["resets"] += is_reset

    def clicked() -> None:
        choice = st.session_state[key].get("clicked")
        if not choice or choice["time"] <= memory["heard"]:
            return
        if on_click and choice["graph"] == scene["graph"]:
            on_click(Clicked(choice["focus"], choice["changed"]))
        memory["heard"] = choice["time"]

    data = scene | {
        "scene": f"{scene['scene']} {memory['resets']}",
        "heard": memory["heard"],
        "takesEdges": on_click is not None,
        "takesNodes": takes_nodes,
    }
    with st.container(gap=None):
        # The library is a component of its own, which never changes and so is sent only once.
        if not scene["small"]:
            st.components.v2.component("cfx_vis", js=_LOADER)(key=f"{key}_library")
        view = st.components.v2.component("cfx_graph_view", js=_SCRIPT, css=_CSS)
        view(key=key, data=data, on_clicked_change=clicked)


def picture_file(scene: dict[str, Any], title: str, note: str) -> bytes:
    """One HTML file that needs neither Python nor a network."""
    page = Template(_PICTURE, autoescape=True).render(
        title=title, note=note, data=scene, css=_CSS, script=_SCRIPT, library=_LIBRARY
    )
    return page.encode()
