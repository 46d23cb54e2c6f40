"""A search that only scores whole rows, for goals that are no sum of leaves. It proves nothing."""

import numpy as np

from cfx_core.tabular.costs import ADDITIVE_COSTS
from cfx_core.tabular.task import Task

_REACHES = np.geomspace(1 / 256, 1, 13)  # tried moves, as shares of the way to a feature's limit
_RETREATS = np.array([0, 1, 2, 3, 4, 5, 6, 7, 7.5, 7.75, 7.94]) / 8  # shares of a change to keep
_STRIDE = 0.2  # a move that closes less of the shortfall than this counts for less
_REAL_STARTS, _LEAPS = 3, 12
_WORK_PER_CALL, _WORK_PER_TREE, _WORK_PER_CELL = 200_000, 3, 12


class LocalSearch:
    """Climbs to the goal one feature at a time, pulls the changes back, and tries swapping each.

    `home` is the nearest row that the rules allow. No answer changes all of an `excluded` set.
    """

    def __init__(self, task: Task, home: np.ndarray, excluded: np.ndarray) -> None:
        self._task, self._limits, self._excluded = task, task.limits, excluded
        self._space = task.limits.space
        self._home = self._follow(home[None])[0]
        self._movable = ~self._space.is_derived & (self._limits.low < self._limits.high)
        self._movable &= ~np.isnan(home)

    def best_from(self, starts: list[np.ndarray]) -> np.ndarray | None:
        found = [self._descend(start, self._movable) for start in [*starts, self._home]]
        if np.isfinite([self._limits.low, self._limits.high])[:, self._space.is_derived].any():
            found += [self._descend(start, self._movable) for start in self._single_leaps()]
        if all(row is None for row in found):
            found = [self._descend(start, self._movable) for start in self._nearest_real_rows()]
        best = self._cheapest(found)
        if best is None:
            return None
        for feature in np.flatnonzero(self._task.changed(best)):
            others = self._movable & (np.arange(len(self._space)) != feature)
            swapped = self._descend(np.where(others, best, self._home), others)
            if swapped is not None and self._cost(swapped[None]) < self._cost(best[None]):
                best = swapped
        return best

    def _single_leaps(self) -> np.ndarray:
        """The moves nearest the goal, heedless of limits on derived features.

        Keeping a total fixed takes two moves at once; climbing from one of them finds the other.
        """
        moves = {
            at: self._reaches(at, self._home[at]) for at in np.flatnonzero(self._movable).tolist()
        }
        rows = self._moved(self._home, moves)
        rows = rows[np.isfinite(self._shortfall(rows, self._home))]
        held = np.clip(rows, self._limits.low, self._limits.high)
        order = np.lexsort([self._cost(rows), self._task.scores.shortfall(held, self._home)])
        return rows[order[:_LEAPS]]

    def _nearest_real_rows(self) -> np.ndarray:
        rows = self._task.real_rows()
        rows = np.where(self._limits.permits(rows), rows, self._home)
        return rows[np.argsort(self._cost(rows), kind="stable")[:_REAL_STARTS]]

    def _cheapest(self, rows: list[np.ndarray | None]) -> np.ndarray | None:
        found = np.array([row for row in rows if row is not None])
        return found[self._cost(found).argmin()] if len(found) else None

    def _descend(self, start: np.ndarray, movable: np.ndarray) -> np.ndarray | None:
        row = self._climb(self._follow(start[None])[0], movable)
        return None if row is None else self._pull_back(row)

    def _climb(self, row: np.ndarray, movable: np.ndarray) -> np.ndarray | None:
        features = np.flatnonzero(movable).tolist()
        short = self._shortfall(row[None], row)[0]
        while short > 0:
            if not self._task.meter.left:
                return None
            tries = self._moved(row, {at: self._reaches(at, row[at]) for at in features})
            shorts = self._shortfall(tries, row)
            if not (shorts < short).any():
                return None
            tries, shorts = tries[shorts < short], shorts[shorts < short]
            added = np.maximum(self._cost(tries) - self._cost(row[None]), 0) + 1e-12
            gain = 1 - shorts / short
            best = (gain * np.minimum(gain, _STRIDE) / added).argmax()
            row, short = tries[best], shorts[best]
        return row

    def _pull_back(self, row: np.ndarray) -> np.ndarray:
        while self._task.meter.left:
            changed = np.flatnonzero(self._task.changed(row)).tolist()
            tries = self._moved(row, {at: self._retreats(at, row[at]) for at in changed})
            costs = np.where(self._shortfall(tries, row) == 0, self._cost(tries), np.inf)
            if not costs.min(initial=np.inf) < self._cost(row[None])[0] * (1 - 1e-9):
                break
            row = tries[costs.argmin()]
        return row

    def _reaches(self, at: int, value: float) -> np.ndarray:
        if self._space.is_category[at]:
            return np.arange(len(self._space.features[at].categories), dtype=float)
        ends = np.array([self._limits.low[at], self._limits.high[at]])
        return self._on_step(at, (value + np.outer(ends - value, _REACHES)).ravel())

    def _retreats(self, at: int, value: float) -> np.ndarray:
        home = self._home[at]
        if self._space.is_category[at]:
            return np.array([home])
        one_step_back = value + np.sign(home - value) * self._limits.step[at]
        between = np.append(home + (value - home) * _RETREATS, one_step_back)
        return np.append(self._on_step(at, between), home)

    def _on_step(self, at: int, values: np.ndarray) -> np.ndarray:
        half = self._limits.step[at] / 2
        return np.unique(self._limits.round_down(np.array([at]), values + half))

    def _moved(self, row: np.ndarray, values: dict[int, np.ndarray]) -> np.ndarray:
        """One copy of `row` for each of each feature's `values`."""
        features = np.repeat(list(values), [len(each) for each in values.values()]).astype(int)
        rows = np.tile(row, (len(features), 1))
        rows[np.arange(len(rows)), features] = np.concatenate([[], *values.values()])
        return self._follow(rows)

    def _follow(self, rows: np.ndarray) -> np.ndarray:
        return self._space.follow(self._limits.record, rows)

    def _cost(self, rows: np.ndarray) -> np.ndarray:
        size = ADDITIVE_COSTS["l1"](self._limits, rows)  # breaks ties
        return ADDITIVE_COSTS[self._task.question.cost](self._limits, rows) + 1e-6 * size

    def _shortfall(self, rows: np.ndarray, near: np.ndarray) -> np.ndarray:
        """0 for an answer. A derived value past its limits adds to it; other faults are fatal."""
        task, limits, derived = self._task, self._limits, self._space.is_derived
        per_row = len(task.scores.forest.roots) * _WORK_PER_TREE + len(near) * _WORK_PER_CELL
        task.meter.spend(_WORK_PER_CALL + len(rows) * per_row)
        changed, permitted = task.changed(rows), limits.permits(rows)
        is_fit = permitted[:, ~derived].all(axis=1) & (changed.sum(axis=1) <= limits.max_changes)
        is_fit &= ~np.any((self._excluded <= changed[:, None]).all(axis=2), axis=1)
        with np.errstate(invalid="ignore"):
            outside = np.maximum(limits.low - rows, rows - limits.high) / self._space.spread
        outside = np.where(permitted, 0, np.where(outside > 0, outside, np.inf))[:, derived]
        return np.where(is_fit, task.scores.shortfall(rows, near) + outside.sum(axis=1), np.inf)
