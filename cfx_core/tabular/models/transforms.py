"""The transformers that keep each column's numbers in order, as functions of one column.

Each function does its transformer's own arithmetic, so that the two agree bit for bit.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    PowerTransformer,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)

Scaling = Callable[[np.ndarray], np.ndarray]

_SCALERS = (StandardScaler, RobustScaler, MinMaxScaler, MaxAbsScaler)
_ALWAYS_RISING = (np.exp, np.expm1, np.exp2, np.cbrt, np.arcsinh, np.sinh, np.arctan, np.tanh)
_RISING_ABOVE_A_FLOOR = (np.log, np.log1p, np.log2, np.log10, np.sqrt)  # and NaN below it


@dataclass(frozen=True)
class Affine:
    """What a scaler does to one column."""

    centre: float
    divisor: float
    factor: float
    offset: float

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre) / self.divisor * self.factor + self.offset


def scalings_of(step: Any, width: int) -> list[list[Scaling]]:
    """What a fitted step does to each of its `width` columns. Empty if that is not known."""
    if isinstance(step, _SCALERS):
        return [[each] for each in _affine(step)]
    if type(step) is FunctionTransformer and not step.kw_args:
        is_rising = step.func in (*_ALWAYS_RISING, *_RISING_ABOVE_A_FLOOR)
        return [[step.func]] * width if is_rising else []
    if type(step) is QuantileTransformer:
        return [[partial(_quantile, step, quantiles)] for quantiles in step.quantiles_.T]
    if type(step) is PowerTransformer:
        function = _box_cox if step.method == "box-cox" else stats.yeojohnson
        powers = [partial(function, lmbda=each) for each in step.lambdas_]
        scalers = scalings_of(step._scaler, width) if step.standardize else [[]] * width
        return [[power, *scaler] for power, scaler in zip(powers, scalers, strict=True)]
    return []


def has_rising_inverse(transformer: Any) -> bool:
    """Whether its `inverse_transform` takes every number, and keeps their order."""
    if type(transformer) is FunctionTransformer:
        return transformer.inverse_func in (None, *_ALWAYS_RISING) and not transformer.inv_kw_args
    return type(transformer) in (*_SCALERS, QuantileTransformer)


def _affine(scaler: Any) -> list[Affine]:
    terms = np.tile([0.0, 1.0, 1.0, 0.0], (scaler.n_features_in_, 1))
    if isinstance(scaler, MinMaxScaler):
        terms[:, 2], terms[:, 3] = scaler.scale_, scaler.min_
    elif scaler.scale_ is not None:
        terms[:, 1] = scaler.scale_
    if getattr(scaler, "with_mean", False):
        terms[:, 0] = scaler.mean_
    if getattr(scaler, "with_centering", False):
        terms[:, 0] = scaler.center_
    return [Affine(*each) for each in terms]


def _box_cox(values: np.ndarray, lmbda: float) -> np.ndarray:
    """The transformer refuses negative numbers, so they may as well count as 0."""
    return special.boxcox(np.maximum(values, 0.0), lmbda)


def _quantile(step: QuantileTransformer, quantiles: np.ndarray, values: np.ndarray) -> np.ndarray:
    return step._transform_col(values.copy(), quantiles, inverse=False)
