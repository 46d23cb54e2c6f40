"""Runs the page's searches: briefly at once, and in full as a job if that proves nothing."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TypeVar

import pandas as pd

from cfx_core.jobs import Progress, Work
from cfx_core.status import Status
from cfx_core.tabular import Bundle, Question, Result
from cfx_core.workers import here_if_quick, in_worker
from pages.parts.jobs import job_result
from pages.parts.memory import remembered
from pages.parts.record.refits import has_refits
from pages.parts.record.settings import Settings

T = TypeVar("T")

_QUICK_SECONDS = 0.5


@dataclass(frozen=True)
class Case:
    """The record on the page, the question about it, and the answer so far."""

    settings: Settings
    bundle: Bundle
    result: Result
    name: str  # the record's id, or else its row


def identify(bundle: Bundle, record: pd.Series, question: Question) -> Hashable:
    """A value that differs whenever the answer could."""
    return bundle.explainer, repr(record.to_dict()), repr(question)


def searching(question: Question, work: Work[T]) -> Work[T]:
    """Choose where `work` runs. A search longer than the usual goes straight to a worker."""
    return here_if_quick(work) if question.time_limit <= Question.time_limit else in_worker(work)


def ask(slot: str, bundle: Bundle, record: pd.Series, question: Question) -> Result:
    """The answer of a short search. If that proves nothing, the full one replaces it when done.

    Until the model has been retrained, the smallest answer stands in for a sturdy one.
    """
    question = replace(question, sturdy=question.sturdy and has_refits(bundle.explainer))
    explainer, inputs = bundle.explainer, identify(bundle, record, question)

    def briefly() -> Result:
        result = explainer.ask(record, replace(question, time_limit=_QUICK_SECONDS))
        return replace(result, question=replace(result.question, time_limit=question.time_limit))

    quick = remembered(slot, inputs, briefly)
    if quick.is_finished or quick.status not in (Status.BEST_FOUND, Status.NOT_FOUND):
        return quick

    def in_full(progress: Progress) -> Result:
        doing = "Looking for a smaller change" if quick.tweaks else "Still looking"
        return explainer.ask(record, question, lambda share, _: progress(share, doing))

    return job_result(slot, inputs, searching(question, in_full), wait_seconds=0) or quick
