"""Trees, forests and histogram boosting as arrays, in which one tree's nodes follow another's."""

from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np

from cfx_core.tabular.models.trees import check_structure, require_few_trees
from cfx_core.tabular.portable.stand_ins import (
    Learnt,
    fit_stand_in,
    require,
    shaped_like,
    signature_of,
    with_settings,
)

# The stored array -> scikit-learn's field. `left` is -1 in a leaf.
_TREE_FIELDS = {
    "left": "left_child",
    "right": "right_child",
    "column": "feature",
    "threshold": "threshold",
    "missing_goes_left": "missing_go_to_left",
    "impurity": "impurity",
    "rows": "n_node_samples",
    "weight": "weighted_n_node_samples",
}
_BOOSTED_FIELDS = {
    "left": "left",
    "right": "right",
    "column": "feature_idx",
    "threshold": "num_threshold",
    "missing_goes_left": "missing_go_to_left",
    "value": "value",
    "gain": "gain",
    "rows": "count",
    "depth": "depth",
}


def read_forest(model: Any) -> Learnt:
    """What a random forest, or a single decision tree, learnt."""
    require(model.n_outputs_ == 1, "several outcomes")
    states = [each.tree_.__getstate__() for each in getattr(model, "estimators_", [model])]
    values = np.concatenate([state["values"][:, 0] for state in states])
    # Before scikit-learn 1.4, a classifier's nodes held counts.
    require(not hasattr(model, "classes_") or np.allclose(values.sum(axis=1), 1), "counts")
    return _read_nodes(model, [state["nodes"] for state in states], _TREE_FIELDS) | {
        "value": values
    }


def restore_forest(model: Any, learnt: Learnt) -> None:
    """Make the unfitted forest or tree `model` the one that `read_forest` read."""
    is_forest = hasattr(model, "n_estimators")
    quick = type(model)(n_estimators=1, bootstrap=False) if is_forest else type(model)()
    with with_settings(model, **quick.get_params(deep=False)):
        fit_stand_in(model, learnt)
    stand_in = model.estimators_[0] if is_forest else model
    make_tree, arguments, state = stand_in.tree_.__reduce__()
    spans = _checked_spans(learnt)
    # Fields that a later scikit-learn adds get what they hold in the stand-in's root, or last leaf.
    nodes = state["nodes"][np.where(learnt["left"] == -1, -1, 0)]
    for name, field in _TREE_FIELDS.items():
        nodes[field] = learnt[name]
    values = np.ascontiguousarray(learnt["value"][:, None, :], float)
    trees = [make_tree(*arguments) for _ in spans]
    for tree, span, depth in zip(trees, spans, _depths(learnt, spans), strict=True):
        own = {"nodes": nodes[span], "values": values[span]}
        tree.__setstate__(state | own | {"node_count": len(own["nodes"]), "max_depth": depth})
    if not is_forest:
        (model.tree_,) = trees
        return
    model.estimators_ = [_copy_with(stand_in, tree_=tree) for tree in trees]


def read_boosting(model: Any) -> Learnt:
    """What histogram boosting learnt. With several classes, each round has a tree for each."""
    trees = [each.nodes for stage in model._predictors for each in stage]
    learnt = _read_nodes(model, trees, _BOOSTED_FIELDS)
    is_leaf = np.concatenate([nodes["is_leaf"] for nodes in trees])
    learnt["left"] = np.where(is_leaf, -1, learnt["left"].astype(int))
    return learnt | {"base": model._baseline_prediction.ravel()}


def restore_boosting(model: Any, learnt: Learnt) -> None:
    """Make the unfitted `model` the one that `read_boosting` read."""
    with with_settings(model, max_iter=1, early_stopping=False):
        fit_stand_in(model, learnt)
    spans, stage = _checked_spans(learnt), model._predictors[0]
    require(len(spans) % len(stage) == 0, "the number of its trees")
    nodes = np.zeros(len(learnt["left"]), stage[0].nodes.dtype)
    for name, field in _BOOSTED_FIELDS.items():
        nodes[field] = learnt[name]
    nodes["is_leaf"] = learnt["left"] == -1
    nodes["left"] = learnt["left"].clip(0)
    trees = [_copy_with(stage[0], nodes=nodes[span]) for span in spans]
    model._predictors = [trees[at : at + len(stage)] for at in range(0, len(trees), len(stage))]
    model._baseline_prediction = shaped_like(model._baseline_prediction, [learnt["base"]])


def _read_nodes(model: Any, trees: list[np.ndarray], fields: dict[str, str]) -> Learnt:
    require(getattr(model, "is_categorical_", None) is None, "splits on sets of categories")
    arrays = {
        name: np.concatenate([nodes[field] for nodes in trees]) for name, field in fields.items()
    }
    return signature_of(model) | arrays | {"sizes": np.array([len(nodes) for nodes in trees])}


def _checked_spans(learnt: Learnt) -> list[slice]:
    """Where each tree's nodes are, once no index in them is seen to lead astray."""
    sizes = learnt["sizes"]
    require_few_trees(len(sizes))
    indices = [
        learnt[name].astype(np.int64, casting="safe") for name in ("left", "right", "column")
    ]
    require(sizes.min() > 0 and {each.shape for each in indices} == {(sizes.sum(),)}, "its nodes")
    spans = [slice(*ends) for ends in pairwise([0, *np.cumsum(sizes)])]
    left, right, column = indices
    for span in spans:
        check_structure(left[span], right[span], column[span], learnt["width"])
    return spans


def _depths(learnt: Learnt, spans: list[slice]) -> list[int]:
    """Worked out, not stored, as scikit-learn sizes a buffer by a tree's depth."""
    starts = np.array([span.start for span in spans])
    depths, trees, nodes = np.zeros(len(spans), int), np.arange(len(spans)), starts
    while (is_split := learnt["left"][nodes] != -1).any():
        trees, splits = trees[is_split], nodes[is_split]
        depths[trees] += 1
        nodes = np.concatenate([starts[trees] + learnt[side][splits] for side in ("left", "right")])
        trees = np.tile(trees, 2)
    return depths.tolist()


def _copy_with(stand_in: Any, **attributes: Any) -> Any:
    copied = copy(stand_in)
    vars(copied).update(attributes)
    return copied
