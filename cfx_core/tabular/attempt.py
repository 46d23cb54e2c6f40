"""Puts the question about one record to a method, as often as its time limit allows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cfx_core import jobs
from cfx_core.budget import Budget
from cfx_core.jobs import Progress
from cfx_core.tabular.data.space import Record
from cfx_core.tabular.methods.base import (
    WORK_PER_SECOND,
    EncodedQuestion,
    Method,
    Proposal,
)
from cfx_core.tabular.models.model import CallCount
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.goal import Goal, make_goal
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.question.rules import Rules

_CLEAR_MARGIN = 1e-4  # by which CFX's copy is sure to agree with the model
_SHARE_FOR_A_RETRY = 0.15  # of the allowance, even if that has been spent


class Attempt:
    """One record's question on its way to a result. Making it refuses a record that is unfit.

    Attributes:
        record: As it was given, in the model's spellings.
        question: With its target and method filled in.
        count: The calls of the model for this record so far.
        seems_met: Whether the method's own scores say that the record needs no change.
        work_left: Of the question's allowance, which its searches share.
        timed_out: Whether the clock has ended any search for it.
    """

    def __init__(
        self, method: Method, record: Record, question: Question, progress: Progress
    ) -> None:
        self.method, self.count, self.progress = method, CallCount(), progress
        predictor, limit = method.predictor, question.time_limit
        self.work_left, self.timed_out = limit * WORK_PER_SECOND, False
        record = predictor.space.as_series(record)
        row = predictor.encode(record)
        self.record = predictor.space.to_record(record, row, row)
        self.bounds = Bounds(predictor.space, question.rules, row)
        # Leave time for the model's own check of the answer.
        self._seconds_left = max(limit - 1.5 * predictor.seconds_per_call, limit / 2)

        started, target = jobs.search_clock(), question.target
        if target is None and len(predictor.model.classes) == 2:
            target = self._other_class(row)
        self._charge_since(started)
        self.goal = make_goal(predictor.model, target, question.min_probability)
        self.question = replace(question, target=self.goal.target, method=method.name)

        scores = method.scores(self.goal, Rules(), self.count)  # set-up, outside the time limit
        started = jobs.search_clock()
        self.seems_met = bool(scores.passes(row[None])[0])
        self._charge_since(started)

    def _other_class(self, row: np.ndarray) -> object:
        """CFX's copy tells far sooner than the model itself, unless it is a near tie."""
        first, second = self.method.predictor.model.classes
        if self.method.can_prove:
            for own, other in ((first, second), (second, first)):
                clear = self.method.scores(
                    Goal(own), Rules(), self.count, least_margin=_CLEAR_MARGIN
                )
                if clear.passes(row[None])[0]:
                    return other
        return (
            second if self.method.predictor.predict_one(row, self.count).outcome == first else first
        )

    def _charge_since(self, started: float) -> None:
        self._seconds_left -= jobs.search_clock() - started

    def propose(self, least_margin: float = 0.0, rejected: Sequence[np.ndarray] = ()) -> Proposal:
        """Run the method in the time that is left. The arguments are those of `Method.scores`."""
        self.method.prepare(self.question, self.progress)
        question = self.encoded(least_margin, rejected)
        started = jobs.search_clock()
        with question.budget.with_alarm():
            proposal = self.method.propose(question)
        self._charge_since(started)
        self.work_left -= question.budget.spent
        self.timed_out |= question.budget.timed_out
        return proposal

    def encoded(
        self, least_margin: float = 0.0, rejected: Sequence[np.ndarray] = ()
    ) -> EncodedQuestion:
        """The question as a method takes it. Its budget runs from now."""
        method, question = self.method, self.question
        scores = method.scores(
            self.goal, question.rules, self.count, least_margin=least_margin, rejected=rejected
        )
        work = max(self.work_left, _SHARE_FOR_A_RETRY * question.time_limit * WORK_PER_SECOND)
        return EncodedQuestion(
            **vars(question),
            goal=self.goal,
            bounds=self.bounds,
            scores=scores,
            target_rows=partial(method.reference.target_rows, self.goal.target),
            budget=Budget(work, 0.95 * self._seconds_left, self.progress),
        )
