"""Reads scikit-learn's bagging and voting, which average other models, as one sum of trees."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import BaggingClassifier, BaggingRegressor, VotingClassifier, VotingRegressor

from cfx_core.tabular.models.libraries.sklearn_trees import read_sklearn
from cfx_core.tabular.models.trees import Ensemble, Link, UnreadableModelError
from cfx_core.tabular.models.wrappers import layers, output_wrappers, unwrap
from cfx_core.tabular.trees.rounding import before_rounding

_BAGGING, _VOTING = (BaggingClassifier, BaggingRegressor), (VotingClassifier, VotingRegressor)
AVERAGES = _BAGGING + _VOTING


def read_average(model: Any) -> Ensemble:
    """The trees of all the members of one of the `AVERAGES`."""
    if isinstance(model, _BAGGING):
        pairs = zip(model.estimators_, model.estimators_features_, strict=True)
        members = [_bagged(model, member, columns) for member, columns in pairs]
        are_trees = all(each.counts_votes and len(each.trees) == 1 for each in members)
        return replace(_mean(members, np.ones(len(members))), counts_votes=are_trees)
    if getattr(model, "voting", "soft") != "soft":
        raise UnreadableModelError("A hard vote between models is no sum of trees.")
    members = list(map(_read_member, model.estimators_))
    return _mean(members, model._weights_not_none or np.ones(len(members)))


def _read_member(member: Any) -> Ensemble:
    steps, final = unwrap(member)
    are_stock = all(type(each).__module__.startswith("sklearn.") for each in layers(member))
    has_own_columns = steps or getattr(final, "_preprocessor", None) is not None
    if are_stock and not (has_own_columns or output_wrappers(member)):
        ensemble = read_average(final) if isinstance(final, AVERAGES) else read_sklearn(final)
        if ensemble.link is Link.IDENTITY:
            return ensemble
    raise UnreadableModelError(f"An average with this {type(member).__name__} is no sum of trees.")


def _bagged(model: Any, member: Any, columns: np.ndarray) -> Ensemble:
    """A member over all of the model's columns and classes, of which it may have seen only some."""
    ensemble = _read_member(member)
    to_outputs = np.eye(model.n_classes_)[member.classes_] if is_classifier(model) else np.eye(1)
    trees = [
        replace(tree, column=columns[np.maximum(tree.column, 0)], value=tree.value @ to_outputs)
        for tree in ensemble.trees
    ]
    return replace(ensemble, trees=trees, base=ensemble.base @ to_outputs)


def _mean(members: list[Ensemble], weights: Sequence[float] | np.ndarray) -> Ensemble:
    shares = np.divide(weights, np.sum(weights))
    parts = [each.times(share) for each, share in zip(members, shares, strict=True)]
    float32 = all(each.float32 for each in parts)
    trees = [
        tree
        if each.float32 == float32
        else replace(tree, threshold=before_rounding(tree.threshold))
        for each in parts
        for tree in each.trees
    ]
    return Ensemble(trees, np.sum([each.base for each in parts], axis=0), Link.IDENTITY, float32)
