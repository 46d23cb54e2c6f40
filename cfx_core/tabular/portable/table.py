"""A table as Parquet, with what Parquet would lose of its columns' names and types beside it."""

import io
from typing import Any
from zipfile import ZIP_STORED, ZipFile

import pandas as pd
from pandas.api.types import infer_dtype
from pyarrow import parquet

from cfx_core import guards
from cfx_core.tabular.portable.values import read_values, write_values

CELLS, _TYPES = "table.parquet", "table.json"


def write_table(archive: ZipFile, table: pd.DataFrame) -> None:
    """Add `table` to `archive`. A column of categories is stored as their codes."""
    columns = [_split(column) for _, column in table.items()]
    cells = pd.DataFrame({str(at): each for at, (each, _) in enumerate(columns)}, table.index)
    archive.writestr(CELLS, cells.to_parquet(), ZIP_STORED)  # Parquet compresses by itself
    types = [kind for _, kind in columns]
    write_values(archive, _TYPES, {"names": list(table), "types": types, "attrs": table.attrs})


def read_stored_table(archive: ZipFile) -> pd.DataFrame:
    """The table that `write_table` added to `archive`."""
    cells, about = read_cells(archive), read_values(archive, _TYPES)
    columns = [_joined(cells[str(at)], kind) for at, kind in enumerate(about["types"])]
    table = pd.DataFrame(dict(enumerate(columns)), cells.index).set_axis(about["names"], axis=1)
    table.attrs = about["attrs"]
    return table


def read_cells(archive: ZipFile) -> pd.DataFrame:
    """The Parquet file in `archive`, unless it has too many cells."""
    data = archive.read(CELLS)
    shape = parquet.read_metadata(io.BytesIO(data))
    guards.CELLS.check(shape.num_rows * shape.num_columns)
    return pd.read_parquet(io.BytesIO(data))


def _split(column: pd.Series) -> tuple[Any, dict[str, Any] | None]:
    """The cells for Parquet, and what turns them into `column` again."""
    # Parquet takes no mixed objects, and reads their NaN back as None: another category.
    is_objects = column.dtype == object and infer_dtype(column) != "decimal"
    if is_objects:
        codes, values = pd.factorize(column.to_numpy(), use_na_sentinel=False)
        is_none = [cell is None for cell in column]
        codes[is_none] = len(values)
        return codes, {"objects": [*values, None]}
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.array, None
    categories = column.cat.categories
    return column.cat.codes.to_numpy(), {
        "categories": list(categories),
        "type": str(categories.dtype),
        "ordered": column.cat.ordered,
    }


def _joined(cells: pd.Series, kind: dict[str, Any] | None) -> pd.Series:
    if kind is None:
        return cells
    if "objects" in kind:
        return pd.Series(kind["objects"], dtype=object).take(cells).set_axis(cells.index)
    categories = pd.Index(kind["categories"], dtype=kind["type"])
    return pd.Series(pd.Categorical.from_codes(cells, categories, kind["ordered"]), cells.index)
