"""`method="search"`, and the loop over alternatives that the learnt methods share with it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from cfx_core.jobs import Progress
from cfx_core.tabular.cache import Cache
from cfx_core.tabular.methods.base import EncodedQuestion, Method, Proposal
from cfx_core.tabular.methods.black_box.margins import MarginScale
from cfx_core.tabular.methods.black_box.scores import ModelScores
from cfx_core.tabular.methods.black_box.search import search
from cfx_core.tabular.methods.moves import Moves, nearest_allowed
from cfx_core.tabular.methods.reference import OUTCOMES_KEPT, ReferenceData
from cfx_core.tabular.models.model import CallCount
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.trees.copy import TreeCopy

Finder = Callable[[Moves], list[np.ndarray]]
"""The rows on the way to one answer, which is the last of them; none if it finds no answer."""


class PlainSearch(Method):
    name, title = "search", "Plain search"
    summary = "Asks the model about many changes."

    def __init__(
        self, predictor: Predictor, trees: TreeCopy | None, reference: ReferenceData
    ) -> None:
        super().__init__(predictor, trees, reference)
        self._scales: Cache[MarginScale] = Cache(OUTCOMES_KEPT)

    def warm_up(self) -> None:
        self.predictor.call_on_sample()

    def prepare(self, question: Question, progress: Progress) -> None:
        self._scale(question.target)

    def scores(
        self,
        goal: Goal,
        rules: Rules,
        count: CallCount,
        *,
        least_margin: float = 0.0,
        rejected: Sequence[np.ndarray] = (),
    ) -> ModelScores:
        typical = self.reference.required_typicality(goal, rules)
        return ModelScores(
            self.predictor, self._scale(goal.target), goal, count, typical, least_margin
        )

    def propose(self, question: EncodedQuestion) -> Proposal:
        return replace(propose_with(search, question), paths=[])

    def _scale(self, target: object) -> MarginScale:
        return self._scales.get(target, lambda: MarginScale(self.predictor, target))


def propose_with(find: Finder, question: EncodedQuestion) -> Proposal:
    """Ask `find` for one answer after another, each without all the features of an earlier one."""
    question = replace(question, scores=replace(question.scores, budget=question.budget))
    paths: list[list[np.ndarray]] = []
    home, excluded = (
        nearest_allowed(question.bounds),
        np.zeros((0, len(question.bounds.record)), bool),
    )
    while home is not None and len(paths) < question.alternatives:
        moves = Moves(question, home, excluded)
        can_change = moves.movable.any() or question.changed(home).any()
        is_open = can_change and moves.is_fit(moves.home[None])[0]
        path = find(moves) if is_open and question.budget.left else []
        if not path:
            break
        paths = [*(each for each in paths if not _outdoes(moves, path[-1], each[-1])), path]
        excluded = np.vstack([excluded, question.changed(path[-1])])
    is_finished = question.budget.left > 0
    return Proposal([path[-1] for path in paths], paths=paths, is_finished=is_finished)


def _outdoes(moves: Moves, row: np.ndarray, earlier: np.ndarray) -> bool:
    """With some of the same features, and for less. Nothing here is proven, so it can happen."""
    rows = np.array([row, earlier])
    changed, costs = moves.question.changed(rows), moves.cost(rows)
    return bool((changed[0] <= changed[1]).all() and costs[0] < costs[1])
