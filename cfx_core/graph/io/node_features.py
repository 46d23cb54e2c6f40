"""Which columns of a node list are features, and how they become the matrix `x`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from torch_geometric.data import Data

from cfx_core import guards
from cfx_core.errors import InputError, listing
from cfx_core.graph.io.data import has_plain_features
from cfx_core.graph.models.signature import FeatureColumn
from cfx_core.tables import category_key, is_date_column
from cfx_core.tables.spelling import name_key

_MOST_CATEGORIES = 50
_DRAWING_COLUMNS = {"r", "g", "b", "x", "y", "z", "size", "color"}
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|idx|index|key)$|^(?:nodeid|label|unnamed: 0)$)|[a-z]I[dD]$"
)


@dataclass(frozen=True, repr=False)
class NodeColumns:
    """The node list behind a graph, from which a saved model picks its own columns by name."""

    table: pd.DataFrame  # a row for each node, without the id, split and motif
    label: str | None
    features: list[FeatureColumn]  # these make the first columns of `x`
    notes: list[str]  # on the choice of features
    matrix_width: int  # the columns of `x` after those, which come from features.npz


def node_columns(graph: Data) -> NodeColumns | None:
    """Return the node list that `graph` was read from, or None if `x` no longer matches it."""
    columns = graph.get("node_columns")
    if columns is None or len(columns.table) != len(graph.x):
        return None
    named = feature_matrix(columns.table, columns.features)
    if width := named.shape[1] + columns.matrix_width:
        is_same = np.array_equal(named, graph.x[:, : named.shape[1]].detach().cpu())
        return columns if is_same and width == graph.x.shape[1] else None
    return columns if has_plain_features(graph) else None


def drawing_columns(table: pd.DataFrame) -> list[str]:
    """Find the columns in which Gephi keeps colours, places and sizes.

    They count only if several come together: a lone `size` or `x` is an ordinary feature.

    Args:
        table: A node list.

    Returns:
        The columns' names, or none if the table is not from Gephi.
    """
    names = {name_key(name): name for name in table}
    is_from_gephi = (
        "timeset" in names
        or names.keys() >= {"r", "g", "b", "x", "y", "size"}
        or names.keys() >= {"label", "color", "x", "y", "size"}
        or (names.keys() >= {"label", "r", "g", "b"} and table[names["label"]].is_unique)
    )
    return [name for key, name in names.items() if is_from_gephi and key in _DRAWING_COLUMNS]


def choose_features(
    table: pd.DataFrame, label: str | None
) -> tuple[list[FeatureColumn], list[str]]:
    """Decide which columns are features.

    Args:
        table: The node list without its id, split and motif.
        label: The class column, if there is one.

    Returns:
        The features, numbers first, and notes on what was left out or filled in.
    """
    left_out = {
        "Gephi's colours, places and sizes": drawing_columns(table),
        "Further ids": [name for name in table if _is_id(table[name])],
        "Names, dates and empty columns": [name for name in table if _is_unusable(table[name])],
    }
    notes = []
    table = table.loc[:, table.columns != label]
    for what, names in left_out.items():
        if names := [name for name in names if name in table]:
            notes.append(f"{what} are not features: {listing(names)}.")
            table = table.drop(columns=names)
    numbers = table.select_dtypes(["number", "bool"])
    features = [FeatureColumn(name, None, float(column.mean())) for name, column in numbers.items()]
    features += [
        FeatureColumn(name, sorted(map(str, column.dropna().unique())))
        for name, column in table.drop(columns=numbers.columns).items()
    ]
    if gaps := [name for name in numbers if numbers[name].isna().any()]:
        notes.append(f"Empty cells get their column's mean in {listing(gaps)}.")
    if features:
        notes.append(f"The features are {listing(table.columns, 10)}.")
    return features, notes


def feature_matrix(table: pd.DataFrame, features: Sequence[FeatureColumn]) -> np.ndarray:
    """Turn a node list into numbers.

    Args:
        table: The node list.
        features: The columns to use. Numbers stay as they are, and categories are one-hot encoded.

    Returns:
        A matrix with a row for each node.
    """
    width = sum(1 if each.categories is None else len(each.categories) for each in features)
    guards.FEATURE_VALUES.check(width * len(table))
    blocks = [np.empty((len(table), 0), np.float32)]
    for name, categories, mean in features:
        if categories is None:
            blocks.append(_numbers(table[name], mean)[:, None])
        else:
            codes = category_codes(table[name], categories)
            blocks.append(codes[:, None] == np.arange(len(categories)))
    return np.hstack(blocks)


def category_codes(column: pd.Series, categories: Sequence[object]) -> np.ndarray:
    """Number a column's values as a model does.

    Args:
        column: Classes or categories. A value that the model does not know is an `InputError`.
        categories: The model's, in its order.

    Returns:
        Each cell's position among `categories`, or -1 if it is empty.
    """
    codes, values = pd.factorize(column)
    exact = {str(category): at for at, category in enumerate(categories)}
    respelt = {category_key(category): at for at, category in enumerate(categories)}
    positions = [exact.get(str(value), respelt.get(category_key(value))) for value in values]
    if unknown := [value for value, at in zip(values, positions, strict=True) if at is None]:
        raise InputError(
            f"The column '{column.name}' has {listing(unknown, 5)}, but the model knows only "
            f"{listing(categories)}."
        )
    return np.array([*positions, -1])[codes]


def _numbers(column: pd.Series, mean: float) -> np.ndarray:
    if column.dtype.kind not in "biuf":  # a model's true and false, from a file that has types
        try:
            column = column.map(category_key, na_action="ignore").astype(object)
            column = column.replace({"yes": 1, "no": 0}).astype(float)
        except ValueError:
            raise InputError(f"The model needs numbers in the column '{column.name}'.") from None
    values = column.astype(float).fillna(mean).to_numpy()
    if not (np.abs(values) < 1e18).all():
        raise InputError(f"The numbers in '{column.name}' are too large to be features.")
    return values.astype(np.float32)


def _is_id(column: pd.Series) -> bool:
    """Whether the column is named like an id, and has a different whole number for each node."""
    is_named_so = bool(_ID_NAME.search(str(column.name)))
    if not is_named_so or column.dtype.kind not in "iuf":
        return False
    return column.is_unique and bool((column % 1 == 0).all())


def _is_unusable(column: pd.Series) -> bool:
    most = min(_MOST_CATEGORIES, max(len(column) // 2, 2))
    is_names = column.dtype.kind not in "iuf" and column.nunique() > most
    return is_names or bool(column.isna().all()) or is_date_column(column)
