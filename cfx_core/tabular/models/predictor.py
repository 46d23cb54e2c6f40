"""The user's model as a function of rows of numbers, which is what the searches work on."""

from copy import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cfx_core import jobs
from cfx_core.errors import InputError, listing
from cfx_core.tabular.data.frames import as_frame
from cfx_core.tabular.data.schema import Schema, with_one_hot_groups
from cfx_core.tabular.data.space import FeatureSpace, Record
from cfx_core.tabular.models.checks import require_same_as_direct_call
from cfx_core.tabular.models.model import (
    CallCount,
    Model,
    Outputs,
    Prediction,
    RefusedRowsError,
    first_calls,
)
from cfx_core.tabular.models.readings import require_same_units, settle_xgboost

_SAMPLE_ROWS, _CHECKED_ROWS = 2000, 64


class SampleOutputs(NamedTuple):
    outputs: Outputs
    seconds_per_row: float


class Predictor:
    """Joins a model to its training table, and checks that they fit.

    Attributes:
        model: The model, which takes frames.
        space: The table's features, and the conversion between records, rows and frames.
        sample: Up to 2,000 training rows, in a random order.
        first_predictions: The model's predictions for the first few rows of `sample`.
        seconds_per_call: How long those took.
        minds_width: Whether 32-bit columns may get another prediction when given in 64 bits.
    """

    def __init__(
        self, estimator: Any, table: Any, schema: Schema, outcomes: pd.Series | None
    ) -> None:
        frame = as_frame(table)
        if frame.empty or frame.columns.has_duplicates:
            raise InputError("The training table needs rows, and a different name for each column.")
        self.model = Model(estimator, frame, type(table) if hasattr(table, "to_pandas") else None)
        with first_calls():
            settle_xgboost(self.model, frame, outcomes)
            require_same_units(self.model, frame)
            order = np.random.RandomState(0).permutation(len(frame))[:_SAMPLE_ROWS]
            self._learn_features(frame, schema, order)
            self._check_calls(frame.iloc[order[:_CHECKED_ROWS]])
        self._sample_outputs: SampleOutputs | None = None

    def for_refit(self, estimator: Any, frame: pd.DataFrame) -> "Predictor":
        """The same features, with a copy of the model that has been fitted again on `frame`."""
        other = copy(self)
        other.model, other._sample_outputs = Model(estimator, frame), None
        other.first_predictions = other.predict(self.sample[:_CHECKED_ROWS])
        return other

    def _learn_features(self, frame: pd.DataFrame, schema: Schema, order: np.ndarray) -> None:
        columns = self.model.columns
        features = columns.for_features(frame)
        self.space = FeatureSpace(
            features, with_one_hot_groups(schema, features), columns.categories
        )
        self.sample = self.space.encode_table(features.iloc[order])

    def _check_calls(self, first_rows: pd.DataFrame) -> None:
        rows, started = self.sample[:_CHECKED_ROWS], jobs.search_clock()
        self.first_predictions = self.predict(rows)
        self.seconds_per_call = jobs.search_clock() - started
        untouched = self.model.columns.respelt(first_rows)
        require_same_as_direct_call(self.model, untouched, self.space.to_frame(rows))
        self.minds_width = self._width_may_matter() and self._accepts(self.space.widened(rows))

    def _width_may_matter(self) -> bool:
        # Most trees round their inputs to 32 bits themselves.
        is_rounded = self.model.ensemble is not None and self.model.ensemble.float32
        is_scaled = any(each.scalings for each in self.model.columns.inputs)
        return bool(self.space.is_float32.any() and (is_scaled or not is_rounded))

    def _accepts(self, frame: pd.DataFrame) -> bool:
        try:
            return all(each.is_defined for each in self.model.predict(frame))
        except RefusedRowsError:
            return False

    def call_on_sample(self) -> SampleOutputs:
        """What the model says of all of `sample`. Only the first call asks it."""
        if self._sample_outputs is None:
            started = jobs.search_clock()
            with first_calls():
                outputs = self.model.outputs(self.space.to_frame(self.sample))
            seconds = jobs.search_clock() - started
            self._sample_outputs = SampleOutputs(outputs, seconds / len(self.sample))
        return self._sample_outputs

    def encode(self, record: Record) -> np.ndarray:
        """`record` as a row. Refuses an empty cell in a column that had none in training."""
        row = self.space.encode(self.space.as_series(record))
        if np.isnan(row).all():
            raise InputError("The record is blank.")
        if len(refused := np.flatnonzero(np.isnan(row) & ~self.space.may_be_empty)):
            names = listing(self.space.features[at].name for at in refused)
            raise InputError(
                f"The record has no value for {names}, and the model has never seen one missing."
            )
        return row

    def encode_each(self, records: pd.DataFrame) -> list[np.ndarray | InputError]:
        """`encode` for each row of a table with the model's columns, or what is wrong with it."""
        rows = self.space.encode_table(records)
        is_empty = np.isnan(rows)
        in_doubt = np.isinf(rows) | (is_empty & ~self.space.may_be_empty)
        encoded: list[np.ndarray | InputError] = list(rows)
        for at in np.flatnonzero(in_doubt.any(axis=1) | is_empty.all(axis=1)):
            try:
                encoded[at] = self.encode(records.iloc[[at]])
            except InputError as error:
                encoded[at] = error
        return encoded

    def predict(self, rows: np.ndarray, count: CallCount | None = None) -> list[Prediction]:
        """What the user's own model says of each row."""
        return self.model.predict(self.space.to_frame(rows), count) if len(rows) else []

    def predict_each(
        self, rows: np.ndarray, count: CallCount | None = None
    ) -> list[Prediction | InputError]:
        """As `predict`, but a row that the model refuses gets an error, and spoils no other."""
        try:
            predictions = self.predict(rows, count)
        except RefusedRowsError as error:
            if len(rows) == 1:
                return [self._refusal(rows[0], str(error))]
            first, second = np.array_split(rows, 2)
            return self.predict_each(first, count) + self.predict_each(second, count)
        return [
            each if each.is_defined else self._refusal(row, "its prediction is no number")
            for row, each in zip(rows, predictions, strict=True)
        ]

    def predict_one(self, row: np.ndarray, count: CallCount | None = None) -> Prediction:
        (prediction,) = self.predict_each(row[None], count)
        if isinstance(prediction, InputError):
            raise prediction
        return prediction

    def _refusal(self, row: np.ndarray, reason: str) -> InputError:
        space = self.space
        is_outside = ~space.is_category & ((row < space.low) | (row > space.high))
        names = listing(space.features[at].name for at in np.flatnonzero(is_outside))
        where = f" Outside the training data's range: {names}." if names else ""
        return InputError(f"The model cannot score this record: {reason.rstrip('.')}.{where}")
