"""Puts records' questions to a method. Every answer leaves through `_confirm`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import compress, islice
from time import perf_counter

import numpy as np
import pandas as pd

from cfx_core.clock import alarm
from cfx_core.errors import InputError
from cfx_core.status import Status
from cfx_core.tabular.data.space import Record, differs
from cfx_core.tabular.meter import UNITS_PER_SECOND, Meter
from cfx_core.tabular.methods.black_box.method import propose_black_box
from cfx_core.tabular.methods.black_box.scores import Asker
from cfx_core.tabular.methods.epsilon.method import index_pays, propose_epsilon
from cfx_core.tabular.methods.exact.method import propose_exact
from cfx_core.tabular.models.model import CallCount, Prediction
from cfx_core.tabular.models.predictor import Knowledge
from cfx_core.tabular.question.bounds import Limits
from cfx_core.tabular.question.costs import COSTS
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.question.question import (
    LEARNT_METHODS,
    TREE_METHODS,
    Proposal,
    Question,
    Task,
)
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.results import Result, Tweak, make_tweak
from cfx_core.tabular.trees.scoring import Scores

# The model may round a sum that is a hair past the line to the other side. Then aim further past.
_MARGINS = (1e-9, 1e-6, 1e-4)
# A 32-bit value that stays on a split may take whole trees to the other side in 64 bits.
_WIDE_MARGINS = (0.01, 0.03, 0.1, 0.3, 1.0)


@dataclass
class _Attempt:
    record: pd.Series
    question: Question
    goal: Goal
    limits: Limits
    seconds_left: float
    tally: CallCount
    proposal: Proposal = field(default_factory=Proposal)
    seemed_met: bool = False
    rejected: list[np.ndarray] = field(default_factory=list)


def answer(
    known: Knowledge, records: Iterable[Record], question: Question
) -> list[Result | InputError]:
    """A result for each record, or what is wrong with it. The model checks them in one call."""
    question = replace(question, method=known.method(question))
    outcomes: list[_Attempt | InputError] = []
    for record in records:
        try:
            outcomes.append(_attempt(known, known.space.as_series(record), question))
        except InputError as error:
            outcomes.append(error)
    attempts = [each for each in outcomes if isinstance(each, _Attempt)]
    rows = [row for each in attempts for row in (each.limits.record, *each.proposal.rows)]
    check = CallCount()
    predictions = iter(known.predict_each(np.array(rows), check))
    for each in attempts:
        each.tally.calls += check.calls
        each.tally.rows += check.calls * (1 + len(each.proposal.rows))
    return [
        _confirm(known, each, list(islice(predictions, 1 + len(each.proposal.rows))))
        if isinstance(each, _Attempt)
        else each
        for each in outcomes
    ]


def _attempt(known: Knowledge, record: pd.Series, question: Question) -> _Attempt:
    row, classes, target = known.encode(record), known.model.classes, question.target
    tally, started = CallCount(), perf_counter()
    if target is None and len(classes) == 2:
        outcome = _outcome(known, row, tally)
        target = next(each for each in classes if each != outcome)
    spent = perf_counter() - started
    goal = known.goal(target, question.min_probability)
    attempt = _Attempt(
        known.space.to_record(record, row, row),
        replace(question, target=goal.target),
        goal,
        Limits(known.space, question.rules, row),
        # Leave time for the model's own check.
        max(question.time_limit - 1.5 * known.seconds_to_predict, question.time_limit / 2),
        tally,
    )
    reads_trees = question.method in TREE_METHODS
    judge = known.copy.scores(goal) if reads_trees else known.asker(goal, Rules(), tally)
    started = perf_counter()  # making the first judge is set-up, outside the limit
    attempt.seemed_met = judge.shortfall(row[None])[0] == 0
    attempt.seconds_left -= spent + perf_counter() - started
    if not attempt.seemed_met:
        attempt.proposal = _propose(known, attempt, 0.0)
    return attempt


def _outcome(known: Knowledge, row: np.ndarray, tally: CallCount) -> object:
    """One of two classes. The copy answers far sooner than the model, unless it is a near thing."""
    for each in known.model.classes if known.can_prove else []:
        if known.copy.scores(Goal(each)).raised(_MARGINS[-1]).shortfall(row[None])[0] == 0:
            return each
    (prediction,) = known.predict_each(row[None], tally)
    if isinstance(prediction, InputError):
        raise prediction
    return prediction.outcome


def _propose(known: Knowledge, attempt: _Attempt, margin: float) -> Proposal:
    question, goal = attempt.question, attempt.goal
    method = _method(known, question)
    scores: Scores | Asker
    if question.method in TREE_METHODS:
        scores = reduce(
            Scores.without, attempt.rejected, known.scores(goal, question.rules).raised(margin)
        )
    else:
        scores = known.asker(goal, question.rules, attempt.tally)
    started, seconds = perf_counter(), attempt.seconds_left * 0.95
    if isinstance(scores, Asker):
        scores = replace(scores, margin=margin, deadline=started + seconds)
    with alarm(seconds) as rung:
        meter = Meter(question.time_limit * UNITS_PER_SECOND, rung)
        real_rows = partial(known.real_rows, goal.target)
        proposal = method(Task(question, goal, attempt.limits, scores, real_rows, meter))
    attempt.seconds_left -= perf_counter() - started
    return proposal


def _method(known: Knowledge, question: Question) -> Callable[[Task], Proposal]:
    """Any training or indexing happens here, before the clock starts."""
    if question.method == "epsilon":
        indexed = index_pays(known.copy, known.space, question.cost)
        return partial(propose_epsilon, positive=known.positive_paths(question.target, indexed))
    if question.method in LEARNT_METHODS:
        learnt = known.learnt(question.method, question.target, question.seed)
        return partial(propose_black_box, learnt=learnt)
    return propose_exact if question.method == "exact" else propose_black_box


def _confirm(known: Knowledge, attempt: _Attempt, predictions: list) -> Result | InputError:
    """Keep the rows that the user's own model and the rules accept, and say what is proven."""
    before, *after = predictions
    if isinstance(before, InputError):
        return before

    def result(status: Status, tweaks: list[Tweak], lower_bound: float | None = None) -> Result:
        moves = _moves(known, attempt, tweaks[0]) if tweaks else []
        return Result(
            status,
            tweaks,
            attempt.record,
            before,
            attempt.question,
            lower_bound,
            moves,
            attempt.proposal.fell_back,
            attempt.proposal.is_finished,
            attempt.tally.calls,
            attempt.tally.rows,
        )

    if attempt.goal.met_by(before):
        return result(Status.ALREADY_MET, [])
    rejected = [attempt.limits.record] if attempt.seemed_met else []
    while (
        known.can_prove and attempt.question.method in TREE_METHODS and len(attempt.rejected) < 20
    ):
        rejected += [
            row
            for row, each in zip(attempt.proposal.rows, after, strict=True)
            if isinstance(each, InputError) or not attempt.goal.met_by(each)
        ]
        if not rejected:
            break
        attempt.rejected += rejected
        attempt.proposal, attempt.seemed_met, rejected = _propose(known, attempt, 0.0), False, []
        after = known.predict_each(np.array(attempt.proposal.rows), attempt.tally)
    first = proposal = attempt.proposal
    valid = _accepted(known, attempt, proposal.rows, after)
    tweaks = _in_either_width(known, attempt, valid)
    if known.minds_width:
        attempt.limits = attempt.limits.clear_of_edges()
    for margin in _MARGINS + _WIDE_MARGINS * known.minds_width:
        if len(tweaks) == len(proposal.rows) and (proposal is not first or not attempt.seemed_met):
            break
        if tweaks and margin in _WIDE_MARGINS:
            break
        proposal = _propose(known, attempt, margin)
        after = known.predict_each(np.array(proposal.rows), attempt.tally)
        accepted = _accepted(known, attempt, proposal.rows, after)
        if accepted := _in_either_width(known, attempt, accepted):
            tweaks, attempt.proposal = accepted, proposal
    tweaks = tweaks or valid  # one that works in the table's own width is better than none
    is_proven = first.proven and known.can_prove
    if not tweaks:
        return result(Status.IMPOSSIBLE if is_proven and not first.rows else Status.NOT_FOUND, [])
    best = tweaks[0].cost
    if is_proven and first.rows and best <= _cost(attempt, first.rows[0]) * (1 + 1e-12):
        return result(Status.OPTIMAL, tweaks, best)
    bound = first.lower_bound if known.can_prove else None
    return result(Status.BEST_FOUND, tweaks, bound and min(bound, best))


