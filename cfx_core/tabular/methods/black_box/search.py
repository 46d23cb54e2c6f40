"""`method="search"`: survey single moves, combine the best, then drop and shrink changes.

A call of a model costs far more than a row in it, so each step is one call of many rows.
"""

import numpy as np

from cfx_core.tabular.methods.black_box.plans import Survey, plans
from cfx_core.tabular.methods.black_box.trials import Trials
from cfx_core.tabular.methods.black_box.wide import features_at_once, search_by_turns
from cfx_core.tabular.methods.local_search import LocalSearch
from cfx_core.tabular.methods.moves import Moves

_FIRST_RUNGS, _MOST_RUNGS = 6, 12  # values tried in one direction of one feature
_FIRST_ROWS, _LATER_ROWS = 400, 200
_MOST_CATEGORIES = 24  # of one feature in one survey
_REAL_ROWS, _BLENDS, _RETREATS = 8, 16, 16
_NEAR = 0.25  # in standard deviations: rungs are evenly spaced up to here, and then ever wider
_LOWEST_MARGIN = -1e6  # stands for a row that the model cannot score
_MOST_ROUNDS, _FRUITLESS_ROUNDS = 20, 4
_WORTH_MORE = 0.9  # go on if a step left less than this share of the cost, or of the shortfall


def search(moves: Moves) -> list[np.ndarray]:
    if moves.movable.sum() > features_at_once(len(moves.home)):
        best = search_by_turns(moves, lambda few: _Search(few).run())
    else:
        best = _Search(moves).run().best
    if best is None or moves.has_ties:
        # One step at a time is slower, but can follow a limit on a derived feature.
        starts = [] if best is None else [best]
        climbed = LocalSearch(moves.question, moves.home, moves.excluded).best_from(starts)
        best = best if climbed is None else climbed
    return [] if best is None else [best]


