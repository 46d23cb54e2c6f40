"""Copies of a model, fitted again on other draws of its training rows."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from cfx_core.errors import InputError
from cfx_core.jobs import Progress
from cfx_core.tabular.copies import ModelCopy, copy_model
from cfx_core.tabular.data.categories import Spellings
from cfx_core.tabular.models.model import one_thread
from cfx_core.tabular.models.predictor import Predictor
from cfx_core.tabular.models.trees import Link
from cfx_core.tabular.models.wrappers import inner_estimators
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.trees.copy import TreeCopy
from cfx_core.tabular.verify import meet_goal

COMMITTEE, WITNESSES = 8, 10
MOST_ROWS = 10_000
_SHARE_OF_ROWS = 0.8


class Holds(NamedTuple):
    """How many retrained models accept an answer too."""

    accepting: int
    models: int

    def __str__(self) -> str:
        return f"holds in {self.accepting} of {self.models} retrained models"


@dataclass(frozen=True)
class Refit:
    """One retrained model: CFX's copy of it, which is smaller and quicker, or else itself."""

    model: ModelCopy | Predictor

    def accepts(self, rows: np.ndarray, goal: Goal) -> np.ndarray:
        if isinstance(self.model, Predictor):
            return meet_goal(self.model, rows, goal)
        return self.model.scores(goal).passes(rows)


@dataclass(frozen=True)
class Refits:
    """The search for a sturdy answer asks the `committee`. Only the `witnesses` are counted."""

    committee: list[Refit]
    witnesses: list[Refit]

    def holds(self, rows: np.ndarray, target: Any) -> list[Holds]:
        counts = np.sum([each.accepts(rows, Goal(target)) for each in self.witnesses], axis=0)
        return [Holds(int(count), len(self.witnesses)) for count in counts]


class TrainingSet:
    """What it takes to fit a model again: its settings, and its rows with their outcomes."""

    def __init__(self, estimator: Any, frame: pd.DataFrame, outcomes: pd.Series | None) -> None:
        self._estimator = getattr(estimator, "best_estimator_", estimator)
        self._frame, self._outcomes = frame, outcomes

    @cached_property
    def why_not(self) -> str:
        """Why the model cannot be fitted again; empty if it can."""
        if not (hasattr(self._estimator, "fit") and hasattr(self._estimator, "get_params")):
            return "This model keeps no training settings, so CFX cannot retrain it."
        if any(isinstance(each, FrozenEstimator) for each in inner_estimators(self._estimator)):
            return "This model is frozen, so retraining would only give the same model again."
        if self._outcomes is None:
            return "CFX needs the table's true outcomes to retrain the model."
        return ""

    def refits(self, predictor: Predictor, progress: Progress) -> Refits:
        """Fit the committee and the witnesses, each on its own four fifths of the rows."""
        if self.why_not:
            raise InputError(self.why_not)
        fitted, total = [], COMMITTEE + WITNESSES
        for seed in range(1, total + 1):
            progress((seed - 1) / total, f"Retraining the model: {seed} of {total}")
            fitted.append(self.refit(predictor, seed))
        return Refits(fitted[:COMMITTEE], fitted[COMMITTEE:])

    def refit(self, predictor: Predictor, seed: int) -> Refit:
        columns, outcomes = predictor.model.columns, self._labels(predictor.model.classes)
        drawn = _draw(predictor, self._frame, outcomes, seed)
        rows = columns.as_trained(columns.for_features(self._frame.iloc[drawn]))
        try:
            model = clone(self._estimator)
            seeds = [name for name in model.get_params() if name.endswith("random_state")]
            with one_thread(), warnings.catch_warnings(action="ignore"):
                model.set_params(**dict.fromkeys(seeds, seed))
                model.fit(rows, outcomes.iloc[drawn].infer_objects().to_numpy())
        except Exception as error:  # it may need arguments of `fit`, such as a validation set
            cause = str(error).partition("\n")[0]
            raise InputError(f"CFX could not retrain the model: {cause}") from error
        refitted = predictor.for_refit(model, self._frame)
        copy = copy_model(refitted)
        if isinstance(copy, TreeCopy) and (not copy.is_faithful or copy.link is Link.MEDIAN):
            copy = None
        return Refit(copy or refitted)

    def _labels(self, classes: list[Any]) -> pd.Series:
        """The outcomes as the model spells them, and empty where there is none."""
        assert self._outcomes is not None
        if not classes:
            return pd.to_numeric(self._outcomes, errors="coerce")
        positions = {
            each: Spellings(classes).position(each) for each in self._outcomes.dropna().unique()
        }
        if None in positions.values() or len(set(positions.values())) < len(classes):
            raise InputError(
                "The table's outcomes are not the model's classes, so CFX cannot retrain it."
            )
        return self._outcomes.astype(object).map(
            {each: classes[at] for each, at in positions.items() if at is not None}
        )


def _draw(predictor: Predictor, frame: pd.DataFrame, outcomes: pd.Series, seed: int) -> np.ndarray:
    """Random positions of rows, with every class and category so that a refit knows them all."""
    order = np.random.default_rng(seed).permutation(np.flatnonzero(outcomes.notna()))
    is_drawn = np.arange(len(order)) < min(_SHARE_OF_ROWS * len(order), MOST_ROWS)
    categorical = [frame[name] for name in predictor.model.columns.categories]
    for column in [*categorical, outcomes] if predictor.model.classes else categorical:
        is_drawn |= ~column.iloc[order].duplicated().to_numpy()
    return order[is_drawn]
