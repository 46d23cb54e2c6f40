"""The first view: the answer in a sentence, the picture, and the changes beside it."""

from typing import Any

import streamlit as st

from cfx_core.export import to_csv_file
from cfx_core.graph.methods import METHODS
from cfx_core.graph.result import Edge, GraphResult
from cfx_core.status import TIMED_OUT, Status
from cfx_core.text import counted
from cfx_core.workers import here_if_quick
from pages.parts.graph.options import GraphOptions, set_option
from pages.parts.graph.probabilities import draw_probabilities
from pages.parts.graph.scene import Frame, neighbourhood_frame, scene, true_motif, whole_frame
from pages.parts.graph.search import could_add_edges, find_answer
from pages.parts.graph.selection import Selection
from pages.parts.graph.view import graph_view, picture_file
from pages.parts.graph.words import (
    METHOD_TITLES,
    edge_name,
    sentence,
    short_names,
    why_new_edges,
)
from pages.parts.jobs import job_result
from pages.parts.links import Address
from pages.parts.memory import remembered
from pages.parts.text import plain, status_badge, synthetic_badge

_CHANGES_IN_VIEW, _MOST_CHANGES_LISTED = 5, 30
_MOST_NODES_LAID_OUT_AT_ONCE = 1300
# The sentence's length changes with each click, and the picture must hold still for the next one.
_STYLE = """<style>
  .st-key-graph_headline { min-height: 4.6rem; justify-content: end }
  @media (max-width: 1100px) { .st-key-graph_headline { min-height: 6.1rem } }
  @media (max-width: 640px) {
    .st-key-graph_headline { min-height: 7.2rem }
    .st-key-graph_headline h3 { padding-top: 0; font-size: 1.1rem }
  }
</style>"""


def first_view(
    selection: Selection, options: GraphOptions, address: Address, *, whole: bool
) -> Frame:
    """Return the frame around the node, which the tabs draw on too."""
    loaded = selection.loaded
    st.html(_STYLE)
    with st.container(gap="xsmall", key="graph_headline"):
        keywords = options.for_method(options["method"])
        find_answer(selection, keywords, adds_if_stuck=options["add_if_stuck"])
        address.keep(selection.by_hand)  # after the search, since another node clears them
        if selection.result:
            _headline(selection, selection.result, options)
        elif selection.failed_removal:
            st.markdown(f"{why_new_edges(selection.failed_removal)}.")
        if whole and loaded.size > _MOST_NODES_LAID_OUT_AT_ONCE:
            # This job reports no progress, so it never moves to a worker, and `loaded` caches
            # the places.
            lay_out = here_if_quick(lambda _: loaded.places)
            whole = job_result("graph_layout", loaded.key, lay_out) is not None
    shown = selection.shown
    frame = in_view = neighbourhood_frame(loaded, selection.node, [shown], selection.frame)
    if selection.result:  # a picture drawn while waiting must not fix the answer's layout
        selection.frame = frame
    if whole:
        in_view = remembered("graph_whole", loaded.key, lambda: whole_frame(loaded))
    band = true_motif(loaded, in_view, selection.node) if options["show_motif"] else None
    drawn = scene(loaded, in_view, selection.node, shown, protected=options.protected, band=band)
    picture, panel = st.columns([2, 1], gap="medium")
    with picture.container(gap="xsmall"):
        graph_view(
            drawn,
            key="graph_view",
            on_click=selection.follow,
            takes_nodes=True,
            is_reset=address.is_reset,
        )
        st.caption(_hint(selection, in_view, options))
    if selection.result:
        with panel:
            draw_probabilities(selection.result.before, shown)
            _changes(selection, options)
            _ways_on(selection, selection.result, options)
            _downloads(selection, selection.result, options, drawn)
    return frame


def _headline(selection: Selection, result: GraphResult, options: GraphOptions) -> None:
    def stress(name: str) -> str:
        return f":primary[{plain(name)}]"

    words = sentence(result, selection.shown, options.target, stress, selection.loaded.short_name)
    st.subheader(words, anchor=False)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if selection.shown_result(options.target):
            status_badge(result.status)
            if not METHODS[result.method].is_exact:
                st.badge(METHOD_TITLES[result.method], color="gray")
            elif result.status == Status.BEST_FOUND and (result.lower_bound or 1) > 1:
                st.badge(f"At least {result.lower_bound} changes are needed", color="gray")
            if selection.failed_removal:
                st.badge(why_new_edges(selection.failed_removal), color="blue")
        else:
            st.badge("Your own changes", color="blue", icon=":material/edit:")
        if result.label is not None and str(result.label) != str(result.before.predicted):
            label = plain(short_names([*result.before.probabilities, result.label])[result.label])
            st.badge(f"The model is wrong here: the data says {label}", color="orange")
        if selection.loaded.is_synthetic:
            synthetic_badge()
    if selection.timed_out:
        st.caption(TIMED_OUT)


