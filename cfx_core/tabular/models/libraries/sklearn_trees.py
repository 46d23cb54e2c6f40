"""Reads scikit-learn's tree models."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import BaseDecisionTree

from cfx_core.errors import InputError
from cfx_core.tabular.models.trees import (
    DAMAGED_TREE,
    Ensemble,
    Link,
    Tree,
    UnreadableModelError,
    base_outputs,
    codes_in_bitset,
    in_output,
)

_FORESTS = (
    RandomForestClassifier,
    RandomForestRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
)
HISTOGRAM_MODELS = (HistGradientBoostingClassifier, HistGradientBoostingRegressor)


def read_sklearn(model: Any) -> Ensemble:
    if isinstance(model, BaseDecisionTree):
        return _average([model])
    if isinstance(model, _FORESTS):
        return _average(model.estimators_)
    if isinstance(model, GradientBoostingClassifier | GradientBoostingRegressor):
        return _gradient_boosting(model)
    if isinstance(model, HISTOGRAM_MODELS):
        return _histogram_boosting(model)
    if isinstance(model, AdaBoostClassifier | AdaBoostRegressor):
        return _adaboost(model)
    raise UnreadableModelError(f"A {type(model).__name__} is not a tree model that CFX can read.")


def tree_with_values(estimator: BaseDecisionTree, value: np.ndarray) -> Tree:
    tree = estimator.tree_
    return Tree(
        tree.children_left,
        tree.children_right,
        tree.feature,
        tree.threshold,
        tree.missing_go_to_left,
        value,
    )


def splits_on_categories(tree: Any) -> bool:
    """Whether a fitted `tree_` has categories of its own, as it may from scikit-learn 1.10 on."""
    counts, kinds = (getattr(tree, name, 0) for name in ("_n_categories", "split_kind"))
    return bool(np.max(counts) > 0 or np.max(kinds) > 0)


def _own_values(estimator: Any) -> np.ndarray:
    if not isinstance(estimator, BaseDecisionTree):
        raise UnreadableModelError(f"The model is built of {type(estimator).__name__}, not trees.")
    if estimator.n_outputs_ != 1:
        raise UnreadableModelError("The model predicts several outcomes at once; CFX explains one.")
    if not 0 < estimator.tree_.node_count <= estimator.tree_.capacity:
        raise InputError(DAMAGED_TREE)
    if splits_on_categories(estimator.tree_):
        raise UnreadableModelError("CFX reads no forest or tree with `categorical_features`.")
    return estimator.tree_.value[:, 0, :]


def _average(estimators: list[BaseDecisionTree]) -> Ensemble:
    trees = [tree_with_values(each, _own_values(each) / len(estimators)) for each in estimators]
    base = np.zeros(trees[0].value.shape[1])
    return Ensemble(trees, base, Link.IDENTITY, float32=True, counts_votes=True)


def _gradient_boosting(model: Any) -> Ensemble:
    if not isinstance(model.init_, DummyClassifier | DummyRegressor | str):
        raise UnreadableModelError("Gradient boosting with its own `init` is not a sum of trees.")
    classifies = is_classifier(model)
    scale = 2.0 if model.loss == "exponential" else 1.0  # that loss works in half log-odds
    rate, sums = scale * model.learning_rate, model.estimators_.shape[1]
    trees = [
        tree_with_values(each, in_output(rate * _own_values(each)[:, 0], output, sums, classifies))
        for (_, output), each in np.ndenumerate(model.estimators_)
    ]
    start = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))
    return Ensemble(
        trees,
        base_outputs(scale * start, classifies),
        Link.SOFTMAX if classifies else Link.IDENTITY,
        float32=True,
        decision_scale=1 / scale,
    )


def _histogram_boosting(model: Any) -> Ensemble:
    classifies = is_classifier(model)
    trees = []
    for stage in model._predictors:
        for output, predictor in enumerate(stage):
            nodes, bitsets = predictor.nodes, predictor.raw_left_cat_bitsets
            is_leaf = nodes["is_leaf"].astype(bool)
            on_categories = np.flatnonzero(nodes["is_categorical"].astype(bool) & ~is_leaf)
            trees.append(
                Tree(
                    np.where(is_leaf, -1, nodes["left"].astype(int)),
                    nodes["right"].astype(int),
                    nodes["feature_idx"],
                    nodes["num_threshold"],
                    nodes["missing_go_to_left"],
                    in_output(nodes["value"], output, len(stage), classifies),
                    {at: codes_in_bitset(bitsets[nodes["bitset_idx"][at]]) for at in on_categories},
                )
            )
    link = Link.EXP if model.loss in ("poisson", "gamma") else Link.IDENTITY
    base = base_outputs(model._baseline_prediction, classifies)
    return Ensemble(trees, base, Link.SOFTMAX if classifies else link, float32=False)


def _adaboost(model: Any) -> Ensemble:
    weights = model.estimator_weights_ / model.estimator_weights_.sum()
    trees, rivals = [], getattr(model, "n_classes_", 2) - 1
    for estimator, weight in zip(model.estimators_, weights, strict=False):
        own = _own_values(estimator)
        if is_classifier(model):
            votes = estimator.classes_[own.argmax(axis=1)][:, None] == model.classes_
            value = np.where(votes, weight, -weight / rivals) / rivals
        else:
            value = np.column_stack([own, np.full(len(own), weight)])
        trees.append(tree_with_values(estimator, value))
    link = Link.SOFTMAX if is_classifier(model) else Link.MEDIAN
    base = np.zeros(trees[0].value.shape[1])
    return Ensemble(trees, base, link, float32=True, decision_scale=rivals)
