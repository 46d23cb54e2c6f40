"""Turns the kinds of table that programmers have into plain pandas frames."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_extension_array_dtype

_NUMBER_KINDS = ("integer", "floating", "mixed-integer-float", "decimal")


def as_frame(table: Any) -> pd.DataFrame:
    """A pandas frame from a pandas, polars or Arrow table, an array, or a list of records."""
    if isinstance(table, pd.DataFrame):
        return table
    return pd.DataFrame(table.to_pandas() if hasattr(table, "to_pandas") else table)


def with_plain_types(table: pd.DataFrame) -> pd.DataFrame:
    """`table` in the types that scikit-learn trains on: numpy's, text and categories."""
    table = table.copy(deep=False)
    for at, (_, column) in enumerate(table.items()):
        if (plain := _plain(column)) is not column:
            table.isetitem(at, plain)
    return table


def _plain(column: pd.Series) -> pd.Series:
    kind = column.dtype
    if isinstance(kind, pd.SparseDtype):
        return _plain(column.sparse.to_dense())
    if isinstance(kind, pd.CategoricalDtype):
        is_mixed = infer_dtype(kind.categories).startswith("mixed")
        return column.astype("str") if is_mixed else column
    if kind == "str" or not (kind == np.dtype(object) or is_extension_array_dtype(kind)):
        return column
    holds, has_gaps = infer_dtype(column), column.isna().any()
    if holds in _NUMBER_KINDS:
        is_whole = holds == "integer" and not has_gaps
        values = column.to_numpy(int) if is_whole else column.to_numpy(float, na_value=np.nan)
        return pd.Series(values, column.index, name=column.name)
    if holds == "boolean":
        return (
            column.astype(object).where(column.notna(), np.nan) if has_gaps else column.astype(bool)
        )
    if holds.startswith("mixed") or (holds == "string" and kind != np.dtype(object)):
        return column.astype("str")
    return column
