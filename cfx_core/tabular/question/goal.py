"""The outcome that the user wants."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from cfx_core.errors import InputError, listing
from cfx_core.tables import category_key
from cfx_core.tabular.models.model import Model, Outputs, Prediction


@dataclass(frozen=True)
class Goal:
    """A class, perhaps with a least probability; or, for a regressor, a range (low, high)."""

    target: Any
    min_probability: float | None = None

    @property
    def is_range(self) -> bool:
        return isinstance(self.target, tuple)

    def met_by(self, prediction: Prediction) -> bool:
        if self.is_range:
            return self.target[0] <= prediction.outcome <= self.target[1]
        least = self.min_probability
        is_sure_enough = not least or prediction.probabilities[self.target] >= least
        return prediction.outcome == self.target and is_sure_enough

    def met_in(self, outputs: Outputs, classes: list[Any]) -> np.ndarray:
        """`met_by` for many rows at once."""
        outcomes, probabilities = outputs
        if self.is_range:
            return (self.target[0] <= outcomes) & (outcomes <= self.target[1])
        wanted, least = classes.index(self.target), self.min_probability or 0
        return (outcomes == wanted) & (probabilities is None or probabilities[:, wanted] >= least)


def make_goal(model: Model, target: Any, min_probability: float | None = None) -> Goal:
    """The goal with `target` in the model's own form. Refuses one that the model cannot have."""
    if model.classes:
        if min_probability and not model.has_probabilities:
            raise InputError("This model gives only a class, so it has no probability to ask for.")
        return Goal(_known_class(model.classes, target), min_probability)
    if min_probability is not None:
        raise InputError("This model predicts a number, so it has no probability to ask for.")
    if np.shape(target) != (2,) or not all(end is None or isinstance(end, Real) for end in target):
        raise InputError("This model predicts a number: give the wanted range, from low to high.")
    low = -np.inf if target[0] is None else float(target[0])
    high = np.inf if target[1] is None else float(target[1])
    if not low <= high:
        raise InputError(f"The wanted range ends before it starts: {low:g} to {high:g}.")
    return Goal((low, high))


def _known_class(classes: list[Any], target: Any) -> Any:
    if target is None:
        raise InputError(f"Say which outcome is wanted: {listing(classes)}.")
    same = [each for each in classes if np.ndim(target) == 0 and each == target]
    same = same or [each for each in classes if category_key(each) == category_key(target)]
    if not same:
        raise InputError(f"The model never predicts '{target}'. It predicts {listing(classes)}.")
    return same[0]
