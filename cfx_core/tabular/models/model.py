"""Calls the user's own model, and reads its trees if it has any."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import RLock
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sklearn
from joblib import parallel_config
from sklearn.base import BaseEstimator, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from cfx_core.errors import InputError, listing
from cfx_core.tabular.models.columns import ModelColumns
from cfx_core.tabular.models.libraries.averages import AVERAGES, read_average
from cfx_core.tabular.models.libraries.boosters import BoosterModel, library_of, read_booster
from cfx_core.tabular.models.libraries.catboost_models import is_catboost, read_catboost_model
from cfx_core.tabular.models.libraries.sklearn_trees import read_sklearn
from cfx_core.tabular.models.plain import PlainModel, one_each, probability_table
from cfx_core.tabular.models.trees import Ensemble, Link, UnreadableModelError
from cfx_core.tabular.models.wrappers import layers, output_wrappers, unwrap

_NEAR_TIE, _ROWS_TO_FIND_CLASSES = 1e-6, 2000
_LIBRARIES = ("sklearn", "imblearn", "xgboost", "lightgbm", "catboost", "cfx_core")
# scikit-learn's forests rebuild the process's warning filters for each tree. That is a third of a
# small prediction's time unless there is just one filter, and threads doing it at once can lose
# them all. Taking turns costs little: predicting a few rows holds the GIL anyway.
_ONE_AT_A_TIME = RLock()
_THREAD_POOLS = ThreadpoolController().select(user_api="openmp")


class RefusedRowsError(InputError):
    """The model raised an error on some rows, as Box-Cox does on a 0."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason.partition("\n")[0])


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep a model to the calling thread.

    For a few rows, more threads only wait for each other; and on a Dask worker, joblib would send
    each tree back to the cluster.
    """
    with _THREAD_POOLS.limit(limits=1), parallel_config(backend="sequential"):
        yield


@contextmanager
def _calling() -> Iterator[None]:
    with _ONE_AT_A_TIME, one_thread(), warnings.catch_warnings():
        warnings.resetwarnings()
        warnings.simplefilter("ignore")
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # each library has errors of its own
            raise RefusedRowsError(str(error) or type(error).__name__) from error


@contextmanager
def first_calls() -> Iterator[None]:
    """Around a model's first calls, whose failure means that the table is not its own."""
    try:
        yield
    except RefusedRowsError as error:
        raise InputError(f"The model does not fit this table: {error}") from error


@dataclass
class CallCount:
    """Calls of `predict` or `predict_proba`, and the rows in them."""

    calls: int = 0
    rows: int = 0

    def add(self, rows: int) -> None:
        self.calls += 1
        self.rows += rows


@dataclass(frozen=True)
class Prediction:
    """What the model says of one record: a number, or a class with any probabilities it gives."""

    outcome: Any
    probabilities: dict[Any, float]

    @property
    def is_defined(self) -> bool:
        """False where the model has answered with NaN."""
        return all(value == value for value in (self.outcome, *self.probabilities.values()))


class Outputs(NamedTuple):
    """What the model says of many rows: numbers, or positions among its classes."""

    outcomes: np.ndarray
    probabilities: np.ndarray | None


