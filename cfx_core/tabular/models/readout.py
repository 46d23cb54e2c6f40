"""Finds where a threshold, a calibrator or a transformed target cuts the inner model's score.

Such wrappers only ever rise or fall with that score, so a goal is still a line on it. To find the
line with their own arithmetic, copies of them are put round a stand-in that says what it is told.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.isotonic import IsotonicRegression
from sklearn.utils.metaestimators import available_if

from cfx_core.tabular.cache import Cache
from cfx_core.tabular.models.model import Outputs
from cfx_core.tabular.models.trees import LINK_STEPS, Link
from cfx_core.tabular.models.wrappers import output_wrappers, unwrap
from cfx_core.tabular.question.goal import Goal

_GOALS_KEPT = 16
_POINTS, _ROUNDS = 1025, 5  # of the search for a cut, which ends within 1e-15 of the scores' span


class Cut(NamedTuple):
    """A goal needs `sign * score` to reach `possible`. From `sure` on, no rounding undoes it."""

    sign: int
    possible: float
    sure: float


@dataclass
class InnerModel(ClassifierMixin, BaseEstimator):
    """Stands in for a model with two classes or a number: each row that it is given is its sums.

    Attributes:
        classes_: Empty for a regressor.
        link: How the sums become its probabilities or its number.
        float_type: Of its outputs.
        decision_scale: Its `decision_function` for a score of 1; None if it has no such method.
        has_probabilities: Whether it has `predict_proba`.
        nudge: How far to move its outputs up, as rounding might.
    """

    classes_: np.ndarray
    link: Link
    float_type: type
    decision_scale: float | None
    has_probabilities: bool
    nudge: float = 0.0

    def fit(self) -> None:
        """scikit-learn knows a model by this method."""

    def sums_for(self, scores: np.ndarray) -> np.ndarray:
        """A score is a regressor's sum, or else the second class's less the first's."""
        if not len(self.classes_):
            return scores[:, None]
        return np.column_stack([1 - scores, 1 + scores]) / 2

    def predict(self, sums: np.ndarray) -> np.ndarray:
        numbers, largest = self.link.apply(sums)[:, 0], np.finfo(self.float_type).max
        numbers = numbers * (1 + self.nudge * np.sign(numbers))
        return np.clip(numbers, -largest, largest).astype(self.float_type)

    @available_if(lambda self: self.has_probabilities)
    def predict_proba(self, sums: np.ndarray) -> np.ndarray:
        probabilities = self.link.apply(sums) + np.array([-self.nudge, self.nudge])
        return np.clip(probabilities, 0, 1).astype(self.float_type)

    @available_if(lambda self: self.decision_scale is not None)
    def decision_function(self, sums: np.ndarray) -> np.ndarray:
        return ((sums[:, 1] - sums[:, 0]) * self.decision_scale).astype(self.float_type)


