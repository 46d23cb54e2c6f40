"""Answers for Home's graph. `python -m pages.parts.home.live_graph` stores the opening one."""

import json

from cfx_core.graph.result import GraphResult, Outcome
from cfx_core.status import TIMED_OUT
from pages.parts.graph.loaded_graph import LoadedGraph
from pages.parts.graph.scene import Frame, neighbourhood_frame, scene
from pages.parts.graph.search import find_answer
from pages.parts.graph.selection import current_selection
from pages.parts.graph.sources import example_graph
from pages.parts.graph.view import Clicked
from pages.parts.graph.words import sentence, why_new_edges
from pages.parts.home.stored_graph import OPENING, Picture
from pages.parts.links import Address

_EXAMPLE, _HEIGHT = "tree-cycles", 215


def visitors_picture(address: Address, clicked: Clicked | None) -> Picture:
    """Follow the click or the link, and return the picture of the answer."""
    loaded = example_graph(_EXAMPLE)
    selection = current_selection("home", loaded)
    if selection.frame is None:  # so that the nodes keep their places in the stored picture
        selection.result, selection.frame = _opening(loaded)
    if clicked:
        selection.follow(clicked)
    selection.keep_question(address)
    find_answer(selection, {"protected": tuple(selection.protected.value)}, adds_if_stuck=True)
    address.keep(selection.by_hand)
    shown = selection.shown
    selection.frame = neighbourhood_frame(loaded, selection.node, [shown], selection.frame)
    picture = _picture(loaded, selection.frame, selection.node, selection.result, shown)
    if selection.result and not selection.shown_result():
        picture |= {"status": None, "notes": ["Your own changes"]}
    elif selection.failed_removal:
        picture["notes"].append(why_new_edges(selection.failed_removal))
    if selection.timed_out:
        picture["sentence"] += f" {TIMED_OUT}"
    return picture


def opening_picture() -> Picture:
    """The picture that is stored for Home to open on."""
    loaded = example_graph(_EXAMPLE)
    result, frame = _opening(loaded)
    return _picture(loaded, frame, loaded.start, result, result.after)


def _opening(loaded: LoadedGraph) -> tuple[GraphResult, Frame]:
    result = loaded.explainer.explain(loaded.explainer.nodes[loaded.start])
    frame = neighbourhood_frame(loaded, loaded.start, [result.after], None)
    return result, frame


def _picture(
    loaded: LoadedGraph, frame: Frame, node: int, result: GraphResult | None, shown: Outcome
) -> Picture:
    """`result` is None while the search goes on."""
    return {
        "sentence": sentence(result, shown, None) if result else "",
        "status": result and result.status,
        "notes": [],
        "scene": scene(loaded, frame, node, shown) | {"height": _HEIGHT},
    }


if __name__ == "__main__":
    OPENING.write_text(json.dumps(opening_picture()) + "\n", "utf-8")
