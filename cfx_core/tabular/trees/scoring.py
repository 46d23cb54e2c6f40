"""A goal as sums of leaf values that must each reach a threshold."""

from dataclasses import dataclass, replace

import numpy as np

from cfx_core.tabular.models.trees import Link
from cfx_core.tabular.trees.forest import Forest

_WORK_PER_CALL, _WORK_PER_TREE, _WORK_PER_CELL = 200_000, 3, 12


@dataclass(frozen=True)
class TreeScores:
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

    def margins(self, rows: np.ndarray, near: np.ndarray | None = None) -> np.ndarray:
        """0 for a row that passes, and lower the further it is from that.

        It is fastest when the rows differ from `near` in few features.
        """
        sums = self.forest.sums(rows, self.values, near)
        margins = np.minimum(sums - self.need, 0).sum(axis=1)
        if self.probability is not None and self.head_start is not None:
            over_rivals = (sums * self.scale)[:, : len(self.head_start)] + self.head_start
            log_odds = -np.logaddexp.reduce(-over_rivals, axis=1)
            wanted = Link.SIGMOID.invert(self.probability)
            margins += np.minimum(log_odds - wanted, 0) / self.scale.max()
        return margins

    def passes(self, rows: np.ndarray, near: np.ndarray | None = None) -> np.ndarray:
        return self.margins(rows, near) >= 0

    def work(self, rows: np.ndarray) -> int:
        """What the margins of `rows` cost of a search's budget."""
        walks = len(rows) * len(self.forest.roots)
        return _WORK_PER_CALL + walks * _WORK_PER_TREE + rows.size * _WORK_PER_CELL

    def sufficient_need(self) -> np.ndarray:
        """Needs that ensure the probability: a margin over each rival that covers all of them."""
        if self.head_start is None:
            return self.need
        rivals = len(self.head_start)
        return self.need + np.log(rivals) * (np.arange(len(self.need)) < rivals) / self.scale

    def raised(self, margin: float) -> "TreeScores":
        """Scores that a row passes only by `margin`, however the model rounds."""
        if not margin:
            return self
        probability = self.probability and min(self.probability + margin, 1.0)
        return replace(self, need=self.need + 2 * self.rounding + margin, probability=probability)

    def without(self, row: np.ndarray) -> "TreeScores":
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
