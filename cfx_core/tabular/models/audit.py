"""Checks what a skops file has built, before any of it is asked to predict."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from types import MethodType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import compose, feature_selection, metrics, model_selection
from sklearn.base import BaseEstimator, is_classifier
from sklearn.ensemble._hist_gradient_boosting.predictor import TreePredictor
from sklearn.svm._base import BaseLibSVM
from sklearn.tree import BaseDecisionTree
from sklearn.tree._tree import Tree

from cfx_core import guards
from cfx_core.errors import InputError, listing
from cfx_core.tabular.models.libraries.averages import AVERAGES, read_average
from cfx_core.tabular.models.libraries.sklearn_trees import splits_on_categories
from cfx_core.tabular.models.model import read_ensemble
from cfx_core.tabular.models.trees import DAMAGED_TREE, UnreadableModelError, check_structure
from cfx_core.tabular.training.smooth_models import OWN_NETWORKS

_OPENS = (
    "It opens scikit-learn's tree models, linear models, SVMs and neural networks, bare or in a "
    "Pipeline. From Python, cfx.TabularExplainer takes any model."
)
# Their predictions are numpy's, which checks its indices, or else are checked below.
_ALLOWED_PACKAGES = {
    *("calibration", "compose", "dummy", "feature_selection", "frozen", "isotonic"),
    "linear_model",
    *("model_selection", "neural_network", "pipeline", "preprocessing", "svm", "tree"),
}
_ALLOWED_CLASSES = {"PCA", "TruncatedSVD", "SimpleImputer", "MissingIndicator", "_BinMapper"} | {
    family + task
    for family in (
        "RandomForest",
        "ExtraTrees",
        "GradientBoosting",
        "HistGradientBoosting",
        "AdaBoost",
        "Bagging",
        "Voting",
    )
    for task in ("Classifier", "Regressor")
}
_TRUSTED_BY_NAME = (
    *("builtins.object", "functools.partial", "numpy.dtype"),
    *("numpy.number", "numpy.integer", "numpy.floating"),  # for `make_column_selector`
    *("scipy.sparse._csr.csr_array", "scipy.sparse._csr.csr_matrix"),
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._scorer._CurveScorer",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
    "sklearn.utils.validation.check_array",
)
_FEATURE_SCORES = (
    *("chi2", "f_classif", "f_regression", "r_regression"),
    *("mutual_info_classif", "mutual_info_regression"),
)
_KERNELS = ("linear", "poly", "rbf", "sigmoid")


@cache
def trusted_types() -> frozenset[str]:
    """What skops may build besides its own defaults. None of it runs code that a file supplies."""
    scores = [metrics.get_scorer(name)._score_func for name in metrics.get_scorer_names()]
    splitters = [
        getattr(model_selection, name)
        for name in model_selection.__all__
        if "Fold" in name or name.endswith(("Split", "Out"))
    ]
    feature_scores = [getattr(feature_selection, name) for name in _FEATURE_SCORES]
    public = [*scores, *splitters, *feature_scores, compose.make_column_selector, *OWN_NETWORKS]
    return frozenset(
        [*_TRUSTED_BY_NAME, *(f"{each.__module__}.{each.__name__}" for each in public)]
    )


def refusal(types: list[str]) -> InputError:
    return InputError(f"The file holds {listing(types)}, which CFX does not open. {_OPENS}")


def audit(model: Any) -> None:
    parts = list(_parts(model))
    kinds = {type(each) for each in parts if isinstance(each, BaseEstimator)}
    if refused := sorted(kind.__name__ for kind in kinds if not _is_allowed(kind)):
        raise refusal(refused)
    if not hasattr(model, "predict"):
        raise InputError(f"The file holds no model. {_OPENS}")
    for part in parts:
        if sparse.issparse(part):
            part.check_format(full_check=True)
        elif isinstance(part, Tree):  # a feature selector may hold trees too
            check_structure(part.children_left, part.children_right, part.feature, part.n_features)
            if splits_on_categories(part):
                raise refusal(["a tree with `categorical_features`"])
    for part in parts:
        if isinstance(part, BaseLibSVM) and hasattr(part, "support_vectors_"):
            check_svm(part)
    # A wrapper, such as a calibrator, may hold several tree models.
    unchecked = {id(each) for each in parts if isinstance(each, Tree | TreePredictor)}
    for part in parts:
        if isinstance(part, BaseEstimator) and (trees := _own_trees(part)):
            if isinstance(part, BaseDecisionTree):
                _check_width(part)
            else:
                _check_ensemble(part)
            unchecked -= set(map(id, trees))
    if unchecked:
        raise InputError("The model is damaged: it holds a tree that belongs to no model.")
    for part in parts:
        if isinstance(part, AVERAGES) and hasattr(part, "estimators_"):
            _check_average(part)


def try_each_part(model: Any) -> None:
    """Raise the `AttributeError` of any part of an audited `model` that lacks what it needs.

    That is how a model fails whose scikit-learn kept other attributes than this one.
    """
    for part in _parts(model):
        if not (isinstance(part, BaseEstimator) and hasattr(part, "n_features_in_")):
            continue
        guards.CELLS.check(part.n_features_in_)
        values = [each[0] for each in getattr(part, "categories_", [[0.0]] * part.n_features_in_)]
        row = pd.DataFrame([values], columns=getattr(part, "feature_names_in_", None))
        for method in filter(partial(hasattr, part), ("predict", "predict_proba", "transform")):
            with suppress(ValueError, TypeError, LookupError):  # it may well refuse a made-up row
                getattr(part, method)(row)


def _is_allowed(kind: type) -> bool:
    library, package, *_ = kind.__module__.split(".")
    return kind in OWN_NETWORKS or (
        library == "sklearn" and (package in _ALLOWED_PACKAGES or kind.__name__ in _ALLOWED_CLASSES)
    )


def _parts(model: Any) -> Iterator[Any]:
    """Every object that `model` holds, however deep."""
    waiting, seen = [model], set()
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, str | int | float | type | None):
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, dict):
            waiting += part.values()
        elif isinstance(part, list | tuple | set):
            waiting += part
        elif isinstance(part, np.ndarray):
            waiting += list(part.flat) if part.dtype == object else []
        elif isinstance(part, partial):
            waiting += [part.func, part.args, part.keywords]
        elif isinstance(part, MethodType):
            waiting.append(part.__self__)
        else:
            waiting += getattr(part, "__dict__", {}).values()


def _own_trees(model: Any) -> list[Any]:
    """The trees whose indices this model follows without checking them."""
    if isinstance(model, BaseDecisionTree):
        return [model.tree_] if hasattr(model, "tree_") else []
    if isinstance(model, AVERAGES) or not type(model).__module__.startswith("sklearn.ensemble."):
        return []
    held = _parts([vars(model).get(name) for name in ("estimators_", "_predictors")])
    return [each for each in held if isinstance(each, Tree | TreePredictor)]


def _check_width(tree: Any) -> None:
    if tree.tree_.n_features != tree.n_features_in_:
        raise InputError(DAMAGED_TREE)


def _check_ensemble(final: Any) -> None:
    try:
        ensemble = read_ensemble(final)
    except UnreadableModelError as error:
        raise InputError(
            f"{error} So the trees in this file cannot be checked, and it is not opened. In "
            "Python, give the model itself to cfx.TabularExplainer."
        ) from None
    is_category: Any = getattr(getattr(final, "_bin_mapper", None), "is_categorical_", None)
    for tree in ensemble.trees:
        check_structure(tree.left, tree.right, tree.column, final.n_features_in_)
        has_stray_sets = any(not is_category[tree.column[node]] for node in tree.left_codes)
        if tree.value.shape[1] != len(ensemble.base) or has_stray_sets:
            raise InputError("The model is damaged: its trees do not belong together.")


def _check_average(model: Any) -> None:
    """Its members check their own inputs, but CFX reads their trees over the whole's columns."""
    with suppress(UnreadableModelError):
        for tree in read_average(model).trees:
            check_structure(tree.left, tree.right, tree.column, model.n_features_in_)