class Model:
    """A fitted estimator, Pipeline, finished search, Booster, or any object that predicts.

    `ensemble` is its trees. Where it has none that can be read, `why_no_trees` says why.
    `frame_type` is the class of the user's own table, if that is not a pandas frame.
    """

    def __init__(self, estimator: Any, frame: pd.DataFrame, frame_type: type | None = None) -> None:
        _, self._final = unwrap(estimator)
        is_booster = library_of(self._final) and not hasattr(self._final, "fit")
        self.ensemble: Ensemble | None = None
        self.why_no_trees = ""
        try:
            self.ensemble = read_ensemble(estimator)
        except UnreadableModelError as error:
            if is_booster:  # only its trees say what its outputs mean
                raise
            self.why_no_trees = str(error)
        if is_booster and self.ensemble:
            estimator = BoosterModel(self._final, len(self.ensemble.base))
        self.estimator = estimator
        self.columns = ModelColumns(estimator, frame, self.ensemble)
        if self.columns.lost_track:
            self.ensemble = None
            self.why_no_trees = self.why_no_trees or self.columns.lost_track
        if frame_type and not self.columns.takes_only_numbers:
            self._prefer_frames_of(frame_type, frame)
        self._set_classes(frame)

    def _prefer_frames_of(self, frame_type: type, frame: pd.DataFrame) -> None:
        """Code written for polars cannot take pandas, nor the other way round."""
        self.columns.to_own_frame = frame_type
        predict = getattr(self.estimator, "predict", None) or self.estimator.predict_proba
        try:
            with _calling():
                predict(self.columns.as_trained(self.columns.respelt(frame.head(2))))
        except RefusedRowsError:
            self.columns.to_own_frame = None

    def _set_classes(self, frame: pd.DataFrame) -> None:
        is_regression = isinstance(self._final, BaseEstimator) and is_regressor(self._final)
        classes = getattr(self.estimator, "classes_", None)
        if classes is None and not (self.ensemble or is_regression):
            rows = frame.sample(min(len(frame), _ROWS_TO_FIND_CLASSES), random_state=0)
            with first_calls(), _calling():
                rows = self.columns.as_trained(self.columns.respelt(rows))
                self.estimator = PlainModel(self.estimator, rows)
            classes = self.estimator.classes_
        classes = [] if classes is None else classes
        if any(np.ndim(each) for each in classes):
            raise InputError("The model predicts several outcomes at once; CFX explains one.")
        self.classes: list[Any] = np.asarray(classes).tolist()
        if len(self.classes) == 1:
            raise InputError(f"The model only ever predicts {listing(self.classes)}.")
        self.has_probabilities = bool(self.classes) and hasattr(self.estimator, "predict_proba")

    @property
    def overrides_predict(self) -> bool:
        """Whether the user has replaced `predict`, which may then say anything."""
        homes = (getattr(each.predict, "__module__", "") for each in layers(self.estimator))
        return not all(str(home).partition(".")[0] in _LIBRARIES for home in homes)

    def predict(self, frame: pd.DataFrame, count: CallCount | None = None) -> list[Prediction]:
        # The tree libraries predict the likeliest class. An SVM or a tuned threshold may not.
        trusts = not (
            self.why_no_trees or self.overrides_predict or output_wrappers(self.estimator)
        )
        outcomes, probabilities = self.outputs(frame, trusts, count)
        if not self.classes:
            return [Prediction(value, {}) for value in outcomes.tolist()]
        if probabilities is None:
            return [Prediction(self.classes[at], {}) for at in outcomes]
        return [
            Prediction(self.classes[at], dict(zip(self.classes, row, strict=True)))
            for at, row in zip(outcomes, probabilities.tolist(), strict=True)
        ]

    def outputs(
        self, frame: pd.DataFrame, trusts_likeliest: bool = False, count: CallCount | None = None
    ) -> Outputs:
        """With `trusts_likeliest`, `predict` is asked only about rows whose classes tie."""
        with _calling():
            rows = self.columns.as_trained(frame)
            return self._outputs(rows, trusts_likeliest, count or CallCount())

    def direct_outputs(self, rows: Any) -> Outputs:
        """What the model says of `rows` just as they are, as when its owner calls it."""
        with _calling():
            return self._outputs(rows, False, CallCount())

    def _outputs(self, rows: Any, trusts_likeliest: bool, count: CallCount) -> Outputs:
        size, probabilities = len(rows), None
        if self.has_probabilities:
            count.add(size)
            probabilities = probability_table(self.estimator.predict_proba(rows), size)
            ranked = np.sort(probabilities, axis=1)
            is_clear = trusts_likeliest and (ranked[:, -1] - ranked[:, -2] >= _NEAR_TIE).all()
            if is_clear or not hasattr(self.estimator, "predict"):
                return Outputs(probabilities.argmax(axis=1), probabilities)
        count.add(size)
        predicted = one_each(self.estimator.predict(rows), size)
        if not self.classes:
            return Outputs(predicted.astype(float), None)
        outcomes = pd.Index(self.classes).get_indexer(predicted)
        if (outcomes < 0).any():
            raise InputError(
                f"The model predicts '{predicted[outcomes.argmin()]}', which is not one of "
                f"{listing(self.classes)}. Give it a `classes_` list, or return floats for amounts."
            )
        return Outputs(outcomes, probabilities)

    def tree_inputs(self, frame: pd.DataFrame) -> tuple[np.ndarray, float | None]:
        """The numbers that reach the trees, and any number that they take for an empty cell."""
        with _calling():
            return self.columns.tree_inputs(frame)


def read_ensemble(estimator: Any) -> Ensemble:
    """The trees of the innermost model. What its wrappers make of their sums is a `Readout`."""
    _, final = unwrap(estimator)
    if not (hasattr(final, "predict") or hasattr(final, "predict_proba")):
        raise InputError(f"A {type(final).__name__} is no model: it has no `predict` method.")
    if isinstance(final, BaseEstimator) and type(final).__module__.startswith(_LIBRARIES):
        try:
            check_is_fitted(final)
        except NotFittedError:
            raise InputError(f"The {type(final).__name__} has not been trained yet.") from None
    if library_of(final):
        ensemble = read_booster(final)
    elif is_catboost(final):
        ensemble = read_catboost_model(final)
    else:
        ensemble = read_average(final) if isinstance(final, AVERAGES) else read_sklearn(final)
    wrappers = output_wrappers(estimator)
    if not wrappers or ensemble.has_one_score:
        return ensemble
    return _with_temperature(ensemble, wrappers, final)


def _with_temperature(ensemble: Ensemble, wrappers: list[Any], final: Any) -> Ensemble:
    """The only calibrator for many classes at once is a temperature, which scales their sums."""
    if len(wrappers) > 1 or ensemble.link is not Link.SOFTMAX:
        wrapper = type(wrappers[0]).__name__
        raise UnreadableModelError(
            f"A {wrapper} of this {type(final).__name__} is no sum of trees."
        )
    (calibrator,) = wrappers[0].calibrated_classifiers_[0].calibrators
    # From version 1.10, scikit-learn calibrates the logarithms of the probabilities instead.
    uses_decisions = hasattr(final, "decision_function") and sklearn.__version__.startswith("1.9.")
    scale = ensemble.decision_scale if uses_decisions else 1.0
    return ensemble.times(float(calibrator.beta_) * scale)
