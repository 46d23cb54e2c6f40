"""A goal as linear sums that must each reach a threshold."""

from dataclasses import dataclass, replace

import numpy as np

from cfx_core.tabular.linear.sums import LinearSums
from cfx_core.tabular.trees.typicality import Typicality

_WORK_PER_CALL, _WORK_PER_CELL, _WORK_FOR_TYPICALITY = 100_000, 12, 150


@dataclass(frozen=True)
class LinearScores:
    """A row can meet the goal only if each of its `sums` is at least its `need`.

    The needs allow for the model's own `rounding`, so a row that only just passes may yet fail, and
    one that fails cannot pass.

    Attributes:
        rivals: Under a many-class softmax, the first so many sums are the wanted class's leads over
            the others. They must reach their need together: as the log odds that they make.
        typical: A measure of typicality, and the least share.
        rejected: Rows that the model itself has turned down.
    """

    sums: LinearSums
    need: np.ndarray
    rounding: np.ndarray
    rivals: int = 0
    typical: tuple[Typicality, float] | None = None
    rejected: tuple[np.ndarray, ...] = ()

    def margins(self, rows: np.ndarray, near: np.ndarray | None = None) -> np.ndarray:
        """0 for a row that passes, and lower the further it is from that."""
        excess = self.sums(rows) - self.need
        if self.rivals:
            excess[:, 0] = -np.logaddexp.reduce(-excess[:, : self.rivals], axis=1)
        margins = np.minimum(excess, 0).sum(axis=1)
        if self.typical:
            margins += np.minimum(self.typical[0].margins(rows, self.typical[1]), 0)
        for row in self.rejected:
            margins[np.isclose(rows, row, 0, 0, equal_nan=True).all(axis=1)] -= self.rounding.max()
        return margins

    def passes(self, rows: np.ndarray, near: np.ndarray | None = None) -> np.ndarray:
        return self.margins(rows) >= 0

    def work(self, rows: np.ndarray) -> int:
        """What the margins of `rows` cost of a search's budget."""
        walks = len(rows) * _WORK_FOR_TYPICALITY if self.typical else 0
        return _WORK_PER_CALL + rows.size * _WORK_PER_CELL + walks

    def raised(self, margin: float) -> "LinearScores":
        """Scores that a row passes only by `margin`, however the model rounds."""
        return replace(self, need=self.need + 2 * self.rounding + margin) if margin else self
