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
        width = np.shape(model.predict_proba(rows))[-1] if hasattr(model, "predict_proba") else 0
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
            return np.argmax(self._model.predict_proba(rows), axis=1)
        return one_each(self._model.predict(rows), len(rows))


def one_each(outcomes: Any, rows: int) -> np.ndarray:
    if np.size(outcomes) != rows:
        raise InputError("The model predicts several outcomes at once; CFX explains one.")
    return np.ravel(outcomes)
