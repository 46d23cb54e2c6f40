"""The one interface of all methods: what a method is given, and what it hands back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from cfx_core.budget import Budget
from cfx_core.jobs import Progress
from cfx_core.tabular.copies import ModelCopy
from cfx_core.tabular.data.space import differs
from cfx_core.tabular.methods.reference import ReferenceData
from cfx_core.tabular.models.model import CallCount
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import ADDITIVE_COSTS
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.trees.copy import TreeCopy
from cfx_core.tabular.trees.scoring import TreeScores

# A unit of work is about one step down a tree. A laptop core does roughly twice this many in a
# second; on a slower or busier one, the clock ends the search instead.
WORK_PER_SECOND = 90_000_000


@dataclass(frozen=True, kw_only=True)
class EncodedQuestion(Question):
    """A question about one record, with all that a method needs to answer it."""

    goal: Goal
    bounds: Bounds
    scores: Any  # from the method's own `scores`
    target_rows: Callable[[], np.ndarray]  # training rows that have the wanted outcome
    budget: Budget

    def with_work(self, work: float) -> "EncodedQuestion":
        """The same question with only a part of the budget."""
        return replace(self, budget=self.budget.part(work))

    def changed(self, rows: np.ndarray) -> np.ndarray:
        """Where `rows` differ from the record by choice, not by following other features."""
        return differs(self.bounds.record, rows) & ~self.bounds.space.is_derived


@dataclass
class Proposal:
    """Rows that meet the goal as far as the method can tell, the cheapest first."""

    rows: list[np.ndarray] = field(default_factory=list)
    proven: bool = False  # nothing is cheaper than the first row or, with no rows, nothing works
    lower_bound: float | None = None
    paths: list[list[np.ndarray]] = field(default_factory=list)  # an agent's moves to each row
    fell_back: bool = False  # a learnt method found nothing, and the rows are the plain search's
    is_finished: bool = False  # the method stopped by itself, with time to spare


class Method(ABC):
    """A way to find answers. An explainer makes one of each that suits its model.

    A method owns its caches, and keeps nothing of a question.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]  # how it works, in a sentence for the page
    costs: ClassVar[Collection[str]] = tuple(ADDITIVE_COSTS)
    reads_trees: ClassVar[bool] = False
    is_learnt: ClassVar[bool] = False  # whether `prepare` trains it

    def __init__(
        self, predictor: Predictor, copy: ModelCopy | None, reference: ReferenceData
    ) -> None:
        self.predictor, self.reference = predictor, reference
        self.can_prove = False

    @classmethod
    def why_not(cls, predictor: Predictor, copy: ModelCopy | None) -> str:
        """Why the method does not suit this model; empty if it does."""
        return ""

    def warm_up(self) -> None:  # noqa: B027 - most methods have nothing to do
        """Do the set-up that every question needs. Only a model's default method is asked to."""

    @abstractmethod
    def prepare(self, question: Question, progress: Progress) -> None:
        """Do any training or indexing for the question's target, outside its time limit."""

    @abstractmethod
    def scores(
        self,
        goal: Goal,
        rules: Rules,
        count: CallCount,
        *,
        least_margin: float = 0.0,
        rejected: Sequence[np.ndarray] = (),
    ) -> Any:
        """An object whose `margins(rows)` are at least 0 for the rows that meet the goal.

        Args:
            goal: The wanted outcome.
            rules: Of these, only the least typicality is part of the scores.
            count: Where to count any calls of the model.
            least_margin: How far past the model's line a row has to be.
            rejected: Rows that passed, but that the model itself rejected.
        """

    @abstractmethod
    def propose(self, question: EncodedQuestion) -> Proposal:
        """Search within the question's budget."""


class TreeMethod(Method):
    """A method that searches CFX's copy of the trees, and so never calls the model."""

    reads_trees = True
    needs: ClassVar[str] = "trees"

    def __init__(
        self, predictor: Predictor, copy: ModelCopy | None, reference: ReferenceData
    ) -> None:
        super().__init__(predictor, copy, reference)
        assert isinstance(copy, TreeCopy)
        self.trees, self.can_prove = copy, copy.is_faithful

    @classmethod
    def why_not(cls, predictor: Predictor, copy: ModelCopy | None) -> str:
        if isinstance(copy, TreeCopy):
            return ""
        return f"{predictor.model.why_no_trees} The {cls.name} method needs {cls.needs}"

    def scores(
        self,
        goal: Goal,
        rules: Rules,
        count: CallCount,
        *,
        least_margin: float = 0.0,
        rejected: Sequence[np.ndarray] = (),
    ) -> TreeScores:
        typical = self.reference.required_typicality(goal, rules)
        scores = self.trees.scores(
            goal, typical and typical[0].demand(self.trees.forest, typical[1])
        )
        return reduce(TreeScores.without, rejected, scores.raised(least_margin))
