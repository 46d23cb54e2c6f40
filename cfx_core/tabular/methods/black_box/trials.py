"""The rows that a method has tried for one answer, and the best of them."""

import numpy as np

from cfx_core.tabular.methods.moves import Moves


class Trials:
    def __init__(self, moves: Moves) -> None:
        self._moves = moves
        self._margins: dict[int, float] = {}  # by the hash of a row, which may be very long
        self.best: np.ndarray | None = None  # the cheapest row that works
        self.cost = np.inf
        self.closest, self.closest_margin = moves.home, -np.inf  # of the rows that keep the rules

    def margins(self, rows: np.ndarray) -> np.ndarray:
        """Ask the model, in one call, about those of `rows` that are new."""
        moves, question = self._moves, self._moves.question
        keys = [hash(row.tobytes()) for row in rows]
        if new := {key: at for at, key in enumerate(keys) if key not in self._margins}:
            fresh = rows[list(new.values())]
            question.budget.spend(question.scores.work(fresh))
            margins, overshoot = question.scores.margins(fresh), moves.overshoot(fresh)
            margins = np.where(overshoot > 0, np.minimum(margins, 0) - overshoot, margins)
            self._margins.update(zip(new, margins.tolist(), strict=True))
            self._keep_best(fresh, margins)
        return np.array([self._margins[key] for key in keys])

    def _keep_best(self, rows: np.ndarray, margins: np.ndarray) -> None:
        matters = (margins >= 0) | (margins > self.closest_margin)
        rows, margins = rows[matters], margins[matters]
        is_fit = self._moves.is_fit(rows)
        rows, margins = rows[is_fit], margins[is_fit]
        if margins.max(initial=-np.inf) > self.closest_margin:
            self.closest, self.closest_margin = rows[margins.argmax()], margins.max()
        costs = np.where(margins >= 0, self._moves.cost(rows), np.inf)
        if costs.min(initial=np.inf) < self.cost:
            self.best, self.cost = rows[costs.argmin()], costs.min()