class _Search:
    def __init__(self, moves: Moves) -> None:
        self._moves, self._trials = moves, Trials(moves)
        self._space, self._bounds, self._home = moves.space, moves.bounds, moves.home
        self._random = np.random.default_rng(moves.question.seed)
        self._real = moves.held(moves.nearest_target_rows(_REAL_ROWS))
        numbers = np.flatnonzero(moves.movable & ~self._space.is_category)
        # A lane is one direction of one number.
        feature, sign = np.repeat(numbers, 2), np.tile([-1, 1], len(numbers))
        ends = np.where(sign < 0, self._bounds.low[feature], self._bounds.high[feature])
        room = (ends - self._home[feature]) * sign / self._space.spread[feature]
        self._feature, self._sign, self._room = feature[room > 0], sign[room > 0], room[room > 0]
        self._promise = np.zeros((len(self._home), 2))  # the best gain for its cost, down and up

    def run(self) -> Trials:
        trials, budget, base, fruitless = self._trials, self._moves.question.budget, self._home, 0
        for turn in range(_MOST_ROUNDS):
            cost, margin = trials.cost, trials.closest_margin
            survey = self._survey(base, is_first=turn == 0)
            if budget.left:
                max_cost = self._max_cost()
                self._try(plans(self._moves, survey, max_cost, self._random), *self._smaller())
            fruitless += trials.closest_margin <= margin * _WORTH_MORE
            if trials.best is None:
                is_done, base = fruitless >= _FRUITLESS_ROUNDS, trials.closest
            else:
                is_done, base = trials.cost >= cost * _WORTH_MORE, trials.best
            if is_done or not budget.left:
                break
        self._tighten()
        return trials

    def _try(self, *rows: np.ndarray) -> None:
        tries = np.vstack(rows)
        tries = tries[self._moves.cost(tries) < self._trials.cost]
        self._trials.margins(tries[self._moves.is_fit(tries)])

    def _max_cost(self) -> float:
        """What the changes beyond `home` may add up to, in an answer better than the best."""
        if self._trials.best is None:
            return np.inf
        every = np.arange(len(self._home))
        parts = self._moves.parts(every, np.array([self._trials.best, self._home]))
        return float(parts[0].sum() - parts[1].sum())

    def _survey(self, base: np.ndarray, is_first: bool) -> Survey:
        """What each single move away from `base` gains."""
        moves, max_cost = self._moves, self._max_cost()
        changed = np.flatnonzero((base != self._home) & moves.movable)
        tried = [
            (changed, self._home[changed]),
            (changed, base[changed]),
            self._rungs(base, max_cost, is_first),
            self._other_categories(),
            self._retreats(base),
        ]
        features, values = map(np.concatenate, zip(*tried, strict=True))
        parts = moves.parts(features, values) - moves.parts(features, self._home[features])
        is_cheap = parts <= max_cost * (1 + 1e-9)
        features, values, parts = features[is_cheap], values[is_cheap], parts[is_cheap]
        rows = moves.moved(base, features, values)
        real = self._real if is_first else self._real[:0]  # first, in case the time runs out
        margins = self._trials.margins(np.vstack([real, base, rows]))[len(real) :].clip(
            _LOWEST_MARGIN
        )
        gains = margins[1:] - margins[0]
        # From here on, a gain is counted from the feature's value at home.
        undone = np.zeros(len(base))
        undone[changed] = gains[: len(changed)]
        gains -= undone[features]
        is_up = (values > self._home[features]).astype(int)
        least = (
            max(max_cost / 20, 1e-9) if max_cost < np.inf else 0.1
        )  # lest a tiny move look great
        np.maximum.at(self._promise, (features, is_up), gains / np.maximum(parts, least))
        return Survey(features, values, parts, gains, -margins[0] - undone.sum())

    def _rungs(
        self, base: np.ndarray, max_cost: float, is_first: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Values along each lane, as far as the budget reaches; more where more was gained."""
        feature, sign, pricing = self._feature, self._sign, self._moves.pricing
        if is_first:
            counts = np.full(
                len(feature), np.clip(_FIRST_ROWS // max(len(feature), 1), 2, _FIRST_RUNGS)
            )
        else:
            promise = self._promise[feature, (sign > 0).astype(int)]
            weights = promise + 0.05 * promise.max(initial=1e-9)
            shares = _LATER_ROWS * weights / weights.sum()
            counts = np.minimum(shares + self._random.random(len(feature)), _MOST_RUNGS).astype(int)
            counts[(base - self._home)[feature] * sign > 0] = _MOST_RUNGS
        reach = self._room
        if pricing.weight:
            affordable = pricing.total(max_cost) / self._bounds.difficulty[feature] - pricing.fee
            reach = np.clip(affordable / pricing.weight, 0, reach)
        lane = np.repeat(np.arange(len(feature)), counts)
        rung = np.arange(len(lane)) - np.repeat(np.cumsum(counts) - counts, counts)
        height = 1 - (rung + (rung > 0) * self._random.uniform(-0.4, 0.4, len(lane))) / counts[lane]
        distance = _NEAR * ((1 + reach[lane] / _NEAR) ** height - 1)
        at = feature[lane]
        values = self._home[at] + sign[lane] * distance * self._space.spread[at]
        values = self._bounds.nearest(at, values)
        is_move = (values - self._home[at]) * sign[lane] > 0
        return at[is_move], values[is_move]

    def _other_categories(self) -> tuple[np.ndarray, np.ndarray]:
        features, codes = [np.zeros(0, int)], [np.zeros(0)]
        for at in np.flatnonzero(self._moves.movable & self._space.is_category):
            allowed = self._bounds.categories(at)
            if len(allowed) > _MOST_CATEGORIES:
                liking = self._random.random(len(allowed)) + np.isin(allowed, self._real[:, at])
                allowed = allowed[np.argsort(-liking)[:_MOST_CATEGORIES]]
            features.append(np.full(len(allowed), at))
            codes.append(allowed)
        return np.concatenate(features), np.concatenate(codes)

    def _retreats(self, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each changed number, values from one step back to all the way home."""
        at = np.flatnonzero((row != self._home) & self._moves.movable & ~self._space.is_category)
        way = (self._home - row)[at]
        least = np.clip(self._bounds.step[at] / np.abs(way), 0.004, 1)
        count = int(np.clip(_LATER_ROWS // max(len(at), 1), 2, _RETREATS))
        shares = least ** np.linspace(1, 0, count, endpoint=False)[:, None]
        values = self._bounds.nearest(at, row[at] + way * shares)
        return np.tile(at, count), values.ravel()

    def _smaller(self) -> list[np.ndarray]:
        """Random parts of the best answer and of the nearest real rows, and the best cut short."""
        best, home, random = self._trials.best, self._home, self._random
        ends = self._real if best is None else best[None]
        if not len(ends):
            return []
        ends = ends[random.integers(len(ends), size=_BLENDS * (4 if best is None else 1))]
        is_kept = random.random(ends.shape) < random.uniform(0.3, 1.3, (len(ends), 1))
        is_kept &= self._moves.open_sets(random.random(ends.shape) + (ends != home))
        shares = np.where(self._space.is_category, 1, random.uniform(0.4, 1.2, (len(ends), 1)))
        blends = np.where(shares < 1, home + (ends - home) * shares, ends)
        blends = self._moves.held(np.where(is_kept, blends, home))
        return [blends] if best is None else [blends, self._cut_short(best)]

    def _cut_short(self, row: np.ndarray) -> np.ndarray:
        changed = np.flatnonzero((row != self._home) & self._moves.movable)
        features, values = self._retreats(row)
        return self._moves.moved(
            row, np.append(features, changed), np.append(values, self._home[changed])
        )

    def _tighten(self) -> None:
        trials = self._trials
        while (row := trials.best) is not None and self._moves.question.budget.left:
            self._try(self._cut_short(row))
            ways = np.abs(np.array([row, trials.best]) - self._home) / self._space.spread
            before, after = np.nansum(ways, axis=1)
            if after >= before * _WORTH_MORE:
                break
