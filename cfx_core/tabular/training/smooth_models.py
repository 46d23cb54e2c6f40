"""Trains the models that are not trees: a linear one, an SVM and a small neural network."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from cfx_core.jobs import Progress, no_progress

SMOOTH_KINDS = {
    "logistic": "Logistic regression",
    "svm": "Support vector machine",
    "network": "Small neural network",
}
_MOST_SVM_ROWS, _CALIBRATION_FOLDS = 4000, 3  # an SVM's time grows as the square of its rows
_LAYERS, _ROWS_TO_LEARN_FROM = (32, 16), 100_000


def fit_smooth(
    kind: str, rows: np.ndarray, outcomes: np.ndarray, is_regression: bool, progress: Progress
) -> tuple[Any, str]:
    """Train one of `SMOOTH_KINDS`.

    Args:
        kind: Which.
        rows: The training rows: scaled, shuffled and with no empty cells.
        outcomes: Their true outcomes.
        is_regression: Whether those are amounts rather than classes.
        progress: Called with the share done and a description.

    Returns:
        The model, and its description.
    """
    name = "Linear regression" if kind == "logistic" and is_regression else SMOOTH_KINDS[kind]
    progress(0.0, f"Training: {name}")
    if kind == "logistic":
        model = Ridge() if is_regression else LogisticRegression(max_iter=1000)
        return model.fit(rows, outcomes), name
    if kind == "svm":
        kept = np.arange(len(rows)) < _MOST_SVM_ROWS
        if not is_regression:  # however rare a class is, the model must meet it
            kept |= pd.Series(outcomes).groupby(outcomes).cumcount() < _CALIBRATION_FOLDS
        part = "" if kept.all() else f", {kept.sum():,} of the rows"
        return _svm(rows[kept], outcomes[kept], is_regression), f"{name} (RBF kernel{part})"
    make = NetworkRegressor if is_regression else NetworkClassifier
    network = make(hidden_layer_sizes=_LAYERS, alpha=0.3, learning_rate_init=0.003, random_state=0)
    network.fit(rows, outcomes, progress)
    return network, f"{name} (layers of {_LAYERS[0]} and {_LAYERS[1]})"


def _svm(rows: np.ndarray, outcomes: np.ndarray, is_regression: bool) -> Any:
    if is_regression:
        return TransformedTargetRegressor(SVR(), transformer=StandardScaler()).fit(rows, outcomes)
    if pd.Series(outcomes).value_counts().min() < _CALIBRATION_FOLDS:
        return SVC().fit(rows, outcomes)  # too few rows to learn probabilities from
    return CalibratedClassifierCV(SVC(), cv=_CALIBRATION_FOLDS, ensemble=False).fit(rows, outcomes)


class _TrainedInPasses:
    """A network's `fit` as CFX does it, so that a clone learns as the original did.

    It makes fewer passes over more rows, reports each, and learns a number in standard units.
    """

    def fit(self: Any, X: Any, y: Any, progress: Progress = no_progress) -> Any:
        """Learn the outcomes `y` of the rows `X` afresh, and return the network."""
        network = clone(self)
        outcomes, is_number = np.asarray(y), is_regressor(self)
        mean, spread = (outcomes.mean(), outcomes.std() or 1.0) if is_number else (0, 1)
        wanted = (outcomes - mean) / spread if is_number else outcomes
        classes = {} if is_number else {"classes": np.unique(outcomes)}
        passes = min(int(np.clip(_ROWS_TO_LEARN_FROM // len(outcomes), 3, 150)), self.max_iter)
        for done in range(passes):
            progress(done / passes, f"Training: {SMOOTH_KINDS['network']}")
            network.partial_fit(X, wanted, **classes)
        # The last layer is linear, so it can put a number back in its own units.
        network.coefs_[-1] *= spread
        network.intercepts_[-1] = network.intercepts_[-1] * spread + mean
        vars(self).update(vars(network))
        return self


class NetworkClassifier(_TrainedInPasses, MLPClassifier):
    """The small neural network that CFX trains to predict a class."""


class NetworkRegressor(_TrainedInPasses, MLPRegressor):
    """The small neural network that CFX trains to predict a number."""


OWN_NETWORKS = (NetworkClassifier, NetworkRegressor)
