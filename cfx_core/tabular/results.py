"""What `TabularExplainer.explain` returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cfx_core.status import Status
from cfx_core.tabular.models.model import Prediction
from cfx_core.tabular.task import Question


@dataclass(frozen=True)
class Change:
    feature: Hashable  # a column's name, or a one-hot group's
    label: str
    before: Any
    after: Any
    follows: bool  # a derived feature, recomputed from the others


@dataclass(frozen=True, eq=False)
class Tweak:
    """A changed record to which the model itself gives the wanted outcome."""

    record: pd.Series
    cost: float
    changes: tuple[Change, ...]
    prediction: Prediction


@dataclass(frozen=True, eq=False)
class Result:
    status: Status
    tweaks: list[Tweak]  # best first
    record: pd.Series  # as it was
    prediction: Prediction  # of the record as it was
    question: Question  # the settings, with the target filled in
    lower_bound: float | None = None  # no answer costs less

    @property
    def target(self) -> Any:
        return self.question.target
