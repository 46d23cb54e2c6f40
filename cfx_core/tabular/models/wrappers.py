"""Looks inside Pipelines, searches and other wrappers for their models and encoders."""

from collections.abc import Iterator
from typing import Any

from sklearn.pipeline import Pipeline

from cfx_core.tabular.models.boosters import BoosterModel, library_of


def unwrap(estimator: Any) -> tuple[list[Any], Any]:
    """The steps that prepare the columns for a prediction, and the model after them."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    if not isinstance(estimator, Pipeline):
        return [], estimator
    *steps, last = (step for _, step in estimator.steps if step not in (None, "passthrough"))
    more, final = unwrap(last)
    # A sampler only balances the training rows: predictions skip it.
    return [step for step in steps if not hasattr(step, "fit_resample")] + more, final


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
    if names is None and _is_catboost(model):
        names = model.feature_names_
        is_numbered = names == [str(at) for at in range(len(names or ()))]
        names = None if is_numbered else names
    return None if names is None else list(map(str, names))


def input_width(model: Any) -> int | None:
    """How many columns a fitted model or transformer takes, if it says."""
    if _is_catboost(model):  # whose `n_features_in_` is 0 once it has been loaded from a file
        return len(model.feature_names_ or ()) or None
    if library_of(model) and not hasattr(model, "predict_proba") and not hasattr(model, "fit"):
        return BoosterModel(model, outputs=1).n_features_in_
    return getattr(model, "n_features_in_", None) or None


def _is_catboost(model: Any) -> bool:
    return hasattr(model, "get_cat_feature_indices") and hasattr(model, "feature_names_")
