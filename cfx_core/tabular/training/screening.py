"""Decides which of a table's columns a model should learn from, and what it should predict."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from cfx_core.errors import InputError, listing
from cfx_core.tables import is_date_column, match_columns
from cfx_core.tabular.data.features import MOST_CATEGORIES, holds_categories
from cfx_core.tabular.models.plain import MOST_CLASSES

FEWEST_ROWS = 10
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)($|[\W_])|^(row|index|key|no|nr|#)\.?$)|[a-z]I[dD]$"
)
_NUMBER_NAME = re.compile(r"(?i:[\W_](no|nr|num|number|ref|code|key)\.?|#)$|[a-z](No|Nr|Number)$")


def find_column(table: pd.DataFrame, name: Hashable) -> Hashable:
    """The table's own spelling of the column `name`."""
    matched = match_columns(table.head(0), [name]).columns
    if name not in matched:
        raise InputError(f"The table has no column '{name}'. It has {listing(table.columns)}.")
    return table.columns[matched.get_loc(name)]


def predicts_a_number(outcomes: pd.Series, as_number: bool = False) -> bool:
    """Whether the filled `outcomes` are amounts rather than classes. Refuses what is neither."""
    name, distinct = outcomes.name, outcomes.nunique()
    if len(outcomes) < FEWEST_ROWS:
        raise InputError(
            f"Only {len(outcomes)} rows have a value for '{name}'; a model needs {FEWEST_ROWS}."
        )
    if distinct == 1:
        raise InputError(
            f"'{name}' is '{outcomes.iloc[0]}' in every row, so nothing can be learnt."
        )
    reason = _why_unusable(outcomes)
    if reason or (holds_categories(outcomes) and distinct > MOST_CLASSES):
        reason = reason or f"it has {distinct:,} different values, and the limit is {MOST_CLASSES}"
        raise InputError(f"'{name}' cannot be the outcome: {reason}. Choose another column.")
    if holds_categories(outcomes):
        if as_number:
            raise InputError(f"'{name}' does not hold numbers, so it cannot be predicted as one.")
        return False
    if not np.isfinite(outcomes).all():
        raise InputError(f"'{name}' holds a number that is infinite.")
    return as_number or distinct > MOST_CLASSES or bool((outcomes % 1 != 0).any())


def may_be_classes_or_amounts(outcomes: pd.Series) -> bool:
    """Whether `as_number` is a real choice: the outcome has a few whole values, more than two."""
    if outcomes.dtype.kind not in "iuf":
        return False
    values = outcomes.dropna().unique()
    return 2 < len(values) <= MOST_CLASSES and bool((values % 1 == 0).all())


def columns_to_leave_out(features: pd.DataFrame) -> dict[Hashable, str]:
    """Column -> why a model should not learn from it."""
    reasons = {name: _why_unusable(column.dropna()) for name, column in features.items()}
    return {name: reason for name, reason in reasons.items() if reason}


def columns_of_no_use(features: pd.DataFrame, outcomes: pd.Series) -> dict[Hashable, str]:
    """As `columns_to_leave_out`, with those that say nothing, or just repeat the outcome."""
    reasons = columns_to_leave_out(features)
    is_labelled = outcomes.notna().to_numpy()
    outcome_codes = pd.factorize(outcomes[is_labelled])[0]
    for name, column in features.drop(columns=list(reasons)).items():
        if column.nunique(dropna=False) == 1:
            reasons[name] = "it is the same in every row"
        elif _is_copy(column[is_labelled], outcomes[is_labelled], outcome_codes):
            reasons[name] = "it gives the outcome away"
    return {name: reasons[name] for name in features if name in reasons}


def _is_copy(column: pd.Series, outcomes: pd.Series, outcome_codes: np.ndarray) -> bool:
    """The same amounts, or the same classes under other names or ids."""
    if len(column) < 2 * FEWEST_ROWS:  # so few rows may agree by chance
        return False
    if outcome_codes.max() >= MOST_CLASSES:
        return column.equals(outcomes)
    return np.array_equal(pd.factorize(column)[0], outcome_codes)


def _why_unusable(column: pd.Series) -> str | None:
    if column.empty:
        return "it is empty"
    if is_datetime64_any_dtype(column) or is_date_column(column):
        return "it holds dates"
    rows, distinct = len(column), column.nunique()
    if _ID_NAME.search(str(column.name)) and distinct > min(rows / 2, 100):
        return "it looks like an id"
    seldom_repeats = distinct >= max(rows / 2, 2 * FEWEST_ROWS)
    if holds_categories(column):
        is_free = distinct > MOST_CATEGORIES or (distinct > 0.8 * rows and rows >= FEWEST_ROWS)
        return "it looks like an id or free text" if is_free or seldom_repeats else None
    if not (seldom_repeats and (column % 1 == 0).all()):
        return None
    low, high = column.min(), column.max()
    if distinct == rows and high - low < 1.2 * rows:  # perhaps with some rows removed or reordered
        return "it numbers the rows"
    # Bookings may share a number. Unlike amounts, such numbers are all about as long.
    is_serial = distinct == rows or high < 10 * low
    return "it looks like an id" if is_serial and _NUMBER_NAME.search(str(column.name)) else None
