"""Reads CatBoost's JSON form of a model."""

from typing import Any, NamedTuple

import numpy as np

from cfx_core.errors import InputError
from cfx_core.tabular.models.trees import (
    DAMAGED_TREE,
    Ensemble,
    Link,
    Tree,
    UnreadableModelError,
    base_outputs,
)

CLASSIFIERS = {
    **dict.fromkeys(["Logloss", "CrossEntropy", "Focal", "MultiClass"], Link.SOFTMAX),
    "MultiClassOneVsAll": Link.SIGMOID,
}
REGRESSORS = {
    **dict.fromkeys(["RMSE", "MAE", "MAPE", "Quantile", "Expectile"], Link.IDENTITY),
    **dict.fromkeys(["Huber", "LogCosh", "Lq", "LogLinQuantile"], Link.IDENTITY),
    **dict.fromkeys(["Poisson", "Tweedie"], Link.EXP),
}
_COUNTER = -1  # in place of a column: a statistic of the outcome by category


class _Tests(NamedTuple):
    """Arrays by `split_index`. A row goes right if it is above the border, or has the hash."""

    column: np.ndarray
    border: np.ndarray
    empty_is_above: np.ndarray
    hash: np.ndarray  # of the one category that is tested for; -1 for a number


class _Nodes(NamedTuple):
    """Arrays by node. A leaf's children and test are -1."""

    no: np.ndarray
    yes: np.ndarray
    test: np.ndarray
    value: np.ndarray


def loss_of(saved: dict[str, Any]) -> str:
    return saved["model_info"].get("params", {}).get("loss_function", {}).get("type", "custom")


def read_catboost(saved: dict[str, Any]) -> Ensemble:
    """Its trees, whose columns of categories hold CatBoost's hashes of them.

    Raises:
        UnreadableModelError: If the model is whole, but CFX cannot read it.
    """
    scale, bias = saved["scale_and_bias"]
    tests, outputs = _tests(saved["features_info"]), np.size(bias)
    shapes = [_symmetric(each, outputs) for each in saved.get("oblivious_trees", [])]
    shapes += [_nested(each, outputs) for each in saved.get("trees", [])]
    used = np.concatenate([each.test[each.no >= 0] for each in shapes])
    if ((used < 0) | (used >= len(tests.column))).any():
        raise InputError(DAMAGED_TREE)
    loss = loss_of(saved)
    if (link := (CLASSIFIERS | REGRESSORS).get(loss)) is None:
        raise UnreadableModelError(f"CFX cannot read CatBoost's loss function '{loss}'.")
    if (tests.column[used] == _COUNTER).any():
        raise UnreadableModelError(
            "This CatBoost model turns categories into statistics of the outcome. CFX reads its "
            "trees only if `one_hot_max_size` is at least each column's number of categories."
        )
    base = base_outputs(bias, loss in CLASSIFIERS)
    # Two classes share one sum, which is the second's.
    to_outputs = scale * np.eye(len(base))[-outputs:]
    categories = saved["features_info"].get("categorical_features", [])
    codes = dict.fromkeys(each["flat_feature_index"] for each in categories)
    trees = [_tree(each, tests, each.value @ to_outputs) for each in shapes]
    return Ensemble(trees, base, link, float32=True, category_codes=lambda columns: dict(codes))


def _tests(features: dict[str, Any]) -> _Tests:
    """CatBoost numbers every border of its numbers, then every category, then its counters."""
    tests = [
        (each["flat_feature_index"], border, _empty_is_above(each), -1)
        for each in features.get("float_features", [])
        for border in each["borders"] or []
    ]
    tests += [
        (each["flat_feature_index"], 0.0, False, value % 2**32)
        for each in features.get("categorical_features", [])
        for value in each.get("values", [])
    ]
    tests += [
        (_COUNTER, 0.0, False, -1) for each in features.get("ctrs", []) for _ in each["borders"]
    ]
    column, border, empty_is_above, hashes = np.reshape(tests, (-1, 4)).T
    border = border.astype(np.float32).astype(float)
    border[border == np.finfo(np.float32).max] = np.inf  # only an empty cell is above that
    return _Tests(column.astype(int), border, empty_is_above > 0, hashes.astype(np.int64))


def _empty_is_above(feature: dict[str, Any]) -> bool:
    return feature["has_nans"] and feature["nan_value_treatment"] == "AsTrue"


def _symmetric(saved: dict[str, Any], outputs: int) -> _Nodes:
    """Every node of a level makes the same test. The first is the lowest bit of a leaf's number."""
    levels = np.array([each["split_index"] for each in saved["splits"] or []], int)
    values = np.array(saved["leaf_values"], float).reshape((2,) * len(levels) + (outputs,))
    values = values.transpose(*reversed(range(len(levels))), -1).reshape(-1, outputs)
    splits, leaves = np.arange(len(values) - 1), np.full(len(values), -1)
    return _Nodes(
        no=np.append(2 * splits + 1, leaves),
        yes=np.append(2 * splits + 2, leaves),
        test=np.append(np.repeat(levels, 2 ** np.arange(len(levels))), leaves),
        value=np.vstack([np.zeros((len(splits), outputs)), values]),
    )


def _nested(root: dict[str, Any], outputs: int) -> _Nodes:
    nodes, rows = [root], []
    for node in nodes:
        if "value" in node:
            rows.append((-1, -1, -1, np.array(node["value"], float).reshape(outputs)))
        else:
            test = node["split"]["split_index"]
            rows.append((len(nodes), len(nodes) + 1, test, np.zeros(outputs)))
            nodes += [node["left"], node["right"]]
    return _Nodes(*map(np.array, zip(*rows, strict=True)))


def _tree(nodes: _Nodes, tests: _Tests, value: np.ndarray) -> Tree:
    is_split = nodes.no >= 0

    def by_node(by_test: np.ndarray) -> np.ndarray:
        spread = np.zeros(len(is_split), by_test.dtype)
        spread[is_split] = by_test[nodes.test[is_split]]
        return spread

    hashes = by_node(tests.hash)
    on_category = is_split & (hashes >= 0)  # CFX's trees send a listed category left
    return Tree(
        left=np.where(on_category, nodes.yes, nodes.no),
        right=np.where(on_category, nodes.no, nodes.yes),
        column=by_node(tests.column),
        threshold=by_node(tests.border),
        missing_left=~(by_node(tests.empty_is_above) | on_category),
        value=value,
        left_codes={node: hashes[[node]] for node in np.flatnonzero(on_category)},
    )
