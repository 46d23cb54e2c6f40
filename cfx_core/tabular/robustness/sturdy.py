"""`sturdy=True`: the smallest change that retrained models are likely to accept too.

The model itself must accept the answer, and a committee of refits must on average, by a margin. The
margin is set from how much the members disagree, so it is wide just where retraining changes much.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cfx_core.errors import InputError
from cfx_core.status import Status
from cfx_core.tabular.attempt import Attempt
from cfx_core.tabular.cache import Cache
from cfx_core.tabular.copies import ModelCopy
from cfx_core.tabular.linear.copy import LinearCopy
from cfx_core.tabular.methods.base import Method, TreeMethod
from cfx_core.tabular.methods.black_box.method import PlainSearch
from cfx_core.tabular.methods.black_box.scores import ModelScores
from cfx_core.tabular.methods.exact.method import ExactSearch
from cfx_core.tabular.methods.linear.method import LinearSearch
from cfx_core.tabular.methods.reference import OUTCOMES_KEPT
from cfx_core.tabular.models.model import CallCount
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.models.trees import Link
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.results import Result
from cfx_core.tabular.robustness.refits import Refits
from cfx_core.tabular.trees.copy import Committee
from cfx_core.tabular.verify import answer

# Standard deviations of the members' margins, by which their mean is to be past the line.
# Votes have the lightest tails. Trees step past their line; other searches stop right on it.
_DEVIATIONS_OF_VOTES, _DEVIATIONS_OF_SUMS, _DEVIATIONS_ON_THE_LINE = 1.7, 2.0, 2.3
_ROUNDS = 4  # searches, which share the time limit
_NEAR_ROWS = 100
_LEAST_GROWTH = 1.2
_NEARLY = 0.9  # of the wanted margin, which is not worth another search

Ask = Callable[[Method], Result]


class SturdySearch:
    """Made once for a model and its refits.

    Args:
        method: The model's default method.
        refits: Of these it uses only the committee.
    """

    def __init__(self, method: Method, refits: Refits) -> None:
        self._method, self._members = method, [each.model for each in refits.committee]
        self._copies: list[Any] = [
            each for each in self._members if not isinstance(each, Predictor)
        ]
        self._sample_margins: Cache[np.ndarray] = Cache(OUTCOMES_KEPT)
        self._copy: ModelCopy | None = None  # with the committee, if all of them can be read
        if len(self._copies) < len(self._members):
            return
        if isinstance(method, TreeMethod):
            self._copy = method.trees.with_committee(self._copies, method.predictor.space)
            are_votes = method.trees.link is Link.IDENTITY and method.trees.classes
            self._deviations = _DEVIATIONS_OF_VOTES if are_votes else _DEVIATIONS_OF_SUMS
        elif isinstance(method, LinearSearch):
            self._copy = replace(method.copy, committee=self._copies)
            self._deviations = _DEVIATIONS_ON_THE_LINE

    def answer(self, attempt: Attempt) -> Result:
        """Search a few times for the attempt's record, each time with a share of its time limit."""
        question, rounds = attempt.question, []

        def ask(method: Method) -> Result:
            share = replace(question, time_limit=question.time_limit / _ROUNDS)
            again = Attempt(method, attempt.record, share, attempt.progress)
            (result,) = answer(method.predictor, [again])
            if isinstance(result, InputError):
                raise result
            rounds.append(result)
            return result

        is_hidden = isinstance(self._copy, LinearCopy) and not self._copy.can_score(attempt.goal)
        if self._copy is None or is_hidden:
            result = self._by_calls(ask)
        else:
            result = self._by_copies(ask, Goal(question.target))
        return replace(result, question=question, timed_out=any(each.timed_out for each in rounds))

    def _by_copies(self, ask: Ask, goal: Goal) -> Result:
        """Raise the margin while the members disagree by more; lower it if it is out of reach."""
        margin, best = self._deviations * self._usual_deviation(goal), None
        for rounds_left in reversed(range(_ROUNDS)):
            result = self._with_margin(ask, margin)
            if result.tweaks:
                best, wider = result, self._wider_margin(result, goal)
                if wider is None:
                    break
                margin = wider
            elif best or not margin or result.status is Status.ALREADY_MET:
                break
            else:
                margin = margin / 2 if rounds_left > 1 else 0.0
        return best or result

    def _wider_margin(self, result: Result, goal: Goal) -> float | None:
        """The margin to ask for next; None if the members agree well enough on this answer."""
        row = self._method.predictor.encode(result.tweaks[0].record)
        margins = self._margins(row[None], goal)
        mean, wanted = float(margins.mean()), self._deviations * float(margins.std(ddof=1))
        is_enough = mean >= _NEARLY * wanted and margins.min() > 0
        return None if is_enough else max(wanted, _LEAST_GROWTH * mean)

    def _with_margin(self, ask: Ask, margin: float) -> Result:
        copy, predictor, reference = self._copy, self._method.predictor, self._method.reference
        if isinstance(copy, LinearCopy):
            result = ask(LinearSearch(predictor, replace(copy, committee_margin=margin), reference))
        else:
            assert copy is not None and copy.committee is not None
            copy = replace(copy, committee=Committee(copy.committee.base, margin))
            result = ask(ExactSearch(predictor, copy, reference))
        return replace(result, sturdiness=_demand_in_words(copy, len(self._members), margin))

    def _margins(self, rows: np.ndarray, goal: Goal) -> np.ndarray:
        return np.array([member.margins(rows, goal) for member in self._copies])

    def _usual_deviation(self, goal: Goal) -> float:
        """How much the members disagree about the training rows that are nearest the line."""
        margins = self._sample_margins.get(
            goal, lambda: self._margins(self._method.predictor.sample, goal)
        )
        count = min(_NEAR_ROWS, 1 + margins.shape[1] // 8)
        nearest = np.argsort(np.abs(margins.mean(axis=0)))[:count]
        return float(np.sqrt(margins[:, nearest].var(axis=0, ddof=1).mean()))

    def _by_calls(self, ask: Ask) -> Result:
        for deviations in (_DEVIATIONS_ON_THE_LINE, _DEVIATIONS_ON_THE_LINE / 2, 0.0):
            result = ask(_CommitteeSearch(self._method, self._members, deviations))
            if result.status is not Status.NOT_FOUND:
                break
        words = f"{len(self._members)} retrained models accept it on average"
        return replace(result, sturdiness=words)


def _demand_in_words(copy: ModelCopy, members: int, margin: float) -> str:
    models, is_plain = f"the mean of {members} retrained models", copy.link is Link.IDENTITY
    if not copy.classes:
        unit = "" if is_plain and copy.readout is None else " on their own scale"
        return f"{models} is at least {margin:.3g} inside the range{unit}"
    if copy.readout is not None or (is_plain and isinstance(copy, LinearCopy)):
        return f"{models} is at least {margin:.3g} past the line, on their own scale"
    if len(copy.classes) > 2:
        unit = "probability" if is_plain else "log odds"
        return f"{models} puts it {margin:.3g} ahead of every other outcome, in {unit}"
    probability = (1 + margin) / 2 if is_plain else 1 / (1 + np.exp(-margin))
    return f"{models} gives it a probability of at least {probability:.1%}"


@dataclass(frozen=True)
class _CommitteeScores(ModelScores):
    members: Sequence[Any] = ()
    deviations: float = 0.0

    def margins(self, rows: np.ndarray, near: np.ndarray | None = None) -> np.ndarray:
        margins, goal = super().margins(rows), Goal(self.goal.target)
        usable = np.isfinite(margins)
        if usable.any():
            theirs = np.array(
                [self._member_margins(each, rows[usable], goal) for each in self.members]
            )
            with np.errstate(invalid="ignore"):
                cautious = theirs.mean(axis=0) - self.deviations * theirs.std(axis=0, ddof=1)
            margins[usable] = np.minimum(margins[usable], np.nan_to_num(cautious, nan=-np.inf))
        return margins

    def _member_margins(self, member: Any, rows: np.ndarray, goal: Goal) -> np.ndarray:
        if not isinstance(member, Predictor):
            return member.scores(goal).passes(rows) - 0.5
        return ModelScores(member, self.scale, goal, CallCount(), budget=self.budget).margins(rows)


class _CommitteeSearch(PlainSearch):
    """The plain search, which also calls the committee."""

    def __init__(self, method: Method, members: Sequence[Any], deviations: float) -> None:
        super().__init__(method.predictor, None, method.reference)
        self._members, self._deviations = members, deviations

    def scores(self, goal: Goal, rules: Rules, count: CallCount, **retry: Any) -> ModelScores:
        own = super().scores(goal, rules, count, **retry)
        return _CommitteeScores(**vars(own), members=self._members, deviations=self._deviations)
