"""Our copy of the model, and a goal as sums of leaf values that must each reach a threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cfx_core.tabular.forest import Forest
from cfx_core.tabular.goals import Goal
from cfx_core.tabular.models.model import Prediction
from cfx_core.tabular.models.trees import Link

# Scores are scaled to about 1, so sums this close are a tie that rounding has blurred.
_TIE = 1e-11
_WORK_PER_CALL, _WORK_PER_TREE, _WORK_PER_CELL = 200_000, 3, 12

# (value of each leaf, the least sum, whether the sum must exceed it)
_Demand = tuple[np.ndarray, float, bool]


@dataclass(frozen=True)
class Scores:
    """A row can meet the goal only if every column of `values` sums to at least its `need`.

    That is also enough, except for a many-class softmax's probability. There the first `rivals`
    scores, times `scale`, plus `head_start`, are the wanted class's leads over the others.
    """

    forest: Forest
    values: np.ndarray
    need: np.ndarray
    scale: np.ndarray
    probability: float | None = None
    head_start: np.ndarray | None = None

    def shortfall(self, rows: np.ndarray, near: np.ndarray | None = None) -> np.ndarray:
        """How far each row is from the goal: 0 where it is met."""
        sums = self.forest.sums(rows, self.values, near)
        short = np.maximum(self.need - sums, 0).sum(axis=1)
        if self.probability is not None and self.head_start is not None:
            leads = (sums * self.scale)[:, : len(self.head_start)] + self.head_start
            log_odds = -np.logaddexp.reduce(-leads, axis=1)
            wanted = Link.SIGMOID.invert(self.probability)
            short += np.maximum(wanted - log_odds, 0) / self.scale.max()
        return short

    def work(self, rows: np.ndarray) -> int:
        """What a local search spends of its meter on the shortfall of `rows`."""
        walks = len(rows) * len(self.forest.roots)
        return _WORK_PER_CALL + walks * _WORK_PER_TREE + rows.size * _WORK_PER_CELL

    def sufficient_need(self) -> np.ndarray:
        """Needs that ensure the probability: a lead over each rival that covers all of them."""
        if self.head_start is None:
            return self.need
        rivals = len(self.head_start)
        return self.need + np.log(rivals) * (np.arange(len(self.need)) < rivals) / self.scale

    def raised(self, margin: float) -> "Scores":
        probability = self.probability and min(self.probability + margin, 1.0)
        return replace(self, need=self.need + margin, probability=probability)


@dataclass(frozen=True)
class ModelCopy:
    forest: Forest
    base: np.ndarray
    link: Link
    tie_goes_to_last: bool
    classes: list[Any]

    def scores(self, goal: Goal, also: tuple[Forest, float] | None = None) -> Scores:
        """`also` is this forest joined with one more, and the least sum of that one's leaves."""
        forest = self.forest if also is None else also[0]
        leaves = forest.leaf_values[:, : len(self.base)]
        demands = (
            self._in_range(leaves, *goal.target) if goal.is_range else self._wins(leaves, goal)
        )
        if also is not None:
            demands.append((forest.leaf_values[:, -1], also[1], False))
        values, need, is_strict = map(np.array, zip(*demands, strict=True))
        scale = np.abs(values).max(axis=1) * len(forest.roots)
        scale[scale == 0] = 1.0
        need = np.clip(need / scale, -2, 2) + np.where(is_strict, _TIE, -_TIE)
        scores = Scores(forest, values.T / scale, need, scale)
        if self.link is Link.SOFTMAX and len(self.classes) > 2 and goal.min_probability:
            wanted = self.classes.index(goal.target)
            head_start = self.base[wanted] - np.delete(self.base, wanted)
            return replace(scores, probability=goal.min_probability, head_start=head_start)
        return scores

    def _wins(self, leaves: np.ndarray, goal: Goal) -> list[_Demand]:
        wanted = self.classes.index(goal.target)
        least = self.link.invert(goal.min_probability or 0.0)
        # Under a softmax, or between two classes, a probability is a lead over each rival.
        lead = 0.0
        if self.link is Link.SOFTMAX:
            lead = max(least, 0.0)
        elif self.link is Link.IDENTITY and len(self.classes) == 2:
            lead = max(2 * least - 1, 0.0)
        demands = [
            (
                leaves[:, wanted] - leaves[:, rival],
                lead + self.base[rival] - self.base[wanted],
                lead == 0 and (rival < wanted) != self.tie_goes_to_last,
            )
            for rival in range(len(self.classes))
            if rival != wanted
        ]
        if goal.min_probability and self.link is not Link.SOFTMAX and len(self.classes) > 2:
            demands.append((leaves[:, wanted], least - self.base[wanted], False))
        return demands

    def _in_range(self, leaves: np.ndarray, low: float, high: float) -> list[_Demand]:
        if self.link is Link.MEDIAN:
            predictions, weights = leaves.T
            half = 0.5 * float(self.forest.sums(self._any_row(), self.forest.leaf_values)[0, 1])
            return [
                (weights * (predictions >= low), half, True),
                (weights * (predictions <= high), half, False),
            ]
        return [
            (leaves[:, 0], self.link.invert(low) - self.base[0], False),
            (-leaves[:, 0], self.base[0] - self.link.invert(high), False),
        ]

    def _any_row(self) -> np.ndarray:
        return np.full((1, len(self.forest.split_by_sets)), np.nan)

    def agrees(self, rows: np.ndarray, predictions: Sequence[Prediction]) -> bool:
        """Whether the copy says of `rows` what the model itself does."""
        if self.link is Link.MEDIAN:
            exact = (Goal((each.outcome, each.outcome)) for each in predictions)
            pairs = zip(rows, map(self.scores, exact), strict=True)
            return not any(scores.shortfall(row[None])[0] for row, scores in pairs)
        own = self.link.apply(self.forest.sums(rows, self.forest.leaf_values) + self.base)
        true = np.array(
            [list(each.probabilities.values()) or [each.outcome] for each in predictions]
        )
        # XGBoost adds up its leaves in 32 bits.
        return np.allclose(own, true, rtol=0, atol=2e-5 * np.abs(true).max())
