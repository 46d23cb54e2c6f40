"""Reads scikit-learn's linear models, bare or in a Pipeline that bends no number."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, NuSVC

from cfx_core.tabular.data.space import FeatureSpace
from cfx_core.tabular.linear.copy import LinearCopy
from cfx_core.tabular.linear.sums import LinearSums
from cfx_core.tabular.models.model import RefusedRowsError
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.models.readout import read_out
from cfx_core.tabular.models.trees import Link, UnreadableModelError
from cfx_core.tabular.models.wrappers import output_wrappers, unwrap
from cfx_core.tabular.trees.splits import every_category, inputs_when_empty, source_features

_FAMILIES = ("sklearn.linear_model.", "sklearn.svm.", "sklearn.discriminant_analysis")
# How far a sum may be off, as a share of the size of its terms. In 64 bits, this is generous.
_ROUNDING = {float: 1e-12, np.float32: 4e-7}
_FAR = 4  # times a column's range, past its ends


def copy_linear(predictor: Predictor) -> LinearCopy | None:
    """CFX's copy of a linear model. None for any other, or if the copy would say something else."""
    try:
        return _checked_copy(predictor)
    except (UnreadableModelError, RefusedRowsError):
        return None


def _checked_copy(predictor: Predictor) -> LinearCopy | None:
    model, space, predictions = predictor.model, predictor.space, predictor.first_predictions
    weights, intercepts = _coefficients(model.estimator, len(model.classes))
    if model.columns.lost_track or model.overrides_predict:
        return None
    sums, rows = _read_sums(predictor, weights, intercepts), predictor.sample[: len(predictions)]
    probes = np.vstack([rows, _far_rows(space)])
    inputs = _inputs(predictor, probes)
    sizes = np.abs(inputs) @ np.abs(weights) + np.abs(np.nan_to_num(probes)) @ np.abs(sums.slopes)
    sizes += np.abs(intercepts) + bool(model.classes)  # a softmax rounds even 0
    float_type = np.float32 if space.is_float32.any() or weights.dtype == np.float32 else float
    rounding = sizes * _ROUNDING[float_type]
    if not (np.abs(sums(probes) - inputs @ weights - intercepts) <= rounding).all():
        return None  # a scaler clips the numbers, say
    of_two_sums = float(np.sort(rounding[: len(rows)].max(axis=0))[-2:].sum())
    for link in _links(model.estimator, len(model.classes)):
        readout = read_out(model.estimator, link, sizes.max(), float_type)
        copy = LinearCopy(sums, link, model.classes, of_two_sums, readout)
        if copy.agrees(rows, predictions):
            return copy
    return None


def _coefficients(estimator: Any, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """(Inputs × sums, the intercepts) of the model at the end of `estimator`."""
    _, final = unwrap(estimator)
    if not (type(final).__module__.startswith(_FAMILIES) and hasattr(final, "coef_")):
        raise UnreadableModelError("It is no linear model.")
    weights = np.atleast_2d(final.coef_.toarray() if sparse.issparse(final.coef_) else final.coef_)
    if classes > 2 and (isinstance(final, SVC | NuSVC) or output_wrappers(estimator)):
        raise UnreadableModelError("Its classes vote in pairs, or are calibrated one by one.")
    if len(weights) != (classes if classes > 2 else 1):
        raise UnreadableModelError("It predicts several outcomes at once.")
    intercepts = np.broadcast_to(final.intercept_, len(weights))
    if classes == 2:  # they share one sum: it is the second's
        weights, intercepts = np.vstack([0 * weights, weights]), np.append(0, intercepts)
    return weights.T, intercepts


def _links(estimator: Any, classes: int) -> list[Link]:
    """Those to try. Rows whose probabilities are all 0 or 1 could not show which one is right."""
    _, final = unwrap(estimator)
    if not classes:
        return [Link.IDENTITY, Link.EXP]
    is_logistic = isinstance(final, LogisticRegression | LinearDiscriminantAnalysis)
    is_logistic |= classes == 2 and getattr(final, "loss", None) == "log_loss"
    has_its_own = hasattr(final, "predict_proba") and not is_logistic
    return [Link.IDENTITY] if has_its_own else [Link.SOFTMAX, Link.IDENTITY]


def _read_sums(predictor: Predictor, weights: np.ndarray, intercepts: np.ndarray) -> LinearSums:
    """Each input of the model depends on one feature, so a few rows show what all of them do."""
    space, inputs = predictor.space, predictor.model.columns.inputs
    feature_of = source_features(inputs, space)
    if not (space.is_category[feature_of] | [each.is_affine for each in inputs]).all():
        raise UnreadableModelError("Its Pipeline bends a number.")
    by_category, far = _inputs(predictor, every_category(space)), _far_rows(space)
    if not np.isfinite(by_category).all():
        raise UnreadableModelError("It refuses some category.")
    start, (below, above) = by_category[0], _inputs(predictor, far)
    empty = inputs_when_empty(space, lambda rows: (_inputs(predictor, rows), None), feature_of)

    def by_feature(changes: np.ndarray) -> np.ndarray:
        terms = np.zeros((len(space), weights.shape[1]))
        np.add.at(terms, feature_of, changes[:, None] * weights)
        return terms

    by_code = []
    for at, feature in enumerate(space.features):
        own = np.flatnonzero(feature_of == at)
        by_code.append((by_category[: len(feature.categories), own] - start[own]) @ weights[own])
    return LinearSums(
        base=start @ weights + intercepts,
        origin=space.low,
        slopes=by_feature(above - below) / np.where(space.is_category, 1, far[1] - far[0])[:, None],
        by_code=np.vstack(by_code),
        first_code=np.cumsum([0, *map(len, by_code)]),
        when_empty=by_feature(np.nan_to_num(empty - start)),
    )


def _inputs(predictor: Predictor, rows: np.ndarray) -> np.ndarray:
    return predictor.model.tree_inputs(predictor.space.to_frame(rows))[0]


def _far_rows(space: FeatureSpace) -> np.ndarray:
    """Every number far below its training range, and then far above it."""
    reach = np.where(space.is_category, 0, _FAR * np.maximum(space.high - space.low, space.spread))
    return np.array([space.low - reach, space.high + reach])
