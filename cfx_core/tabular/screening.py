"""Decides which of a table's columns a model should learn from, and what it should predict."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from cfx_core.errors import InputError, listing
from cfx_core.tables import is_date_column, match_columns
from cfx_core.tabular.features import MOST_CATEGORIES, holds_categories
from cfx_core.tabular.models.plain import MOST_CLASSES

FEWEST_ROWS = 10
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)($|[\W_])|^(row|index|key|no|nr|#)\.?$)|[a-z]I[dD]$"
)


def find_column(table: pd.DataFrame, name: Hashable) -> Hashable:
    """The table's own spelling of the column `name`."""
    matched = match_columns(table.head(0), [name]).columns
    if name not in matched:
        raise InputError(f"The table has no column '{name}'. It has {listing(table.columns)}.")
    return table.columns[matched.get_loc(name)]


def predicts_a_number(outcomes: pd.Series) -> bool:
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
        return False
    if not np.isfinite(outcomes).all():
        raise InputError(f"'{name}' holds a number that is infinite.")
    return distinct > MOST_CLASSES or bool((outcomes % 1 != 0).any())


def columns_to_leave_out(features: pd.DataFrame) -> dict[Hashable, str]:
    """Column -> why a model should not learn from it."""
    reasons = {name: _why_unusable(column.dropna()) for name, column in features.items()}
    return {name: reason for name, reason in reasons.items() if reason}


def _why_unusable(column: pd.Series) -> str | None:
    if column.empty:
        return "it is empty"
    if is_datetime64_any_dtype(column) or is_date_column(column):
        return "it holds dates"
    rows, distinct = len(column), column.nunique()
    if _ID_NAME.search(str(column.name)) and distinct > min(rows / 2, 100):
        return "it looks like an id"
    if holds_categories(column):
        is_free = distinct > MOST_CATEGORIES or (distinct > 0.8 * rows and rows >= FEWEST_ROWS)
        return "it looks like an id or free text" if is_free else None
    # Whole numbers that count the rows, perhaps with some rows removed or reordered.
    is_dense = distinct == rows >= 2 * FEWEST_ROWS and column.max() - column.min() < 1.2 * rows
    return "it numbers the rows" if is_dense and (column % 1 == 0).all() else None
