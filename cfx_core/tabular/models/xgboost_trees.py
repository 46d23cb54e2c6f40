"""Reads XGBoost's JSON form of a model."""

from itertools import pairwise
from typing import Any

import numpy as np

from cfx_core.errors import InputError
from cfx_core.tabular.models.trees import (
    DAMAGED_TREE,
    Ensemble,
    Link,
    Tree,
    UnreadableModelError,
    base_outputs,
    check_structure,
    in_output,
)

_CLASSIFIERS = ("binary:logistic", "multi:softprob", "multi:softmax")
_REGRESSORS = {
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


def read_xgboost(saved: dict[str, Any]) -> Ensemble:
    """The trees that `predict` uses: after early stopping, those up to the best round."""
    learner = saved["learner"]
    settings, objective = learner["learner_model_param"], learner["objective"]["name"]
    booster = learner["gradient_booster"]
    if booster["name"] == "gblinear" or int(settings.get("num_target", 1)) > 1:
        raise UnreadableModelError("This XGBoost model is not a sum of trees for one outcome.")
    if objective not in (*_CLASSIFIERS, *_REGRESSORS):
        raise UnreadableModelError(f"CFX cannot read XGBoost's objective '{objective}'.")
    model = booster.get("gbtree", booster)["model"]
    classifies, sums = objective in _CLASSIFIERS, max(int(settings["num_class"]), 1)

    weights = booster.get("weight_drop") or model.get("weight_drop") or [1.0] * len(model["trees"])
    trees = []
    for each, output, weight in zip(model["trees"], model["tree_info"], weights, strict=True):
        if not 0 <= output < sums:
            raise InputError("The model is damaged: a tree belongs to no class.")
        tree = _tree(each, int(settings["num_feature"]))
        tree.value = in_output(weight * tree.value, output, sums, classifies)
        trees.append(tree)
    if "best_iteration" in learner["attributes"]:
        trees = trees[: model["iteration_indptr"][int(learner["attributes"]["best_iteration"]) + 1]]

    link = _REGRESSORS.get(objective, Link.SOFTMAX)
    start = np.array(settings["base_score"].strip("[]").split(","), np.float32).tolist()
    base = np.broadcast_to(start, sums) if sums > 1 else link.invert(start[0])
    levels = _levels(learner.get("feature_types", []), model.get("cats", {}).get("enc", []))
    return Ensemble(trees, base_outputs(base, classifies), link, float32=True, levels=levels)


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


def _levels(types: list[str], stored: list[dict[str, Any]]) -> dict[int, list[Any] | None]:
    def names(column: dict[str, Any]) -> list[Any] | None:
        if "offsets" not in column:
            return column["values"]
        text, ends = bytes(value % 256 for value in column["values"]), column["offsets"]
        return [text[a:b].decode(errors="replace") for a, b in pairwise(ends)] or None

    return {
        at: names(stored[at]) if stored else None for at, kind in enumerate(types) if kind == "c"
    }