def _hint(selection: Selection, frame: Frame, options: GraphOptions) -> str:
    loaded = selection.loaded
    hint = "Click or tap a node to explain it, or an edge to cut or restore it."
    if frame.neighbourhood_size > len(frame.places):
        hops = counted(loaded.explainer.hops, "hop")
        hint += (
            f" Drawn: {len(frame.places)} of the {frame.neighbourhood_size:,} nodes within {hops}."
        )
    ends = {end for _, edge in selection.shown.changes for end in edge}
    if not frame.places.keys() >= set(map(loaded.explainer.nodes.position, ends)):
        hint += " Not every change fits in the picture."
    if options["show_motif"] and loaded.has_motifs and not loaded.motif_of(selection.node):
        hint += " This node is in no motif."
    return hint


def _changes(selection: Selection, options: GraphOptions) -> None:
    changes = selection.shown.changes
    can_refuse = selection.shown_result(options.target) is not None

    def draw(rows: list[tuple[str, Edge]]) -> None:
        for verb, edge in rows:
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                icon = (
                    ":red[:material/content_cut:]" if verb == "remove" else ":green[:material/add:]"
                )
                name = plain(edge_name(edge, selection.loaded.short_name))
                st.markdown(f"{icon} {verb.capitalize()} {name}", width="stretch")
                if can_refuse:
                    key = f"graph_refuse {edge}"
                    st.button("I can't do that", key=key, on_click=selection.protect, args=[edge])

    with st.container(gap="xsmall", key="graph_changes"):
        draw(changes[:_CHANGES_IN_VIEW])
        if len(changes) > _CHANGES_IN_VIEW:
            with st.expander(counted(len(changes) - _CHANGES_IN_VIEW, "more change")):
                draw(changes[_CHANGES_IN_VIEW:_MOST_CHANGES_LISTED])
                if len(changes) > _MOST_CHANGES_LISTED:
                    st.caption(f"The download lists all {len(changes):,}.")
        if not changes:
            st.caption("No edge is changed.")


def _ways_on(selection: Selection, result: GraphResult, options: GraphOptions) -> None:
    """Draw the buttons that undo a choice or loosen a rule."""
    if selection.is_off_answer:
        st.button("Back to the answer", icon=":material/undo:", on_click=selection.by_hand.reset)
    elif selection.failed_removal:
        st.button(
            "I can't add edges",
            icon=":material/block:",
            type="tertiary",
            on_click=set_option,
            args=["add_if_stuck", False],
        )
    elif could_add_edges(result, options.values):
        st.button(
            "Allow new edges too",
            icon=":material/add:",
            on_click=set_option,
            args=["add_if_stuck", True],
        )
    if options.protected:
        st.button(
            f"Allow {counted(len(options.protected), 'refused change')} again",
            icon=":material/lock_open:",
            type="tertiary",
            on_click=selection.protected.reset,
        )


def _downloads(
    selection: Selection, result: GraphResult, options: GraphOptions, drawn: dict[str, Any]
) -> None:
    shown, notes = selection.shown, []
    if answer := selection.shown_result(options.target):
        table, verdict = answer.to_frame(), f"{answer.status.in_words}."
        if selection.failed_removal:
            notes.append(f"{why_new_edges(selection.failed_removal)}.")
        if selection.timed_out:
            notes.append(TIMED_OUT)
    else:
        table = result.to_frame([shown]).assign(method="by hand", status=None)
        verdict = "These changes were chosen by hand."
    if selection.loaded.is_synthetic:
        notes.append("Synthetic data.")
    if notes:
        table["cfx_note"] = " ".join(notes)
    title = sentence(result, shown, options.target, spell=selection.loaded.short_name)
    note = " ".join([verdict, *notes])
    with st.container(horizontal=True):
        for label, name, data in [
            ("Download answer", "answer.csv", lambda: to_csv_file(table)),
            ("Download picture", "answer.html", lambda: picture_file(drawn, title, note)),
        ]:
            st.download_button(
                label, data, name, icon=":material/download:", type="tertiary", on_click="ignore"
            )
