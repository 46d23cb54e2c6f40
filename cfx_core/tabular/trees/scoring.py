"""Our copy of the model, and a goal as sums of leaf values that must each reach a threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from cfx_core.tabular.models.model import Prediction
from cfx_core.tabular.models.trees import Ensemble, Link
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.trees.forest import Forest

# Scores are scaled to about 1. CFX's own sums of them are right to within this.
_OWN_ROUNDING = 1e-11
_LINK_STEPS = 8  # more roundings than any link makes
_WORK_PER_CALL, _WORK_PER_TREE, _WORK_PER_CELL = 200_000, 3, 12


class _Demand(NamedTuple):
    values: np.ndarray  # of each leaf
    least: float  # of their sum
    loses_ties: bool = False


@dataclass(frozen=True)
class Scores:
    """A row can meet the goal only if every column of `values` sums to at least its `need`.

    The needs allow for the model's own `rounding`, so a row that only just passes may yet fail, and
    one that fails cannot pass. Passing by more is enough, except for a many-class softmax's
    probability. There the first scores, times `scale`, plus `head_start`, are the wanted class's
    margins over the others.
    """

    forest: Forest
    values: np.ndarray
    need: np.ndarray
    scale: np.ndarray
    rounding: np.ndarray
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
        """Scores that a row passes only by `margin`, however the model rounds."""
        if not margin:
            return self
        probability = self.probability and min(self.probability + margin, 1.0)
        return replace(self, need=self.need + 2 * self.rounding + margin, probability=probability)

    def without(self, row: np.ndarray) -> "Scores":
        """With one more score, which fails just the rows that reach the same leaves as `row`.

        The model says the same of all those, so if it rejects one, no answer is lost with the rest.
        """
        forest, repeated = self.forest.with_own_leaves(row)
        values, trees = np.vstack([self.values, self.values[repeated]]), max(len(repeated), 1)
        is_reached = np.arange(len(values)) >= len(self.values)
        return replace(
            self,
            forest=forest,
            values=np.column_stack([values, is_reached / -trees]),
            need=np.append(self.need, (0.5 - len(repeated)) / trees),
            scale=np.append(self.scale, 1.0),
            rounding=np.append(self.rounding, 0.0),
        )


@dataclass(frozen=True)
class ModelCopy:
    forest: Forest
    base: np.ndarray
    link: Link
    precision: float  # of the floats in which the model adds up its leaves
    rounding: float  # the most by which its sum, or one class's less another's, can be off
    classes: list[Any]

    @classmethod
    def of(cls, ensemble: Ensemble, forest: Forest, classes: list[Any]) -> "ModelCopy":
        precision = float(np.finfo(np.float32 if ensemble.sums_in_32_bits else float).eps)
        # Each addition is off by at most half the precision times the sum so far.
        largest = np.array(
            [np.abs(tree.value[tree.left < 0]).max(axis=0) for tree in ensemble.trees]
        )
        start = np.abs(ensemble.base) + (ensemble.link is not Link.IDENTITY)
        so_far = start + np.cumsum(largest, axis=0)
        by_class = (so_far * (largest > 0)).sum(axis=0) + _LINK_STEPS * so_far[-1]
        rounding = precision / 2 * float(np.sort(by_class)[-2:].sum())
        return cls(forest, ensemble.base, ensemble.link, precision, rounding, classes)

    def scores(self, goal: Goal, also: tuple[Forest, float] | None = None) -> Scores:
        """`also` is this forest joined with one more, and the least sum of that one's leaves."""
        forest = self.forest if also is None else also[0]
        leaves = forest.leaf_values[:, : len(self.base)]
        demands = (
            self._in_range(leaves, *goal.target) if goal.is_range else self._wins(leaves, goal)
        )
        rounding = [self.rounding] * len(demands)
        if also is not None:
            demands.append(_Demand(forest.leaf_values[:, -1], also[1]))
            rounding.append(0.0)
        values, least, loses_ties = map(np.array, zip(*demands, strict=True))
        scale = np.abs(values).max(axis=1) * len(forest.roots)
        scale[scale == 0] = 1.0
        values, slack = values.T / scale, rounding / scale + _OWN_ROUNDING
        need = np.clip(least / scale - slack, -2, 2)
        if self.link is Link.IDENTITY and loses_ties.any():
            # Votes often tie, and then a tie is lost for sure, unless some vote may be rounded.
            need = need + 2 * slack * loses_ties
            values = values + np.outer(~self._adds_exactly(leaves), 2 * slack * loses_ties)
        scores = Scores(forest, values, need, scale, slack)
        if self.link is Link.SOFTMAX and len(self.classes) > 2 and goal.min_probability:
            wanted = self.classes.index(goal.target)
            head_start = self.base[wanted] - np.delete(self.base, wanted)
            return replace(scores, probability=goal.min_probability, head_start=head_start)
        return scores

    def _adds_exactly(self, leaves: np.ndarray) -> np.ndarray:
        """Which leaves of a forest vote in halves, quarters and so on, which floats add exactly."""
        trees = len(self.forest.roots)
        return (leaves == np.round(leaves * trees * 1024) / 1024 / trees).all(axis=1)

    def _sum_for(self, output: float, way: int) -> float:
        """The furthest sum, below (`way` -1) or above (1), that the model may round to `output`."""
        return self.link.invert(output * (1 + way * np.sign(output) * _LINK_STEPS * self.precision))

    def _wins(self, leaves: np.ndarray, goal: Goal) -> list[_Demand]:
        wanted = self.classes.index(goal.target)
        least = self._sum_for(goal.min_probability or 0.0, -1)
        # Under a softmax, or between two classes, a probability is a lead over each rival.
        lead = 0.0
        if self.link is Link.SOFTMAX:
            lead = max(least, 0.0)
        elif self.link is Link.IDENTITY and len(self.classes) == 2:
            lead = max(2 * least - 1, 0.0)
        demands = [
            _Demand(
                leaves[:, wanted] - leaves[:, rival],
                lead + self.base[rival] - self.base[wanted],
                lead == 0 and rival < wanted,
            )
            for rival in range(len(self.classes))
            if rival != wanted
        ]
        if goal.min_probability and self.link is not Link.SOFTMAX and len(self.classes) > 2:
            demands.append(_Demand(leaves[:, wanted], least - self.base[wanted]))
        return demands

    def _in_range(self, leaves: np.ndarray, low: float, high: float) -> list[_Demand]:
        if self.link is Link.MEDIAN:
            predictions, weights = leaves.T
            half = 0.5 * float(self.forest.sums(self._any_row(), self.forest.leaf_values)[0, 1])
            return [
                _Demand(weights * (predictions >= low), half),
                _Demand(weights * (predictions <= high), half),
            ]
        return [
            _Demand(leaves[:, 0], self._sum_for(low, -1) - self.base[0]),
            _Demand(-leaves[:, 0], self.base[0] - self._sum_for(high, 1)),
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
