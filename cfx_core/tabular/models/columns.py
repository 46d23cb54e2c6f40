"""Which of a table's columns a model takes, and in what form."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_extension_array_dtype, is_numeric_dtype
from scipy import sparse
from sklearn.exceptions import NotFittedError

from cfx_core.errors import InputError, listing
from cfx_core.tables import category_key
from cfx_core.tabular.data.categories import Spellings, respelt
from cfx_core.tabular.models.libraries.boosters import library_of, read_booster
from cfx_core.tabular.models.libraries.catboost_models import is_catboost, with_hashes
from cfx_core.tabular.models.libraries.sklearn_trees import HISTOGRAM_MODELS
from cfx_core.tabular.models.pipelines import Input, LostTrackError, trace
from cfx_core.tabular.models.trees import CategoryCodes, Ensemble, UnreadableModelError
from cfx_core.tabular.models.wrappers import column_names, inner_estimators, input_width, unwrap
from cfx_core.tabular.training.smooth_models import OWN_NETWORKS

_HOLDS_MODELS = ("estimator", "estimators", "regressor")  # parameters of scikit-learn's wrappers
_MOST_LISTED_SPLITS = 5000  # on one column: the lists' size grows with the square


class ModelColumns:
    """Matches a table to a model, and hands the model rows as it got them in training.

    Attributes:
        names: The table's columns that are features of the model.
        inputs: The columns that reach the model's last step, each traced back to one of `names`.
        lost_track: Why some step cannot be followed column by column; empty if all can.
        codes: For a booster, each categorical input's categories in the order of codes.
        categories: Column that the model treats as categories -> those it knows, if it says.
        to_own_frame: Turns a pandas frame into the kind of frame that the model was written for.
    """

    def __init__(self, estimator: Any, frame: pd.DataFrame, ensemble: Ensemble | None) -> None:
        self._steps, self._final = _steps_and_final(estimator)
        self._library = library_of(self._final)
        first = _first_step(estimator)
        own_names = column_names(first) or _inner_names(first, frame)
        self._takes_frames = bool(own_names) or not hasattr(first, "n_features_in_")
        self._has_own_categories = _encodes_itself(first)
        self._all_names = self._matched(own_names, input_width(first), frame)
        inputs, self.lost_track = _traced(self._steps, len(self._all_names))
        self._set_features(frame, inputs)
        self.lost_track = self.lost_track or self._narrow_curve(frame)
        self._floors: dict[Hashable, float] = {}  # at which a column's numbers are refused
        if ensemble and not self.lost_track:
            self._settle_floors(frame, ensemble)
        self.takes_only_numbers = not self.lost_track and (
            ensemble is not None or _is_plain_sklearn(self._final)
        )
        self.codes = ensemble.category_codes(self._raw_columns(frame)) if ensemble else {}
        self.categories = _categories_of(self.inputs, self.codes, self.names)
        if not self.takes_only_numbers:
            self.categories = _inner_categories(estimator, frame[self.names]) | self.categories
        self._number_types = {
            name: kind
            for name, kind in frame[self.names].dtypes.items()
            if kind.kind in "iu" or (kind.kind == "f" and is_extension_array_dtype(kind))
        }
        self.to_own_frame: Callable[[pd.DataFrame], Any] | None = None

    def _matched(
        self, own_names: list[str] | None, width: int | None, frame: pd.DataFrame
    ) -> list[Hashable]:
        """The model's columns in its own order, as the table spells them."""
        if own_names is None:
            if width not in (None, frame.shape[1]):
                raise InputError(
                    f"The model takes {width} columns, but the table has {frame.shape[1]}. It "
                    "knows no column names, so give just its columns, in its order."
                )
            return list(frame)
        if len(set(own_names)) < len(own_names):
            raise InputError("The model is damaged: two of its columns have the same name.")
        # LightGBM stores names with underscores for spaces.
        spelt = {str(name).replace(" ", "_"): name for name in frame if self._library == "lightgbm"}
        spelt |= {str(name): name for name in frame}
        return [spelt.get(name, name) for name in own_names]

    def _set_features(self, frame: pd.DataFrame, inputs: list[Input]) -> None:
        """Text that the Pipeline drops, such as an id, is no feature: any value will do for it."""
        used = {self._all_names[each.source] for each in inputs}
        if missing := [name for name in self._all_names if name in used and name not in frame]:
            raise InputError(f"The model needs columns that the table lacks: {listing(missing)}.")
        self._fillers = {
            name: frame[name].iloc[0] if name in frame else 0
            for name in self._all_names
            if name not in used and not (name in frame and is_numeric_dtype(frame[name]))
        }
        self.names = [name for name in self._all_names if name not in self._fillers]
        position = {name: at for at, name in enumerate(self.names)}
        self.inputs = [
            replace(each, source=position[self._all_names[each.source]]) for each in inputs
        ]

    def _narrow_curve(self, frame: pd.DataFrame) -> str:
        """numpy takes the logarithm of a narrow column in few bits, and CFX follows it in 64."""
        for name in (self.names[each.source] for each in self.inputs if not each.is_affine):
            kind = frame[name].dtype
            if kind.kind in "fiu" and getattr(kind, "itemsize", 8) < (8 if kind.kind == "f" else 4):
                return (
                    f"CFX follows the Pipeline's transform of '{name}' in 64 bits, not as {kind}."
                )
        return ""

    def _settle_floors(self, frame: pd.DataFrame, ensemble: Ensemble) -> None:
        """A logarithm makes an empty cell of a negative number. Refuse those, if training had none.

        Otherwise the copy of the trees must list, for each split, every value that goes left.
        """
        for at, each in enumerate(self.inputs):
            name = self.names[each.source]
            if each.floor == -np.inf or each.encoded or not is_numeric_dtype(frame[name]):
                continue
            if not (frame[name] <= each.floor).any():
                self._floors[name] = max(each.floor, self._floors.get(name, -np.inf))
                self.inputs[at] = replace(each, is_floor_refused=True)
            elif (
                sum((tree.column[tree.left >= 0] == at).sum() for tree in ensemble.trees)
                > _MOST_LISTED_SPLITS
            ):
                self.lost_track = (
                    f"The Pipeline makes empty cells of the lowest numbers of '{name}'."
                )

    def _require_above_floors(self, frame: pd.DataFrame) -> None:
        names, floors = zip(*self._floors.items(), strict=True)
        is_low = (frame[list(names)].to_numpy(float, na_value=np.nan) <= floors).any(axis=0)
        if is_low.any():  # raised as the model's own refusal would be
            name = names[is_low.argmax()]
            raise ValueError(f"'{name}' is too low for the Pipeline's logarithm or root.")

    def _raw_columns(self, frame: pd.DataFrame) -> dict[int, pd.Series]:
        """Input -> the table's column, for those that no step has changed."""
        if not self._library or self.lost_track:
            return {}
        return {
            at: frame[self.names[each.source]] for at, each in enumerate(self.inputs) if each.is_raw
        }

    def set_codes(self, at: int, categories: list[Any] | None) -> None:
        """Take input `at` as the positions of its values in `categories`, or with None as it is."""
        self.codes[at] = categories
        self.categories[self.names[self.inputs[at].source]] = tuple(categories or ())

    def for_features(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`respelt`, with small integers in 32 bits beside 32-bit floats, as numpy makes them."""
        frame = self.respelt(frame)
        if not (frame.dtypes == np.float32).any():
            return frame
        small = [
            name for name, kind in frame.dtypes.items() if kind.kind in "iu" and kind.itemsize < 4
        ]
        return frame.astype({name: np.float32 for name in small if name not in self.categories})

    def respelt(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The features of `frame`, with categories spelt as the model met them in training."""
        frame = frame[self.names]
        for name, column in frame.items():
            if known := self.categories.get(name):
                frame[name] = respelt(column, known)
            elif name not in self.categories and column.dtype == "str" and self.takes_only_numbers:
                frame[name] = _as_booleans(column)
        return frame

    def with_dropped(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`frame` with the columns that the model asks for and then drops."""
        if not self._fillers:
            return frame
        fillers = {name: [value] * len(frame) for name, value in self._fillers.items()}
        return pd.concat([frame, pd.DataFrame(fillers, frame.index)], axis=1)[self._all_names]

    def as_trained(self, frame: pd.DataFrame) -> Any:
        """`frame` as the model takes it: by name and in its training types, or else as an array."""
        if self._floors:
            self._require_above_floors(frame)
        if not self.takes_only_numbers:
            frame = _with_types(frame, self._number_types)
        frame = self.with_dropped(frame)
        if not self._steps:
            frame = self._with_codes(frame)
        if self._takes_frames or (self._has_own_categories and self.categories):
            return self.to_own_frame(frame) if self.to_own_frame else frame
        is_numeric = all(kind.kind in "biuf" for kind in frame.dtypes)
        is_narrow = all(kind == np.float32 for kind in frame.dtypes)
        return frame.to_numpy(np.float32 if is_narrow else float if is_numeric else object)

    def tree_inputs(self, frame: pd.DataFrame) -> tuple[np.ndarray, float | None]:
        """The numbers that reach the trees, and any number that they take for an empty cell."""
        rows = self.as_trained(frame)
        for step in self._steps:
            rows = step.transform(rows)
        if sparse.issparse(rows):
            return rows.toarray().astype(float), 0.0 if self._library == "xgboost" else None
        if self._library and isinstance(rows, pd.DataFrame):
            rows = self._with_codes(rows).apply(_category_codes)
        if is_catboost(self._final):
            rows = with_hashes(self._final, rows)
        marker = getattr(self._final, "missing", None)
        return np.asarray(rows, dtype=float), None if pd.isna(marker) else marker

    def _with_codes(self, frame: pd.DataFrame) -> pd.DataFrame:
        """XGBoost and LightGBM take named categories only as pandas categories."""
        for at, names in self.codes.items():
            if names:
                codes = pd.Index(names).get_indexer(frame.iloc[:, at].astype(object))
                frame = frame.copy(deep=False)
                frame.isetitem(at, pd.Categorical.from_codes(codes, names))
        return frame


def _steps_and_final(estimator: Any) -> tuple[list[Any], Any]:
    steps, final = unwrap(estimator)
    # Histogram boosting encodes its categories itself, and moves them to the front.
    inner = getattr(final, "_preprocessor", None) if isinstance(final, HISTOGRAM_MODELS) else None
    return steps if inner is None else [*steps, inner], final


def _first_step(estimator: Any) -> Any:
    steps, final = unwrap(estimator)
    return steps[0] if steps else final


def _traced(steps: list[Any], width: int) -> tuple[list[Input], str]:
    try:
        return trace(steps, [Input(at) for at in range(width)]), ""
    except LostTrackError as error:
        return error.reached, str(error)


def _is_plain_sklearn(model: Any) -> bool:
    """Whether it is one of scikit-learn's own models, with no other model inside it."""
    if not (type(model).__module__.startswith("sklearn.") or type(model) in OWN_NETWORKS):
        return False
    return model.get_params(deep=False).keys().isdisjoint(_HOLDS_MODELS)


def _inner_names(wrapper: Any, frame: pd.DataFrame) -> list[str] | None:
    """A wrapper that keeps no names may hold a model that knows just the table's."""
    if not type(wrapper).__module__.startswith("sklearn.") or _is_plain_sklearn(wrapper):
        return None
    inner = filter(None, map(column_names, inner_estimators(wrapper)))
    return next((names for names in inner if set(names) == set(map(str, frame))), None)


def _categories_of(
    inputs: list[Input], codes: CategoryCodes, names: Sequence[Hashable]
) -> dict[Hashable, tuple[Any, ...]]:
    return {
        names[each.source]: each.known or tuple(codes.get(at) or ())
        for at, each in enumerate(inputs)
        if each.encoded or at in codes
    }


def _inner_categories(model: Any, frame: pd.DataFrame) -> dict[Hashable, tuple[Any, ...]]:
    """The columns that any encoder or model inside `model` treats as categories."""
    found: dict[Hashable, tuple[Any, ...]] = {}
    spelt = {str(name): name for name in frame}
    for part in inner_estimators(model):
        for name, known in _part_categories(part, list(spelt)).items():
            column = frame.get(spelt.get(str(name)))
            # An encoder that knows none of a column's values gets something else under its name.
            if column is not None and (not known or _knows_any(known, column)):
                found[column.name] = tuple(dict.fromkeys([*found.get(column.name, ()), *known]))
    return found


def _part_categories(part: Any, table_names: list[str]) -> dict[Hashable, tuple[Any, ...]]:
    steps, final = _steps_and_final(part)
    first = _first_step(part)
    names = column_names(first)
    if names is None and input_width(first) == len(table_names):
        names = table_names
    if names is None or not (steps or hasattr(final, "transform") or _encodes_itself(final)):
        return {}
    is_transformer = not hasattr(final, "predict") and hasattr(final, "transform")
    inputs, lost_track = _traced([*steps, final] if is_transformer else steps, len(names))
    return _categories_of(inputs, {} if lost_track else _own_codes(final), names)


def _encodes_itself(model: Any) -> bool:
    return bool(library_of(model)) or is_catboost(model)


def _own_codes(model: Any) -> CategoryCodes:
    """The inputs that XGBoost, LightGBM or CatBoost take as categories."""
    if library_of(model):
        with suppress(UnreadableModelError, NotFittedError):
            return dict.fromkeys(read_booster(model).category_codes({}))
    return dict.fromkeys(getattr(model, "get_cat_feature_indices", list)())


def _knows_any(known: Sequence[Any], column: pd.Series) -> bool:
    spellings = Spellings([each for each in known if pd.notna(each)])
    return any(spellings.position(value) is not None for value in column.dropna().unique())


def _with_types(frame: pd.DataFrame, types: dict[Hashable, Any]) -> pd.DataFrame:
    """`frame` with each column in its type, unless that would change a value, as 2.5 to 2."""
    if not types:
        return frame
    columns = {name: column.array for name, column in frame.items()}
    for name, kind in types.items():
        with suppress(ValueError, TypeError), np.errstate(invalid="ignore"):
            values = np.asarray(columns[name], float)
            typed = (
                pd.array(values).astype(kind)
                if is_extension_array_dtype(kind)
                else values.astype(kind)
            )
            if np.array_equal(np.asarray(typed, float), values, equal_nan=True):
                columns[name] = typed
    return pd.DataFrame(columns, frame.index, copy=False)


def _as_booleans(column: pd.Series) -> pd.Series:
    """A file's True and False, for a model that takes them as numbers."""
    if not set(map(category_key, column.dropna().unique())) <= {"yes", "no"}:
        raise InputError(
            f"The model takes '{column.name}' as a number, but the table has text there."
        )
    return respelt(column, [False, True]).infer_objects()


def _category_codes(column: pd.Series) -> pd.Series:
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return column.cat.codes.where(column.notna()) if is_category else column
