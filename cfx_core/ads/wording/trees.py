"""A model's levers as decision trees, the form in which the exact search can prove a plan."""

import math
from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from cfx_core.ads.wording.model import WordingModel
from cfx_core.tabular import Bundle, Question, Rules, Schema

MOST_STEPS = 2
START = "starting score"
"""A locked feature that is taken off the prediction, so one question suits every ad."""

_STARTS = 400  # the values that its tree tells apart
_BUNDLES: WeakKeyDictionary[WordingModel, Bundle] = WeakKeyDictionary()


def gain_bundle(model: WordingModel) -> Bundle:
    """A forest that predicts an ad's gain on its start, from the positions of its levels."""
    if model not in _BUNDLES:
        _BUNDLES[model] = _build(model)
    return _BUNDLES[model]


def record_of(model: WordingModel, levels: Mapping[str, int]) -> dict[str, float]:
    """The forest's record for an ad. Its start is rounded up, so no gain is overstated."""
    starts = _starts(model)
    start = sum(model.effect(name, level) for name, level in levels.items())
    at = min(int(np.searchsorted(starts, start)), _STARTS - 1)
    return {**dict.fromkeys(model.levers, 0), **levels, START: at}


def gain_question(
    model: WordingModel, aim: float, ranges: Mapping[str, tuple[int, int]] | None = None
) -> Question:
    """Asks for a lift of `aim`. Given `ranges`, only their levers move, and within them."""
    rules = gain_bundle(model).rules
    if ranges is not None:
        rules = Rules(
            locked=[START, *(name for name in model.levers if name not in ranges)],
            ranges=ranges,
            difficulty=rules.difficulty,
            max_changes=MOST_STEPS,
        )
    return Question((math.log1p(aim), None), rules=rules)


def _effects(model: WordingModel) -> dict[str, list[float]]:
    return {
        name: [model.effect(name, at) for at in range(len(lever.levels))]
        for name, lever in model.levers.items()
    }


def _starts(model: WordingModel) -> np.ndarray:
    effects = _effects(model).values()
    return np.linspace(sum(map(min, effects)), sum(map(max, effects)), _STARTS)


def _build(model: WordingModel) -> Bundle:
    """One tree for each feature, which learns that feature's effects by heart."""
    effects = _effects(model) | {START: list(-_starts(model))}
    table = pd.DataFrame({name: np.arange(_STARTS) % len(own) for name, own in effects.items()})
    forest = RandomForestRegressor(len(effects), bootstrap=False, random_state=0)
    forest.fit(table, np.zeros(_STARTS))
    for tree, (name, own) in zip(forest.estimators_, effects.items(), strict=True):
        alone = table.to_numpy() * (table.columns == name)
        tree.fit(alone, len(effects) * np.array(own)[table[name]])  # a forest takes the mean
    levers = model.levers
    rules = Rules(
        locked=[START, *(name for name, each in levers.items() if not each.more + each.less)],
        increase_only=[name for name, each in levers.items() if each.more and not each.less],
        decrease_only=[name for name, each in levers.items() if each.less and not each.more],
        difficulty={name: each.difficulty for name, each in levers.items() if each.difficulty != 1},
        max_changes=MOST_STEPS,
    )
    schema = Schema(labels={name: each.label for name, each in levers.items()}, one_hot={})
    return Bundle(forest, table, None, "The levers of an ad's wording", schema=schema, rules=rules)
