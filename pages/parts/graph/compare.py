"""The Compare tab: the other equally small answers, and every method on this node."""

import streamlit as st

from cfx_core.graph.methods import EXACT, METHODS
from cfx_core.graph.result import GraphResult, Outcome
from cfx_core.jobs import Progress
from cfx_core.status import TIMED_OUT, Status
from cfx_core.text import capital
from cfx_core.workers import here_if_quick
from pages.parts.graph.options import GraphOptions, set_option
from pages.parts.graph.scene import neighbourhood_frame, scene
from pages.parts.graph.selection import Selection
from pages.parts.graph.view import graph_view
from pages.parts.graph.words import METHOD_TITLES, changes_in_words, probability_text, short_names
from pages.parts.jobs import job_result
from pages.parts.text import plain, status_badge

_MOST_ANSWERS = 10
_MOST_CHANGES_DRAWN = 8  # larger answers show only where they meet the picture


def compare_tab(selection: Selection, options: GraphOptions) -> None:
    """Put the question to every method, and draw their answers side by side."""
    if selection.result is None:
        return
    if selection.result.status == Status.ALREADY_MET:
        st.markdown("The node has that class already, so no method needs to change anything.")
        return
    explainer, node = selection.loaded.explainer, selection.node_id
    questions = {method: options.for_method(method) for method in METHOD_TITLES}
    questions[EXACT.name]["alternatives"] = _MOST_ANSWERS + 1
    if selection.failed_removal:  # as in the answer above
        questions[EXACT.name]["allow_additions"] = True

    def work(progress: Progress) -> list[GraphResult]:
        results: list[GraphResult] = []

        def report(share: float, doing: str) -> None:
            title = list(METHOD_TITLES.values())[len(results)]
            progress((len(results) + share) / len(questions), f"Asking {title}")

        for keywords in questions.values():
            results.append(explainer.explain(node, progress=report, **keywords))
        return results

    inputs = (selection.loaded.key, node, repr(questions))
    results = job_result("graph_compare", inputs, here_if_quick(work))
    if results is None:
        return
    st.subheader("Every method on this node", anchor=False)
    if questions[EXACT.name]["allow_additions"]:
        st.caption("The exact search may add edges here. The other methods can only remove them.")
    drawable = [result.after for result in results if result.after.size <= _MOST_CHANGES_DRAWN]
    frame = neighbourhood_frame(selection.loaded, selection.node, drawable, selection.frame)
    with st.container(horizontal=True):
        for result in results:
            with st.container(border=True, width=360, height="stretch", gap="xsmall"):
                st.markdown(
                    f"**{METHOD_TITLES[result.method]}**", help=METHODS[result.method].summary
                )
                drawn = scene(selection.loaded, frame, selection.node, result.after, small=True)
                graph_view(drawn, key=f"graph_view_{result.method}")
                st.markdown(_summary(result))
                status_badge(result.status)
                if result.timed_out:
                    st.caption(TIMED_OUT)
    _other_answers(selection, results[0])


def _summary(result: GraphResult) -> str:
    took = f"{result.seconds * 1000:,.0f} ms"
    if not result.answers:
        return f"No answer · {took}"
    size = f"**{capital(changes_in_words(result.after, most_named=0))}**"
    return f"{size} to reach {plain(_class_name(result.after))} · {took}"


def _other_answers(selection: Selection, result: GraphResult) -> None:
    if not result.answers:
        return
    st.subheader("Equally small answers", anchor=False)
    if len(result.answers) > _MOST_ANSWERS:
        st.caption(f"There are more than these {_MOST_ANSWERS}. The surest comes first.")
    elif len(result.answers) > 1:
        st.caption("The surest comes first.")
    elif result.status == Status.OPTIMAL:
        st.caption("The search met no other.")
    with st.container(gap="xsmall"):
        for number, answer in enumerate(result.answers[:_MOST_ANSWERS]):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button(
                    "Show above",
                    key=f"graph_show_{number}",
                    disabled=answer.changes == selection.shown.changes,
                    on_click=_show,
                    args=[selection, answer],
                )
                words = changes_in_words(answer, spell=selection.loaded.short_name, most_named=6)
                chance = probability_text(answer.probabilities[answer.predicted])
                st.markdown(
                    plain(f"{capital(words)}: {_class_name(answer)} ({chance})"),
                    width="stretch",
                )


def _show(selection: Selection, answer: Outcome) -> None:
    set_option("method", EXACT.name)  # whose answer it is, and whose status it has
    selection.show([edge for _, edge in answer.changes])


def _class_name(outcome: Outcome) -> str:
    return short_names(outcome.probabilities)[outcome.predicted]
