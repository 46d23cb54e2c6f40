"""Opens CatBoost's JSON file. CatBoost follows its indices unchecked, so they are checked here."""

import json
from collections.abc import Collection
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from cfx_core.errors import InputError
from cfx_core.tabular.models.libraries.catboost_trees import (
    CLASSIFIERS,
    REGRESSORS,
    loss_of,
    read_catboost,
)
from cfx_core.tabular.models.trees import Link, UnreadableModelError

THRESHOLD = "binclass_probability_threshold"
_MOST_CLASSES = 10_000
_MIXER = 0x4906BA494954CB65  # by which CatBoost multiplies hashes to combine them
# How many counts each kind of counter keeps for a category. The others keep one for each class.
_COUNTS = {"Counter": 1, "FeatureFreq": 1, "FloatTargetMeanValue": 2, "BinarizedTargetMeanValue": 2}


class CatBoostFile:
    """A model from CatBoost's JSON file. It predicts as the saved one did, and cannot be refitted.

    Attributes:
        saved: The parts of the file that shape its predictions.
    """

    def __init__(self, saved: dict[str, Any]) -> None:
        _check(saved)
        self.saved = saved | {"model_info": _without_training_settings(saved["model_info"])}
        self._model = _loaded(self.saved)
        self.feature_names_, self.classes_ = self._model.feature_names_, self._model.classes_
        if loss_of(saved) in CLASSIFIERS:
            self.predict_proba = self._model.predict_proba

    def predict(self, rows: Any) -> np.ndarray:
        if REGRESSORS.get(loss_of(self.saved)) is Link.EXP:
            return self._model.predict(rows, prediction_type="Exponent")
        return self._model.predict(rows)

    def get_cat_feature_indices(self) -> list[int]:
        return self._model.get_cat_feature_indices()

    def get_metadata(self) -> dict[str, Any]:
        return self.saved["model_info"]

    def lacks_all(self, column: int, hashes: Collection[int]) -> bool:
        """Whether the file names categories of this column, and none has one of these hashes."""
        features = self.saved["features_info"]
        at = self.get_cat_feature_indices().index(column)
        keys = set(map(_lookup_key, features["categorical_features"][at].get("values", [])))
        for counter in features.get("ctrs", []):
            if [each.get("cat_feature_index") for each in counter["elements"]] == [at]:
                table = self.saved["ctr_data"][counter["identifier"]]
                keys.update(map(int, table["hash_map"][:: table["hash_stride"]]))
        return bool(keys) and keys.isdisjoint(map(_lookup_key, hashes))


def _without_training_settings(info: dict[str, Any]) -> dict[str, Any]:
    """Those may name files to write and hosts to connect to."""
    kept = {key: info[key] for key in ("class_params", THRESHOLD) if key in info}
    return kept | {"params": {"loss_function": info["params"]["loss_function"], "flat_params": {}}}


def _loaded(saved: dict[str, Any]) -> Any:
    catboost = import_module("catboost")
    is_classifier = loss_of(saved) in CLASSIFIERS
    model = catboost.CatBoostClassifier() if is_classifier else catboost.CatBoostRegressor()
    with TemporaryDirectory() as folder:  # CatBoost reads JSON only from a file
        path = Path(folder, "model.json")
        path.write_text(json.dumps(saved, ensure_ascii=False), "utf-8")
        return model.load_model(path, format="json")


def _lookup_key(category_hash: int) -> int:
    """Under what a counter of one column keeps a category."""
    signed = (category_hash + 2**31) % 2**32 - 2**31
    return _MIXER * _MIXER * signed % 2**64


def _check(saved: dict[str, Any]) -> None:
    with suppress(UnreadableModelError):
        read_catboost(saved)
    features = saved["features_info"]
    counters = (_is_whole_counter(each, saved) for each in features.get("ctrs", []))
    if not (_has_whole_columns(features) and _has_whole_classes(saved) and all(counters)):
        raise InputError("The model is damaged: its parts do not belong together.")


def _has_whole_columns(features: dict[str, Any]) -> bool:
    kinds = [features.get(kind, []) for kind in ("float_features", "categorical_features")]
    columns = sorted(each["flat_feature_index"] for kind in kinds for each in kind)
    are_in_order = all(
        each["feature_index"] == at for kind in kinds for at, each in enumerate(kind)
    )
    return are_in_order and columns == list(range(len(columns)))


def _has_whole_classes(saved: dict[str, Any]) -> bool:
    if (classes := saved["model_info"].get("class_params")) is None:
        return True
    labels, outputs = classes["class_to_label"], np.size(saved["scale_and_bias"][1])
    count = len(classes["class_names"]) or classes["classes_count"] or len(labels)
    return (
        len(labels) == max(outputs, 2)
        and all(each in range(count) for each in labels)
        and 0 <= classes["classes_count"] <= _MOST_CLASSES
    )


def _is_whole_counter(counter: dict[str, Any], saved: dict[str, Any]) -> bool:
    """A counter looks up some columns' values in a table whose rows are a hash and its counts."""
    features, table = saved["features_info"], saved["ctr_data"][counter["identifier"]]
    width = table["hash_stride"]
    has_columns = all(
        each["float_feature_index"] in range(len(features["float_features"]))
        if each["combination_element"] == "float_feature"
        else each["cat_feature_index"] in range(len(features["categorical_features"]))
        for each in counter["elements"]
    )
    return (
        has_columns
        and json.loads(counter["identifier"])
        == {"identifier": counter["elements"], "type": counter["ctr_type"]}
        and width - 1 == _COUNTS.get(counter["ctr_type"], max(width - 1, 2))
        and counter["target_border_idx"] in range(width - 1)
        and len(table["hash_map"]) >= width
        and len(table["hash_map"]) % width == 0
    )
