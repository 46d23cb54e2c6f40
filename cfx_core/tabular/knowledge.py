"""Everything that is worked out from a model and its training frame, whatever the question."""

from copy import deepcopy
from functools import cache, lru_cache
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.errors import InputError, listing
from cfx_core.tabular.costs import ADDITIVE_COSTS
from cfx_core.tabular.epsilon.method import PositivePaths
from cfx_core.tabular.exact.problem import Options
from cfx_core.tabular.exact.search import compile_for
from cfx_core.tabular.forest import Forest
from cfx_core.tabular.goals import Goal
from cfx_core.tabular.limits import Limits
from cfx_core.tabular.models.model import Model, Prediction, read_ensemble
from cfx_core.tabular.rules import Rules
from cfx_core.tabular.schema import Schema
from cfx_core.tabular.scoring import ModelCopy, Scores
from cfx_core.tabular.space import FeatureSpace
from cfx_core.tabular.splits import read_splits
from cfx_core.tabular.typicality import FEWEST_ROWS, Typicality

_SAMPLE_ROWS, _CHECKED_ROWS, _OUTCOMES_KEPT = 2000, 64, 4
_CACHED = ("real_rows", "typicality", "positive_paths")


class Knowledge:
    def __init__(self, estimator: Any, frame: pd.DataFrame, schema: Schema) -> None:
        if frame.empty or frame.columns.has_duplicates:
            raise InputError("The training table needs rows, and a different name for each column.")
        ensemble = read_ensemble(estimator)
        self.model = model = Model(estimator, ensemble, frame)
        frame = model.conformed(frame)
        self.space = space = FeatureSpace(frame, schema, model.encoded_columns)
        sample = frame.sample(min(len(frame), _SAMPLE_ROWS), random_state=0)
        self._sample = space.encode_training(sample)
        checked, started = self._sample[:_CHECKED_ROWS], perf_counter()
        try:
            predictions = self.predict(checked)
            self.seconds_to_predict = perf_counter() - started
            splits = read_splits(ensemble, model.inputs, self._tree_inputs, space)
        except (ValueError, TypeError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"The model does not fit this table: {cause}") from error
        self.copy = ModelCopy(
            Forest(space, [splits]),
            ensemble.base,
            ensemble.link,
            ensemble.tie_goes_to_last,
            model.classes,
        )
        # If the copy is not the model, a search of the copy proves nothing.
        self.can_prove = not model.has_own_rule and self.copy.agrees(checked, predictions)
        self._wake()

    def _wake(self) -> None:
        for name in _CACHED:
            setattr(self, name, lru_cache(_OUTCOMES_KEPT)(getattr(self, name)))
        self._takes_empty = cache(self._tries_empty)
        forest, limits = self.copy.forest, Limits(self.space, Rules(), self._sample[0])
        options = Options(forest, limits, ADDITIVE_COSTS["l1"])
        no_sets = np.zeros((0, len(self.space)), bool)
        compile_for(options.problem(forest.leaf_values[:, :1], np.zeros(1), no_sets))
        forest.sums(self._sample[:1], forest.leaf_values)

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if not hasattr(value, "cache_info")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Clusters hand over read-only arrays, for which numba would compile everything again.
        vars(self).update(deepcopy(state))
        self._wake()

    def predict(self, rows: np.ndarray) -> list[Prediction]:
        """What the user's own model says."""
        return self.model.predict(self.space.to_frame(rows))

    def _tree_inputs(self, rows: np.ndarray) -> tuple[np.ndarray, bool]:
        return self.model.tree_inputs(self.space.to_frame(rows))

    def encode(self, record: pd.Series) -> np.ndarray:
        row = self.space.encode(record)
        if refused := [at for at in np.flatnonzero(np.isnan(row)) if not self._takes_empty(at)]:
            names = listing(self.space.features[at].name for at in refused)
            raise InputError(f"The record has no value for {names}, and this model needs one.")
        return row

    def _tries_empty(self, feature: int) -> bool:
        row = self._sample[:1].copy()
        row[0, feature] = np.nan
        try:
            self.predict(row)
        except (ValueError, TypeError):
            return False
        return True

    def scores(self, goal: Goal, rules: Rules) -> Scores:
        if not rules.min_typicality:
            return self.copy.scores(goal)
        typicality = self.typicality(goal.target)
        if typicality is None:
            raise InputError(
                "Too few training rows have the wanted outcome to say what is typical."
            )
        return self.copy.scores(goal, typicality.demand(rules.min_typicality))

    def real_rows(self, target: Any) -> np.ndarray:
        """The sampled training rows for which the model predicts `target`."""
        return self._sample[self.copy.scores(Goal(target)).shortfall(self._sample) == 0]

    def typicality(self, target: Any) -> Typicality | None:
        rows = self.real_rows(target)
        return Typicality(self.space, self.copy.forest, rows) if len(rows) >= FEWEST_ROWS else None

    def positive_paths(self, target: Any, indexed: bool) -> PositivePaths:
        return PositivePaths(self.copy, self.space, Goal(target), indexed)
