"""A search that only scores whole rows, for goals that are no sum of leaves. It proves nothing.

CFX has three local searches, because a step costs so differently in each. `exact/greedy.py` scores
every single move in one compiled walk of the trees. This one scores whole rows, as derived features
need, in microseconds each. `black_box/search.py` pays milliseconds for each call of the model, and
so makes a few calls of many rows.
"""

import numpy as np

from cfx_core.tabular.methods.base import EncodedQuestion
from cfx_core.tabular.methods.moves import Moves

_REACHES = np.geomspace(1 / 256, 1, 13)  # tried moves, as shares of the way to a feature's limit
_RETREATS = np.array([0, 1, 2, 3, 4, 5, 6, 7, 7.5, 7.75, 7.94]) / 8  # shares of a change to keep
_STRIDE = 0.2  # a move that closes less of the shortfall than this counts for less
_REAL_STARTS, _LEAPS = 3, 12
_MOST_CELLS = 2_000_000  # of the rows that one step tries


class LocalSearch:
    """Climbs to the goal one feature at a time, pulls the changes back, and tries swapping each.

    `home` is the nearest row that the rules allow. No answer changes all of an `excluded` set.
    """

    def __init__(self, question: EncodedQuestion, home: np.ndarray, excluded: np.ndarray) -> None:
        self._question, self._bounds, self._space = question, question.bounds, question.bounds.space
        self._moves = moves = Moves(question, home, excluded)
        self._home, self._movable, self._cost = moves.home, moves.movable, moves.cost
        self._random = np.random.default_rng(question.seed)

    def best_from(self, starts: list[np.ndarray]) -> np.ndarray | None:
        found = [self._descend(start, self._movable) for start in [*starts, self._home]]
        if self._moves.has_ties:
            found += [self._descend(start, self._movable) for start in self._single_leaps()]
        if all(row is None for row in found):
            real = self._moves.nearest_target_rows(_REAL_STARTS)
            found = [self._descend(start, self._movable) for start in real]
        best = self._cheapest(found)
        if best is None:
            return None
        for feature in np.flatnonzero(self._question.changed(best)):
            others = self._movable & (np.arange(len(self._space)) != feature)
            swapped = self._descend(np.where(others, best, self._home), others)
            if swapped is not None and self._cost(swapped[None]) < self._cost(best[None]):
                best = swapped
        return best

    def _single_leaps(self) -> np.ndarray:
        """The moves nearest the goal, ignoring the bounds on derived features.

        Keeping a total fixed takes two moves at once; climbing from one of them finds the other.
        """
        moves = {
            at: self._reaches(at, self._home[at]) for at in np.flatnonzero(self._movable).tolist()
        }
        rows = self._moved(self._home, moves)
        rows = rows[np.isfinite(self._shortfall(rows, self._home))]
        held = np.clip(rows, self._bounds.low, self._bounds.high)
        shortfalls = np.maximum(-self._question.scores.margins(held, self._home), 0)
        order = np.lexsort([self._cost(rows), shortfalls])
        return rows[order[:_LEAPS]]

    def _cheapest(self, rows: list[np.ndarray | None]) -> np.ndarray | None:
        found = np.array([row for row in rows if row is not None])
        return found[self._cost(found).argmin()] if len(found) else None

    def _descend(self, start: np.ndarray, movable: np.ndarray) -> np.ndarray | None:
        row = self._climb(self._moves.follow(start[None])[0], movable)
        return None if row is None else self._pull_back(row)

    def _climb(self, row: np.ndarray, movable: np.ndarray) -> np.ndarray | None:
        features = np.flatnonzero(movable).tolist()
        shortfall = self._shortfall(row[None], row)[0]
        while shortfall > 0:
            if not self._question.budget.left:
                return None
            tries = self._moved(row, {at: self._reaches(at, row[at]) for at in features})
            shortfalls = self._shortfall(tries, row)
            if not (shortfalls < shortfall).any():
                return None
            tries, shortfalls = tries[shortfalls < shortfall], shortfalls[shortfalls < shortfall]
            added = np.maximum(self._cost(tries) - self._cost(row[None]), 0) + 1e-12
            gain = 1 - shortfalls / shortfall
            best = (gain * np.minimum(gain, _STRIDE) / added).argmax()
            row, shortfall = tries[best], shortfalls[best]
        return row

    def _pull_back(self, row: np.ndarray) -> np.ndarray:
        while self._question.budget.left:
            changed = np.flatnonzero(self._question.changed(row)).tolist()
            tries = self._moved(row, {at: self._retreats(at, row[at]) for at in changed})
            costs = np.where(self._shortfall(tries, row) == 0, self._cost(tries), np.inf)
            if not costs.min(initial=np.inf) < self._cost(row[None])[0] * (1 - 1e-9):
                break
            row = tries[costs.argmin()]
        return row

    def _reaches(self, at: int, value: float) -> np.ndarray:
        if self._space.is_category[at]:
            return np.arange(len(self._space.features[at].categories), dtype=float)
        ends = np.array([self._bounds.low[at], self._bounds.high[at]])
        return self._on_step(at, (value + np.outer(ends - value, _REACHES)).ravel())

    def _retreats(self, at: int, value: float) -> np.ndarray:
        home = self._home[at]
        if self._space.is_category[at]:
            return np.array([home])
        one_step_back = value + np.sign(home - value) * self._bounds.step[at]
        between = np.append(home + (value - home) * _RETREATS, one_step_back)
        return np.append(self._on_step(at, between), home)

    def _on_step(self, at: int, values: np.ndarray) -> np.ndarray:
        half = self._bounds.step[at] / 2
        return np.unique(self._bounds.round_down(np.array([at]), values + half))

    def _moved(self, row: np.ndarray, values: dict[int, np.ndarray]) -> np.ndarray:
        """One copy of `row` for each of each feature's `values`; on a wide table, for some."""
        features = np.repeat(list(values), [len(each) for each in values.values()]).astype(int)
        some = np.sort(self._random.permutation(len(features))[: _MOST_CELLS // len(row)])
        return self._moves.moved(row, features[some], np.concatenate([[], *values.values()])[some])

    def _shortfall(self, rows: np.ndarray, near: np.ndarray) -> np.ndarray:
        """How far each margin is below 0. A derived value past its bounds adds to that.

        A row that breaks any other rule is infinitely far.
        """
        scores, moves = self._question.scores, self._moves
        self._question.budget.spend(scores.work(rows))
        shortfall = np.maximum(-scores.margins(rows, near), 0) + moves.overshoot(rows)
        return np.where(moves.is_fit(rows), shortfall, np.inf)
