"""Puts records' questions to a method. Every answer leaves through `_confirm`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from time import perf_counter

import numpy as np
import pandas as pd

from cfx_core.clock import alarm
from cfx_core.errors import InputError
from cfx_core.status import Status
from cfx_core.tabular.costs import COSTS
from cfx_core.tabular.epsilon.method import index_pays, propose_epsilon
from cfx_core.tabular.exact.method import propose_exact
from cfx_core.tabular.goals import Goal, make_goal
from cfx_core.tabular.knowledge import Knowledge
from cfx_core.tabular.limits import Limits
from cfx_core.tabular.meter import UNITS_PER_SECOND, Meter
from cfx_core.tabular.models.model import Prediction
from cfx_core.tabular.results import Result, Tweak, make_tweak
from cfx_core.tabular.space import Record
from cfx_core.tabular.task import Proposal, Question, Task

# The model may round a sum that is a hair past the line to the other side. Then aim further past.
_MARGINS = (1e-9, 1e-6, 1e-4)


@dataclass
class _Attempt:
    record: pd.Series
    question: Question
    goal: Goal
    limits: Limits
    seconds_left: float
    proposal: Proposal
    seemed_met: bool = False


def answer(
    known: Knowledge, records: Iterable[Record], question: Question
) -> list[Result | InputError]:
    """A result for each record, or what is wrong with it. The model checks them in one call."""
    outcomes: list[_Attempt | InputError] = []
    for record in records:
        try:
            outcomes.append(_attempt(known, known.space.as_series(record), question))
        except InputError as error:
            outcomes.append(error)
    attempts = [each for each in outcomes if isinstance(each, _Attempt)]
    rows = [row for each in attempts for row in (each.limits.record, *each.proposal.rows)]
    predictions = iter(known.predict(np.array(rows)) if rows else [])
    return [
        _confirm(known, each, list(islice(predictions, 1 + len(each.proposal.rows))))
        if isinstance(each, _Attempt)
        else each
        for each in outcomes
    ]


def _attempt(known: Knowledge, record: pd.Series, question: Question) -> _Attempt:
    row, classes, target = known.encode(record), known.model.classes, question.target
    if target is None and len(classes) == 2:
        target = next(each for each in classes if each != _outcome(known, row))
    goal = make_goal(classes, target, question.min_probability)
    attempt = _Attempt(
        known.space.to_record(record, row, row),
        replace(question, target=goal.target),
        goal,
        Limits(known.space, question.rules, row),
        # Leave time for the model's own check.
        max(question.time_limit - 1.5 * known.seconds_to_predict, question.time_limit / 2),
        Proposal(),
    )
    attempt.seemed_met = known.copy.scores(goal).shortfall(row[None])[0] == 0
    if not attempt.seemed_met:
        attempt.proposal = _propose(known, attempt, 0.0)
    return attempt


def _outcome(known: Knowledge, row: np.ndarray) -> object:
    """One of two classes. The copy answers far sooner than the model, unless it is a near thing."""
    for each in known.model.classes if known.can_prove else []:
        if known.copy.scores(Goal(each)).raised(_MARGINS[-1]).shortfall(row[None])[0] == 0:
            return each
    return known.predict(row[None])[0].outcome


def _propose(known: Knowledge, attempt: _Attempt, margin: float) -> Proposal:
    question, target = attempt.question, attempt.goal.target
    method: Callable[[Task], Proposal] = propose_exact
    if question.method == "epsilon":
        indexed = index_pays(known.copy, known.space, question.cost)
        method = partial(propose_epsilon, positive=known.positive_paths(target, indexed))
    scores = known.scores(attempt.goal, question.rules).raised(margin)
    started = perf_counter()
    with alarm(attempt.seconds_left * 0.95) as rung:
        meter = Meter(question.time_limit * UNITS_PER_SECOND, rung)
        real_rows = partial(known.real_rows, target)
        proposal = method(Task(question, attempt.goal, attempt.limits, scores, real_rows, meter))
    attempt.seconds_left -= perf_counter() - started
    return proposal


def _confirm(known: Knowledge, attempt: _Attempt, predictions: list[Prediction]) -> Result:
    """Keep the rows that the user's own model and the rules accept, and say what is proven."""
    before, *after = predictions
    result = partial(Result, record=attempt.record, prediction=before, question=attempt.question)
    if attempt.goal.met_by(before):
        return result(Status.ALREADY_MET, [])
    first = proposal = attempt.proposal
    tweaks = _accepted(known, attempt, proposal.rows, after)
    for margin in _MARGINS:
        if len(tweaks) == len(proposal.rows) and (proposal is not first or not attempt.seemed_met):
            break
        proposal = _propose(known, attempt, margin)
        after = known.predict(np.array(proposal.rows)) if proposal.rows else []
        tweaks = _accepted(known, attempt, proposal.rows, after) or tweaks
    is_proven = first.proven and known.can_prove
    if not tweaks:
        return result(Status.IMPOSSIBLE if is_proven and not first.rows else Status.NOT_FOUND, [])
    best = tweaks[0].cost
    if is_proven and first.rows and best <= _cost(attempt, first.rows[0]) * (1 + 1e-12):
        return result(Status.OPTIMAL, tweaks, lower_bound=best)
    bound = first.lower_bound if known.can_prove else None
    return result(Status.BEST_FOUND, tweaks, lower_bound=bound and min(bound, best))


def _cost(attempt: _Attempt, row: np.ndarray) -> float:
    return float(COSTS[attempt.question.cost](attempt.limits, row[None])[0])


def _accepted(
    known: Knowledge, attempt: _Attempt, rows: list[np.ndarray], predictions: list[Prediction]
) -> list[Tweak]:
    tweaks = [
        make_tweak(attempt.record, attempt.limits, attempt.question.cost, row, prediction)
        for row, prediction in zip(rows, predictions, strict=True)
        if attempt.goal.met_by(prediction) and _keeps_rules(known, attempt, row)
    ]
    return sorted(tweaks, key=lambda tweak: round(tweak.cost, 10))


def _keeps_rules(known: Knowledge, attempt: _Attempt, row: np.ndarray) -> bool:
    least = attempt.question.rules.min_typicality
    typicality = known.typicality(attempt.goal.target) if least else None
    is_typical = typicality is None or typicality.of(row[None])[0] >= least
    return bool(is_typical and attempt.limits.allows(row[None])[0])
