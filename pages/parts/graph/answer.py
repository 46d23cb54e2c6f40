"""The first view: the answer in a sentence, the picture, and the changes beside it."""

from concurrent.futures import CancelledError
from contextlib import suppress
from time import monotonic
from typing import Any

import streamlit as st

from cfx_core.export import to_csv_file
from cfx_core.graph.methods import METHODS
from cfx_core.graph.result import GraphResult, Outcome
from cfx_core.jobs import Progress
from cfx_core.status import Status
from cfx_core.text import counted
from cfx_core.workers import here_if_quick
from pages.parts.charts import ACCENT, SLATE, Trace, draw_chart, plain_label
from pages.parts.graph.options import GraphOptions, allow_additions
from pages.parts.graph.scene import Frame, neighbourhood_frame, scene, whole_frame
from pages.parts.graph.selection import Selection
from pages.parts.graph.view import graph_view, picture_file
from pages.parts.graph.words import METHOD_TITLES, edge_name, probability_text, sentence, short
from pages.parts.jobs import job_result
from pages.parts.links import Address
from pages.parts.text import plain, status_badge, synthetic_badge

_MOST_CHANGES_LISTED = 30
_MOST_CLASSES_CHARTED = 4
_MOST_NODES_LAID_OUT_AT_ONCE = 1300


def first_view(
    selection: Selection, options: GraphOptions, address: Address, *, whole: bool
) -> Frame:
    """Return the frame around the node, which the tabs draw on too."""
    loaded = selection.loaded
    with st.container(gap="xsmall"):
        _solve(selection, options)
        address.keep(selection.by_hand)  # after the search, since another node clears them
        if selection.result:
            _headline(selection, selection.result, options)
        if whole and loaded.size > _MOST_NODES_LAID_OUT_AT_ONCE:
            # This job reports no progress, so it never moves to a worker, and `loaded` caches
            # the places.
            lay_out = here_if_quick(lambda _: loaded.places)
            whole = job_result("graph_layout", loaded.key, lay_out) is not None
    shown = selection.shown
    frame = neighbourhood_frame(loaded, selection.node, [shown], selection.frame)
    if selection.result:  # a picture drawn while waiting must not fix the answer's layout
        selection.frame = frame
    drawn = scene(
        loaded,
        whole_frame(loaded) if whole else frame,
        selection.node,
        shown,
        protected=options.protected,
        show_motif=options["show_motif"],
    )
    picture, panel = st.columns([2, 1], gap="medium")
    with picture.container(gap="xsmall"):
        graph_view(drawn, key="graph_view", on_click=selection.click)
        st.caption(_hint(selection, frame, options, whole))
    if selection.result:
        with panel:
            _probabilities(selection.result.before, shown)
            _changes(selection, selection.result, options)
            _downloads(selection, selection.result, options, drawn)
    return frame


def _solve(selection: Selection, options: GraphOptions) -> None:
    """Search here for a second, which is enough for most answers. Only then start a job."""
    explainer, node = selection.loaded.explainer, selection.node_id
    keywords = options.for_method(options["method"])
    question = (selection.loaded.key, node, *keywords.items())

    def work(progress: Progress) -> GraphResult:
        return explainer.explain(node, progress=progress, **keywords)

    if question != selection.question:
        selection.start_question(question)
        deadline = monotonic() + 1

        def stop_when_late(share: float, doing: str) -> None:
            if monotonic() > deadline:
                raise CancelledError

        with suppress(CancelledError):
            selection.result = work(stop_when_late)
    selection.result = selection.result or job_result("graph_answer", question, here_if_quick(work))


def _headline(selection: Selection, result: GraphResult, options: GraphOptions) -> None:
    words = sentence(
        result, selection.shown, options.target, lambda name: f":primary[{plain(name)}]"
    )
    st.subheader(words, anchor=False)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if selection.own_changes:
            st.badge("Your own choice of changes", color="blue", icon=":material/edit:")
        else:
            status_badge(result.status)
            if not METHODS[result.method].is_exact:
                st.badge(METHOD_TITLES[result.method], color="gray")
            elif result.status == Status.BEST_FOUND and (result.lower_bound or 1) > 1:
                st.badge(f"At least {result.lower_bound} changes are needed", color="gray")
        if result.label is not None and str(result.label) != str(result.before.predicted):
            label = plain(short(result.label))
            st.badge(f"The model is wrong here: the data says {label}", color="orange")
        if selection.loaded.is_synthetic:
            synthetic_badge()