def check_svm(svm: Any) -> None:
    """libsvm reads past the end of arrays whose sizes do not agree."""
    if not (isinstance(svm.kernel, str) and svm.kernel in _KERNELS):
        raise InputError(f"CFX opens an SVM only with one of the kernels {listing(_KERNELS)}.")
    vectors, counts, weights = svm.support_vectors_, svm._n_support, svm._dual_coef_
    classes = len(svm.classes_) if is_classifier(svm) else 2
    total, pairs = vectors.shape[0], classes * (classes - 1) // 2
    formats = {getattr(each, "format", "dense") for each in (vectors, weights)}
    is_whole = (
        "_impl" not in vars(svm)
        and formats == {"csr" if svm._sparse else "dense"}
        and vectors.shape == (total, svm.n_features_in_)
        and svm.support_.shape == (total,)
        and weights.shape == (classes - 1, total)
        and weights.size == (classes - 1) * total  # a sparse array's size is what it stores
        and counts.shape == (classes,)
        and (not is_classifier(svm) or (counts.min() >= 0 and sum(counts.tolist()) == total))
        and svm._intercept_.shape == (pairs,)
        and svm._probA.shape == svm._probB.shape
        and svm._probA.shape in ((0,), (pairs,))
    )
    if not is_whole:
        raise InputError("The model is damaged: the parts of its SVM do not belong together.")
