"""A linear stand-in for the model, fitted on what it says of the training rows."""

import numpy as np
from sklearn.linear_model import ridge_regression

from cfx_core.tabular.data.space import FeatureSpace


class LinearGuess:
    """A sum of one term for each feature, which rises with `signal`. Its spread is about 1.

    Attributes:
        extremes: Two rows, with each feature at the two ends of its term.
    """

    def __init__(self, space: FeatureSpace, rows: np.ndarray, signal: np.ndarray) -> None:
        self._space, signal = space, signal - signal.mean()
        self._effects = {}
        self.extremes = np.array([space.low, space.high])
        for at in np.flatnonzero(space.is_category).tolist():
            codes, width = _codes(rows[:, at]), len(space.features[at].categories) + 1
            effects = np.bincount(codes, signal, width) / (np.bincount(codes, minlength=width) + 1)
            self._effects[at] = effects / (effects[codes].std() or 1.0)
            self.extremes[:, at] = effects[1:].argmin(), effects[1:].argmax()
        inputs = self._inputs(rows)
        weights = ridge_regression(inputs, signal, alpha=len(space))
        self._weights = weights / ((inputs @ weights).std() or 1.0)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self._inputs(rows) @ self._weights

    def terms(self, rows: np.ndarray) -> np.ndarray:
        """Rows × features: what each value adds to the guess."""
        return self._inputs(rows) * self._weights

    def _inputs(self, rows: np.ndarray) -> np.ndarray:
        inputs = rows - self._space.mean
        inputs /= self._space.spread
        inputs[np.isnan(inputs)] = 0
        for at, effects in self._effects.items():
            inputs[:, at] = effects[_codes(rows[:, at])]
        return inputs


def _codes(categories: np.ndarray) -> np.ndarray:
    """From 1, with 0 for an empty cell."""
    return np.nan_to_num(categories + 1).astype(int)
