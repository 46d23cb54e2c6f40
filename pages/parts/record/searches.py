"""Runs the page's searches: briefly at once, and in full as a job if that proves nothing."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TypeVar

import pandas as pd
import streamlit as st

from cfx_core.jobs import Progress, Work
from cfx_core.status import TIMED_OUT, Status
from cfx_core.tabular import Bundle, Question, Result
from cfx_core.workers import here_if_quick, in_worker
from pages.parts.jobs import job_result, offer_to_repeat
from pages.parts.memory import remembered
from pages.parts.record.refits import has_refits
from pages.parts.record.settings import Settings

T = TypeVar("T")

ANSWER = "record_answer"  # the slot of the page's own question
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


def ask(bundle: Bundle, record: pd.Series, question: Question) -> Result:
    """The answer of a short search. If that proves nothing, the full one replaces it when done.

    Until the model has been retrained, the smallest answer stands in for a sturdy one.
    """
    question = replace(question, sturdy=question.sturdy and has_refits(bundle.explainer))
    explainer, inputs = bundle.explainer, identify(bundle, record, question)

    def briefly() -> tuple[Result, bool]:
        result = explainer.ask(record, replace(question, time_limit=_QUICK_SECONDS))
        is_open = result.status in (Status.BEST_FOUND, Status.NOT_FOUND) and not result.is_finished
        # Where the clock ended it, the search goes on in full: there is no need to say so yet.
        as_asked = replace(result.question, time_limit=question.time_limit)
        return replace(result, question=as_asked, timed_out=False), is_open or result.timed_out

    quick, goes_on = remembered(ANSWER, inputs, briefly)
    if not goes_on:
        return quick

    def in_full(progress: Progress) -> Result:
        doing = "Looking for a smaller change" if quick.tweaks else "Still looking"
        return explainer.ask(record, question, lambda share, _: progress(share, doing))

    return job_result(ANSWER, inputs, searching(question, in_full), wait_seconds=0) or quick


def note_if_timed_out(timed_out: bool, slot: str) -> None:
    """If the clock ended the search in this `slot`, say so, and offer to search again."""
    if timed_out:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.caption(f":material/timer: {TIMED_OUT}", width="content")
            offer_to_repeat(slot, "Ask again")
