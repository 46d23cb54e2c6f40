"""What the explainer returns. Nodes and classes go by the user's own names here."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfx_core.status import Status

Edge = tuple[Hashable, Hashable]


@dataclass(frozen=True)
class Outcome:
    """Some changes to the graph, and what the model predicts for the node once they are made."""

    removed: list[Edge]
    added: list[Edge]
    predicted: Hashable
    probabilities: dict[Hashable, float]

    @property
    def size(self) -> int:
        """The number of edges changed."""
        return len(self.removed) + len(self.added)

    @property
    def changes(self) -> list[tuple[str, Edge]]:
        """Each change as ("remove", edge) or ("add", edge)."""
        return [("remove", edge) for edge in self.removed] + [("add", edge) for edge in self.added]


@dataclass(frozen=True)
class Steps:
    """What CF-GNNExplainer recorded, with one entry or row for each step."""

    edges: list  # the edge that each column of `mask` stands for
    mask: np.ndarray  # σ(P̂): an edge is removed while its value is below one half
    prediction_loss: np.ndarray
    distance_loss: np.ndarray  # before it is multiplied by β
    flipped: np.ndarray


@dataclass(frozen=True)
class GraphResult:
    """The answer to one call of `GraphExplainer.explain`."""

    node: Hashable
    method: str
    status: Status
    label: Hashable | None  # the node's class in the data; it is the prediction that is explained
    before: Outcome
    answers: list[Outcome]  # equally small, best first; each checked on the whole graph
    lower_bound: int | None  # no fewer changes work; None if the status is `impossible`
    seconds: float
    search_seconds: float  # without the check on the whole graph
    steps: Steps | None = None
    timed_out: bool = False  # the clock ended the search, so another call may answer differently

    @property
    def after(self) -> Outcome:
        """The best answer, or the unchanged graph if there is none."""
        return self.answers[0] if self.answers else self.before

    @property
    def removed(self) -> list[Edge]:
        """The edges that the best answer removes."""
        return self.after.removed

    @property
    def added(self) -> list[Edge]:
        """The edges that the best answer adds."""
        return self.after.added

    def to_frame(self, answers: list[Outcome] | None = None) -> pd.DataFrame:
        """List the changes as a table.

        Args:
            answers: The outcomes to list. By default, this result's own.

        Returns:
            One row for each change of each answer. Without an answer, one row with the status.
        """
        before, answers = self.before, answers or self.answers
        no_change: list = [(None, (None, None))]
        rows = [
            {
                "node": self.node,
                "label": self.label,
                "method": self.method,
                "status": self.status.value,
                "answer": number if answers else None,
                "change": change,
                "source": source,
                "target": target,
                "class_before": before.predicted,
                "probability_before": round(before.probabilities[before.predicted], 4),
                "class_after": after.predicted,
                "probability_after": round(after.probabilities[after.predicted], 4),
            }
            for number, after in enumerate(answers or [before], 1)
            for change, (source, target) in after.changes or no_change
        ]
        return pd.DataFrame(rows, dtype=object)
