"""The user's own model: how to call it, and what its trees see."""

import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import RLock
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import parallel_config
from pandas.api.types import is_numeric_dtype
from pandas.errors import InvalidIndexError
from scipy import sparse
from sklearn.base import BaseEstimator, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from cfx_core.errors import InputError, listing
from cfx_core.tables import category_key
from cfx_core.tabular.models.boosters import BoosterModel, library_of, read_booster
from cfx_core.tabular.models.pipelines import Input, LostTrackError, trace
from cfx_core.tabular.models.plain import PlainModel, one_each
from cfx_core.tabular.models.sklearn_trees import HISTOGRAM_MODELS, read_sklearn
from cfx_core.tabular.models.trees import Ensemble, UnreadableModelError
from cfx_core.tabular.spellings import respelt

_NEAR_TIE, _ROWS_TO_FIND_CLASSES = 1e-6, 2000
_LIBRARIES = ("sklearn", "xgboost", "lightgbm", "cfx_core")
# scikit-learn's forests rebuild the process's warning filters for each tree. That is a third of a
# small prediction's time unless there is just one filter, and threads doing it at once can lose
# them all. Taking turns costs little: predicting a few rows holds the GIL anyway.
_ONE_AT_A_TIME = RLock()
_THREAD_POOLS = ThreadpoolController().select(user_api="openmp")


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
        yield


