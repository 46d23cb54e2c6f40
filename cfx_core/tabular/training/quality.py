"""Holds rows out of training, and measures a model on them."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.model_selection import train_test_split

from cfx_core.tabular.models.model import one_thread


def hold_out(outcomes: np.ndarray, is_regression: bool) -> list[np.ndarray]:
    """Split rows at random into four fifths and one, with each class in proportion if that can be.

    Args:
        outcomes: Each row's true outcome.
        is_regression: Whether those are amounts rather than classes.

    Returns:
        The positions of the rows to train on, and of those to test on.
    """
    counts = pd.Series(outcomes).value_counts()
    can_stratify = not is_regression and counts.min() >= 2 and len(counts) <= len(outcomes) // 5
    strata = outcomes if can_stratify else None
    seen, held_out = train_test_split(
        np.arange(len(outcomes)), test_size=0.2, random_state=0, stratify=strata
    )
    # The model must meet every class, however rare.
    is_new = np.zeros(len(held_out), bool)
    if not is_regression:
        # numpy's `isin` compares each text with every other.
        is_new = ~pd.Index(outcomes[held_out]).isin(outcomes[seen])
    return [np.concatenate([seen, held_out[is_new]]), held_out[~is_new]]


def measure_quality(model: Any, rows: np.ndarray, outcomes: np.ndarray) -> dict[str, float]:
    """Measure a fitted model.

    Args:
        model: A classifier or a regressor.
        rows: Rows that it was not trained on.
        outcomes: Their true outcomes.

    Returns:
        Those that apply of "accuracy", "AUC", "R²" and "mean error".
    """
    if len(rows) < 2:
        return {}
    with one_thread():
        predicted = model.predict(rows)
        if not hasattr(model, "classes_"):
            error = metrics.mean_absolute_error(outcomes, predicted)
            return {"R²": metrics.r2_score(outcomes, predicted), "mean error": float(error)}
        quality = {"accuracy": float(np.mean(predicted == outcomes))}
        if not hasattr(model, "predict_proba"):
            return quality
        chances = model.predict_proba(rows)
    areas = [
        metrics.roc_auc_score(outcomes == label, chances[:, at])
        for at, label in enumerate(model.classes_)
        if 0 < np.mean(outcomes == label) < 1
    ]
    return quality | ({"AUC": float(np.mean(areas))} if areas else {})
