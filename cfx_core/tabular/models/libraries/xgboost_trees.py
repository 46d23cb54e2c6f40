"""Reads XGBoost's JSON form of a model."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.errors import InputError
from cfx_core.tabular.models.trees import (
    DAMAGED_TREE,
    CategoryCodes,
    Ensemble,
    Link,
    Tree,
    UnreadableModelError,
    base_outputs,
    check_structure,
    in_output,
)

_BINARY, _MULTICLASS = ("binary:logistic", "reg:logistic"), ("multi:softprob", "multi:softmax")
_REGRESSORS = {
    "binary:logistic": Link.SIGMOID,
    "reg:squarederror": Link.IDENTITY,
    "reg:squaredlogerror": Link.IDENTITY,
    "reg:absoluteerror": Link.IDENTITY,
    "reg:pseudohubererror": Link.IDENTITY,
    "reg:quantileerror": Link.IDENTITY,
    "reg:logistic": Link.SIGMOID,
    "reg:gamma": Link.EXP,
    "reg:tweedie": Link.EXP,
    "count:poisson": Link.EXP,
}


def read_xgboost(saved: dict[str, Any], classifies: bool | None = None) -> Ensemble:
    """All of its trees. Whether it `classifies` is by default as the file says."""
    learner = saved["learner"]
    settings, objective = learner["learner_model_param"], learner["objective"]["name"]
    booster = learner["gradient_booster"]
    if booster["name"] == "gblinear" or int(settings.get("num_target", 1)) > 1:
        raise UnreadableModelError("This XGBoost model is not a sum of trees for one outcome.")
    if classifies is None:
        saved_by = learner["attributes"].get("scikit_learn", "")
        is_for_classes = objective.startswith(("binary:", "multi:"))
        classifies = "classifier" in saved_by or (is_for_classes and "regressor" not in saved_by)
    if objective not in (_BINARY + _MULTICLASS if classifies else _REGRESSORS):
        raise UnreadableModelError(f"CFX cannot read XGBoost's objective '{objective}'.")
    model = booster.get("gbtree", booster)["model"]
    sums = max(int(settings["num_class"]), 1)

    weights = booster.get("weight_drop") or model.get("weight_drop") or [1.0] * len(model["trees"])
    trees = []
    for each, output, weight in zip(model["trees"], model["tree_info"], weights, strict=True):
        if not 0 <= output < sums:
            raise InputError("The model is damaged: a tree belongs to no class.")
        tree = _tree(each, int(settings["num_feature"]))
        tree.value = in_output(weight * tree.value, output, sums, classifies)
        trees.append(tree)

    link = Link.SOFTMAX if classifies else _REGRESSORS[objective]
    start = np.array(settings["base_score"].strip("[]").split(","), np.float32).tolist()
    base = np.broadcast_to(start, sums) if sums > 1 else link.invert(start[0])
    stored = model.get("cats", {}).get("enc", [])
    return Ensemble(
        trees,
        base_outputs(base, classifies),
        link,
        float32=True,
        sums_in_32_bits=True,
        category_codes=partial(_category_codes, learner.get("feature_types", []), stored),
    )


def stop_at_best_round(saved: dict[str, Any]) -> None:
    """Drop the trees that came after early stopping's best round.

    An estimator's `predict` leaves them out, and a Booster's does not. XGBoost's own slicing would
    lose the names of the categories.
    """
    learner = saved["learner"]
    booster = learner["gradient_booster"]
    model = booster.get("gbtree", booster)["model"]
    if "best_iteration" not in learner["attributes"] or "trees" not in model:
        return
    del model["iteration_indptr"][int(learner["attributes"]["best_iteration"]) + 2 :]
    count = model["iteration_indptr"][-1]
    model["gbtree_model_param"]["num_trees"] = str(count)
    for by_tree in (
        model["trees"],
        model["tree_info"],
        *(each.get("weight_drop", []) for each in (booster, model)),
    ):
        del by_tree[count:]


def _tree(saved: dict[str, Any], width: int) -> Tree:
    if int(saved["tree_param"]["size_leaf_vector"]) > 1:
        raise UnreadableModelError("CFX cannot read XGBoost's multi-output trees.")
    left, right = np.array(saved["left_children"]), np.array(saved["right_children"])
    column = np.array(saved["split_indices"])
    check_structure(left, right, column, width)
    numbers = np.array(saved["split_conditions"], np.float32)  # for a leaf, its value
    missing_left = np.array(saved["default_left"], bool)
    starts, sizes = saved["categories_segments"], saved["categories_sizes"]
    listed = {
        node: np.array(saved["categories"][start : start + size])
        for node, start, size in zip(saved["categories_nodes"], starts, sizes, strict=True)
    }
    parents = np.array(saved["parents"][1:], int)
    if ((parents < 0) | (parents >= len(left))).any() or list(map(len, listed.values())) != sizes:
        raise InputError(DAMAGED_TREE)
    # XGBoost sends listed categories right, and tests numbers with `<`.
    mirrored = list(listed)
    left[mirrored], right[mirrored] = right[mirrored], left[mirrored]
    missing_left[mirrored] ^= True
    threshold = np.nextafter(numbers, np.float32(-np.inf)).astype(float)
    return Tree(left, right, column, threshold, missing_left, numbers.astype(float), listed)


def _category_codes(
    types: list[str], stored: list[dict[str, Any]], columns: Mapping[int, pd.Series]
) -> CategoryCodes:
    return {
        at: _names(stored[at] if stored else {}, columns.get(at))
        for at, kind in enumerate(types)
        if kind == "c"
    }


def _names(stored: dict[str, Any], column: pd.Series | None) -> list[Any] | None:
    is_categorical = column is not None and isinstance(column.dtype, pd.CategoricalDtype)
    if not stored.get("values"):  # before XGBoost 3.1, or trained on an array
        return column.cat.categories.tolist() if column is not None and is_categorical else None
    if "offsets" not in stored:
        return stored["values"]
    if column is None:
        return None
    text, spans = (
        bytes(value % 256 for value in stored["values"]),
        list(pairwise(stored["offsets"])),
    )
    in_table = list(map(str, column.astype("category").cat.categories))
    names = [text[start:end].decode(errors="replace") for start, end in spans]
    if set(in_table) <= set(names):
        return names
    return _completed(text.decode(errors="ignore"), spans, in_table, column.name)


def _completed(
    text: str, spans: list[tuple[int, int]], in_table: list[str], column: Any
) -> list[str]:
    """XGBoost 3.2 counts letters but cuts bytes, so past ASCII it loses the end of its names.

    Those are taken from the table, in pandas' order, where their starts and lengths fit.
    """
    names = [text[start:end] for start, end in spans if end <= len(text)]
    for start, end in spans[len(names) :]:
        fitting = (each for each in in_table if len(each) == end - start and each not in names)
        name = next((each for each in fitting if each.startswith(text[start:])), None)
        if name is None:
            raise InputError(
                f"XGBoost has kept only part of the names of the categories of '{column}', and "
                "the table lacks some of them. Give a table that has every category."
            )
        names.append(name)
    return names