@contextmanager
def fitting_the_table() -> Iterator[None]:
    """Around a model's first calls, whose failure means that the table is not its own."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, InvalidIndexError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The model does not fit this table: {cause}") from error


@dataclass
class Tally:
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


class Outputs(NamedTuple):
    """What the model says of many rows: numbers, or positions among its classes."""

    outcomes: np.ndarray
    chances: np.ndarray | None


class Model:
    """A fitted estimator, Pipeline, finished search, Booster, or any object that predicts.

    `ensemble` is its trees. Where it has none that can be read, `why_no_trees` says why.
    """

    def __init__(self, estimator: Any, frame: pd.DataFrame) -> None:
        self._steps, final = unwrap(estimator)
        self.library = library_of(final)
        self.ensemble: Ensemble | None = None
        self.why_no_trees = ""
        is_booster = self.library and not hasattr(final, "fit")
        try:
            self.ensemble = read_ensemble(estimator)
        except UnreadableModelError as error:
            if is_booster:  # only its trees say what its outputs mean
                raise
            self.why_no_trees = str(error)
        self._levels = self.ensemble.levels if self.ensemble else {}
        if is_booster and self.ensemble:
            estimator = BoosterModel(final, len(self.ensemble.base))
        self.estimator, self._final = estimator, final
        first = self._steps[0] if self._steps else estimator if is_booster else final
        self._has_names = hasattr(first, "feature_names_in_")
        self._takes_names = self._has_names or not hasattr(first, "n_features_in_")
        self._all_columns = self._own_columns(first, frame)
        self._set_columns(frame, self._traced())
        self._set_classes(frame)

    def _traced(self) -> list[Input]:
        final = self._final
        # Histogram boosting encodes its categories itself, and moves them to the front.
        inner = final._preprocessor if isinstance(final, HISTOGRAM_MODELS) else None
        self._steps += [] if inner is None else [inner]
        # Any other model may hold encoders of its own.
        self._takes_only_numbers = self.ensemble is not None or (
            type(final).__module__.startswith("sklearn.")
            and final.get_params(deep=False)
            .keys()
            .isdisjoint(["estimator", "estimators", "regressor"])
        )
        try:
            return trace(self._steps, [Input(at) for at in range(len(self._all_columns))])
        except LostTrackError as error:
            self.ensemble, self._takes_only_numbers = None, False
            self.why_no_trees = self.why_no_trees or str(error)
            return error.reached

    def _set_classes(self, frame: pd.DataFrame) -> None:
        is_regression = isinstance(self._final, BaseEstimator) and is_regressor(self._final)
        if not (hasattr(self.estimator, "classes_") or self.ensemble or is_regression):
            rows = frame.sample(min(len(frame), _ROWS_TO_FIND_CLASSES), random_state=0)
            with fitting_the_table(), _calling():
                self.estimator = PlainModel(self.estimator, self._as_taken(self.conformed(rows)))
        classes = getattr(self.estimator, "classes_", [])
        if any(np.ndim(each) for each in classes):
            raise InputError("The model predicts several outcomes at once; CFX explains one.")
        self.classes: list[Any] = np.asarray(classes).tolist()
        if len(self.classes) == 1:
            raise InputError(f"The model only ever predicts {listing(self.classes)}.")
        self.has_probabilities = bool(self.classes) and hasattr(self.estimator, "predict_proba")

    def _set_columns(self, frame: pd.DataFrame, inputs: list[Input]) -> None:
        """Text that the Pipeline drops, such as an id, is no feature: any value will do for it."""
        used = {self._all_columns[each.source] for each in inputs}
        if missing := [name for name in self._all_columns if name in used and name not in frame]:
            raise InputError(f"The model needs columns that the table lacks: {listing(missing)}.")
        self._fillers = {
            name: frame[name].iloc[0] if name in frame else 0
            for name in self._all_columns
            if name not in used and not (name in frame and is_numeric_dtype(frame[name]))
        }
        self.columns = [name for name in self._all_columns if name not in self._fillers]
        position = {name: at for at, name in enumerate(self.columns)}
        self.inputs = [
            replace(each, source=position[self._all_columns[each.source]]) for each in inputs
        ]

    def conformed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The model's columns of `frame`, with their values as it met them in training."""
        frame, encoded = frame[self.columns], self.encoded_columns
        known = {
            self.columns[each.source]: each.known or self._levels.get(at)
            for at, each in enumerate(self.inputs)
        }
        has_float32 = (frame.dtypes == np.float32).any()
        for name, column in frame.items():
            if categories := known.get(name):
                frame[name] = respelt(column, categories)
            elif name not in encoded and column.dtype == "str" and self._takes_only_numbers:
                frame[name] = _as_switch(column)
            elif has_float32 and column.dtype.kind in "iu" and column.dtype.itemsize < 4:
                frame[name] = column.astype(np.float32)  # as numpy would, beside 32-bit floats
        return frame

    def _own_columns(self, first: Any, frame: pd.DataFrame) -> list[Hashable]:
        if not self._has_names:
            width = getattr(first, "n_features_in_", frame.shape[1])
            if width != frame.shape[1]:
                raise InputError(
                    f"The model takes {width} columns, but the table has {frame.shape[1]}. It "
                    "knows no column names, so give just its columns, in its order."
                )
            return list(frame)
        # LightGBM stores names with underscores for spaces.
        spelt = {str(name).replace(" ", "_"): name for name in frame if self.library == "lightgbm"}
        spelt |= {str(name): name for name in frame}
        names = list(map(str, first.feature_names_in_))
        if len(set(names)) < len(names):
            raise InputError("The model is damaged: two of its columns have the same name.")
        return [spelt.get(name, name) for name in names]

    @property
    def encoded_columns(self) -> set[Hashable]:
        """The columns that the model itself treats as categories."""
        encoded = [
            each for at, each in enumerate(self.inputs) if each.encoded or at in self._levels
        ]
        return {self.columns[each.source] for each in encoded}

    @property
    def has_own_rule(self) -> bool:
        """Whether the user has replaced `predict`, which may then say anything."""
        homes = (getattr(each.predict, "__module__", "") for each in (self.estimator, self._final))
        return not all(str(home).partition(".")[0] in _LIBRARIES for home in homes)

    def predict(self, frame: pd.DataFrame, tally: Tally | None = None) -> list[Prediction]:
        # The tree libraries predict the likeliest class. An SVM or a tuned threshold may not.
        trusts = not self.why_no_trees and not self.has_own_rule
        outcomes, chances = self.outputs(frame, trusts, tally)
        if not self.classes:
            return [Prediction(value, {}) for value in outcomes.tolist()]
        if chances is None:
            return [Prediction(self.classes[at], {}) for at in outcomes]
        return [
            Prediction(self.classes[at], dict(zip(self.classes, row, strict=True)))
            for at, row in zip(outcomes, chances.tolist(), strict=True)
        ]

    def outputs(
        self, frame: pd.DataFrame, trusts_likeliest: bool = False, tally: Tally | None = None
    ) -> Outputs:
        """With `trusts_likeliest`, `predict` is asked only about rows whose classes tie."""
        tally, chances = tally or Tally(), None
        outcomes, unsure = np.zeros(len(frame), int), np.ones(len(frame), bool)
        with _calling():
            rows = self._as_taken(frame)
            if self.has_probabilities:
                tally.add(len(frame))
                chances = np.asarray(self.estimator.predict_proba(rows), dtype=float)
                outcomes, ranked = chances.argmax(axis=1), np.sort(chances, axis=1)
                if trusts_likeliest:
                    unsure = ranked[:, -1] - ranked[:, -2] < _NEAR_TIE
                if not (unsure.any() and hasattr(self.estimator, "predict")):
                    return Outputs(outcomes, chances)
            tally.add(int(unsure.sum()))
            said = one_each(self.estimator.predict(rows[unsure]), unsure.sum())
        if not self.classes:
            return Outputs(said.astype(float), None)
        outcomes[unsure] = pd.Index(self.classes).get_indexer(said)
        if (outcomes < 0).any():
            raise InputError(
                f"The model predicts '{said[outcomes[unsure].argmin()]}', which is not one of "
                f"{listing(self.classes)}. Give it a `classes_` list, or return floats for amounts."
            )
        return Outputs(outcomes, chances)

    def tree_inputs(self, frame: pd.DataFrame) -> tuple[np.ndarray, bool]:
        """The numbers that reach the trees, and whether the trees take zeros for empty cells."""
        rows = self._as_taken(frame)
        with one_thread():
            for step in self._steps:
                rows = step.transform(rows)
        if sparse.issparse(rows):
            return rows.toarray().astype(float), self.library == "xgboost"
        if self.library and isinstance(rows, pd.DataFrame):
            rows = self._with_levels(rows).apply(_codes)
        return np.asarray(rows, dtype=float), getattr(self._final, "missing", None) == 0

    def _as_taken(self, frame: pd.DataFrame) -> Any:
        if self._fillers:
            fillers = {name: [value] * len(frame) for name, value in self._fillers.items()}
            frame = frame.join(pd.DataFrame(fillers, frame.index))[self._all_columns]
        if not self._steps:
            frame = self._with_levels(frame)
        is_numeric = all(kind.kind in "biuf" for kind in frame.dtypes)
        if self._takes_names or (self.library and not is_numeric):
            return frame
        is_narrow = all(kind == np.float32 for kind in frame.dtypes)
        return frame.to_numpy(np.float32 if is_narrow else float if is_numeric else object)

    def _with_levels(self, frame: pd.DataFrame) -> pd.DataFrame:
        """XGBoost and LightGBM take categories only as pandas categories."""
        for at, names in self._levels.items():
            if names:
                codes = pd.Index(names).get_indexer(frame.iloc[:, at].astype(object))
                frame = frame.copy(deep=False)
                frame.isetitem(at, pd.Categorical.from_codes(codes, names))
        return frame


