"""The rules as they apply to one record: for each feature, the values that it may take."""

from collections.abc import Hashable
from copy import copy
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from cfx_core.errors import InputError
from cfx_core.tabular.data.space import FeatureSpace, differs
from cfx_core.tabular.question.rules import Rules

# Without rounding, a value stays this far (relative to its column) inside its bin, so that it
# is still there after a trip through a spreadsheet.
_CLEARANCE, _CLEARANCE_IN_32_BITS = 1e-13, 1e-6


@lru_cache(maxsize=1024)
def _as_fraction(step: float) -> tuple[int, int]:
    """A step as a ratio of whole numbers, so that 3 steps of 0.1 are 0.3 exactly."""
    return Decimal(f"{step or 1:.12g}").as_integer_ratio()


class Bounds:
    """Feature `f` may end in [low[f], high[f]], on its step, and in none of `barred[f]`.

    For each (a, b, slack) of `pairs`, feature `a` may end at most `slack` above feature `b`.
    """

    def __init__(self, space: FeatureSpace, rules: Rules, record: np.ndarray) -> None:
        self.space, self.record = space, record
        self.low, self.high = np.full(len(space), -np.inf), np.full(len(space), np.inf)
        self.barred: dict[int, list[int]] = {}
        self.max_changes = len(space) if rules.max_changes is None else rules.max_changes
        self.difficulty = np.ones(len(space))
        for name, factor in rules.difficulty.items():
            self.difficulty[space.position(name)] = factor
        self._set_steps(rules)
        clearance = np.where(space.is_float32, _CLEARANCE_IN_32_BITS, _CLEARANCE)
        self._clearance = np.where((self.step > 0) | space.is_derived, 0.0, clearance)
        self._set_ranges(rules)
        self._stop_at_training_range()
        self._set_directions(rules)
        for name, categories in rules.allowed.items():
            self._allow_only(name, categories)
        self._set_special_values()
        self._set_pairs(rules)
        unmovable = space.unmovable_derived((self.low == record) & (self.high == record))
        self._hold(np.flatnonzero(unmovable), np.flatnonzero(unmovable))
        self.moves_derived = bool((space.is_derived & ~unmovable).any())

    def within(self, low: np.ndarray | float, high: np.ndarray | float) -> "Bounds":
        """The part of these bounds that lies from `low` to `high`."""
        part = copy(self)
        part.low, part.high = np.fmax(self.low, low), np.fmin(self.high, high)
        return part

    def with_derived_held(self) -> "Bounds":
        held = np.where(self.space.is_derived, self.record, np.nan)
        return self.within(held, held)

    def clear_of_splits(self) -> "Bounds":
        """Without the values so near a split that 32 and 64 bits may send them different ways."""
        clear = copy(self)
        clear._clearance = np.where(self.space.is_float32, _CLEARANCE_IN_32_BITS, self._clearance)
        return clear

    def _set_steps(self, rules: Rules) -> None:
        space = self.space
        step = np.where(space.is_category | rules.round_values, space.step, 0.0)
        for name, size in rules.steps.items():
            if space.is_category[space.position(name)]:
                raise InputError(f"'{name}' is a category, so it cannot have a step.")
            step[space.position(name)] = size
        self.step = np.where(space.is_derived, 0.0, step)
        self._over, self._under = np.array(list(map(_as_fraction, self.step.tolist())), float).T

    def _set_ranges(self, rules: Rules) -> None:
        for name, ends in rules.ranges.items():
            at = self._with_order(name, "a range")
            if np.shape(ends) != (2,):
                raise InputError(f"The range of '{name}' must be (lowest, highest), not '{ends}'.")
            low, high = (self._range_end(at, end) for end in ends)
            if low > high:
                raise InputError(f"The range of '{name}' ends before it starts: {tuple(ends)}.")
            self.low[at], self.high[at] = np.fmax(low, -np.inf), np.fmin(high, np.inf)

    def _range_end(self, at: int, end: Any) -> float:
        return end if end in (np.inf, -np.inf) else self.space.features[at].encode(end)

    def _stop_at_training_range(self) -> None:
        """The model has seen nothing beyond its data, so open ends stop there."""
        space, every = self.space, np.arange(len(self.space))
        is_open = ~(space.is_category | space.is_derived)
        lowest = np.fmin(np.fmin(space.low, self.record), self.high)
        highest = np.fmax(np.fmax(space.high, self.record), self.low)
        self.low = np.where(is_open & np.isinf(self.low), self.round_down(every, lowest), self.low)
        self.high = np.where(
            is_open & np.isinf(self.high), self.round_up(every, highest), self.high
        )

    def _set_directions(self, rules: Rules) -> None:
        rising = [self._with_order(name, "a direction") for name in rules.increase_only]
        falling = [self._with_order(name, "a direction") for name in rules.decrease_only]
        locked = [self._lock(name) for name in rules.locked]
        still = [at for at in locked if at is not None]
        self._hold(rising + still, falling + still)

    def _set_special_values(self) -> None:
        """A code stays, as an empty cell does; and nobody can move to "a new value"."""
        for at in self.space.with_special_values:
            feature, own = self.space.features[at], self.record[at]
            if own in feature.codes:
                self.low[at] = self.high[at] = own
            elif feature.is_open_ended and own != (another := len(feature.categories) - 1):
                self.barred.setdefault(at, []).append(another)
            elif feature.ordered:
                self.barred.setdefault(at, []).extend(map(int, feature.codes))

    def _set_pairs(self, rules: Rules) -> None:
        self.pairs: list[tuple[int, int, float]] = []
        for names in rules.at_most:
            a, b = map(self.space.position, names)
            if self.space.is_category[[a, b]].any():
                raise InputError(
                    f"'{names[0]}' can be at most '{names[1]}' only if both are numbers."
                )
            is_coded = any(self.record[at] in self.space.features[at].codes for at in (a, b))
            if not (is_coded or np.isnan(self.record[[a, b]]).any()):
                self.pairs.append((a, b, max(self.record[a] - self.record[b], 0.0)))

    def _hold(self, rising: np.ndarray | list[int], falling: np.ndarray | list[int]) -> None:
        self.low[rising] = np.fmax(self.low, self.record)[rising]
        self.high[falling] = np.fmin(self.high, self.record)[falling]

    def _lock(self, name: Hashable) -> int | None:
        """The feature to hold still. Locking a group's column that is off just keeps it off."""
        if name not in self.space.positions:
            for at, feature in enumerate(self.space.features):
                if name in feature.members:
                    if self.record[at] == feature.members.index(name):
                        return at
                    self.barred.setdefault(at, []).append(feature.members.index(name))
                    return None
        return self.space.position(name)

    def _allow_only(self, name: Hashable, categories: Any) -> None:
        at = self.space.position(name)
        feature = self.space.features[at]
        if not feature.is_category:
            raise InputError(f"'{name}' is a number: give it a range, not allowed categories.")
        named = [categories] if isinstance(categories, str) else categories
        members = {member: code for code, member in enumerate(feature.members)}
        kept = {members[each] if each in members else feature.encode(each) for each in named}
        self.barred.setdefault(at, []).extend(set(range(len(feature.categories))) - kept)

    def _with_order(self, name: Hashable, rule: str) -> int:
        at = self.space.position(name)
        if self.space.is_category[at] and not self.space.features[at].ordered:
            raise InputError(
                f"'{name}' needs an order of its categories before it can have {rule}."
            )
        return at

    def round_up(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The first value on each feature's step that is not below `values`."""
        if not self.step.any():
            return values
        over, under = self._over[features], self._under[features]
        steps = np.round(values * under / over)
        steps += steps * over / under < values
        return np.where(self.step[features] > 0, steps * over / under + 0.0, values)

    def round_down(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        return -self.round_up(features, -values) + 0.0

    def nearest(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The nearest value on each feature's step, from its lowest to its highest."""
        with np.errstate(invalid="ignore"):
            first = self.round_up(features, self.low[features])
            last = self.round_down(features, self.high[features])
            return np.clip(self.round_down(features, values + self.step[features] / 2), first, last)

    def categories(self, at: int | np.integer) -> np.ndarray:
        """The codes that a category feature may end at."""
        codes = np.arange(len(self.space.features[at].categories), dtype=float)
        is_allowed = (self.low[at] <= codes) & (codes <= self.high[at])
        is_allowed[self.barred.get(int(at), [])] = False
        return codes[is_allowed]

    def values(self, at: int) -> np.ndarray:
        """Every value on its step that a feature may end at."""
        if self.space.is_category[at]:
            return self.categories(at)
        step, feature = self.step[at] or self.space.step[at], np.array([at])
        values = np.arange(self.low[at], self.high[at] + step / 2, step)
        return np.unique(self.nearest(feature, values))

    def ends(
        self, features: np.ndarray, above: np.ndarray, up_to: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The first and last value that a change may reach in each interval (above, up_to].

        Where there is none, the first is greater than the last.
        """
        size = np.maximum(np.abs(self.space.low), np.abs(self.space.high))
        clearance = (size * self._clearance)[features]
        with np.errstate(invalid="ignore"):
            clearance = np.fmin(clearance, (up_to - above) / 4)
            first = np.maximum(np.nextafter(above, np.inf) + clearance, self.low[features])
            last = np.minimum(up_to - clearance, self.high[features])
            first, last = self.round_up(features, first), self.round_down(features, last)
        for at, codes in self.barred.items():
            first[(features == at) & (first == last) & np.isin(first, codes)] = np.inf
        return first, last

    def permits(self, rows: np.ndarray) -> np.ndarray:
        """For each value in `rows`, whether its feature may end there. Empty cells stay empty."""
        changed = differs(self.record, rows)
        permitted = (self.low <= rows) & (rows <= self.high) & np.isfinite(rows)
        which, features = np.nonzero(changed)
        moved = rows[which, features]
        with np.errstate(invalid="ignore"):
            permitted[which, features] &= self.round_up(features, moved) == moved
        for at, codes in self.barred.items():
            permitted[:, at] &= ~np.isin(rows[:, at], codes)
        return np.where(np.isnan(self.record), ~changed, permitted)

    def allows(self, rows: np.ndarray) -> np.ndarray:
        """For each of `rows`, whether it keeps every rule."""
        changes = (differs(self.record, rows) & ~self.space.is_derived).sum(axis=1)
        is_kept = self.permits(rows).all(axis=1) & (changes <= self.max_changes)
        return is_kept & ~self.excess(rows).any(axis=1)

    def excess(self, rows: np.ndarray) -> np.ndarray:
        """Rows × pairs: how far the first feature is above what the second allows, or else 0."""
        excess = np.zeros((len(rows), len(self.pairs)))
        with np.errstate(invalid="ignore"):
            for at, (a, b, slack) in enumerate(self.pairs):
                excess[:, at] = np.fmax(rows[:, a] - rows[:, b] - slack, 0) / self.space.spread[a]
        return excess
