"""The record that describes a method, and the loop that methods with fixed steps share."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from inspect import getfullargspec
from typing import Any, NamedTuple

from cfx_core.budget import Budget
from cfx_core.graph.question import Proposal


class SettingRange(NamedTuple):
    """How a page offers one of a method's settings."""

    label: str
    least: float
    most: float
    step: float


@dataclass(frozen=True, kw_only=True)
class Method:
    """One way to propose edits.

    Attributes:
        name: As given to `GraphExplainer.explain`, and in links and files.
        title: As shown on pages.
        summary: One sentence on what it does.
        propose: Called as `propose(question, budget, **settings)`. Its keyword-only arguments,
            which all have defaults, are the method's settings.
        ranges: The settings that pages offer, by name.
        adds_edges: Whether it can add edges as well as remove them.
        is_exact: Whether it searches until it has a proof or the budget is spent, and can list
            equally small answers. The others take a fixed number of steps.
        uses_seed: Whether its answer depends on the question's seed.
    """

    name: str
    title: str
    summary: str
    propose: Callable[..., Proposal]
    ranges: Mapping[str, SettingRange] = field(default_factory=dict)
    adds_edges: bool = False
    is_exact: bool = False
    uses_seed: bool = False

    @property
    def settings(self) -> dict[str, Any]:
        """Each of the method's own settings, with its default."""
        return getfullargspec(self.propose).kwonlydefaults or {}


def steps_within(budget: Budget, steps: int) -> Iterator[int]:
    """Count a method's steps, and stop early if the time runs out.

    Args:
        budget: Each step spends an equal share of it, which reports the progress.
        steps: How many steps to take.

    Yields:
        0, 1, 2 and so on.
    """
    for step in range(steps):
        if not budget.left:
            return
        yield step
        budget.spend(budget.total // steps)
