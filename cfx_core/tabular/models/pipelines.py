"""Follows each of a model's input columns back through its Pipeline to the user's column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    QuantileTransformer,
    TargetEncoder,
)
from sklearn.utils import check_array

from cfx_core.tabular.models.transforms import Affine, Scaling, scalings_of
from cfx_core.tabular.models.trees import UnreadableModelError
from cfx_core.tabular.trees.rounding import last_that_fits


@dataclass(frozen=True)
class Input:
    """One column as the trees see it: a function of the single user's column `source`."""

    source: int
    encoded: bool = False  # passed through an encoder of categories
    known: tuple[Any, ...] = ()  # the source's values that the encoder knows
    flags_missing: bool = False  # 0 for any number
    scalings: tuple[Scaling, ...] = ()
    # A logarithm or a root makes NaN of the numbers up to `floor`. Later steps may fill that in.
    floor: float = -np.inf
    below_floor: float = np.nan
    is_floor_refused: bool = False  # so that no such number reaches the trees

    @property
    def is_raw(self) -> bool:
        """Whether it is still the user's column as it was."""
        return not (self.encoded or self.scalings or self.flags_missing)

    @property
    def is_affine(self) -> bool:
        """Whether `scale` is a straight line."""
        return self.floor == -np.inf and all(isinstance(each, Affine) for each in self.scalings)

    @property
    def empties_numbers(self) -> bool:
        """Whether it is NaN for some numbers."""
        return bool(self.floor > -np.inf and np.isnan(self.below_floor))

    def scale(self, values: np.ndarray) -> np.ndarray:
        """What the steps make of numbers above the floor. It never falls as they rise."""
        values = np.zeros_like(values) if self.flags_missing else values
        for scaling in self.scalings:
            values = scaling(values)
        return values

    def unscale(self, thresholds: np.ndarray) -> np.ndarray:
        """For each threshold, the largest float whose scaled value is still at most that."""
        if not (self.scalings or self.flags_missing):
            return thresholds
        low, high = np.full(len(thresholds), self.floor), np.full(len(thresholds), np.inf)
        return last_that_fits(lambda values: self.scale(values) <= thresholds, low, high)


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
    if isinstance(step, FrozenEstimator):
        return _through(step.estimator, inputs)
    if isinstance(step, Pipeline):
        return trace([each for _, each in step.steps], inputs)
    if isinstance(step, ColumnTransformer) and not step.transformer_weights:
        taken = step._transformer_to_input_indices
        parts = [(each, [inputs[at] for at in taken[name]]) for name, each, _ in step.transformers_]
        return _side_by_side(parts)
    if (scalings := scalings_of(step, len(inputs))) and _keeps_order(step, inputs):
        return [reduce(_scaled, own, each) for each, own in zip(inputs, scalings, strict=True)]
    if isinstance(step, OneHotEncoder | OrdinalEncoder | TargetEncoder):
        pairs = zip(map(_encoded, inputs, step.categories_), _widths(step), strict=True)
        return [each for each, width in pairs for _ in range(width)]
    if isinstance(step, SimpleImputer) and _is_empty(step.missing_values):
        pairs = zip(inputs, step.statistics_, strict=True)
        kept = [_filled(each, fill) for each, fill in pairs if fill == fill]
        flagged = [inputs[at] for at in step.indicator_.features_] if step.add_indicator else []
        return kept + list(map(_flag_of_missing, flagged))
    if isinstance(step, SelectorMixin):
        return [inputs[at] for at in step.get_support(indices=True)]
    raise LostTrackError(
        f"The Pipeline's {type(step).__name__} step cannot be followed column by column. CFX reads "
        "one-hot, ordinal and target encoders, scalers, power and quantile transforms, numpy's "
        "logarithms and roots, feature selectors, and SimpleImputer for empty cells.",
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


def _keeps_order(step: Any, inputs: list[Input]) -> bool:
    """Whether a step that rescales each column does so for every number that may reach it."""
    if isinstance(step, QuantileTransformer) and step.output_distribution == "normal":
        # An encoder may have made the rows sparse, and then their zeros are left as they are.
        return not any(each.encoded for each in inputs)
    # An input has one floor, so one that has been filled in can be followed only by scalers.
    return not isinstance(step, FunctionTransformer) or all(
        np.isnan(each.below_floor) for each in inputs
    )


def _scaled(column: Input, scaling: Scaling) -> Input:
    with np.errstate(all="ignore"):
        (below_floor,) = scaling(np.array([column.below_floor]))
        has_floor = np.isnan(scaling(np.array([-1e30]))[0])
    column = replace(column, scalings=(*column.scalings, scaling), below_floor=below_floor)
    if not has_floor:
        return column
    ends = np.array([column.floor]), np.array([np.inf])
    (floor,) = last_that_fits(lambda values: np.isnan(column.scale(values)), *ends)
    return replace(column, floor=floor)


def _filled(column: Input, fill: Any) -> Input:
    return replace(column, below_floor=float(fill)) if column.empties_numbers else column


def _flag_of_missing(column: Input) -> Input:
    flag = Input(column.source, column.encoded, flags_missing=True)
    return replace(flag, floor=column.floor, below_floor=1.0) if column.empties_numbers else flag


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


def _widths(encoder: Any) -> list[Any]:
    if isinstance(encoder, OneHotEncoder):
        return encoder._n_features_outs
    per_class = getattr(encoder, "target_type_", None) == "multiclass"
    return [len(encoder.classes_) if per_class else 1] * encoder.n_features_in_
