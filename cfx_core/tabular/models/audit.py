"""Checks what a skops file has built, before any of it is asked to predict."""

from collections.abc import Iterator
from functools import partial
from types import MethodType
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier
from sklearn.ensemble._hist_gradient_boosting.predictor import TreePredictor
from sklearn.svm._base import BaseLibSVM
from sklearn.tree._tree import Tree

from cfx_core.errors import InputError, listing
from cfx_core.tabular.models.model import read_ensemble, unwrap
from cfx_core.tabular.models.trees import UnreadableModelError, check_structure

_OPENS = (
    "It opens scikit-learn's tree models, linear models, SVMs and neural networks, bare or in a "
    "Pipeline. From Python, cfx.TabularExplainer takes any model."
)
# Their predictions are numpy's, which checks its indices, or else are checked below.
_ALLOWED_PACKAGES = {
    *("calibration", "compose", "dummy", "feature_selection", "frozen", "linear_model"),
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
    )
    for task in ("Classifier", "Regressor")
}
_KERNELS = ("linear", "poly", "rbf", "sigmoid")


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
    for part in parts:
        if isinstance(part, BaseLibSVM) and hasattr(part, "support_vectors_"):
            _check_svm(part)
    if any(isinstance(each, Tree | TreePredictor) for each in parts):
        _check_trees(model)


def _is_allowed(kind: type) -> bool:
    library, package, *_ = kind.__module__.split(".")
    return library == "sklearn" and (
        package in _ALLOWED_PACKAGES or kind.__name__ in _ALLOWED_CLASSES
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


def _check_trees(model: Any) -> None:
    _, final = unwrap(model)
    try:
        ensemble = read_ensemble(model)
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


def _check_svm(svm: Any) -> None:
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
