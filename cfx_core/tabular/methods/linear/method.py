"""`method="exact"` for a linear model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cfx_core.jobs import Progress
from cfx_core.tabular.linear.copy import LinearCopy
from cfx_core.tabular.linear.scoring import LinearScores
from cfx_core.tabular.methods.base import EncodedQuestion, Proposal
from cfx_core.tabular.methods.black_box.method import PlainSearch
from cfx_core.tabular.methods.exact.method import ExactSearch, propose_in_turn
from cfx_core.tabular.methods.exact.search import Solution
from cfx_core.tabular.methods.exact.ties import TiedSearch, are_formulas
from cfx_core.tabular.methods.linear.search import compile_for, solve_linear
from cfx_core.tabular.methods.local_search import LocalSearch
from cfx_core.tabular.methods.moves import Moves, nearest_allowed
from cfx_core.tabular.methods.reference import ReferenceData
from cfx_core.tabular.models.model import CallCount
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.trees.typicality import Typicality

_SHARE_TO_PROVE = 0.8


class LinearSearch(PlainSearch):
    """Searches CFX's copy of the sums. A goal that those cannot tell gets the plain search."""

    name, title, summary = ExactSearch.name, ExactSearch.title, ExactSearch.summary

    def __init__(self, predictor: Predictor, copy: LinearCopy, reference: ReferenceData) -> None:
        super().__init__(predictor, None, reference)
        self.copy, self.can_prove = copy, True

    def warm_up(self) -> None:
        """Have numba compile or load the kernels now, so that no time limit pays for it."""
        self._compile(None)

    def prepare(self, question: Question, progress: Progress) -> None:
        if typical := self.reference.required_typicality(Goal(question.target), question.rules):
            self._compile(typical)

    def _compile(self, typical: tuple[Typicality, float] | None) -> None:
        bounds = Bounds(self.predictor.space, Rules(), self.predictor.sample[0])
        zeros = np.zeros(len(self.copy.sums.base))
        compile_for(bounds, LinearScores(self.copy.sums, zeros, zeros, typical=typical))

    def scores(
        self,
        goal: Goal,
        rules: Rules,
        count: CallCount,
        *,
        least_margin: float = 0.0,
        rejected: Sequence[np.ndarray] = (),
    ) -> Any:
        if not self.copy.can_score(goal):
            return super().scores(goal, rules, count, least_margin=least_margin)
        typical = self.reference.required_typicality(goal, rules)
        scores = self.copy.scores(goal).raised(least_margin)
        return replace(scores, typical=typical, rejected=tuple(rejected))

    def propose(self, question: EncodedQuestion) -> Proposal:
        if isinstance(question.scores, LinearScores):
            proposal = propose_in_turn(_solve, question)
            return replace(proposal, rows=[_nearest_levels(question, row) for row in proposal.rows])
        return super().propose(question)


def _solve(question: EncodedQuestion, excluded: np.ndarray) -> Solution:
    """The exact search; where that ends with no proof, a local search goes on from its answer."""
    bounds, part = question.bounds, question.with_work(question.budget.left * _SHARE_TO_PROVE)
    if not (bounds.moves_derived or bounds.pairs):
        found = solve_linear(part, bounds, excluded)
    elif are_formulas(bounds.space):
        found = TiedSearch(part, excluded, solve_linear).solve()
    else:
        held = solve_linear(part, bounds.with_derived_held(), excluded)
        found = Solution(held.row, False, 0.0)
    if found.proven or (home := nearest_allowed(bounds)) is None:
        return found
    moves = Moves(question, home, excluded)
    starts = _real_answers(moves)[:1] if found.row is None else [found.row]
    return found._replace(row=LocalSearch(question, home, excluded).best_from(starts))


def _nearest_levels(question: EncodedQuestion, row: np.ndarray) -> np.ndarray:
    """All other categories cost the same, so of ordered ones take the nearest that passes."""
    bounds, record = question.bounds, question.bounds.record
    for at in np.flatnonzero(question.changed(row)):
        if bounds.space.features[at].ordered:
            levels = sorted(bounds.categories(at), key=lambda level: abs(level - record[at]))
            rows = np.tile(row, (len(levels), 1))
            rows[:, at] = levels
            rows = bounds.space.follow(record, rows)
            row = next(iter(rows[bounds.allows(rows) & question.scores.passes(rows)]), row)
    return row


def _real_answers(moves: Moves) -> list[np.ndarray]:
    """The training rows that still pass when they are held to the rules, the cheapest first."""
    rows = moves.held(moves.question.target_rows())
    rows = rows[moves.is_fit(rows) & moves.question.scores.passes(rows)]
    return list(rows[np.argsort(moves.cost(rows), kind="stable")])
