"""A challenge: flip a node by cutting edges, then compare with the proven minimum."""

import streamlit as st

from cfx_core.graph.result import GraphResult, Outcome
from cfx_core.text import counted
from pages.parts.graph.scene import Band, scene
from pages.parts.graph.words import probability_text, sentence
from pages.parts.learn.cutting import choose_cuts, draw_graph, example, frame_with, verdict
from pages.parts.learn.layout import headline, notes, synthetic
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
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            "**Make the model change its mind about the ringed node, with as few cuts as you "
            "can.** Click or tap an edge to cut or restore it.",
            width=520,
        )
        level = controls.level("Puzzle", _PUZZLES)
    name, node = _PUZZLES[level]
    loaded, best = example(name, node)
    frame = frame_with(loaded, node, *best.removed)
    # The picture is this step's control, so on a phone it comes first.
    for_picture, for_controls = st.columns([2.6, 1], gap="medium")
    with for_controls.container(gap="xsmall"):
        is_revealed = controls.switch("Show the proven minimum", "reveal")
        if is_revealed:
            st.markdown(f"{sentence(best, best.after, None)} Look for the yellow band.")
            status_badge(best.status)
        cut, on_click = choose_cuts(controls, frame.edges, [])
        own = loaded.explainer.what_if(node, cut)
        st.markdown(f"Before: {verdict(best.before)}  \nWith your cuts: {verdict(own)}")
        synthetic(loaded.about)
    with for_picture.container(gap="xsmall"):
        headline(_score(own, best))
        band = Band("Proven minimum", best.removed) if is_revealed else None
        drawn = scene(loaded, frame, node, own, band=band)
        draw_graph(drawn, 390, on_click, is_reset=controls.address.is_reset)
    notes(_NOTES)


def _score(own: Outcome, best: GraphResult) -> str:
    if own.predicted == best.before.predicted:
        so_far = f"After {counted(own.size, 'cut')}, the" if own.size else "The"
        chance = probability_text(own.probabilities[own.predicted])
        return f"{so_far} model predicts {own.predicted} for node {best.node} ({chance})."
    done = f"Flipped with {counted(own.size, 'cut')}"
    if own.size == best.after.size:
        return f":green[:material/trophy:] {done}: that is the proven minimum."
    return f"{done}. It can be done with fewer."
