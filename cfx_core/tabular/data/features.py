"""The things that a person can change, as learnt from the training frame and its schema."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype, is_scalar

from cfx_core.errors import InputError, listing
from cfx_core.tables import parse_number
from cfx_core.tables.spelling import UNREADABLE
from cfx_core.tabular.data.categories import Spellings, means_empty
from cfx_core.tabular.data.formulas import Formula
from cfx_core.tabular.data.frames import with_plain_types
from cfx_core.tabular.data.schema import Schema

MOST_CATEGORIES = 1000
LARGEST_NUMBER = 1e30  # tree libraries work in 32-bit floats, which end near 3e38
_SMALLEST_SPREAD = 1e-290  # a thousandth of it is still an ordinary float
ANOTHER = "a new value"
NONE_OF_THEM = "none of them"
_MOST_TYPED_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Feature:
    """A number, a category column or a one-hot group.

    The searches hold every value as a float: a number as it is, a category as its position in
    `categories`, and an empty cell as NaN.
    """

    name: Hashable
    label: str
    categories: tuple[Any, ...] = ()
    ordered: bool = False
    members: tuple[Hashable, ...] = ()  # a one-hot group's columns
    mean: float = 0.0
    spread: float = 1.0
    low: float = 0.0
    high: float = 0.0
    step: float = 1.0
    is_float32: bool = False
    codes: tuple[float, ...] = ()  # numbers that are no amounts; `mean` to `step` leave them out
    is_open_ended: bool = False  # its last category, `ANOTHER`, stands for any that is new
    is_personal: bool = False
    may_be_empty: bool = False
    empty: Any = np.nan  # how a category column marks those: to an encoder, None is not NaN
    formula: Callable[[pd.DataFrame], Any] | None = None

    @property
    def is_category(self) -> bool:
        return bool(self.categories)

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return self.members or (self.name,)

    def read(self, record: Mapping[Hashable, Any] | pd.Series) -> float:
        if not self.members:
            return self.encode(record[self.name])
        lit = [switch.read(record) for switch in self._switches]
        if sum(lit) == 1:
            return lit.index(1)
        if sum(lit) == 0 and len(self.categories) > len(self.members):
            return len(self.members)
        raise InputError(f"Exactly one of {listing(self.members)} must be 1, and the others 0.")

    def encode_columns(self, frame: pd.DataFrame) -> np.ndarray:
        """`read` for a whole table. Infinity marks a record for which `read` may raise."""
        if self.members:
            lit = np.column_stack([each.encode_columns(frame) for each in self._switches])
            count, may_be_off = lit.sum(axis=1), len(self.categories) > len(self.members)
            none = len(self.members) if may_be_off else np.inf
            return np.select([count == 1, count == 0], [lit.argmax(axis=1), none], np.inf)
        column = frame[self.name]
        if not self.is_category and is_numeric_dtype(column):
            values = column.to_numpy(float, na_value=np.nan)
            return np.where(np.abs(values) > LARGEST_NUMBER, np.inf, values)
        codes, cells = pd.factorize(column)
        return np.array([*map(self._encode_or_infinity, cells), np.nan])[codes]

    def _encode_or_infinity(self, value: Any) -> float:
        try:
            return self.encode(value)
        except InputError:
            return np.inf

    @cached_property
    def _switches(self) -> list["Feature"]:
        return [Feature(name, "", categories=(False, True)) for name in self.members]

    def encode(self, value: Any) -> float:
        if not is_scalar(value):
            raise InputError(f"'{self.name}' must be one value, not a {type(value).__name__}.")
        if pd.isna(value) or (isinstance(value, str) and not value.strip()):
            return np.nan
        if isinstance(value, str) and value.startswith(UNREADABLE):
            raise InputError(value.removeprefix(UNREADABLE))
        return self._position(value) if self.is_category else self._number(value)

    def decode(self, code: float) -> Any:
        if np.isnan(code):
            return np.nan
        if self.is_category:
            return self.categories[int(code)]
        return int(code) if self.step >= 1 and code % 1 == 0 and abs(code) < 2**53 else float(code)

    def _number(self, value: Any) -> float:
        number = value if isinstance(value, Real | np.bool_) else parse_number(str(value))
        if number is None or not abs(float(number)) <= LARGEST_NUMBER:
            raise InputError(f"'{self.name}' must be an ordinary number, but it is '{value}'.")
        # A 32-bit 0.3 is the 0.3 of a rule, not 0.30000001.
        return float(str(np.float32(number))) if self.is_float32 else float(number)

    def _position(self, value: Any) -> float:
        position = self._spellings.position(value)
        if position is None and self.may_be_empty and means_empty(value):
            return np.nan
        if position is None and self.is_open_ended:
            return len(self.categories) - 1
        if position is None:
            raise InputError(
                f"'{self.name}' is '{value}', which the model has never seen. "
                f"It knows {listing(self.categories)}."
            )
        return position

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self.categories)


def holds_categories(column: pd.Series) -> bool:
    return is_bool_dtype(column) or not is_numeric_dtype(column)


def describe_features(
    frame: pd.DataFrame, schema: Schema, encoded: Collection[Hashable] = ()
) -> list[Feature]:
    """One feature for each column or group. The model takes `encoded` columns as categories."""
    grouped = [name for members in schema.groups.values() for name in members]
    declared = [*schema.categories, *schema.ordered, *schema.derived, *grouped]
    declared += [*schema.codes, *schema.open_ended, *schema.may_be_empty]
    if unknown := [name for name in declared if name not in frame]:
        raise InputError(f"The schema names {listing(unknown)}, which the model does not use.")
    group_at = {members[0]: name for name, members in schema.groups.items() if members}
    if len(set(grouped)) < len(grouped) or any(name in frame for name in group_at.values()):
        raise InputError("Each one-hot group needs a name and columns of its own.")
    categories = {*schema.categories, *schema.ordered, *encoded}
    categories |= {name for name, column in frame.items() if holds_categories(column)}
    numbers = [name for name in frame if is_numeric_dtype(frame[name])]

    features = []
    for name, column in frame.items():
        if name in group_at:
            features.append(_group(group_at[name], frame[list(schema.groups[group_at[name]])]))
        elif name in schema.derived:
            if name not in numbers or name in encoded:
                raise InputError(f"Only numbers can be computed from others, and '{name}' is none.")
            how = schema.derived[name]
            parts = [part for part in numbers if part != name]
            formula = Formula(how, parts) if isinstance(how, str) else how
            features.append(replace(_number(column), formula=formula))
        elif name not in grouped:
            is_category = name in categories and column.notna().any()
            features.append(
                _category(column, schema)
                if is_category
                else _number(column, schema.codes.get(name, ()))
            )
    with_gaps = {*schema.may_be_empty, *frame.columns[frame.isna().any()]}
    return [
        replace(
            each,
            label=schema.labels.get(each.name, each.label),
            is_personal=each.name in schema.personal,
            may_be_empty=each.name in with_gaps,
        )
        for each in features
    ]


def _label(name: Hashable) -> str:
    return str(name).replace("_", " ").strip() or str(name)


def _group(name: str, switches: pd.DataFrame) -> Feature:
    switches = with_plain_types(switches)
    lit = switches.sum(axis=1)
    if not switches.isin([0, 1]).all(axis=None) or lit.max() > 1:
        raise InputError(f"The columns of '{name}' must be 0 or 1, with at most one 1 in a row.")
    members = tuple(switches)
    short = [str(member).removeprefix(name).lstrip("_=:. -") for member in members]
    names = tuple(short) if all(short) and len(set(short)) == len(short) else members
    none = (NONE_OF_THEM,) if lit.min() == 0 else ()
    return Feature(name, _label(name), categories=names + none, members=members)


def _category(column: pd.Series, schema: Schema) -> Feature:
    seen = column.dropna().drop_duplicates()
    if len(seen) > MOST_CATEGORIES:
        raise InputError(
            f"'{column.name}' has {len(seen):,} categories; the limit is {MOST_CATEGORIES:,}."
        )
    is_sortable = seen.dtype != object
    categories = tuple(seen.sort_values() if is_sortable else sorted(seen, key=str))
    ordered = bool(getattr(column.dtype, "ordered", False))
    feature = Feature(column.name, _label(column.name), categories, ordered)
    if len(empties := column[column.isna()]):
        empty = None if empties.iloc[0] is None else np.nan
        feature = replace(feature, empty=empty)
    if column.name not in schema.ordered:
        is_open = column.name in schema.open_ended and all(isinstance(each, str) for each in seen)
        is_open &= not isinstance(column.dtype, pd.CategoricalDtype)  # which can hold no new one
        return (
            replace(feature, categories=(*categories, ANOTHER), is_open_ended=True)
            if is_open
            else feature
        )
    order = Spellings(schema.ordered[column.name])
    ranks = {each: at for each in categories if (at := order.position(each)) is not None}
    if unranked := [each for each in categories if each not in ranks]:
        raise InputError(f"The order of '{column.name}' leaves out {listing(unranked)}.")
    in_order = sorted(categories, key=ranks.__getitem__)
    special = Spellings(schema.codes.get(column.name, ()))
    codes = tuple(at for at, each in enumerate(in_order) if special.position(each) is not None)
    return replace(feature, categories=tuple(in_order), ordered=True, codes=codes)


def _number(column: pd.Series, codes: Collection[float] = ()) -> Feature:
    values = column.dropna().to_numpy(float)
    values = values[~np.isin(values, list(codes))]
    if not len(values):
        return Feature(column.name, _label(column.name), codes=tuple(codes))
    if np.abs(values).max() > LARGEST_NUMBER:
        raise InputError(f"'{column.name}' holds a number that is infinite or far too large.")
    low, high = float(values.min()), float(values.max())
    size = 2.0 ** np.frexp(max(-low, high))[1]  # or the squares of tiny numbers would be 0
    spread = max(float((values / size).std() * size), _SMALLEST_SPREAD) if low < high else 1.0
    is_float32 = str(column.dtype).lower() == "float32"
    if is_float32:
        low, high = float(str(np.float32(low))), float(str(np.float32(high)))
    return Feature(
        column.name,
        _label(column.name),
        mean=float(values.mean()),
        spread=spread,
        low=low,
        high=high,
        step=_natural_step(values, spread, precision=1e-7 if is_float32 else 1e-13),
        is_float32=is_float32,
        codes=tuple(codes),
    )


def _natural_step(values: np.ndarray, spread: float, precision: float) -> float:
    """The last decimal place that the column uses; for long floats, about 1/1000 of its spread."""
    fine = 10.0 ** round(np.log10(spread / 1000))
    for places in range(9):
        if np.allclose(values.round(places), values, rtol=precision, atol=0):
            typed = 1 / 10**places
            return typed if places <= _MOST_TYPED_DECIMALS else max(typed, fine)
    return fine
