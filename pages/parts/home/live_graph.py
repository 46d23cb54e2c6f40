"""Answers for Home's graph. `python -m pages.parts.home.live_graph` stores the opening one."""

import json

from cfx_core.graph.result import GraphResult, Outcome
from pages.parts.graph.loaded_graph import LoadedGraph
from pages.parts.graph.scene import Frame, neighbourhood_frame, scene
from pages.parts.graph.selection import current_selection
from pages.parts.graph.sources import example_graph
from pages.parts.graph.words import sentence
from pages.parts.home.stored_graph import OPENING, Picture
from pages.parts.links import Address

_EXAMPLE, _HEIGHT = "tree-cycles", 215


def visitors_picture(address: Address, click: list[int] | None) -> Picture:
    """Follow the `click` or the link, and return the picture of the answer."""
    loaded = example_graph(_EXAMPLE)
    selection = current_selection("home", loaded)
    if selection.frame is None:  # so that the nodes keep their places in the stored picture
        selection.result, selection.frame = _opening(loaded)
    if click:
        selection.click(click)
    selection.keep_question(address)
    protected = selection.protected.value
    if (question := (selection.node, *protected)) != selection.question:
        selection.start_question(question)
    result = selection.result or loaded.explainer.explain(selection.node_id, protected=protected)
    selection.result = result
    address.keep(selection.by_hand)
    shown = selection.shown
    selection.frame = neighbourhood_frame(loaded, selection.node, [shown], selection.frame)
    return _picture(loaded, selection.frame, result, shown)


def opening_picture() -> Picture:
    """The picture that is stored for Home to open on."""
    loaded = example_graph(_EXAMPLE)
    result, frame = _opening(loaded)
    return _picture(loaded, frame, result, result.after)


def _opening(loaded: LoadedGraph) -> tuple[GraphResult, Frame]:
    result = loaded.explainer.explain(loaded.explainer.nodes[loaded.start])
    frame = neighbourhood_frame(loaded, loaded.start, [result.after], None)
    return result, frame


def _picture(loaded: LoadedGraph, frame: Frame, result: GraphResult, shown: Outcome) -> Picture:
    node = loaded.explainer.nodes.position(result.node)
    return {
        "sentence": sentence(result, shown, None),
        "status": result.status if shown == result.after else None,
        "scene": scene(loaded, frame, node, shown) | {"height": _HEIGHT},
    }


if __name__ == "__main__":
    OPENING.write_text(json.dumps(opening_picture()) + "\n", "utf-8")
