"""A model's levers as decision trees, the form in which the exact search can prove a plan."""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from cfx_core.ads.wording.model import WordingModel
from cfx_core.tabular import Schema, TabularExplainer

START = "starting score"
"""A locked feature that is taken off the prediction, so one question suits every ad."""

_STARTS = 400  # the values that its tree tells apart
_EXPLAINERS: WeakKeyDictionary[WordingModel, TabularExplainer] = WeakKeyDictionary()


def gain_explainer(model: WordingModel) -> TabularExplainer:
    """Explains a forest that predicts an ad's gain from the positions of its levels."""
    if model not in _EXPLAINERS:
        _EXPLAINERS[model] = _build(model)
    return _EXPLAINERS[model]


def record_of(model: WordingModel, levels: Mapping[str, int]) -> dict[str, float]:
    """The forest's record for an ad. Its start is rounded up, so no gain is overstated."""
    starts = _starts(model)
    start = sum(model.effect(name, level) for name, level in levels.items())
    at = min(int(np.searchsorted(starts, start)), _STARTS - 1)
    return {**dict.fromkeys(model.levers, 0), **levels, START: at}


def _effects(model: WordingModel) -> dict[str, list[float]]:
    return {
        name: [model.effect(name, at) for at in range(len(lever.levels))]
        for name, lever in model.levers.items()
    }


def _starts(model: WordingModel) -> np.ndarray:
    effects = _effects(model).values()
    return np.linspace(sum(map(min, effects)), sum(map(max, effects)), _STARTS)


def _build(model: WordingModel) -> TabularExplainer:
    """One tree for each feature, which learns that feature's effects by heart."""
    effects = _effects(model) | {START: list(-_starts(model))}
    table = pd.DataFrame({name: np.arange(_STARTS) % len(own) for name, own in effects.items()})
    forest = RandomForestRegressor(len(effects), bootstrap=False, random_state=0)
    forest.fit(table, np.zeros(_STARTS))
    for tree, (name, own) in zip(forest.estimators_, effects.items(), strict=True):
        alone = table.to_numpy() * (table.columns == name)
        tree.fit(alone, len(effects) * np.array(own)[table[name]])  # a forest takes the mean
    return TabularExplainer(forest, table, Schema(one_hot={}))
