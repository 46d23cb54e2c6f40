"""The methods that are trained once for a model, and then answer with few calls of it."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

from cfx_core.jobs import Progress, no_progress
from cfx_core.tabular.cache import Cache
from cfx_core.tabular.copies import ModelCopy
from cfx_core.tabular.methods.base import EncodedQuestion, Proposal
from cfx_core.tabular.methods.black_box.method import Finder, PlainSearch, propose_with
from cfx_core.tabular.methods.black_box.scores import ModelScores
from cfx_core.tabular.methods.reference import OUTCOMES_KEPT, ReferenceData
from cfx_core.tabular.models.model import CallCount
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.trees.copy import TreeCopy

MOST_FEATURES = 1000


class LearntMethod(PlainSearch):
    """Answers with what it has learnt, and falls back on the plain search if that finds nothing."""

    is_learnt = True
    shows_moves: ClassVar[bool] = False

    def __init__(
        self, predictor: Predictor, trees: TreeCopy | None, reference: ReferenceData
    ) -> None:
        super().__init__(predictor, trees, reference)
        self._trained: Cache[Finder] = Cache(2 * OUTCOMES_KEPT, is_pickled=True)

    @classmethod
    def why_not(cls, predictor: Predictor, copy: ModelCopy | None) -> str:
        if (width := len(predictor.space)) <= MOST_FEATURES:
            return ""
        return (
            f"The {cls.name} method learns at most {MOST_FEATURES:,} features, and this model has "
            f"{width:,}"
        )

    @abstractmethod
    def train(self, scores: ModelScores, seed: int, progress: Progress) -> Finder:
        """Learn to reach the goal of `scores`. Only this loads torch."""

    def prepare(self, question: Question, progress: Progress) -> None:
        self._finder(question, progress)

    def propose(self, question: EncodedQuestion) -> Proposal:
        proposal = propose_with(self._finder(question, no_progress), question)
        if not proposal.rows:
            return replace(super().propose(question), fell_back=True)
        return proposal if self.shows_moves else replace(proposal, paths=[])

    def _finder(self, question: Question, progress: Progress) -> Finder:
        def train() -> Finder:
            progress(0.0, "Getting ready to train")
            scores = self.scores(Goal(question.target), Rules(), CallCount())
            return self.train(scores, question.seed, progress)

        return self._trained.get((question.target, question.seed), train, progress)


class Reinforcement(LearntMethod):
    """The Q-learning agent of `rl`."""

    name, title = "rl", "Trained agent"
    summary = "Has practised making cheap moves."
    shows_moves = True

    def train(self, scores: ModelScores, seed: int, progress: Progress) -> Finder:
        from cfx_core.tabular.methods.learnt import rl

        return rl.train(scores, seed, progress)


class Generative(LearntMethod):
    """The generator of `generative`."""

    name, title = "generative", "Generator"
    summary = "Has learnt what real rows look like."

    def train(self, scores: ModelScores, seed: int, progress: Progress) -> Finder:
        from cfx_core.tabular.methods.learnt import generative

        return generative.train(scores, seed, progress)
