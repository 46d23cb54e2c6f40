"""What `TabularExplainer.explain` returns."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.status import Status
from cfx_core.tabular.data.features import Feature
from cfx_core.tabular.data.space import differs
from cfx_core.tabular.models.model import Prediction
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import COSTS
from cfx_core.tabular.question.question import Question


@dataclass(frozen=True)
class Change:
    feature: Hashable  # a column's name, or a one-hot group's
    label: str
    before: Any
    after: Any
    direction: int  # 1 up, -1 down, 0 between categories that have no order
    follows: bool  # a derived feature, recomputed from the others


@dataclass(frozen=True, eq=False)
class Tweak:
    """A changed record, and the model's own prediction for it."""

    record: pd.Series
    cost: float
    changes: tuple[Change, ...]
    prediction: Prediction

    @property
    def chosen(self) -> list[Change]:
        """The changes to make: the others follow from these."""
        return [change for change in self.changes if not change.follows]


@dataclass(frozen=True, eq=False)
class Result:
    status: Status
    tweaks: list[Tweak]  # best first
    record: pd.Series  # as it was, in the model's spellings
    prediction: Prediction  # of the record as it was
    question: Question  # the settings, with the target and the method filled in
    lower_bound: float | None = None  # no answer costs less
    moves: list[Tweak] = field(default_factory=list)  # the agent's, up to the best tweak ("rl")
    fell_back: bool = False  # the learnt method found nothing, so "search" was asked
    is_finished: bool = False  # a method that proves nothing stopped before its time limit
    timed_out: bool = False  # the clock, not the counted work, ended it: answers may differ
    outliers: tuple[Hashable, ...] = ()  # features in which it is far from all training rows
    sturdiness: str = ""  # for a sturdy question, what the retrained models had to say, in words
    model_calls: int = 0  # of predict or predict_proba, the final check included
    model_rows: int = 0  # in all those calls

    @property
    def target(self) -> Any:
        return self.question.target

    def _repr_html_(self) -> str:
        """In a notebook, a result shows as its before/after table."""
        from cfx_core.tabular.reporting.report import notebook_table  # which imports this module

        return notebook_table(self)


def make_tweak(
    record: pd.Series, bounds: Bounds, cost: str, row: np.ndarray, prediction: Prediction
) -> Tweak:
    space, before = bounds.space, bounds.record
    changed = np.flatnonzero(differs(before, row))
    return Tweak(
        space.to_record(record, before, row),
        float(COSTS[cost](bounds, row[None])[0]),
        tuple(_change(space.features[at], before[at], row[at]) for at in changed),
        prediction,
    )


def _change(feature: Feature, before: float, after: float) -> Change:
    has_order = feature.ordered or not feature.is_category
    return Change(
        feature.name,
        feature.label,
        feature.decode(before),
        feature.decode(after),
        direction=int(np.sign(after - before)) * has_order,
        follows=feature.formula is not None,
    )
