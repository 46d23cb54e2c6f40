"""What a method is given, and what it hands back."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Generic, TypeVar

import numpy as np

from cfx_core.errors import InputError, require_choice
from cfx_core.tabular.data.space import differs
from cfx_core.tabular.meter import Meter
from cfx_core.tabular.question.bounds import Limits
from cfx_core.tabular.question.costs import ADDITIVE_COSTS, COSTS
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.question.rules import Rules

TREE_METHODS, LEARNT_METHODS = ("exact", "epsilon"), ("rl", "generative")
BLACK_BOX_METHODS = ("search", *LEARNT_METHODS)
METHOD_COSTS: dict[str, Collection[str]] = {
    "exact": ADDITIVE_COSTS,
    "epsilon": COSTS,
    **dict.fromkeys(BLACK_BOX_METHODS, ADDITIVE_COSTS),
}
MOST_ALTERNATIVES = 20

S = TypeVar("S")


@dataclass(frozen=True)
class Question:
    """The settings of `TabularExplainer.explain`, which describes them."""

    target: Any = None
    method: str | None = None
    cost: str = "effort"
    rules: Rules = field(default_factory=Rules)
    min_probability: float | None = None
    alternatives: int = 1
    time_limit: float = 2.0
    seed: int = 0
    epsilon: float = 0.1

    def __post_init__(self) -> None:
        if not isinstance(self.rules, Rules):
            raise InputError("`rules` must be a cfx.Rules.")
        method = "exact" if self.method is None else self.method
        require_choice("method", method, METHOD_COSTS)
        whose = "" if self.method is None else f" for the {method} method:"
        require_choice(f"cost{whose}", self.cost, METHOD_COSTS[method])
        chance, count = self.min_probability, self.alternatives
        if chance is not None and not (isinstance(chance, Real) and 0 <= chance <= 1):
            raise InputError(f"The least probability must be from 0 to 1, not '{chance}'.")
        if not (isinstance(count, Integral) and 1 <= count <= MOST_ALTERNATIVES):
            raise InputError(f"Ask for 1 to {MOST_ALTERNATIVES} alternatives, not '{count}'.")
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise InputError(f"The seed must be 0, 1, 2..., not '{self.seed}'.")
        for name, value in (("time limit", self.time_limit), ("epsilon", self.epsilon)):
            if not (isinstance(value, Real) and value > 0):
                raise InputError(f"The {name} must be a number above 0, not '{value}'.")


@dataclass(frozen=True)
class Task(Generic[S]):
    question: Question
    goal: Goal
    limits: Limits
    scores: S  # `Scores` for a tree method, and an `Asker` for the others
    real_rows: Callable[[], np.ndarray]  # training rows that have the wanted outcome
    meter: Meter

    def changed(self, rows: np.ndarray) -> np.ndarray:
        """Where `rows` differ from the record by choice, not by following other features."""
        return differs(self.limits.record, rows) & ~self.limits.space.is_derived


@dataclass
class Proposal:
    """Rows that pass, as far as the method can tell. `proven` of no rows means that none exists."""

    rows: list[np.ndarray] = field(default_factory=list)
    proven: bool = False
    lower_bound: float | None = None
    paths: list[list[np.ndarray]] = field(default_factory=list)  # the way to each of `rows`
    fell_back: bool = False
    is_finished: bool = False
