"""The one exit of every answer: check it with the user's model, retry, and set the status."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice

import numpy as np

from cfx_core.errors import InputError
from cfx_core.status import Status
from cfx_core.tabular.attempt import Attempt
from cfx_core.tabular.data.space import differs
from cfx_core.tabular.methods.base import Proposal
from cfx_core.tabular.models.model import CallCount, Prediction
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.question.costs import COSTS
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.results import Result, Tweak, make_tweak

_MOST_NEAR_TIES = 20
_SMALL_MARGINS = (1e-9, 1e-6, 1e-4)
# A 32-bit value that stays on a split may take whole trees to the other side in 64 bits.
_WIDE_MARGINS = (0.01, 0.03, 0.1, 0.3, 1.0)

_Verdicts = Sequence[Prediction | InputError]


@dataclass(frozen=True)
class _Checked:
    """A proposal, and what the model and the rules make of it."""

    proposal: Proposal
    rejected: list[np.ndarray]  # rows that do not meet the goal after all
    valid: list[Tweak]  # the cheapest first
    portable: list[Tweak]  # those of `valid` that also hold when read back from a file, in 64 bits
    is_complete: bool  # every row of the proposal is among those


def answer(predictor: Predictor, attempts: Sequence[Attempt]) -> list[Result | InputError]:
    """A result for each attempt, or why the model cannot score its record.

    One call of the model checks all the records and their first proposals.
    """
    proposals = [Proposal() if each.seems_met else each.propose() for each in attempts]
    rows = [[each.bounds.record, *own.rows] for each, own in zip(attempts, proposals, strict=True)]
    shared = CallCount()
    verdicts = iter(predictor.predict_each(np.array([row for own in rows for row in own]), shared))
    results: list[Result | InputError] = []
    for attempt, proposal, own in zip(attempts, proposals, rows, strict=True):
        attempt.count.calls += shared.calls
        attempt.count.rows += shared.calls * len(own)
        before, *after = islice(verdicts, len(own))
        if isinstance(before, InputError):
            results.append(before)
        else:
            results.append(_verify(attempt, proposal, before, after))
    return results


def meet_goal(predictor: Predictor, rows: np.ndarray, goal: Goal) -> np.ndarray:
    """The model's own verdict on each row, for the follow-ups that show values without a search."""
    verdicts = predictor.predict_each(rows)
    return np.array([isinstance(each, Prediction) and goal.met_by(each) for each in verdicts], bool)


def _verify(attempt: Attempt, proposal: Proposal, before: Prediction, after: _Verdicts) -> Result:
    if attempt.goal.met_by(before):
        return _result(attempt, proposal, before, Status.ALREADY_MET, [])
    checked = _check(attempt, proposal, after)
    if attempt.seems_met:  # a near tie, which the model has settled the other way
        checked = replace(checked, rejected=[attempt.bounds.record], is_complete=False)
    nearest = _retry_past_near_ties(attempt, checked) if attempt.method.can_prove else checked
    final = _retry_with_margins(attempt, nearest)
    tweaks = final.portable or final.valid
    status, lower_bound = _status(attempt, nearest.proposal, tweaks)
    return replace(
        _result(attempt, final.proposal, before, status, tweaks), lower_bound=lower_bound
    )


# Step 1: check


def _check(attempt: Attempt, proposal: Proposal, verdicts: _Verdicts | None = None) -> _Checked:
    """Hold a proposal to the model, whose `verdicts` may be known already, and to the rules."""
    if verdicts is None:
        verdicts = attempt.method.predictor.predict_each(np.array(proposal.rows), attempt.count)
    valid, rejected = [], []
    for row, verdict in zip(proposal.rows, verdicts, strict=True):
        if isinstance(verdict, InputError) or not attempt.goal.met_by(verdict):
            rejected.append(row)
        elif _keeps_rules(attempt, row):
            valid.append(_tweak(attempt, row, verdict))
    valid.sort(key=lambda tweak: round(tweak.cost, 10))
    portable = _holding_in_64_bits(attempt, valid)
    return _Checked(proposal, rejected, valid, portable, len(portable) == len(proposal.rows))


