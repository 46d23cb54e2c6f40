"""One question in the form that the kernels take: each feature's values, with cost and terms."""

from typing import NamedTuple

import numpy as np

from cfx_core.tabular.linear.scoring import LinearScores
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import AdditiveCost

TYPICAL_SUM = -2  # where there is one, it is left empty here and set for each box
_OWN_ROUNDING = 1e-12
_ROUNDINGS_TO_CLEAR = 3  # a need is one below the model's line


class Caps(NamedTuple):
    """For each row of `weights`, the changed features weigh at most its `most` together."""

    weights: np.ndarray
    most: np.ndarray


class Problem(NamedTuple):
    """Choose a value for each feature so that every sum reaches its need, at least cost.

    Values are in *ticks*: steps where a feature has them, and otherwise its own unit. They come in
    *pieces*: the record's own value, those below it, those above it, or one category. With a move
    of `tick - origin`, a value costs `fee + move × (rate + curve × move)`, and its terms in the
    sums are `terms + slopes × move`.

    The last feature is the number of changes allowed, each of which costs the least fee.
    """

    first: np.ndarray  # by feature, its first piece; the number of pieces last
    origin: np.ndarray
    curve: np.ndarray
    slopes: np.ndarray  # features × sums
    low: np.ndarray  # by piece
    high: np.ndarray
    is_whole: np.ndarray  # whether only whole ticks are allowed
    fee: np.ndarray
    rate: np.ndarray
    terms: np.ndarray  # pieces × sums
    need: np.ndarray
    aim: np.ndarray  # just past the need, so that the model accepts a value that has no step
    leeway: float  # the most by which an aim is past its need
    rivals: int  # as in LinearScores


