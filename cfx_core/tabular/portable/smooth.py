"""Linear models, SVMs and neural networks as arrays."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from cfx_core.tabular.models.audit import check_svm
from cfx_core.tabular.portable.encoders import read_scaler, restore_scaler
from cfx_core.tabular.portable.stand_ins import (
    ROWS_PER_CLASS,
    Learnt,
    fit_stand_in,
    require,
    shaped_like,
    signature_of,
    with_settings,
)


def read_linear(model: Any) -> Learnt:
    """What a logistic or ridge regression learnt."""
    require(np.ndim(model.coef_) == (2 if hasattr(model, "classes_") else 1), "several outcomes")
    return signature_of(model) | {"weights": model.coef_, "intercepts": model.intercept_}


def restore_linear(model: Any, learnt: Learnt) -> None:
    """Make the unfitted `model` the one that `read_linear` read."""
    with with_settings(model, tol=1.0):
        fit_stand_in(model, learnt)
    model.coef_ = shaped_like(model.coef_, learnt["weights"])
    model.intercept_ = shaped_like(model.intercept_, learnt["intercepts"])


def read_network(model: Any) -> Learnt:
    """What a neural network learnt."""
    classes = len(getattr(model, "classes_", ()))
    is_single = model.out_activation_ == "softmax" if classes > 2 else model.n_outputs_ == 1
    require(is_single, "several outcomes")
    return signature_of(model) | {"weights": model.coefs_, "intercepts": model.intercepts_}


def restore_network(model: Any, learnt: Learnt) -> None:
    """Make the unfitted `model` the one that `read_network` read."""
    layers = [each.shape[1] for each in learnt["weights"][:-1]]
    with with_settings(model, max_iter=1, hidden_layer_sizes=layers), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        fit_stand_in(model, learnt)
    for own, name in ((model.coefs_, "weights"), (model.intercepts_, "intercepts")):
        own[:] = [shaped_like(*pair) for pair in zip(own, learnt[name], strict=True)]


def read_svm(model: Any) -> Learnt:
    """What an SVM learnt, in LIBSVM's order and with its signs."""
    require(not model._sparse, "sparse rows")
    return signature_of(model) | {
        "gamma": model._gamma,
        "vectors": model.support_vectors_,
        "rows": model.support_,
        "vectors_per_class": model._n_support,
        "weights": model._dual_coef_,
        "intercepts": model._intercept_,
    }


def restore_svm(model: Any, learnt: Learnt) -> None:
    """Make `model` the one that `read_svm` read."""
    fit_stand_in(model, learnt)
    model._gamma = float(learnt["gamma"])
    model.support_vectors_ = np.ascontiguousarray(learnt["vectors"], float)
    model.support_ = learnt["rows"].astype(np.int32)
    model._n_support = learnt["vectors_per_class"].astype(np.int32)
    model._dual_coef_ = np.ascontiguousarray(learnt["weights"], float)
    model._intercept_ = learnt["intercepts"].astype(float)
    sign = -1 if len(getattr(model, "classes_", ())) == 2 else 1  # scikit-learn's convention
    model.dual_coef_, model.intercept_ = sign * model._dual_coef_, sign * model._intercept_
    check_svm(model)


def read_calibrated_svm(model: Any) -> Learnt:
    """What an SVM learnt, and the sigmoids that turn its scores into probabilities."""
    calibrated, *others = model.calibrated_classifiers_
    require(not others and type(calibrated.estimator).__name__ == "SVC", "what it calibrates")
    sigmoids = np.array([(each.a_, each.b_) for each in calibrated.calibrators])
    return signature_of(model) | {"svm": read_svm(calibrated.estimator), "sigmoids": sigmoids}


def restore_calibrated_svm(model: Any, learnt: Learnt) -> None:
    """Make the unfitted `model` the one that `read_calibrated_svm` read."""
    require(type(model.estimator).__name__ == "SVC", "what it calibrates")
    with with_settings(model, cv=ROWS_PER_CLASS, ensemble=False):
        fit_stand_in(model, learnt)
    (calibrated,) = model.calibrated_classifiers_
    restore_svm(calibrated.estimator, learnt["svm"])
    for calibrator, sigmoid in zip(calibrated.calibrators, learnt["sigmoids"], strict=True):
        calibrator.a_, calibrator.b_ = sigmoid.astype(float)


def read_scaled_svm(model: Any) -> Learnt:
    """What an SVM learnt about a number, and how that number was scaled for it."""
    parts = [type(each).__name__ for each in (model.regressor, model.transformer)]
    require(parts == ["SVR", "StandardScaler"] and model._training_dim == 1, "what it scales")
    return read_svm(model.regressor_) | {"outcome": read_scaler(model.transformer_)}


def restore_scaled_svm(model: Any, learnt: Learnt) -> None:
    """Make the unfitted `model` the one that `read_scaled_svm` read."""
    require(type(model.regressor).__name__ == "SVR", "what it scales")
    fit_stand_in(model, learnt)
    restore_svm(model.regressor_, learnt)
    restore_scaler(model.transformer_, learnt["outcome"])
