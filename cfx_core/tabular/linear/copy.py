"""CFX's copy of a linear model, over the user's own features and in the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cfx_core.tabular.linear.scoring import LinearScores
from cfx_core.tabular.linear.sums import LinearSums, side_by_side
from cfx_core.tabular.models.model import Outputs, Prediction
from cfx_core.tabular.models.readout import Readout
from cfx_core.tabular.models.trees import Link
from cfx_core.tabular.question.goal import Goal


class _Demands(NamedTuple):
    sums: LinearSums
    least: np.ndarray  # of each
    doubt: np.ndarray  # a wrapper's rounding may yet reject a sum up to this far past its least


@dataclass(frozen=True)
class LinearCopy:
    """One sum for each class, the highest of which wins; or one sum for a regressor.

    Attributes:
        link: For classes, SOFTMAX; or IDENTITY if the model has probabilities of another kind.
        rounding: The most by which the model's sum, or one class's less another's, can be off.
        readout: Of any wrappers that change the model's outputs.
        committee: Refits, whose mean must be past their line by `committee_margin`.
    """

    sums: LinearSums
    link: Link
    classes: list[Any]
    rounding: float
    readout: Readout | None = None
    committee: Sequence["LinearCopy"] = ()
    committee_margin: float = 0.0

    def can_score(self, goal: Goal) -> bool:
        """False for a probability that does not follow from the sums in a way that CFX knows."""
        return not goal.min_probability or self.link is Link.SOFTMAX

    def scores(self, goal: Goal) -> LinearScores:
        """The sums that a row must reach to meet `goal`."""
        parts, rivals = [self._demands(goal)], 0
        if goal.min_probability and self.readout is None:
            # Near 1, a probability's own rounding is a long way in log odds.
            log_odds = Link.SIGMOID.invert(goal.min_probability * (1 - self.rounding))
            likely = parts[0]._replace(least=parts[0].least + log_odds)
            parts = [likely] if log_odds > 0 else [likely, *parts]  # over a half, it wins too
            rivals = len(self.classes) - 1 if len(self.classes) > 2 else 0
        if self.committee:
            parts.append(self._demands_of_committee(Goal(goal.target)))
        sums, least, doubt = zip(*parts, strict=True)
        need, doubts = np.concatenate(least) - self.rounding, np.concatenate(doubt)
        return LinearScores(side_by_side(sums), need, self.rounding + doubts, rivals)

    def margins(self, rows: np.ndarray, goal: Goal) -> np.ndarray:
        """How far past the model's line each row is, in the unit of its sums."""
        sums, least, _ = self._demands(goal)
        return (sums(rows) - least).min(axis=1)

    def _demands(self, goal: Goal) -> _Demands:
        if self.readout is not None:
            signs, least, sure = map(np.array, zip(*self.readout.cuts(goal), strict=True))
            sums = self.sums.mixed(np.outer([-1, 1] if self.classes else [1], signs))
            # A sum has no lowest value, so a cut at the end of the readout's reach is none at all.
            is_cut = least > -self.readout.reach
            return _Demands(sums, np.where(is_cut, least, -np.inf), doubt=sure - least)
        if goal.is_range:
            low, high = map(self.link.invert, goal.target)
            weights, least = np.array([[1.0, -1.0]]), np.array([low, -high])
        else:
            each, wanted = np.eye(len(self.classes)), self.classes.index(goal.target)
            weights = each[:, [wanted]] - np.delete(each, wanted, axis=1)
            least = np.zeros(len(each) - 1)
        return _Demands(self.sums.mixed(weights), least, doubt=np.zeros(len(least)))

    def _demands_of_committee(self, goal: Goal) -> _Demands:
        sums, least, doubt = zip(*(each._demands(goal) for each in self.committee), strict=True)
        shares = np.tile(np.eye(len(least[0])), (len(sums), 1)) / len(sums)
        least = np.mean(least, axis=0) + self.committee_margin
        return _Demands(side_by_side(sums).mixed(shares), least, np.mean(doubt, axis=0))

    def agrees(self, rows: np.ndarray, predictions: Sequence[Prediction]) -> bool:
        """Whether the model's own `predictions` are among those that rounding could give."""
        sums, outcomes = self.sums(rows), [each.outcome for each in predictions]
        ends = [self._outputs(sums, way) for way in (-1, 1)]
        if not self.classes:
            return _between([each.outcomes for each in ends], outcomes)
        winners = np.array(list(map(self.classes.index, outcomes)))
        true = np.array([list(each.probabilities.values()) for each in predictions])
        if self.readout is None:
            behind = sums.max(axis=1) - sums[np.arange(len(sums)), winners]
            has_classes = bool((behind <= self.rounding).all())
        else:
            has_classes = _between([each.outcomes for each in ends], winners)
        claims_probabilities = self.link is Link.SOFTMAX or self.readout is not None
        if not (has_classes and claims_probabilities and true.size):
            return has_classes
        return _between([each.probabilities for each in ends], true, self.rounding)

    def _outputs(self, sums: np.ndarray, way: int) -> Outputs:
        """What the model says if its last sum is rounded down (`way` -1) or up (1)."""
        sums = sums + way * self.rounding * np.eye(sums.shape[1])[-1]
        if self.readout is not None:
            return self.readout.outputs(sums, way)
        outputs = self.link.apply(sums)
        if not self.classes:
            return Outputs(outputs[:, 0], None)
        return Outputs(outputs.argmax(axis=1), outputs)


def _between(ends: list[Any], values: Any, tolerance: float = 0.0) -> bool:
    low, high = np.min(ends, axis=0) - tolerance, np.max(ends, axis=0) + tolerance
    return bool(((low <= values) & (values <= high)).all())
