"""Gives any object with `predict` or `predict_proba` the attributes of a scikit-learn model."""

from typing import Any

import numpy as np
import pandas as pd

from cfx_core.errors import InputError

MOST_CLASSES = 20


class PlainModel:
    """Its outputs for `rows` say what it is: floats make a regressor, and all else are classes."""

    def __init__(self, model: Any, rows: Any) -> None:
        self._model = model
        width = 0
        if hasattr(model, "predict_proba"):
            width = probability_table(model.predict_proba(rows), len(rows)).shape[1]
        outcomes = self.predict(rows)
        seen = pd.Series(outcomes).drop_duplicates().sort_values().tolist()
        is_amount = outcomes.dtype.kind == "f" or (
            outcomes.dtype.kind in "iu" and len(seen) > MOST_CLASSES
        )
        if not width:
            self.classes_ = [] if is_amount else seen
            return
        self.classes_ = seen if len(seen) == width else list(range(width))
        if not set(seen) <= set(self.classes_):
            raise InputError("Give the model a `classes_` list, to name its probabilities.")
        self.predict_proba = model.predict_proba

    def predict(self, rows: Any) -> np.ndarray:
        if not hasattr(self._model, "predict"):
            return probability_table(self._model.predict_proba(rows), len(rows)).argmax(axis=1)
        return one_each(self._model.predict(rows), len(rows))


def probability_table(probabilities: Any, rows: int) -> np.ndarray:
    """Rows × classes. A single column is the second class's, as a sigmoid gives it."""
    table = np.asarray(probabilities, dtype=float).reshape(rows, -1)
    return np.hstack([1 - table, table]) if table.shape[1] == 1 else table


def one_each(outcomes: Any, rows: int) -> np.ndarray:
    if np.size(outcomes) != rows:
        raise InputError("The model predicts several outcomes at once; CFX explains one.")
    return np.ravel(outcomes)
