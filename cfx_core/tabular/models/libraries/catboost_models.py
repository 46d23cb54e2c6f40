"""Gets from a CatBoost model its JSON form, its threshold and its hashes of categories."""

import json
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.errors import InputError
from cfx_core.tabular.models.libraries.catboost_file import THRESHOLD, CatBoostFile
from cfx_core.tabular.models.libraries.catboost_trees import read_catboost
from cfx_core.tabular.models.trees import Ensemble, UnreadableModelError


def is_catboost(model: Any) -> bool:
    """Found without importing CatBoost."""
    homes = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    return isinstance(model, CatBoostFile) or ("catboost" in homes and hasattr(model, "predict"))


def own_threshold(model: Any) -> float | None:
    """What `set_probability_threshold` gave a CatBoost model with two classes, if anything."""
    if not (is_catboost(model) and np.size(model.classes_) == 2):
        return None
    threshold = model.get_metadata().get(THRESHOLD)
    return None if threshold is None else float(threshold)


def json_form(model: Any, **options: Any) -> dict[str, Any]:
    """What `save_model` writes, given these `options`."""
    if isinstance(model, CatBoostFile):
        return model.saved
    if not model.is_fitted():
        raise InputError(f"The {type(model).__name__} has not been trained yet.")
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise UnreadableModelError("CFX reads no CatBoost model with text or embedding features.")
    with TemporaryDirectory() as folder:  # CatBoost writes JSON only to a file
        path = Path(folder, "model.json")
        model.save_model(path, format="json", **options)
        return json.loads(path.read_bytes())


def read_catboost_model(model: Any) -> Ensemble:
    """The trees that the `predict` of this estimator or file uses."""
    ensemble = read_catboost(json_form(model))
    kinds = {kind.__name__ for kind in type(model).__mro__}
    if kinds.isdisjoint(["CatBoostClassifier", "CatBoostRegressor", "CatBoostFile"]):
        raise UnreadableModelError("CFX reads the trees of CatBoost's classifiers and regressors.")
    if len(ensemble.base) != max(len(model.classes_), 1):
        raise UnreadableModelError("This CatBoost model does not have one sum for each class.")
    return ensemble


def with_hashes(model: Any, rows: Any) -> pd.DataFrame:
    """`rows` with each category as its hash, which is all that the model's trees know of it."""
    frame = pd.DataFrame(rows).astype(object)
    columns = model.get_cat_feature_indices()
    hashes = hashes_of(frame.iloc[:, columns].to_numpy().ravel())
    for at in columns:
        frame.isetitem(at, frame.iloc[:, at].map(hashes.get))
    return frame.where(frame.notna(), np.nan)


def hashes_of(categories: Iterable[Any]) -> dict[Any, int]:
    """CatBoost tells its hashes only in the file of a model that is saved together with a table."""
    texts = {
        each: each if isinstance(each, str) else str(int(each))
        for each in set(categories)
        if pd.notna(each)
    }
    if not texts:
        return {}
    catboost = import_module("catboost")
    model = catboost.CatBoostRegressor(1, verbose=0, allow_writing_files=False, thread_count=1)
    model.fit([["a"], ["b"]], [0, 1], cat_features=[0])
    table = catboost.Pool([[text] for text in texts.values()], cat_features=[0])
    listed = json_form(model, pool=table)["features_info"]["cat_features_hash"]
    hashes = {each["value"]: each["hash"] for each in listed}
    return {category: hashes[text] for category, text in texts.items()}
