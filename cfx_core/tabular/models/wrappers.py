"""Looks inside Pipelines, searches and other wrappers for their models and encoders."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from cfx_core.tabular.models.libraries.boosters import BoosterModel, library_of
from cfx_core.tabular.models.libraries.catboost_models import is_catboost, own_threshold
from cfx_core.tabular.models.transforms import has_rising_inverse

_THRESHOLDS = (FixedThresholdClassifier, TunedThresholdClassifierCV)


def layers(estimator: Any) -> list[Any]:
    """`estimator`, the one model that it wraps, and so on to the one that does the predicting."""
    inner = _wrapped(estimator)
    return [estimator] if inner is None else [estimator, *layers(inner)]


def unwrap(estimator: Any) -> tuple[list[Any], Any]:
    """The steps that prepare the columns for a prediction, and the model after them."""
    *wrappers, final = layers(estimator)
    steps = [step for each in wrappers if isinstance(each, Pipeline) for step in _steps(each)[:-1]]
    # A sampler only balances the training rows: predictions skip it.
    return [step for step in steps if not hasattr(step, "fit_resample")], final


def output_wrappers(estimator: Any) -> list[Any]:
    """The layers that change what the innermost model says, the outermost first."""
    kinds = (*_THRESHOLDS, CalibratedClassifierCV, TransformedTargetRegressor)
    *outer, final = layers(estimator)
    if (threshold := own_threshold(final)) is not None:
        outer.append(FixedThresholdClassifier(final, threshold=threshold))
    return [each for each in outer if isinstance(each, kinds)]


def _wrapped(model: Any) -> Any:
    """The model inside this one, if its outputs only ever rise or fall with that one's."""
    if isinstance(model, FrozenEstimator):
        return model.estimator
    if isinstance(model, Pipeline):
        return _steps(model)[-1]
    if type(model) in _THRESHOLDS:  # a fixed threshold needs no fitting of its own
        is_fixed = type(model) is FixedThresholdClassifier
        inner = getattr(model, "estimator_", model.estimator if is_fixed else None)
        return inner if np.size(getattr(inner, "classes_", ())) == 2 else None
    if type(model) is CalibratedClassifierCV:
        calibrated = getattr(model, "calibrated_classifiers_", [])
        has_one = sum(len(each.calibrators) for each in calibrated) == 1
        return calibrated[0].estimator if has_one else None
    if type(model) is TransformedTargetRegressor:
        is_rising = has_rising_inverse(getattr(model, "transformer_", None))
        return model.regressor_ if is_rising else None
    return getattr(model, "best_estimator_", None)


def _steps(pipeline: Pipeline) -> list[Any]:
    return [step for _, step in pipeline.steps if step not in (None, "passthrough")]


def inner_estimators(model: Any) -> Iterator[Any]:
    """`model`, and every model or transformer in its attributes however deep, outermost first."""
    waiting, seen = [model], set()
    for part in waiting:
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, dict | list | tuple):
            waiting += part.values() if isinstance(part, dict) else part
        elif any(hasattr(part, method) for method in ("fit", "predict", "predict_proba")):
            yield part
            waiting += [] if isinstance(part, type) else getattr(part, "__dict__", {}).values()


def column_names(model: Any) -> list[str] | None:
    """The names of the columns that a fitted model or transformer takes, if it knows them."""
    names = getattr(model, "feature_names_in_", None)
    if names is None and is_catboost(model):
        names = model.feature_names_
        is_numbered = names == [str(at) for at in range(len(names or ()))]
        names = None if is_numbered else names
    return None if names is None else list(map(str, names))


def input_width(model: Any) -> int | None:
    """How many columns a fitted model or transformer takes, if it says."""
    if is_catboost(model):  # whose `n_features_in_` is 0 once it has been loaded from a file
        return len(model.feature_names_ or ()) or None
    if library_of(model) and not hasattr(model, "predict_proba") and not hasattr(model, "fit"):
        return BoosterModel(model, outputs=1).n_features_in_
    return getattr(model, "n_features_in_", None) or None
