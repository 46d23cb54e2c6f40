"""The one exit for every method: check with the model, retry, set the status."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cfx_core.budget import Budget
from cfx_core.graph.models.scorers import WholeGraphScorer
from cfx_core.graph.neighbourhood import NOTHING, are_edges
from cfx_core.graph.question import Proposal, Question
from cfx_core.status import Status


class ConfirmedEdits(NamedTuple):
    """A set of edits that works, and the node's logits from the model on the whole edited graph."""

    edits: np.ndarray
    logits: np.ndarray


class GraphVerdict(NamedTuple):
    """What is left of a proposal once the model has checked it."""

    status: Status
    confirmed: list[ConfirmedEdits]  # best first
    lower_bound: int | None  # as in `Proposal`


def verify(
    question: Question,
    proposal: Proposal,
    budget: Budget,
    search_again: Callable[[Question], Proposal] | None,
) -> GraphVerdict:
    """Keep only what the model confirms, and say how good it is.

    Args:
        question: What was asked.
        proposal: What the method claims.
        budget: Once its time is up, checking stops at the first set of edits that works.
        search_again: Runs the method again. None for a method whose proposals are only guesses.

    Returns:
        The status, the confirmed edits, and the size below which nothing works.
    """
    confirmed = _check_with_model(question, proposal, budget)

    is_rejected = bool(proposal.edit_sets) and not confirmed
    if is_rejected and search_again and question.scorer.is_local:
        # The search was misled by scoring only the neighbourhood, so its proof is void too.
        whole_graph = WholeGraphScorer(question.classifier, question.node)
        proposal = search_again(replace(question, scorer=whole_graph))
        confirmed = _check_with_model(question, proposal, budget)

    return GraphVerdict(_status(confirmed, proposal.lower_bound), confirmed, proposal.lower_bound)


def _check_with_model(
    question: Question, proposal: Proposal, budget: Budget
) -> list[ConfirmedEdits]:
    confirmed: list[ConfirmedEdits] = []
    for edits in proposal.edit_sets:
        if confirmed and not budget.left:
            break
        if _are_allowed(question, edits):
            logits = question.classifier.logits_after(question.node, edits)
            if question.is_met(logits):
                confirmed.append(ConfirmedEdits(edits, logits))
    return confirmed


def _are_allowed(question: Question, edits: np.ndarray) -> bool:
    if not set(edits.tolist()).isdisjoint(question.protected.tolist()):
        return False
    return question.allows_additions or bool(
        are_edges(question.classifier.graph, NOTHING, edits).all()
    )


def _status(confirmed: list[ConfirmedEdits], lower_bound: int | None) -> Status:
    if not confirmed:
        return Status.IMPOSSIBLE if lower_bound is None else Status.NOT_FOUND
    size = len(confirmed[0].edits)
    return Status.OPTIMAL if size == lower_bound else Status.BEST_FOUND