def _moves(known: Knowledge, attempt: _Attempt, best: Tweak) -> list[Tweak]:
    """The agent's way to `best`, with the model's own prediction after each move."""
    if attempt.question.method != "rl" or attempt.proposal.fell_back:
        return []
    end = known.space.encode(best.record)
    *way, _ = min(attempt.proposal.paths, key=lambda path: differs(end, path[-1]).sum())
    predictions = known.predict(np.array(way), attempt.tally) if way else []
    tweak = partial(make_tweak, attempt.record, attempt.limits, attempt.question.cost)
    return [*map(tweak, way, predictions), best]


def _cost(attempt: _Attempt, row: np.ndarray) -> float:
    return float(COSTS[attempt.question.cost](attempt.limits, row[None])[0])


def _accepted(
    known: Knowledge, attempt: _Attempt, rows: list[np.ndarray], predictions: list
) -> list[Tweak]:
    tweaks = [
        make_tweak(attempt.record, attempt.limits, attempt.question.cost, row, prediction)
        for row, prediction in zip(rows, predictions, strict=True)
        if isinstance(prediction, Prediction)
        and attempt.goal.met_by(prediction)
        and _keeps_rules(known, attempt, row)
    ]
    return sorted(tweaks, key=lambda tweak: round(tweak.cost, 10))


def _in_either_width(known: Knowledge, attempt: _Attempt, tweaks: list[Tweak]) -> list[Tweak]:
    if not (known.minds_width and tweaks):
        return tweaks
    rows = np.array([known.space.encode(tweak.record) for tweak in tweaks])
    return list(compress(tweaks, known.meet_when_widened(rows, attempt.goal, attempt.tally)))


def _keeps_rules(known: Knowledge, attempt: _Attempt, row: np.ndarray) -> bool:
    least = attempt.question.rules.min_typicality
    typicality = known.typicality(attempt.goal.target) if least else None
    is_typical = typicality is None or typicality.of(row[None])[0] >= least
    return bool(is_typical and attempt.limits.allows(row[None])[0])
