"""A challenge: flip a node by cutting edges, then compare with the proven minimum."""

import streamlit as st

from cfx_core.graph.result import GraphResult, Outcome
from cfx_core.text import counted
from pages.parts.graph.scene import scene
from pages.parts.graph.words import sentence
from pages.parts.learn.cutting import choose_cuts, draw_graph, example, frame_with, verdict
from pages.parts.learn.layout import headline, notes, opening, synthetic
from pages.parts.learn.step_controls import StepControls
from pages.parts.text import status_badge

_PUZZLES = {
    "easy": ("tree-cycles", 530),
    "medium": ("tree-grid", 548),
    "hard": ("tree-cycles", 531),
}
_NOTES = {
    "How the minimum is proven": """
The exact search tries every single edge that the model can hear, then every pair, then every
three, and skips only sets that cannot matter. The first size that works is the least.
""",
    "To discuss": """
Did you cut what a person would, to break the shape? A GCN only blends its neighbours' messages by
their degrees, so it may flip for an edge that leaves the shape whole, and not for one that breaks
it. A counterfactual shows what the model goes by.
""",
}


def draw(controls: StepControls) -> None:
    for_controls, for_picture = opening(
        "**Make the model change its mind about the ringed node, with as few cuts as you can.** "
        "Click an edge to cut or restore it."
    )
    with for_controls:
        level = controls.level("Puzzle", _PUZZLES)
        name, node = _PUZZLES[level]
        loaded, best = example(name, node)
        frame = frame_with(loaded, node, *best.removed)
        cut, toggle = choose_cuts(controls, frame.edges, [])
        own = loaded.explainer.what_if(node, cut)
        st.markdown(f"Before: {verdict(best.before)}  \nWith your cuts: {verdict(own)}")
        is_revealed = controls.switch("Show the proven minimum", "reveal")
        if is_revealed:
            st.markdown(f"{sentence(best, best.after, None)} Look for the yellow.")
            status_badge(best.status)
        synthetic(loaded.about)
    with for_picture:
        headline(_score(own, best))
        drawn = scene(loaded, frame, node, own)
        for edge in drawn["edges"]:
            edge["inMotif"] = is_revealed and (edge["from"], edge["to"]) in best.removed
        draw_graph(drawn, 390, toggle)
    notes(_NOTES)


def _score(own: Outcome, best: GraphResult) -> str:
    if own.predicted == best.before.predicted:
        so_far = f"After {counted(own.size, 'cut')}, the" if own.size else "The"
        return f"{so_far} model predicts {own.predicted} for node {best.node}."
    done = f"Flipped with {counted(own.size, 'cut')}"
    if own.size == best.after.size:
        return f":green[:material/trophy:] {done}: that is the proven minimum."
    return f"{done}. It can be done with fewer."
