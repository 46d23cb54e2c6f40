"""Follows each of a model's input columns back through its Pipeline to the user's column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
    TargetEncoder,
)
from sklearn.utils import check_array

from cfx_core.tabular.models.trees import UnreadableModelError
from cfx_core.tabular.trees.rounding import last_that_fits

_SCALERS = (StandardScaler, RobustScaler, MinMaxScaler, MaxAbsScaler)


@dataclass(frozen=True)
class Input:
    """One column as the trees see it: a function of the single user's column `source`."""

    source: int
    encoded: bool = False  # passed through an encoder of categories
    known: tuple[Any, ...] = ()  # the source's values that the encoder knows
    flags_missing: bool = False  # 0 for any number
    # Each (a, b, c, d) maps x to (x - a) / b * c + d, which is what the scalers do, bit for bit.
    scalings: tuple[tuple[float, float, float, float], ...] = ()

    @property
    def is_raw(self) -> bool:
        """Whether it is still the user's column as it was."""
        return not (self.encoded or self.scalings or self.flags_missing)

    def scale(self, values: np.ndarray) -> np.ndarray:
        values = np.zeros_like(values) if self.flags_missing else values
        for a, b, c, d in self.scalings:
            values = (values - a) / b * c + d
        return values

    def unscale(self, thresholds: np.ndarray) -> np.ndarray:
        """For each threshold, the largest float whose scaled value is still at most that."""
        if not (self.scalings or self.flags_missing):
            return thresholds
        far = np.full(len(thresholds), np.inf)
        return last_that_fits(lambda values: self.scale(values) <= thresholds, -far, far)


class LostTrackError(UnreadableModelError):
    """A step mixes or reshapes its columns. `reached` is the columns as last seen."""

    def __init__(self, message: str, reached: list[Input]) -> None:
        super().__init__(message)
        self.reached = reached


def trace(steps: Sequence[Any], inputs: list[Input]) -> list[Input]:
    """What `inputs` become on their way through the fitted `steps`."""
    for step in steps:
        inputs = _through(step, inputs)
    return inputs


def _through(step: Any, inputs: list[Input]) -> list[Input]:
    if step is None or step == "passthrough" or _changes_nothing(step):
        return inputs
    if step == "drop" or not inputs:
        return []
    if isinstance(step, Pipeline):
        return trace([each for _, each in step.steps], inputs)
    if isinstance(step, ColumnTransformer) and not step.transformer_weights:
        taken = step._transformer_to_input_indices
        parts = [(each, [inputs[at] for at in taken[name]]) for name, each, _ in step.transformers_]
        return _side_by_side(parts)
    if isinstance(step, _SCALERS):
        pairs = zip(inputs, _scalings(step), strict=True)
        return [replace(each, scalings=(*each.scalings, scaling)) for each, scaling in pairs]
    if isinstance(step, OneHotEncoder | OrdinalEncoder | TargetEncoder):
        pairs = zip(map(_encoded, inputs, step.categories_), _widths(step), strict=True)
        return [each for each, width in pairs for _ in range(width)]
    if isinstance(step, SimpleImputer) and _is_empty(step.missing_values):
        kept = [each for each, fill in zip(inputs, step.statistics_, strict=True) if fill == fill]
        flagged = [inputs[at] for at in step.indicator_.features_] if step.add_indicator else []
        return kept + [Input(each.source, each.encoded, flags_missing=True) for each in flagged]
    if isinstance(step, SelectorMixin):
        return [inputs[at] for at in step.get_support(indices=True)]
    raise LostTrackError(
        f"The Pipeline's {type(step).__name__} step cannot be followed column by column. CFX reads "
        "one-hot, ordinal and target encoders, linear scalers, feature selectors, and "
        "SimpleImputer for empty cells.",
        inputs,
    )


def _side_by_side(parts: list[tuple[Any, list[Input]]]) -> list[Input]:
    outputs, lost = [], ""
    for step, inputs in parts:
        try:
            outputs += _through(step, inputs)
        except LostTrackError as error:
            outputs, lost = outputs + error.reached, str(error)
    if lost:
        raise LostTrackError(lost, outputs)
    return outputs


def _encoded(column: Input, categories: np.ndarray) -> Input:
    known = tuple(categories.tolist()) if column.is_raw else column.known
    return replace(column, encoded=True, known=known)


def _is_empty(marker: Any) -> bool:
    return not isinstance(marker, str | int | float) or marker != marker


def _changes_nothing(step: Any) -> bool:
    """ColumnTransformer's form of "passthrough", or histogram boosting's own check of its input."""
    if not isinstance(step, FunctionTransformer):
        return False
    return getattr(step.func, "func", step.func) in (None, check_array)


def _scalings(scaler: Any) -> list[Any]:
    terms = np.tile([0.0, 1.0, 1.0, 0.0], (scaler.n_features_in_, 1))
    if isinstance(scaler, MinMaxScaler):
        terms[:, 2], terms[:, 3] = scaler.scale_, scaler.min_
    elif scaler.scale_ is not None:
        terms[:, 1] = scaler.scale_
    if getattr(scaler, "with_mean", False):
        terms[:, 0] = scaler.mean_
    if getattr(scaler, "with_centering", False):
        terms[:, 0] = scaler.center_
    return list(map(tuple, terms))


def _widths(encoder: Any) -> list[Any]:
    if isinstance(encoder, OneHotEncoder):
        return encoder._n_features_outs
    per_class = getattr(encoder, "target_type_", None) == "multiclass"
    return [len(encoder.classes_) if per_class else 1] * encoder.n_features_in_