def _hint(selection: Selection, frame: Frame, options: GraphOptions, whole: bool) -> str:
    hint = "Click a node to explain it. Click an edge to cut or restore it."
    if not whole and frame.neighbourhood_size > len(frame.places):
        hops = counted(selection.loaded.explainer.hops, "hop")
        hint += (
            f" Drawn: {len(frame.places)} of the {frame.neighbourhood_size:,} nodes within {hops}."
        )
    ends = {end for _, edge in selection.shown.changes for end in edge}
    if not whole and not frame.places.keys() >= set(
        map(selection.loaded.explainer.nodes.position, ends)
    ):
        hint += " Not every change fits in the picture."
    if (
        options["show_motif"]
        and selection.loaded.has_motifs
        and not selection.loaded.motif_of(selection.node)
    ):
        hint += " This node is in no motif."
    return hint


def _changes(selection: Selection, result: GraphResult, options: GraphOptions) -> None:
    changes = selection.shown.changes
    height: Any = 170 if len(changes) > 3 else "content"
    with st.container(height=height, border=False, gap="xsmall", key="graph_changes"):
        for verb, edge in changes[:_MOST_CHANGES_LISTED]:
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                icon = (
                    ":red[:material/content_cut:]" if verb == "remove" else ":green[:material/add:]"
                )
                st.markdown(f"{icon} {verb.capitalize()} {plain(edge_name(edge))}", width="stretch")
                if not selection.own_changes:
                    key = f"graph_refuse {edge}"
                    st.button("I can't do that", key=key, on_click=selection.protect, args=[edge])
        if len(changes) > _MOST_CHANGES_LISTED:
            st.caption(f"And {len(changes) - _MOST_CHANGES_LISTED:,} more, in the download.")
        if not changes:
            st.caption("No edge is changed.")

    stuck = result.status in (Status.IMPOSSIBLE, Status.NOT_FOUND)
    if stuck and METHODS[result.method].adds_edges and not options["allow_additions"]:
        st.button("Allow new edges too", icon=":material/add:", on_click=allow_additions)
    if selection.own_changes:
        st.button("Back to the answer", icon=":material/undo:", on_click=selection.by_hand.reset)
    if options.protected:
        st.button(
            f"Allow {counted(len(options.protected), 'refused change')} again",
            icon=":material/lock_open:",
            type="tertiary",
            on_click=selection.protected.reset,
        )


def _probabilities(before: Outcome, after: Outcome) -> None:
    def peak(name: Any) -> float:
        return max(before.probabilities[name], after.probabilities[name])

    likeliest = sorted(before.probabilities, key=peak)[-_MOST_CLASSES_CHARTED:]
    classes = [name for name in before.probabilities if name in likeliest]

    def bars(outcome: Outcome, colour: str, when: str) -> Trace:
        shares = [outcome.probabilities[label] for label in classes]
        return {
            "type": "bar",
            "orientation": "h",
            "x": shares,
            "text": [plain_label(f"{probability_text(share)} {when}") for share in shares],
            "textposition": "outside",
            "cliponaxis": False,
            "hoverinfo": "skip",
            "marker": {"color": colour},
        }

    traces = [bars(before, SLATE, "")]
    if after.size:
        traces = [bars(before, SLATE, "before"), bars(after, ACCENT, "after")]
    with st.container(gap="xsmall"):
        st.markdown("**The model's probabilities**")
        draw_chart(
            "graph_probabilities",
            "The probability of each class, before and after the changes",
            traces,
            height=10 + 52 * len(classes),
            margin={"r": 78, "t": 0, "b": 0},
            showlegend=False,
            bargap=0.25,
            xaxis={"range": [0, 1], "visible": False},
            yaxis={
                "autorange": "reversed",
                "tickvals": list(range(len(classes))),
                "ticktext": [f"{plain_label(short(name, 16))} " for name in classes],
                "tickfont": {"size": 14},
            },
        )


def _downloads(
    selection: Selection, result: GraphResult, options: GraphOptions, drawn: dict[str, Any]
) -> None:
    shown = selection.shown
    if selection.own_changes:
        table = result.to_frame([shown]).assign(method="by hand", status=None)
        notes = ["These changes were chosen by hand."]
    else:
        table, notes = result.to_frame(), [f"{result.status.in_words}."]
    if selection.loaded.is_synthetic:
        table["cfx_note"] = "synthetic data"
        notes.append("Synthetic data.")
    title = sentence(result, shown, options.target)
    with st.container(horizontal=True):
        for label, name, data in [
            ("Download answer", "answer.csv", lambda: to_csv_file(table)),
            (
                "Download picture",
                "answer.html",
                lambda: picture_file(drawn, title, " ".join(notes)),
            ),
        ]:
            st.download_button(
                label, data, name, icon=":material/download:", type="tertiary", on_click="ignore"
            )
