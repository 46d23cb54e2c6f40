"""Everything that is worked out from a model and its training frame, whatever the question."""

from copy import deepcopy
from functools import cache, cached_property, lru_cache
from importlib import import_module
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.errors import InputError, listing
from cfx_core.jobs import Progress, no_progress
from cfx_core.tabular.cache import Shelf
from cfx_core.tabular.data.frames import as_frame
from cfx_core.tabular.data.schema import Schema, with_one_hot_groups
from cfx_core.tabular.data.space import FeatureSpace
from cfx_core.tabular.methods.black_box.method import Finder
from cfx_core.tabular.methods.black_box.scores import Asker, Gauge, Sample
from cfx_core.tabular.methods.epsilon.method import PositivePaths
from cfx_core.tabular.methods.exact.problem import Options
from cfx_core.tabular.methods.exact.search import compile_for
from cfx_core.tabular.models.checks import require_same_as_direct_call
from cfx_core.tabular.models.model import (
    CallCount,
    Model,
    Prediction,
    RefusedRowsError,
    first_calls,
)
from cfx_core.tabular.models.readings import require_same_units, settle_xgboost
from cfx_core.tabular.question.bounds import Limits
from cfx_core.tabular.question.costs import ADDITIVE_COSTS
from cfx_core.tabular.question.goal import Goal, make_goal
from cfx_core.tabular.question.question import LEARNT_METHODS, TREE_METHODS, Question
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.trees.forest import Forest
from cfx_core.tabular.trees.scoring import ModelCopy, Scores
from cfx_core.tabular.trees.splits import read_splits
from cfx_core.tabular.trees.typicality import FEWEST_ROWS, Typicality

MOST_FEATURES_TO_LEARN = 1000
_SAMPLE_ROWS, _CHECKED_ROWS, _OUTCOMES_KEPT = 2000, 64, 4
_CACHED = ("real_rows", "typicality", "positive_paths", "gauge")


