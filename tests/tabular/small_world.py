"""A table so small that every possible record can be put to the model: the brute-force oracle."""

import itertools
from functools import cache

import numpy as np
import pandas as pd

import cfx_core as cfx

VALUES = {
    "count": [0, 1, 2, 3, 4, 5, 6],
    "ratio": [-0.2, -0.1, 0.0, 0.1, 0.2, 0.3],
    "size": [0, 1, 2, 3],
    "colour": ["blå", "grün", "šedá", "красный"],
    "level": ["low", "mid", "high"],
    "day": ["mon", "tue", "wed"],
}
NUMBERS = ["count", "ratio", "size"]
TEXT = ["colour", "level"]
DAYS = [f"day_{day}" for day in VALUES["day"]]


class World:
    """`text` is how categories reach the model: None (left out), "str" or "category"."""

    def __init__(self, text, empty_cells):
        self.text, self._known_ranks = text, {}
        self.names = [name for name in VALUES if text or name not in TEXT]
        values = {name: VALUES[name] for name in self.names}
        if empty_cells:
            values = {n: [*v, np.nan] if n in ("ratio", "colour") else v for n, v in values.items()}
        self.grid = pd.DataFrame(itertools.product(*values.values()), columns=self.names)
        self.all_records = self._as_columns(self.grid)
        self.features = self.all_records.sample(400, replace=True, random_state=0)
        self.schema = cfx.Schema(
            one_hot={"day": DAYS}, ordered={"level": VALUES["level"]} if text else {}
        )

    def _as_columns(self, grid):
        days = {f"day_{day}": (grid["day"] == day).astype(int) for day in VALUES["day"]}
        table = grid.drop(columns="day").assign(**days)
        return table.astype(dict.fromkeys(TEXT, self.text)) if self.text else table

    def outcomes(self, kind, seed):
        """Noisy and full of interactions, so that answers often need several changes."""
        random = np.random.default_rng(seed)
        codes = self.grid.loc[self.features.index].apply(lambda column: pd.factorize(column)[0])
        signal = random.normal(0, 0.5, len(codes))
        for first, second in itertools.pairwise(random.permutation(self.names)):
            signal += random.normal(size=8)[codes[first]]
            signal += 0.6 * random.normal(size=(8, 8))[codes[first], codes[second]]
        if kind == "number":
            return signal - signal.min() + 1
        return pd.qcut(signal, {"two": 2, "many": 3}[kind], labels=False)

    def random_rules(self, random):
        def some(names, chance):
            return [name for name in names if name in self.names and random.random() < chance]

        def some_range(name):
            low, high = sorted(random.integers(len(VALUES[name]), size=2))
            return VALUES[name][low], VALUES[name][high] if random.random() < 0.7 else None

        with_order = [*NUMBERS, "level"]
        return cfx.Rules(
            locked=some(VALUES, 0.12),
            increase_only=some(with_order, 0.12),
            decrease_only=some(with_order, 0.12),
            ranges={name: some_range(name) for name in some(with_order, 0.1)},
            allowed={
                name: list(random.choice(VALUES[name], 2, replace=False))
                for name in some(["colour", "day"], 0.15)
            },
            steps=dict.fromkeys(some(["count"], 0.2), 2),
            difficulty={name: random.choice([0.5, 2, 3]) for name in some(VALUES, 0.2)},
            max_changes=random.choice([None, None, None, 1, 2, 3]),
        )

    def brute_force(self, at, rules, cost):
        """For record `at`: (every record's cost, infinite if the rules bar it; what it changes)."""
        is_allowed, sizes = np.ones(len(self.grid), bool), []
        for name in self.names:
            values = self._ranks(name)
            own = values[at]
            if np.isnan(own):
                is_allowed &= np.isnan(values)
                sizes.append(np.zeros(len(values)))
                continue
            is_allowed &= ~np.isnan(values) & self._kept(name, values, own, rules)
            spread = self.features[name].std(ddof=0) if name in NUMBERS else None
            sizes.append(np.abs(values - own) / spread if spread else 1.0 * (values != own))
        sizes = np.nan_to_num(np.column_stack(sizes))
        changed = sizes > 0
        if rules.max_changes is not None:
            is_allowed &= changed.sum(axis=1) <= rules.max_changes
        weights = np.array([rules.difficulty.get(name, 1) for name in self.names])
        costs = {
            "l1": sizes @ weights,
            "l2": np.linalg.norm(sizes * weights, axis=1),
            "count": changed @ weights,
            "effort": (sizes + 0.5 * changed) @ weights,
        }
        return np.where(is_allowed, costs[cost], np.inf), changed

    def _ranks(self, name):
        if name not in self._known_ranks:
            self._known_ranks[name] = self._find_ranks(name)
        return self._known_ranks[name]

    def _find_ranks(self, name):
        if name in NUMBERS:
            return self.grid[name].to_numpy(float)
        return self.grid[name].map({v: at for at, v in enumerate(VALUES[name])}).to_numpy(float)

    def _kept(self, name, values, own, rules):
        def rank(value):
            return value if name in NUMBERS else VALUES[name].index(value)

        kept = np.ones(len(values), bool)
        if name in (*rules.locked, *rules.increase_only):
            kept &= values >= own
        if name in (*rules.locked, *rules.decrease_only):
            kept &= values <= own
        if name in rules.ranges:
            low, high = rules.ranges[name]
            kept &= (values >= rank(low)) & (values <= (np.inf if high is None else rank(high)))
        if name in rules.allowed:
            kept &= np.isin(values, [rank(value) for value in rules.allowed[name]])
        if name in rules.steps:
            kept &= (values == own) | (values % rules.steps[name] == 0)
        return kept

    def position_of(self, record):
        is_same = np.ones(len(self.grid), bool)
        for name, column in self.all_records.items():
            is_same &= (
                column.isna().array if pd.isna(record[name]) else column.array == record[name]
            )
        (at,) = np.flatnonzero(is_same)
        return at


world = cache(World)