class Pieces:
    """The values that a record's features may take."""

    def __init__(self, bounds: Bounds) -> None:
        self.bounds = bounds
        space, record = bounds.space, bounds.record
        self._unit = np.where(bounds.step > 0, bounds.step, 1.0)
        every, just_below = np.arange(len(record)), np.nextafter(record, -np.inf)
        counts = np.array([len(each.categories) or 2 for each in space.features])
        feature = np.repeat(every, counts)
        place = np.arange(len(feature)) - (np.cumsum(counts) - counts)[feature]
        is_category = space.is_category[feature]
        above = np.where(is_category, place - 1, np.where(place, record[feature], -np.inf))
        up_to = np.where(is_category, place, np.where(place, np.inf, just_below[feature]))
        first, last = bounds.ends(feature, above, up_to)
        is_move = (first <= last) & (first != record[feature]) & ~np.isnan(record[feature])
        feature, first, last = feature[is_move], first[is_move], last[is_move]
        low, high = self.ticks(feature, first), self.ticks(feature, last)

        # The record's own value may be off its step, if only by a rounding.
        self._origin = np.nan_to_num(record) / self._unit
        is_up = first > record[feature]
        np.minimum.at(self._origin, feature[is_up], np.nextafter(low[is_up], -np.inf))
        np.maximum.at(self._origin, feature[~is_up], np.nextafter(high[~is_up], np.inf))
        staying = np.flatnonzero(bounds.permits(record[None])[0])
        order = np.argsort(np.append(staying, feature), kind="stable")
        self._feature = np.append(staying, feature)[order]
        self._low = np.append(self._origin[staying], low)[order]
        self._high = np.append(self._origin[staying], high)[order]
        self._is_move = order >= len(staying)
        self._first = np.searchsorted(self._feature, np.arange(len(record) + 1))
        self.exist = bool(np.diff(self._first).all())

    def ticks(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The ticks of `values`, which are on their steps."""
        ticks = values / self._unit[features]
        return np.where(self.bounds.step[features] > 0, np.rint(ticks), ticks)

    def last_ticks(self, features: np.ndarray, up_to: np.ndarray) -> np.ndarray:
        """For each of `features`, a tick that parts its values up to `up_to` from those above."""
        with np.errstate(invalid="ignore"):
            ticks = self.ticks(features, self.bounds.round_down(features, up_to))
        origin, is_above = self._origin[features], self.bounds.record[features] > up_to
        return np.where(
            is_above, np.minimum(ticks, np.nextafter(origin, -np.inf)), np.maximum(ticks, origin)
        )

    def row(self, point: np.ndarray) -> np.ndarray:
        """The row that has the ticks of `point`."""
        bounds, ticks = self.bounds, point[:-1]
        values = bounds.round_down(np.arange(len(ticks)), ticks * self._unit + bounds.step / 2)
        return np.where(ticks == self._origin, bounds.record, values)

    def problem(self, scores: LinearScores, cost: AdditiveCost, caps: Caps) -> Problem:
        """Its sums are for `scores`, `caps`, any typicality, and last the number of changes."""
        bounds, space, feature = self.bounds, self.bounds.space, self._feature
        is_change = self._is_move & ~space.is_derived[feature]
        least_fee = cost.fee * float(bounds.difficulty.min())
        fee = cost.parts(space.is_category[feature], is_change, bounds.difficulty[feature])
        per_tick = cost.weight * bounds.difficulty * self._unit / space.spread
        per_tick[space.is_category | space.is_derived] = 0
        rate = np.sign(self._low - self._origin[feature]) * per_tick[feature] * (cost.power == 1)

        terms, slopes, need, push = self._from_the_record(scores)
        spare = np.zeros((int(scores.typical is not None), len(space)))
        weights = np.vstack([caps.weights, spare, np.ones(len(space))])
        most = np.pad(caps.most, (0, len(spare) + 1))
        terms = np.hstack([terms, -weights.T[feature] * is_change[:, None]])
        # The number of changes is one more feature, with one piece. It raises only the last cap.
        terms, slopes = np.pad(terms, [(0, 1), (0, 0)]), np.pad(slopes, [(0, 1), (0, len(most))])
        slopes[-1, -1], most_changes = 1, min(bounds.max_changes, len(space))
        return Problem(
            first=np.append(self._first, len(feature) + 1),
            origin=np.append(self._origin, 0),
            curve=np.append(per_tick**2 * (cost.power == 2), 0),
            slopes=np.ascontiguousarray(slopes),
            low=np.append(self._low, 0 if least_fee else most_changes),
            high=np.append(self._high, most_changes),
            is_whole=np.append(self._is_move & (bounds.step[feature] > 0), True),
            fee=np.append((fee - least_fee) * is_change, 0),
            rate=np.append(rate, least_fee),
            terms=np.ascontiguousarray(terms),
            need=np.append(need, -most - _OWN_ROUNDING * (1 + most)),
            aim=np.append(need + push, -most),
            leeway=float(push.max(initial=_OWN_ROUNDING)),
            rivals=scores.rivals,
        )

    def _from_the_record(self, scores: LinearScores) -> tuple[np.ndarray, ...]:
        """The scores as changes from the record's: (terms, slopes, needs, how far past to aim)."""
        space, record, sums = self.bounds.space, self.bounds.record, scores.sums
        switches = np.flatnonzero(self._is_move & space.is_category[self._feature])
        feature = self._feature[switches]
        codes = sums.first_code[feature] + np.array([self._low[switches], record[feature]], int)
        terms = np.zeros((len(self._feature), len(scores.need)))
        terms[switches] = sums.by_code[codes[0]] - sums.by_code[codes[1]]
        slopes, need = sums.slopes * self._unit[:, None], scores.need - sums(record[None])[0]
        # The simplex method's tolerances suit terms of about 1. A softmax's must stay log odds.
        scale = np.abs(np.vstack([terms, sums.slopes * space.spread[:, None]])).max(axis=0)
        scale[(scale == 0) | (np.arange(len(scale)) < scores.rivals)] = 1.0
        parts = terms, slopes, need, _ROUNDINGS_TO_CLEAR * scores.rounding
        return tuple((each / scale)[..., need > -np.inf] for each in parts)
