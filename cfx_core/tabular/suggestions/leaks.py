"""Finds the columns that are nearly copies of the outcome."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from cfx_core.tabular.data.features import holds_categories
from cfx_core.tabular.models.plain import MOST_CLASSES

_LEAST_AGREEMENT, _LEAST_IN_EACH_CLASS = 0.95, 0.9
_FEWEST_ROWS, _FEWEST_OF_A_CLASS = 20, 5
# Values beyond the number of classes. A number with more than that is a measurement.
_SPARE_CATEGORIES, _SPARE_NUMBERS = 4, 1
_ROWS_TO_SCREEN = 200


def near_copies(features: Mapping[Hashable, pd.Series], outcomes: pd.Series) -> dict[Hashable, str]:
    """Column -> why it is taken for a copy of `outcomes`, which has a value for each row."""
    is_labelled = outcomes.notna().to_numpy()
    classes = pd.factorize(outcomes[is_labelled])[0]
    sizes = np.bincount(classes)
    if len(classes) < _FEWEST_ROWS or len(sizes) > MOST_CLASSES:
        return {}
    if (sizes >= _FEWEST_OF_A_CLASS).sum() < 2:
        return {}
    reasons = {}
    for name, column in features.items():
        most = len(sizes) + (_SPARE_CATEGORIES if holds_categories(column) else _SPARE_NUMBERS)
        if column.head(_ROWS_TO_SCREEN).nunique() > most or column.nunique() > most:
            if not column.hasnans:
                continue
            column = column.isna()  # a reason for leaving is filled only for those who left
        values = pd.factorize(column[is_labelled], use_na_sentinel=False)[0]
        if (share := _agreement(values, classes, sizes)) >= _LEAST_AGREEMENT:
            reasons[name] = f"it gives the outcome away in {share:.0%} of rows"
    return reasons


def _agreement(values: np.ndarray, classes: np.ndarray, sizes: np.ndarray) -> float:
    """The share of rows whose value tells their class; 0 unless it tells the rare classes too."""
    counts = np.zeros((values.max() + 1, len(sizes)))
    np.add.at(counts, (values, classes), 1)
    is_counted = sizes >= _FEWEST_OF_A_CLASS
    told = (counts / sizes * is_counted).argmax(axis=1)
    right = np.bincount(told, counts[np.arange(len(counts)), told], minlength=len(sizes))
    tells_each = (right / sizes)[is_counted].mean() >= _LEAST_IN_EACH_CLASS
    return float(right.sum() / len(classes)) if tells_each else 0.0
