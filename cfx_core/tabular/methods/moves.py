"""The rows that a record can move to under the rules, and what they cost."""

from dataclasses import replace

import numpy as np

from cfx_core.tabular.methods.base import EncodedQuestion
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import ADDITIVE_COSTS, sizes

_MOST_CELLS = 400_000  # of the real rows among which to look for near ones


class Moves:
    """`home` is the nearest allowed row. No answer changes all of an `excluded` set."""

    def __init__(self, question: EncodedQuestion, home: np.ndarray, excluded: np.ndarray) -> None:
        self.question, self.bounds, self.excluded = question, question.bounds, excluded
        self.space, self.pricing = question.bounds.space, ADDITIVE_COSTS[question.cost]
        self.home = self.follow(home[None])[0]
        self.movable = ~self.space.is_derived & (self.bounds.low < self.bounds.high)
        self.movable &= ~np.isnan(home)

    @property
    def has_ties(self) -> bool:
        """Whether some rule is about several features at once, so that they must move together."""
        ends = [self.bounds.low, self.bounds.high]
        return bool(self.bounds.pairs or np.isfinite(ends)[:, self.space.is_derived].any())

    def only(self, features: np.ndarray) -> "Moves":
        """The same moves with all other features held at home."""
        held = np.where(self.movable, self.home, np.nan)
        held[features] = np.nan
        question = replace(self.question, bounds=self.bounds.within(held, held))
        return Moves(question, self.home, self.excluded)

    def follow(self, rows: np.ndarray) -> np.ndarray:
        return self.space.follow(self.bounds.record, rows)

    def moved(self, row: np.ndarray, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        """One copy of `row` for each of `features`, with that feature at its value."""
        rows = np.tile(row, (len(features), 1))
        rows[np.arange(len(rows)), features] = values
        return self.follow(rows)

    def held(self, rows: np.ndarray) -> np.ndarray:
        """`rows` with each value as near as the rules allow; a barred category goes home."""
        every = np.arange(len(self.home))
        near = np.where(rows == self.home, rows, self.bounds.nearest(every, rows))
        return self.follow(np.where(self.bounds.permits(near) & self.movable, near, self.home))

    def nearest_target_rows(self, count: int) -> np.ndarray:
        rows = self.question.target_rows()[: _MOST_CELLS // len(self.home)]
        rows = np.where(self.bounds.permits(rows), rows, self.home)
        return rows[np.argsort(self.cost(rows), kind="stable")[:count]]

    def cost(self, rows: np.ndarray) -> np.ndarray:
        size = ADDITIVE_COSTS["l1"](self.bounds, rows)  # breaks ties
        return self.pricing(self.bounds, rows) + 1e-6 * size

    def parts(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        """What each feature, at its value, adds to the cost."""
        size = sizes(self.bounds, features, values)
        return self.pricing.parts(size, size > 0, self.bounds.difficulty[features])

    def is_fit(self, rows: np.ndarray) -> np.ndarray:
        """Whether each row keeps the rules, those that `overshoot` measures aside."""
        changed = self.question.changed(rows)
        is_fit = self.bounds.permits(rows)[:, ~self.space.is_derived].all(axis=1)
        is_fit &= changed.sum(axis=1) <= self.bounds.max_changes
        return is_fit & ~np.any((self.excluded <= changed[:, None]).all(axis=2), axis=1)

    def overshoot(self, rows: np.ndarray) -> np.ndarray:
        """How far each row's derived values are past their bounds, and its pairs out of order."""
        bounds, derived = self.bounds, self.space.is_derived
        excess = bounds.excess(rows).sum(axis=1)
        if not derived.any():
            return excess
        with np.errstate(invalid="ignore"):
            outside = np.maximum(bounds.low - rows, rows - bounds.high) / self.space.spread
        outside = np.where(bounds.permits(rows), 0, np.where(outside > 0, outside, np.inf))
        return excess + outside[:, derived].sum(axis=1)

    def open_sets(self, liking: np.ndarray) -> np.ndarray:
        """For each row of `liking`, the best-liked features that may all change together."""
        forced = self.question.changed(self.home)
        liking = np.where(forced, np.inf, np.where(self.movable, liking, -np.inf))
        for features in map(np.flatnonzero, self.excluded & ~forced):
            if len(features):
                liking[np.arange(len(liking)), features[liking[:, features].argmin(1)]] = -np.inf
        ranks = np.argsort(np.argsort(-liking, axis=1, kind="stable"), axis=1)
        return (ranks < self.bounds.max_changes) & (liking > -np.inf) & self.movable


def nearest_allowed(bounds: Bounds) -> np.ndarray | None:
    """The row nearest the record that keeps each feature's own rules, if there is one."""
    space, record = bounds.space, bounds.record
    is_kept = bounds.permits(record[None])[0] | space.is_derived
    home = np.where(is_kept, record, bounds.nearest(np.arange(len(record)), record))
    for at in np.flatnonzero(space.is_category & ~is_kept):
        home[at] = next(iter(bounds.categories(at)), np.nan)
    return home if (bounds.permits(home[None])[0] | space.is_derived).all() else None
