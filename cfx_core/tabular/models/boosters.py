"""Gives XGBoost's and LightGBM's bare Booster objects the methods of a scikit-learn model."""

import json
from typing import Any

import numpy as np
from scipy.special import softmax

from cfx_core.tabular.models.lightgbm_trees import read_lightgbm
from cfx_core.tabular.models.trees import Ensemble
from cfx_core.tabular.models.xgboost_trees import read_xgboost


def library_of(model: Any) -> str | None:
    """'xgboost' or 'lightgbm', found without importing either."""
    homes = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    return next((name for name in ("xgboost", "lightgbm") if name in homes), None)


def input_width(model: Any) -> int | None:
    """How many columns a model or Booster takes, if it says."""
    if hasattr(model, "n_features_in_") or not library_of(model):
        return getattr(model, "n_features_in_", None)
    return model.num_features() if library_of(model) == "xgboost" else model.num_feature()


def read_booster(model: Any) -> Ensemble:
    if library_of(model) == "lightgbm":
        return read_lightgbm(getattr(model, "booster_", model).model_to_string())
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    return read_xgboost(json.loads(booster.save_raw("json")))


class BoosterModel:
    """A Booster with `predict` and `predict_proba`. Its classes are 0, 1, 2..."""

    def __init__(self, booster: Any, outputs: int) -> None:
        self.booster = booster
        self._is_xgboost = library_of(booster) == "xgboost"
        names = booster.feature_names if self._is_xgboost else booster.feature_name()
        if names and names[0] != "Column_0":
            self.feature_names_in_ = names
        self.n_features_in_ = input_width(booster)
        if outputs > 1:
            self.classes_ = np.arange(outputs)

    def predict(self, rows: Any) -> np.ndarray:
        if hasattr(self, "classes_"):
            return self.predict_proba(rows).argmax(axis=1)
        return self._outputs(rows)

    def predict_proba(self, rows: Any) -> np.ndarray:
        if self._is_xgboost and len(self.classes_) > 2:  # 'multi:softmax' gives no probabilities
            return softmax(self._outputs(rows, predict_type="margin"), axis=1)
        outputs = self._outputs(rows)
        return outputs if outputs.ndim == 2 else np.column_stack([1 - outputs, outputs])

    def _outputs(self, rows: Any, **options: Any) -> np.ndarray:
        if not self._is_xgboost:
            return self.booster.predict(rows)
        rounds = int(self.booster.attr("best_iteration") or -1) + 1
        return self.booster.inplace_predict(rows, iteration_range=(0, rounds), **options)
