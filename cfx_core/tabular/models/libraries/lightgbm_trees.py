"""Reads LightGBM's text form of a model."""

import json
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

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
    codes_in_bitset,
    in_output,
)

_CLASSIFIERS = {
    **dict.fromkeys(["binary", "cross_entropy", "multiclass"], Link.SOFTMAX),
    "multiclassova": Link.SIGMOID,
}
_REGRESSORS = {
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair"], Link.IDENTITY),
    **dict.fromkeys(["quantile", "mape"], Link.IDENTITY),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], Link.EXP),
    **dict.fromkeys(["binary", "cross_entropy"], Link.SIGMOID),
}
_MISSING_AS_ZERO, _ZERO_AS_MISSING = 0, 1


def read_lightgbm(text: str, classifies: bool | None = None) -> Ensemble:
    """Its trees. Whether it `classifies` is by default as its objective suggests."""
    body, whole, footer = text.partition("\nend of trees")
    if not whole:
        raise InputError("The model is damaged: it stops before the end of its trees.")
    head, *blocks = map(_fields, re.split(r"^Tree=\d+$", body, flags=re.MULTILINE))
    objective, *options = head.get("objective", "custom").split()
    if classifies is None:
        classifies = objective in _CLASSIFIERS and objective != "cross_entropy"
    link = (_CLASSIFIERS if classifies else _REGRESSORS).get(objective)
    if link is None or "sqrt" in options:
        raise UnreadableModelError(
            f"CFX cannot read LightGBM's objective '{head.get('objective')}'."
        )
    sums = int(head["num_tree_per_iteration"])
    scale = next((float(each[8:]) for each in options if each.startswith("sigmoid:")), 1.0)
    if "average_output" in head:
        scale *= sums / len(blocks)

    trees = [_tree(block, int(head["max_feature_idx"]) + 1) for block in blocks]
    for at, tree in enumerate(trees):
        tree.value = in_output(scale * tree.value, at % sums, sums, classifies)
    codes = partial(_category_codes, head["feature_infos"].split(), footer)
    base = base_outputs(np.zeros(sums), classifies)
    return Ensemble(
        trees, base, link, float32=False, decision_scale=1 / scale, category_codes=codes
    )


def _fields(block: str) -> dict[str, str]:
    return {name: value for name, _, value in (line.partition("=") for line in block.splitlines())}


def _tree(fields: dict[str, str], width: int) -> Tree:
    if fields.get("is_linear") == "1":
        raise UnreadableModelError("LightGBM's linear trees have no fixed value in a leaf.")
    values = np.array(fields["leaf_value"].split(), float)
    splits = int(fields["num_leaves"]) - 1

    def by_node(name: str, kind: type) -> np.ndarray:
        """The splits come first, then the leaves."""
        numbers: np.ndarray = np.array(fields.get(name, "").split(), kind)
        if len(numbers) != splits or len(values) != splits + 1:
            raise InputError(DAMAGED_TREE)
        return np.concatenate([numbers, np.zeros(len(values), kind)])

    def children(name: str) -> np.ndarray:
        child = by_node(name, int)
        child = np.where(child < 0, splits + ~child, np.where(child < splits, child, len(child)))
        return np.where(np.arange(len(child)) < splits, child, -1)

    left, right = children("left_child"), children("right_child")
    column, threshold = by_node("split_feature", int), by_node("threshold", float)
    check_structure(left, right, column, width)
    kind = by_node("decision_type", int)
    on_categories, missing = kind & 1 > 0, kind >> 2 & 3
    missing_left = np.where(missing == _MISSING_AS_ZERO, threshold >= 0, kind & 2 > 0)
    words = np.array(fields.get("cat_threshold", "").split(), np.uint32)
    ends = np.array(fields.get("cat_boundaries", "").split(), int)
    if (np.diff([0, *ends, len(words)]) < 0).any() or (threshold[on_categories] < 0).any():
        raise InputError(DAMAGED_TREE)
    listed = {
        node: codes_in_bitset(words[ends[int(threshold[node])] : ends[int(threshold[node]) + 1]])
        for node in np.flatnonzero(on_categories)
    }
    return Tree(
        left,
        right,
        column,
        threshold,
        missing_left & ~on_categories,
        np.concatenate([np.zeros(splits), values]),
        listed,
        (missing == _ZERO_AS_MISSING) & ~on_categories,
    )


def _category_codes(
    ranges: list[str], footer: str, columns: Mapping[int, pd.Series]
) -> CategoryCodes:
    """LightGBM lists the names of pandas categories, but not which columns they belong to.

    Nor are those just its categorical columns: it takes an ordered category as a number, and a
    column of whole numbers may be declared categorical.
    """
    declared = re.search(r"^\[categorical_feature: ([\d,]+)\]$", footer, re.MULTILINE)
    categorical = {at for at, each in enumerate(ranges) if each != "none" and each[0] != "["}
    categorical |= set(map(int, declared[1].split(","))) if declared else set()
    stored = re.search(r"^pandas_categorical:(.*)$", footer, re.MULTILINE)
    lists = (stored and json.loads(stored[1])) or []
    codes: CategoryCodes = dict.fromkeys(categorical)
    owners = [at for at, column in columns.items() if column.dtype == "category"]
    if len(owners) != len(lists):
        candidates = iter(columns.items())  # the lists are in the order of their columns
        owners = [
            next((at for at, column in candidates if _may_own(column, names, ranges[at])), -1)
            for names in lists
        ]
    if -1 in owners:
        owners = sorted(categorical) if len(categorical) == len(lists) else []
    return codes | dict(zip(owners, lists, strict=False))


def _may_own(column: pd.Series, names: list[Any], model_range: str) -> bool:
    """Whether the model may have got `column` as the codes of `names`."""
    if not is_numeric_dtype(column):
        return True
    if is_bool_dtype(column) != isinstance(names[0], bool) or not column.dropna().isin(names).all():
        return False
    seen = np.array(re.findall(r"[^\[\]:]+", model_range.replace("none", "0")), float)
    return bool(seen.max() < len(names) and seen.min() <= names.index(column.min()))
