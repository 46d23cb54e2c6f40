"""Converts between users' records and the rows of floats that the searches work on."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_integer

from cfx_core.errors import InputError, listing
from cfx_core.tables import match_columns
from cfx_core.tabular.data.features import Feature, describe_features
from cfx_core.tabular.data.frames import as_frame
from cfx_core.tabular.data.schema import Schema

Record: TypeAlias = pd.Series | pd.DataFrame | Mapping[Any, Any] | np.ndarray


class FeatureSpace:
    """A table's features. A *row* holds one float for each, as `Feature` describes."""

    def __init__(
        self, frame: pd.DataFrame, schema: Schema, encoded: Collection[Hashable] = ()
    ) -> None:
        self.features = describe_features(frame, schema, encoded)
        self.columns = frame.columns
        self.positions = {feature.name: at for at, feature in enumerate(self.features)}
        self.is_category = self._each("is_category")
        self.is_derived = np.array([feature.formula is not None for feature in self.features])
        self.mean, self.spread, self.step = map(self._each, ("mean", "spread", "step"))
        self.may_be_empty = self._each("may_be_empty")
        self.with_special_values = [
            at for at, each in enumerate(self.features) if each.codes or each.is_open_ended
        ]
        self.is_float32 = self._each("is_float32")
        self.low, self.high = self._each("low"), self._each("high")
        # In the schema's order, so that a formula can use a column computed before it.
        self.derived = [self.positions[name] for name in schema.derived]
        # The model must get categories in the type that it was trained on.
        self._types = frame.dtypes.to_dict()

    def __len__(self) -> int:
        return len(self.features)

    def _each(self, attribute: str) -> np.ndarray:
        return np.array([getattr(feature, attribute) for feature in self.features])

    def position(self, name: Hashable) -> int:
        if name not in self.positions:
            raise InputError(f"There is no feature '{name}'. There are {listing(self.positions)}.")
        return self.positions[name]

    def as_series(self, record: Record) -> pd.Series:
        """`record` as a Series that has every column under the model's own name for it."""
        record = as_frame(record) if hasattr(record, "to_pandas") else record
        if isinstance(record, pd.DataFrame):
            if len(record) != 1:
                raise InputError(f"Give one record at a time; this table has {len(record)} rows.")
            is_uniform = record.dtypes.nunique() == 1
            record = record.iloc[0] if is_uniform else _narrowed(record.astype(object).iloc[0])
        elif isinstance(record, Mapping):
            record = _narrowed(pd.Series(record, dtype=object))
        elif isinstance(record, np.ndarray) and record.size == len(self.columns):
            record = pd.Series(record.ravel(), self.columns)
        elif not isinstance(record, pd.Series):
            raise InputError("A record must be a Series, a dict or a one-row DataFrame.")
        if record.index.is_unique and set(record.index.tolist()) >= set(self.columns.tolist()):
            return record
        return record.set_axis(self.matched(pd.DataFrame(columns=record.index)).columns)

    def matched(self, records: pd.DataFrame) -> pd.DataFrame:
        """`records` with its headers spelt as the model's, or an error naming what is missing."""
        if records.columns.has_duplicates:
            twice = records.columns[records.columns.duplicated()]
            raise InputError(f"The record has more than one column called {listing(twice)}.")
        if not self.columns.isin(records.columns).all():
            records = match_columns(records, list(self.columns))
        if missing := [name for name in self.columns if name not in records]:
            raise InputError(f"The record lacks a column that the model needs: {listing(missing)}.")
        return records

    def encode(self, record: pd.Series) -> np.ndarray:
        cells = dict(zip(record.index.tolist(), record.tolist(), strict=True))
        return np.array([feature.read(cells) for feature in self.features], dtype=float)

    def encode_table(self, frame: pd.DataFrame) -> np.ndarray:
        """A row for each record, read a column at a time. A cell in doubt becomes infinite."""
        rows = np.empty((len(frame), len(self)))
        for at, feature in enumerate(self.features):
            rows[:, at] = feature.encode_columns(frame)
        return rows

    def to_frame(self, rows: np.ndarray) -> pd.DataFrame:
        """`rows` as the model takes them."""
        if not (self.is_category | self.is_float32).any():
            return pd.DataFrame(rows, columns=self.columns)
        columns: dict[Hashable, Any] = {}
        for feature, values in zip(self.features, rows.T, strict=True):
            if feature.members:
                for at, member in enumerate(feature.members):
                    columns[member] = pd.array(values == at).astype(self._types[member])
            elif feature.is_category:
                known = pd.Series(feature.categories, dtype=self._types[feature.name]).array
                codes = np.where(np.isnan(values), -1, values).astype(int)
                cells = known.take(codes, allow_fill=True)
                if feature.empty is None:
                    cells = pd.Series(np.where(codes < 0, None, cells), dtype=object)
                columns[feature.name] = cells
            else:
                columns[feature.name] = values.astype(np.float32) if feature.is_float32 else values
        return pd.DataFrame({name: columns[name] for name in self.columns})

    def widened(self, rows: np.ndarray) -> pd.DataFrame:
        """`rows` twice, with 32-bit columns as a file gives them back: 0.3, then 0.30000001."""
        frame = self.to_frame(np.vstack([rows, rows]))
        for at in np.flatnonzero(self.is_float32):
            stored = rows[:, at].astype(np.float32)
            frame[self.features[at].name] = np.append(rows[:, at], stored)
        return frame

    def to_record(self, record: pd.Series, before: np.ndarray, after: np.ndarray) -> pd.Series:
        """`record` with the changes from `before` to `after`. Other cells stay as they were."""
        cells = dict(zip(record.index.tolist(), record.tolist(), strict=True))
        for feature, code, is_changed in zip(
            self.features, after, differs(before, after), strict=True
        ):
            if feature.members:
                for at, member in enumerate(feature.members):
                    if cells[member] != (at == code):
                        kind = bool if self._types[member].kind == "b" else int
                        cells[member] = kind(at == code)
            elif is_changed or _is_misspelt(feature, cells[feature.name], code):
                value = feature.empty if np.isnan(code) else feature.decode(code)
                cells[feature.name] = float(np.float32(value)) if feature.is_float32 else value
        is_narrow = record.dtype == np.float32 and self.is_float32.all()
        is_mixed = record.dtype == object or any(cell is None for cell in cells.values())
        dtype = object if is_mixed else np.float32 if is_narrow else None
        return pd.Series(list(cells.values()), record.index, dtype, name=record.name)

    def outliers(self, row: np.ndarray) -> tuple[Hashable, ...]:
        """The number features that are past their training range by half, or newly negative."""
        room = np.where(self.low < self.high, (self.high - self.low) / 2, np.inf)
        is_far = (row < self.low - room) | (row > self.high + room) | ((row < 0) & (self.low >= 0))
        far = (self.features[at] for at in np.flatnonzero(is_far & ~self.is_category))
        return tuple(each.name for each in far if row[self.positions[each.name]] not in each.codes)

    def unmovable_derived(self, is_fixed: np.ndarray) -> np.ndarray:
        """The derived features whose parts are all fixed. A function may use any column."""
        unmovable = np.zeros(len(self), bool)
        for at in self.derived:
            parts = getattr(self.features[at].formula, "parts", set(self.columns))
            used = np.array([not parts.isdisjoint(feature.columns) for feature in self.features])
            used[self.derived[self.derived.index(at) :]] = False
            unmovable[at] = np.where(self.is_derived, unmovable, is_fixed)[used].all()
        return unmovable

    def follow(self, record: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """`rows` with each derived feature recomputed where its parts differ from `record`'s."""
        if not self.derived:
            return rows
        rows = np.vstack([record, rows])
        for at in self.derived:
            formula = self.features[at].formula
            assert formula is not None
            with np.errstate(all="ignore"):
                computed = np.asarray(formula(self.to_frame(rows)), dtype=float)
            # Infinity marks a result that is no number; no rule allows it.
            usable = np.where(np.abs(computed) < np.inf, computed, np.inf)
            rows[:, at] = np.where(differs(computed[0], computed), usable, record[at])
        return rows[1:]


def _is_misspelt(feature: Feature, cell: Any, code: float) -> bool:
    """Whether the model needs this value in another form: "12" as 12, or "male " as "Male"."""
    if feature.is_open_ended and code == len(feature.categories) - 1:
        return False
    if isinstance(cell, str) or (feature.is_category and np.isnan(code)):
        return True
    return feature.is_category and feature.decode(code) != cell


def _narrowed(record: pd.Series) -> pd.Series:
    """Numbers alone get a number type, which every model takes, unless that would lose digits."""
    cells = record.tolist()
    is_plain = all(
        isinstance(cell, float | np.floating) or (is_integer(cell) and abs(cell) < 2**53)
        for cell in cells
    )
    return pd.Series(cells, record.index, name=record.name) if is_plain else record


def differs(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Where the values differ. An empty cell that stays empty is no change."""
    return (before != after) & ~(np.isnan(before) & np.isnan(after))
