"""Converts per cent columns, which are read as 12, to 0.12 for a model trained on fractions."""

from collections.abc import Hashable
from decimal import Decimal
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype


def as_fractions(table: pd.DataFrame, names: list[Hashable]) -> pd.DataFrame:
    """`table` with the per cent columns `names` as fractions. Its `attrs` notes which."""
    if not names:
        return table
    table = table.copy(deep=False)
    for name in names:
        cells = table[name].dropna().unique().tolist()
        table[name] = table[name].map({cell: _hundredth(cell) for cell in cells})
    per_cent = [name for name in table.attrs.get("percent_columns", []) if name not in names]
    table.attrs |= {"percent_columns": per_cent, "fraction_columns": names}
    return table


def on_scale_of(records: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """`records` with its per cent columns as fractions where the training table has those."""
    per_cent = records.attrs.get("percent_columns", [])
    names = [
        name for name in per_cent if name in training and _wants_fractions(training, records[name])
    ]
    return as_fractions(records, names)


def _wants_fractions(training: pd.DataFrame, shown: pd.Series) -> bool:
    if shown.name in training.attrs.get("fraction_columns", []):
        return True
    known = training[shown.name]
    if shown.name in training.attrs.get("percent_columns", []) or not is_numeric_dtype(known):
        return False
    # The training table has plain numbers, and 12 would be far beyond all of them.
    return bool(known.abs().max() <= 1 < pd.to_numeric(shown, errors="coerce").abs().max())


def _hundredth(cell: Any) -> Any:
    """In decimal, so that 12.3 becomes the very float that 0.123 is. Text stays as it is."""
    return cell if isinstance(cell, str) else float(Decimal(str(cell)) / 100)