@dataclass(frozen=True)
class Readout:
    """What a model's wrappers make of the score of the model inside them. See `read_out`."""

    wrappers: Sequence[Any]  # the outermost first
    inner: InnerModel
    reach: float  # further from 0 than any score
    _cuts: Cache[list[Cut]] = field(default_factory=lambda: Cache(_GOALS_KEPT, is_pickled=True))

    def cuts(self, goal: Goal) -> list[Cut]:
        """What a score must pass to meet `goal`: one cut for a class, and two for a range."""
        parts = [goal]
        if goal.is_range:
            parts = [Goal((goal.target[0], np.inf)), Goal((-np.inf, goal.target[1]))]
        return self._cuts.get(goal, lambda: list(map(self._cut, parts)))

    def meets(self, goal: Goal, sums: np.ndarray, rounding: int = 0) -> np.ndarray:
        """Which of the inner model's `sums` meet `goal`, if it rounds up (1) or down (-1)."""
        return goal.met_in(self.outputs(sums, rounding), self.inner.classes_.tolist())

    def outputs(self, sums: np.ndarray, rounding: int = 0) -> Outputs:
        """What the wrapped model says where the inner one has these `sums`."""
        nudge = rounding * LINK_STEPS * float(np.finfo(self.inner.float_type).eps)
        model: Any = replace(self.inner, nudge=nudge)
        for wrapper in reversed(self.wrappers):
            model = _around(wrapper, model, nudge)
        with np.errstate(all="ignore"):
            predicted = model.predict(sums)
            if not len(self.inner.classes_):
                return Outputs(np.ravel(predicted).astype(float), None)
            has_probabilities = hasattr(model, "predict_proba")
            probabilities = model.predict_proba(sums).astype(float) if has_probabilities else None
        return Outputs((predicted == self.inner.classes_[1]).astype(int), probabilities)

    def _cut(self, goal: Goal) -> Cut:
        ends = self.inner.sums_for(np.array([-self.reach, self.reach]))
        at_lowest, at_highest = np.sum([self.meets(goal, ends, way) for way in (-1, 1)], axis=0)
        sign = -1 if at_lowest > at_highest else 1
        edges = [edge for way in (-1, 1) for edge in self._bracket(goal, sign, way)]
        return Cut(sign, min(edges), max(edges))

    def _bracket(self, goal: Goal, sign: int, rounding: int) -> tuple[float, float]:
        """The last value of `sign * score` that fails, and the first that meets `goal`."""
        low, high = -self.reach, self.reach
        for _ in range(_ROUNDS):  # many points cost no more than one
            points = np.linspace(low, high, _POINTS)
            is_met = self.meets(goal, self.inner.sums_for(sign * points), rounding)
            if not is_met.any():
                return high, high
            first = int(is_met.argmax())
            low, high = points[max(first - 1, 0)], points[first]
        return float(low), float(high)


def read_out(
    estimator: Any, link: Link, reach: float, float_type: type = float, decision_scale: float = 1.0
) -> Readout | None:
    """The readout of a model with two classes or a number.

    Args:
        estimator: The whole model, with its wrappers.
        link: How the inner model's sums become its probabilities or its number.
        reach: No score is further from 0 than this.
        float_type: Of the inner model's outputs.
        decision_scale: The inner model's `decision_function` for a score of 1.

    Returns:
        None if no wrapper changes what the inner model says.
    """
    if not (wrappers := output_wrappers(estimator)):
        return None
    _, final = unwrap(estimator)
    inner = InnerModel(
        classes_=np.asarray(getattr(final, "classes_", [])),
        link=link,
        float_type=float_type,
        decision_scale=decision_scale if hasattr(final, "decision_function") else None,
        has_probabilities=hasattr(final, "predict_proba"),
    )
    # Round the stand-in, the copies no longer keep the model itself in memory.
    return Readout([_around(each, inner) for each in wrappers], inner, 2 * reach + 1)


def _around(wrapper: Any, model: Any, nudge: float = 0.0) -> Any:
    """A copy of `wrapper` with `model` inside it."""
    wrapper = copy(wrapper)
    if isinstance(wrapper, TransformedTargetRegressor):
        wrapper.regressor_ = model
    elif isinstance(wrapper, CalibratedClassifierCV):
        only = copy(wrapper.calibrated_classifiers_[0])
        only.estimator, wrapper.calibrated_classifiers_ = model, [only]
        if nudge and isinstance(only.calibrators[0], IsotonicRegression):
            only.calibrators = [_NudgedIsotonic(only.calibrators[0], nudge)]
    else:
        wrapper.estimator = wrapper.estimator_ = model
    return wrapper


class _NudgedIsotonic:
    """Allows for rounding, but not on a flat stretch without any: a goal may be its level."""

    def __init__(self, isotonic: IsotonicRegression, nudge: float) -> None:
        self._isotonic, self._nudge = isotonic, nudge
        knots = isotonic.X_thresholds_
        levels, first, counts = np.unique(
            isotonic.y_thresholds_, return_index=True, return_counts=True
        )
        tried = np.linspace(knots[first], knots[first + counts - 1])
        outputs = isotonic.predict(tried.ravel()).reshape(tried.shape)
        self._exact_levels = levels[(outputs == levels).all(axis=0)]

    def predict(self, scores: np.ndarray) -> np.ndarray:
        outputs = self._isotonic.predict(scores)
        return np.where(np.isin(outputs, self._exact_levels), outputs, outputs * (1 + self._nudge))
