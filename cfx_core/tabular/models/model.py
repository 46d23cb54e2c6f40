"""The user's own model: how to call it, and what its trees see."""

import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import RLock
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from pandas.api.types import is_numeric_dtype
from scipy import sparse
from sklearn.pipeline import Pipeline
from threadpoolctl import ThreadpoolController

from cfx_core.errors import InputError, listing
from cfx_core.tables import category_key
from cfx_core.tabular.models.boosters import BoosterModel, library_of, read_booster
from cfx_core.tabular.models.pipelines import Input, trace
from cfx_core.tabular.models.sklearn_trees import HISTOGRAM_MODELS, read_sklearn
from cfx_core.tabular.models.trees import Ensemble, UnreadableModelError
from cfx_core.tabular.spellings import respelt

_NEAR_TIE = 1e-6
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


@dataclass(frozen=True)
class Prediction:
    """What the model says of one record: a class with every class's probability, or a number."""

    outcome: Any
    probabilities: dict[Any, float]


class Model:
    """A fitted estimator, Pipeline, finished parameter search or Booster."""

    def __init__(self, estimator: Any, ensemble: Ensemble, frame: pd.DataFrame) -> None:
        self._steps, final = unwrap(estimator)
        self.library = library_of(final)
        self._levels = ensemble.levels
        if self.library and not hasattr(final, "fit"):
            estimator = BoosterModel(final, len(ensemble.base))
        self.estimator, self._final = estimator, final
        self.classes: list[Any] = np.asarray(getattr(estimator, "classes_", [])).tolist()
        if len(self.classes) == 1:
            raise InputError(f"The model only ever predicts {listing(self.classes)}.")
        first = self._steps[0] if self._steps else final if hasattr(final, "fit") else estimator
        self._takes_names = hasattr(first, "feature_names_in_")
        self._all_columns = self._own_columns(first, frame)
        # Histogram boosting encodes its categories itself, and moves them to the front.
        inner = final._preprocessor if isinstance(final, HISTOGRAM_MODELS) else None
        self._steps += [] if inner is None else [inner]
        inputs = trace(self._steps, [Input(at) for at in range(len(self._all_columns))])
        self._set_columns(frame, inputs)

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
            elif name not in encoded and column.dtype == "str":
                frame[name] = _as_switch(column)
            elif has_float32 and column.dtype.kind in "iu" and column.dtype.itemsize < 4:
                frame[name] = column.astype(np.float32)  # as numpy would, beside 32-bit floats
        return frame

    def _own_columns(self, first: Any, frame: pd.DataFrame) -> list[Hashable]:
        if not self._takes_names:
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

    def predict(self, frame: pd.DataFrame) -> list[Prediction]:
        with _ONE_AT_A_TIME, one_thread(), warnings.catch_warnings():
            warnings.resetwarnings()
            warnings.simplefilter("ignore")
            return self._predict(self._as_taken(frame))

    def _predict(self, rows: Any) -> list[Prediction]:
        if not self.classes:
            return [Prediction(float(value), {}) for value in self.estimator.predict(rows)]
        probabilities = np.asarray(self.estimator.predict_proba(rows), dtype=float)
        outcomes = [self.classes[at] for at in probabilities.argmax(axis=1)]
        # The libraries predict the likeliest class, so only a tie needs a second call.
        ranked = np.sort(probabilities, axis=1)
        if self.has_own_rule or (ranked[:, -1] - ranked[:, -2] < _NEAR_TIE).any():
            outcomes = self.estimator.predict(rows).tolist()
        return [
            Prediction(outcome, dict(zip(self.classes, row, strict=True)))
            for outcome, row in zip(outcomes, probabilities.tolist(), strict=True)
        ]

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
    if hasattr(final, "fit") and not hasattr(final, "n_features_in_"):
        raise InputError(f"The {type(final).__name__} has not been trained yet.")
    missing = getattr(final, "missing", None)
    if missing is not None and missing == missing and missing != 0:
        raise UnreadableModelError(f"The model takes {missing} for an empty cell; use NaN instead.")
    return read_booster(final) if library_of(final) else read_sklearn(final)