def _keeps_rules(attempt: Attempt, row: np.ndarray) -> bool:
    typical = attempt.method.reference.required_typicality(attempt.goal, attempt.question.rules)
    is_typical = typical is None or typical[0].of(row[None])[0] >= typical[1]
    return bool(is_typical and attempt.bounds.allows(row[None])[0])


def _holding_in_64_bits(attempt: Attempt, tweaks: list[Tweak]) -> list[Tweak]:
    predictor = attempt.method.predictor
    if not (predictor.minds_width and tweaks):
        return tweaks
    rows = np.array([predictor.space.encode(tweak.record) for tweak in tweaks])
    predictions = predictor.model.predict(predictor.space.widened(rows), attempt.count)
    as_shown, as_stored = np.reshape([attempt.goal.met_by(each) for each in predictions], (2, -1))
    return list(compress(tweaks, as_shown & as_stored))


# Step 2: retry


def _retry_past_near_ties(attempt: Attempt, checked: _Checked) -> _Checked:
    """Search again without just what the model has rejected, so that a proof still holds."""
    rejected: list[np.ndarray] = []
    while checked.rejected and len(rejected) < _MOST_NEAR_TIES and attempt.work_left > 0:
        rejected += checked.rejected
        again = _check(attempt, attempt.propose(rejected=rejected))
        is_cut_short = not (again.proposal.rows or again.proposal.proven)
        if is_cut_short or (checked.valid and not again.valid):
            break
        checked = again
    return checked


def _retry_with_margins(attempt: Attempt, checked: _Checked) -> _Checked:
    """While some row fails, aim further and further past the model's line."""
    margins: tuple[float, ...] = _SMALL_MARGINS
    if attempt.method.predictor.minds_width:
        margins, attempt.bounds = margins + _WIDE_MARGINS, attempt.bounds.clear_of_splits()
    best = last = checked
    for margin in margins:
        is_enough = best.portable and margin in _WIDE_MARGINS
        if last.is_complete or is_enough:
            break
        last = _check(attempt, attempt.propose(least_margin=margin))
        if last.portable or (last.valid and not best.valid):
            best = last
    return best


# Step 3: set the status


def _status(
    attempt: Attempt, nearest: Proposal, tweaks: list[Tweak]
) -> tuple[Status, float | None]:
    """The status and the lower bound. Only `nearest`, which aimed at the line, can prove."""
    is_proven = nearest.proven and attempt.method.can_prove
    if not tweaks:
        return Status.IMPOSSIBLE if is_proven and not nearest.rows else Status.NOT_FOUND, None
    cost = tweaks[0].cost
    if is_proven and nearest.rows:
        (least,) = COSTS[attempt.question.cost](attempt.bounds, nearest.rows[0][None])
        if cost <= least * (1 + 1e-12):
            return Status.OPTIMAL, cost
    if nearest.lower_bound is None or not attempt.method.can_prove:
        return Status.BEST_FOUND, None
    return Status.BEST_FOUND, min(nearest.lower_bound, cost)


def _result(
    attempt: Attempt, proposal: Proposal, before: Prediction, status: Status, tweaks: list[Tweak]
) -> Result:
    moves = _moves(attempt, proposal.paths, tweaks[0]) if tweaks and proposal.paths else []
    return Result(
        status=status,
        tweaks=tweaks,
        record=attempt.record,
        prediction=before,
        question=attempt.question,
        moves=moves,
        fell_back=proposal.fell_back,
        is_finished=proposal.is_finished,
        timed_out=attempt.timed_out,
        outliers=attempt.method.predictor.space.outliers(attempt.bounds.record),
        model_calls=attempt.count.calls,
        model_rows=attempt.count.rows,
    )


def _moves(attempt: Attempt, paths: list[list[np.ndarray]], best: Tweak) -> list[Tweak]:
    """The agent's way to `best`, with the model's own prediction after each move."""
    predictor = attempt.method.predictor
    end = predictor.space.encode(best.record)
    *way, _ = min(paths, key=lambda path: differs(end, path[-1]).sum())
    predictions = predictor.predict(np.array(way), attempt.count)
    return [*(_tweak(attempt, *move) for move in zip(way, predictions, strict=True)), best]


def _tweak(attempt: Attempt, row: np.ndarray, prediction: Prediction) -> Tweak:
    return make_tweak(attempt.record, attempt.bounds, attempt.question.cost, row, prediction)
