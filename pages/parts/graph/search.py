"""Finds the answer for a selection: with removals alone and then, if none works, with new edges."""

from collections.abc import Mapping
from concurrent.futures import CancelledError
from time import thread_time
from typing import Any

from cfx_core.graph.methods import METHODS
from cfx_core.graph.result import GraphResult
from cfx_core.jobs import Progress
from cfx_core.status import Status
from cfx_core.workers import here_if_quick
from pages.parts.graph.selection import Selection
from pages.parts.jobs import job_result
from pages.parts.memory import remembered

# Most searches need less of the processor than this, and so never wait their turn as a job.
_QUICK_SECONDS = 0.75


def find_answer(selection: Selection, keywords: Mapping[str, Any], *, adds_if_stuck: bool) -> None:
    """Set the selection's `result`, or draw the search's progress.

    Args:
        selection: Has the graph and the node.
        keywords: For `explain`.
        adds_if_stuck: Whether to ask again with new edges where no removal is found.
    """
    question = (selection.node_id, adds_if_stuck, *keywords.items())
    if question != selection.question:
        selection.start_question(question)
    if selection.result:
        return
    result = _search(selection, "answer", keywords)
    if result and adds_if_stuck and could_add_edges(result, keywords):
        selection.failed_removal = result
        result = _search(selection, "additions", {**keywords, "allow_additions": True})
    selection.result = result


def could_add_edges(result: GraphResult, keywords: Mapping[str, Any]) -> bool:
    """Whether the search with these `keywords` found nothing, and new edges are yet to be tried."""
    return (
        result.status in (Status.IMPOSSIBLE, Status.NOT_FOUND)
        and METHODS[result.method].adds_edges
        and not keywords.get("allow_additions")
    )


def _search(selection: Selection, name: str, keywords: Mapping[str, Any]) -> GraphResult | None:
    explainer, node = selection.loaded.explainer, selection.node_id

    def work(progress: Progress) -> GraphResult:
        return explainer.explain(node, progress=progress, **keywords)

    def work_if_quick() -> GraphResult | None:
        deadline = thread_time() + _QUICK_SECONDS

        def stop_when_late(share: float, doing: str) -> None:
            if thread_time() > deadline:
                raise CancelledError

        try:
            return work(stop_when_late)
        except CancelledError:
            return None

    slot, inputs = f"{selection.page}_{name}", (selection.loaded.key, node, *keywords.items())
    return remembered(slot, inputs, work_if_quick) or job_result(slot, inputs, here_if_quick(work))