class Knowledge:
    def __init__(
        self, estimator: Any, table: Any, schema: Schema, outcomes: pd.Series | None
    ) -> None:
        frame = as_frame(table)
        if frame.empty or frame.columns.has_duplicates:
            raise InputError("The training table needs rows, and a different name for each column.")
        self.model = model = Model(
            estimator, frame, type(table) if hasattr(table, "to_pandas") else None
        )
        with first_calls():
            settle_xgboost(model, frame, outcomes)
            require_same_units(model, frame)
            untouched = model.columns.respelt(
                frame.sample(min(len(frame), _SAMPLE_ROWS), random_state=0)
            )
        frame = model.columns.for_features(frame)
        self.schema = schema = with_one_hot_groups(schema, frame)
        self.space = space = FeatureSpace(frame, schema, model.columns.categories)
        self._sample = space.encode_training(frame.sample(len(untouched), random_state=0))
        # Most trees round their inputs to 32 bits themselves, and then the width is of no matter.
        is_rounded = model.ensemble and model.ensemble.float32
        is_scaled = any(each.scalings for each in model.columns.inputs)
        minds_width = bool(space.is_float32.any() and (is_scaled or not is_rounded))
        checked = self._sample[:_CHECKED_ROWS]
        with first_calls():
            started = perf_counter()
            predictions = self.predict(checked)
            self.seconds_to_predict = perf_counter() - started
            require_same_as_direct_call(model, untouched[:_CHECKED_ROWS], space.to_frame(checked))
            self._copy = self._copy_trees()
        self.has_trees = self._copy is not None
        can_learn = len(space) <= MOST_FEATURES_TO_LEARN
        self.methods = [*TREE_METHODS * self.has_trees, "search", *LEARNT_METHODS * can_learn]
        # If the copy is not the model, a search of the copy proves nothing.
        self.can_prove = (
            self.has_trees
            and not model.overrides_predict
            and self.copy.agrees(checked, predictions)
        )
        if not self.has_trees:
            self._asked_sample  # noqa: B018 - every question needs it
        self.minds_width = minds_width and self._takes_wide(checked)
        self._shelf = Shelf()
        self._wake()

    def _copy_trees(self) -> ModelCopy | None:
        model = self.model
        ensemble, model.ensemble = model.ensemble, None  # the copy takes its place in memory
        if ensemble is None:
            return None
        splits = read_splits(ensemble, model.columns.inputs, self._tree_inputs, self.space)
        forest = Forest(self.space, [splits])
        return ModelCopy.of(ensemble, forest, model.classes)

    @property
    def copy(self) -> ModelCopy:
        if self._copy is None:
            raise InputError(
                f"{self.model.why_no_trees} The methods {listing(TREE_METHODS)} need trees: choose "
                f"from {listing(self.methods)}."
            )
        return self._copy

    def _wake(self) -> None:
        for name in _CACHED:
            setattr(self, name, lru_cache(_OUTCOMES_KEPT)(getattr(self, name)))
        self._takes_empty = cache(self._tries_empty)
        if not self.has_trees:
            return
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

    def predict(self, rows: np.ndarray, tally: CallCount | None = None) -> list[Prediction]:
        """What the user's own model says."""
        return self.model.predict(self.space.to_frame(rows), tally)

    def predict_each(
        self, rows: np.ndarray, count: CallCount | None = None
    ) -> list[Prediction | InputError]:
        """As `predict`, but a row that the model refuses gets an error, and spoils no other."""
        try:
            predictions = self.predict(rows, count) if len(rows) else []
        except RefusedRowsError as error:
            if len(rows) == 1:
                return [self._refusal(rows[0], str(error))]
            return [
                each for half in np.array_split(rows, 2) for each in self.predict_each(half, count)
            ]
        return [
            each if each.is_defined else self._refusal(row, "its prediction is no number")
            for row, each in zip(rows, predictions, strict=True)
        ]

    def _refusal(self, row: np.ndarray, reason: str) -> InputError:
        space = self.space
        is_outside = ~space.is_category & ((row < space.low) | (row > space.high))
        names = listing(space.features[at].name for at in np.flatnonzero(is_outside))
        where = f" Outside the training data's range: {names}." if names else ""
        return InputError(f"The model cannot score this record: {reason.rstrip('.')}.{where}")

    def meet_when_widened(self, rows: np.ndarray, goal: Goal, tally: CallCount) -> np.ndarray:
        """Whether each row meets the goal in 64 bits too, as when it is read back from a file."""
        predictions = self.model.predict(self.space.widened(rows), tally)
        as_shown, as_stored = np.reshape([goal.met_by(each) for each in predictions], (2, -1))
        return as_shown & as_stored

    def _takes_wide(self, rows: np.ndarray) -> bool:
        try:
            self.model.predict(self.space.widened(rows))
        except RefusedRowsError:  # a network of 32-bit weights, say
            return False
        return True

    def _tree_inputs(self, rows: np.ndarray) -> tuple[np.ndarray, float | None]:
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
            (prediction,) = self.predict(row)
        except RefusedRowsError:
            return False
        return prediction.is_defined

    def goal(self, target: Any, min_probability: float | None = None) -> Goal:
        goal = make_goal(self.model.classes, target, min_probability)
        if min_probability and not self.model.has_probabilities:
            raise InputError("This model gives only a class, so it has no probability to ask for.")
        return goal

    def method(self, question: Question) -> str:
        """The question's method, which must apply to this model; by default, the best that does."""
        if question.method in TREE_METHODS:
            self.copy  # noqa: B018 - says why there are no trees
        elif question.method and question.method not in self.methods:
            raise InputError(
                f"The {question.method} method learns at most {MOST_FEATURES_TO_LEARN:,} features, "
                f"and this model has {len(self.space):,}. Choose from {listing(self.methods)}."
            )
        return question.method or self.methods[0]

    def scores(self, goal: Goal, rules: Rules) -> Scores:
        typical = self._typical(goal, rules)
        return self.copy.scores(goal, typical and typical[0].demand(typical[1]))

    def asker(self, goal: Goal, rules: Rules, tally: CallCount | None = None) -> Asker:
        return Asker(
            self.gauge(goal.target), goal, tally or CallCount(), self._typical(goal, rules)
        )

    def judge(self, goal: Goal, rules: Rules) -> Scores | Asker:
        """The quickest way to the shortfall of some rows."""
        return self.scores(goal, rules) if self.has_trees else self.asker(goal, rules)

    def _typical(self, goal: Goal, rules: Rules) -> tuple[Typicality, float] | None:
        if not rules.min_typicality:
            return None
        typicality = self.typicality(goal.target)
        if typicality is None:
            raise InputError(
                "Too few training rows have the wanted outcome to say what is typical."
            )
        return typicality, rules.min_typicality

    def gauge(self, target: Any) -> Gauge:
        return Gauge(self.model, self.space, self._asked_sample, target)

    @cached_property
    def _asked_sample(self) -> Sample:
        started = perf_counter()
        with first_calls():
            outputs = self.model.outputs(self.space.to_frame(self._sample))
        return Sample(self._sample, outputs, (perf_counter() - started) / len(self._sample))

    def learnt(
        self, method: str, target: Any, seed: int, progress: Progress = no_progress
    ) -> Finder:
        def train() -> Finder:
            progress(0.0, "Getting ready to train")
            learner = import_module(f"cfx_core.tabular.methods.learnt.{method}")  # brings in torch
            return learner.train(self.asker(Goal(target), Rules()), seed, progress)

        return self._shelf.get((method, target, seed), train, progress)

    def real_rows(self, target: Any) -> np.ndarray:
        """The sampled training rows for which the model predicts `target`."""
        if not self.has_trees:
            return self.gauge(target).real_rows
        return self._sample[self.copy.scores(Goal(target)).shortfall(self._sample) == 0]

    def typicality(self, target: Any) -> Typicality | None:
        rows, forest = self.real_rows(target), self.copy.forest if self.has_trees else None
        return Typicality(self.space, forest, rows) if len(rows) >= FEWEST_ROWS else None

    def positive_paths(self, target: Any, indexed: bool) -> PositivePaths:
        return PositivePaths(self.copy, self.space, Goal(target), indexed)