def _as_switch(column: pd.Series) -> pd.Series:
    """A file's True and False, for a model that takes them as numbers."""
    if not set(map(category_key, column.dropna().unique())) <= {"yes", "no"}:
        raise InputError(
            f"The model takes '{column.name}' as a number, but the table has text there."
        )
    return respelt(column, [False, True]).infer_objects()


def _codes(column: pd.Series) -> pd.Series:
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return column.cat.codes.where(column.notna()) if is_category else column


def unwrap(estimator: Any) -> tuple[list[Any], Any]:
    """The steps that prepare the columns, and the model after them."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    if not isinstance(estimator, Pipeline):
        return [], estimator
    *steps, last = (step for _, step in estimator.steps if step not in (None, "passthrough"))
    more, final = unwrap(last)
    return steps + more, final


def read_ensemble(estimator: Any) -> Ensemble:
    _, final = unwrap(estimator)
    if not (hasattr(final, "predict") or hasattr(final, "predict_proba")):
        raise InputError(f"A {type(final).__name__} is no model: it has no `predict` method.")
    if isinstance(final, BaseEstimator) and type(final).__module__.startswith(_LIBRARIES):
        try:
            check_is_fitted(final)
        except NotFittedError:
            raise InputError(f"The {type(final).__name__} has not been trained yet.") from None
    missing = getattr(final, "missing", None) if library_of(final) else None
    if missing is not None and missing == missing and missing != 0:
        raise UnreadableModelError(f"The model takes {missing} for an empty cell; use NaN instead.")
    return read_booster(final) if library_of(final) else read_sklearn(final)
