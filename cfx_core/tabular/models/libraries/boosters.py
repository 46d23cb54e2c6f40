"""Gives XGBoost's and LightGBM's bare Booster objects the methods of a scikit-learn model."""

import json
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import is_classifier

from cfx_core.tabular.models.libraries.lightgbm_trees import read_lightgbm
from cfx_core.tabular.models.libraries.xgboost_trees import read_xgboost, stop_at_best_round
from cfx_core.tabular.models.plain import probability_table
from cfx_core.tabular.models.trees import Ensemble


def library_of(model: Any) -> str | None:
    """'xgboost' or 'lightgbm', found without importing either."""
    model = model.booster if isinstance(model, BoosterModel) else model
    homes = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    return next((name for name in ("xgboost", "lightgbm") if name in homes), None)


def read_booster(model: Any) -> Ensemble:
    """The trees that the `predict` of this estimator or Booster uses."""
    is_estimator = hasattr(model, "fit")
    classifies = is_classifier(model) if is_estimator else None
    if library_of(model) == "lightgbm":
        booster = model.booster_ if is_estimator else model
        return read_lightgbm(booster.model_to_string(), classifies)
    saved = json.loads((model.get_booster() if is_estimator else model).save_raw("json"))
    if is_estimator:
        stop_at_best_round(saved)
    return read_xgboost(saved, classifies)


class BoosterModel:
    """A Booster with `predict` and `predict_proba`. Its classes are 0, 1, 2..."""

    def __init__(self, booster: Any, outputs: int) -> None:
        self.booster = booster
        self.is_xgboost = library_of(booster) == "xgboost"
        self.missing = np.nan  # the number that XGBoost is to take for an empty cell
        names = booster.feature_names if self.is_xgboost else booster.feature_name()
        if names and names[0] != "Column_0":
            self.feature_names_in_ = names
        self.n_features_in_ = booster.num_features() if self.is_xgboost else booster.num_feature()
        if outputs > 1:
            self.classes_ = np.arange(outputs)

    def predict(self, rows: Any) -> np.ndarray:
        if hasattr(self, "classes_"):
            return self.predict_proba(rows).argmax(axis=1)
        return self._outputs(rows)

    def predict_proba(self, rows: Any) -> np.ndarray:
        if self.is_xgboost and len(self.classes_) > 2:  # 'multi:softmax' gives no probabilities
            return softmax(self._outputs(rows, predict_type="margin"), axis=1)
        return probability_table(self._outputs(rows), len(rows))

    def _outputs(self, rows: Any, **options: Any) -> np.ndarray:
        if not self.is_xgboost:
            return self.booster.predict(rows)
        return self.booster.inplace_predict(rows, missing=self.missing, **options)
