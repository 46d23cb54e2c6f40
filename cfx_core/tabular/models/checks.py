"""Holds CFX's way of calling a model to evidence that does not depend on it.

In Python the evidence is the model called directly on the user's own frame. A model from a file has
no such frame, so there it is the table's outcomes and the thresholds of the model's trees.
"""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from cfx_core.errors import InputError
from cfx_core.tabular.data.categories import Spellings
from cfx_core.tabular.models.model import Model, Outputs, RefusedRowsError

_CLEAR_GAIN = 3.0  # standard errors
_FEWEST_ROWS_TO_REFUSE = 200


def require_same_as_direct_call(model: Model, untouched: pd.DataFrame, ours: pd.DataFrame) -> None:
    """Refuse a model that predicts otherwise on `ours`, CFX's copy of the `untouched` rows."""
    columns = model.columns
    coded = [
        columns.names[columns.inputs[at].source] for at, names in columns.codes.items() if names
    ]
    if any(untouched[name].dtype != "category" for name in coded):
        return  # no owner calls XGBoost or LightGBM without making these pandas categories first

    def call_directly(frame: pd.DataFrame) -> Outputs:
        frame = columns.with_dropped(frame)
        return model.direct_outputs(columns.to_own_frame(frame) if columns.to_own_frame else frame)

    try:
        direct = call_directly(untouched)
    except RefusedRowsError:  # as for a table read from a file: its owner converts it first too
        return
    if _agree(direct, model.outputs(ours)):
        return
    if not _agree(direct, call_directly(untouched)):
        raise InputError(
            "The model gives the same rows different predictions each time, so no answer would "
            "hold. Fix its random seed, or put it in evaluation mode."
        )
    converted, cause = pd.DataFrame(columns.as_trained(ours)), "its columns"
    for name, (_, column) in zip(untouched, converted.items(), strict=False):
        mixed = untouched.copy()
        mixed[name] = converted.get(name, column).array
        with suppress(RefusedRowsError):
            if not _agree(direct, call_directly(mixed)):
                cause = f"'{name}' ({untouched[name].dtype})"
                break
    raise InputError(
        f"CFX cannot pass {cause} so that the model predicts as it does on your own table. Give "
        "each column the type, and the order of categories, that the model was trained on."
    )


def _agree(first: Outputs, second: Outputs) -> bool:
    if first.probabilities is not None and second.probabilities is not None:
        return np.allclose(first.probabilities, second.probabilities, atol=1e-5, equal_nan=True)
    tolerance = 1e-5 * np.nan_to_num(np.abs(first.outcomes)).max()
    return np.allclose(first.outcomes, second.outcomes, rtol=0, atol=tolerance, equal_nan=True)


def best_reading(
    model: Model, readings: Sequence[Outputs], outcomes: pd.Series | None
) -> int | None:
    """Which of several readings of a table is right, given the model's outputs under each.

    The first if all predict alike; else the one that clearly fits `outcomes` best; else None.
    """
    if all(_agree(readings[0], each) for each in readings[1:]):
        return 0
    errors = [
        each for outputs in readings if (each := _errors(model, outputs, outcomes)) is not None
    ]
    if len(errors) < len(readings):
        return None
    best = int(np.argmin([each.mean() for each in errors]))
    rivals = (each for at, each in enumerate(errors) if at != best)
    return best if all(_is_clearly_less(errors[best], each) for each in rivals) else None


def fit_to_outcomes(model: Model, outputs: Outputs, outcomes: pd.Series) -> str:
    """The model's accuracy in words. Refuses a model that does no better than guessing."""
    errors = _errors(model, outputs, outcomes)
    shuffled = _errors(model, outputs, outcomes.sample(frac=1, random_state=0))
    if errors is None or shuffled is None:
        raise InputError(
            f"'{outcomes.name}' is not what this model predicts. Choose the column of outcomes "
            "that it was trained on, or none."
        )
    if len(errors) >= _FEWEST_ROWS_TO_REFUSE and not _is_clearly_less(errors, shuffled):
        raise InputError(
            f"On this table the model predicts '{outcomes.name}' no better than by chance. Check "
            "that this is its outcome, and that the other columns are in its own order and units."
        )
    if not model.classes:
        return f"mean error {np.sqrt(errors).mean():,.4g}"
    is_known = outcomes.notna().to_numpy()
    predicted = outputs.outcomes[is_known]
    return f"accuracy {np.mean(predicted == _classes(model, predicted, outcomes[is_known])):.0%}"


def _errors(model: Model, outputs: Outputs, outcomes: pd.Series | None) -> np.ndarray | None:
    """Each labelled row's squared error. None where the outcomes are not of this model's kind."""
    if outcomes is None or not (is_known := outcomes.notna().to_numpy()).any():
        return None
    predicted, outcomes = outputs.outcomes[is_known], outcomes[is_known]
    if not model.classes:
        amounts = pd.to_numeric(outcomes, errors="coerce").to_numpy(float)
        return None if np.isnan(amounts).any() else (predicted - amounts) ** 2
    if outcomes.nunique() > len(model.classes):
        return None
    true = _classes(model, predicted, outcomes)
    if outputs.probabilities is None:
        return 1.0 * (predicted != true)
    return (1 - outputs.probabilities[is_known][np.arange(len(true)), true]) ** 2


def _classes(model: Model, predicted: np.ndarray, outcomes: pd.Series) -> np.ndarray:
    """Each outcome's position among the model's classes, which a Booster only numbers."""
    codes, names = pd.factorize(outcomes, sort=True)
    positions = list(map(Spellings(model.classes).position, names))
    if None not in positions:
        return np.array(positions)[codes]
    together = np.zeros((len(names), len(model.classes)))
    np.add.at(together, (codes, predicted), 1)
    return linear_sum_assignment(together, maximize=True)[1][codes]


def _is_clearly_less(errors: np.ndarray, others: np.ndarray) -> bool:
    gains = others - errors
    return bool(gains.mean() > _CLEAR_GAIN * gains.std() / np.sqrt(len(gains)))


def thresholds_by_column(model: Model) -> dict[Hashable, np.ndarray]:
    """Where the model's trees split each column of numbers, in that column's units."""
    if model.ensemble is None:
        return {}
    trees, columns = model.ensemble.trees, model.columns
    at = np.concatenate([tree.column[tree.left >= 0] for tree in trees])
    thresholds = np.concatenate([tree.threshold[tree.left >= 0] for tree in trees])
    found: dict[Hashable, Any] = {}
    for position, own in pd.Series(thresholds).groupby(at):
        source = columns.inputs[position]
        if (name := columns.names[source.source]) not in columns.categories:
            found[name] = np.union1d(found.get(name, []), source.unscale(own.unique()))
    return found
