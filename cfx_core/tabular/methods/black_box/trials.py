"""The rows that a method has tried for one answer, and the best of them."""

import numpy as np

from cfx_core.tabular.methods.moves import Moves


class Trials:
    def __init__(self, moves: Moves) -> None:
        self._moves = moves
        self._leads: dict[bytes, float] = {}
        self.best: np.ndarray | None = None  # the cheapest row that works
        self.cost = np.inf
        self.closest, self.closest_lead = moves.home, -np.inf  # of the rows that keep the rules

    def leads(self, rows: np.ndarray) -> np.ndarray:
        """Ask the model, in one call, about those of `rows` that are new."""
        moves, task = self._moves, self._moves.task
        keys = [row.tobytes() for row in rows]
        if new := {key: at for at, key in enumerate(keys) if key not in self._leads}:
            fresh = rows[list(new.values())]
            task.meter.spend(task.scores.work(fresh))
            leads, overshoot = task.scores.leads(fresh), moves.overshoot(fresh)
            leads = np.where(overshoot > 0, np.minimum(leads, 0) - overshoot, leads)
            self._leads.update(zip(new, leads.tolist(), strict=True))
            self._keep_best(fresh, leads)
        return np.array([self._leads[key] for key in keys])

    def _keep_best(self, rows: np.ndarray, leads: np.ndarray) -> None:
        matters = (leads >= 0) | (leads > self.closest_lead)
        rows, leads = rows[matters], leads[matters]
        is_fit = self._moves.is_fit(rows)
        rows, leads = rows[is_fit], leads[is_fit]
        if leads.max(initial=-np.inf) > self.closest_lead:
            self.closest, self.closest_lead = rows[leads.argmax()], leads.max()
        costs = np.where(leads >= 0, self._moves.cost(rows), np.inf)
        if costs.min(initial=np.inf) < self.cost:
            self.best, self.cost = rows[costs.argmin()], costs.min()
