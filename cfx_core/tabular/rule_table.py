"""Rules as one table with a row for each feature: what the page edits and `cfx tweak` reads."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.errors import InputError, listing, require_choice
from cfx_core.tables import category_key, match_columns, read_table
from cfx_core.tables.reader import Source
from cfx_core.tabular.features import Feature
from cfx_core.tabular.rules import Rules
from cfx_core.tabular.schema import Schema

FREELY = "freely"
DIRECTIONS = {"locked": "locked", "only up": "increase_only", "only down": "decrease_only"}
NUMBER_COLUMNS = ["lowest", "highest", "step", "difficulty"]
LIST_COLUMNS = ["allowed", "order"]
COLUMNS = ["change", *NUMBER_COLUMNS, *LIST_COLUMNS, "formula"]
TEXT_COLUMNS = ["change", *LIST_COLUMNS, "formula"]
_SEPARATOR = "|"


def to_table(features: Sequence[Feature], rules: Rules, schema: Schema) -> pd.DataFrame:
    """Indexed by feature name. A cell with no rule is None."""

    def row(feature: Feature) -> list[Any]:
        name, own = feature.name, {feature.name, *feature.members}
        ways = [way for way, kind in DIRECTIONS.items() if own & set(getattr(rules, kind))]
        lists = (rules.allowed.get(name), schema.ordered.get(name))
        return [
            "locked" if len(ways) > 1 else ways[0] if ways else FREELY,
            *rules.ranges.get(name, (None, None)),
            rules.steps.get(name),
            rules.difficulty.get(name),
            *(each and [str(category) for category in each] for each in lists),
            schema.derived.get(name),
        ]

    names = [feature.name for feature in features]
    return pd.DataFrame(map(row, features), names, COLUMNS, dtype=object)


def from_table(table: pd.DataFrame, rules: Rules, schema: Schema) -> tuple[Rules, Schema]:
    """`rules` and `schema` with everything that the table covers taken from it."""
    given = {column: _filled(table[column]) for column in COLUMNS}
    for way in given["change"].values():
        require_choice("way to change", way, [FREELY, *DIRECTIONS])
    ways: dict[str, Any] = {
        kind: [name for name, given_way in given["change"].items() if given_way == way]
        for way, kind in DIRECTIONS.items()
    }
    lowest, highest = given["lowest"], given["highest"]
    rules = replace(
        rules,
        **ways,
        ranges={name: (lowest.get(name), highest.get(name)) for name in lowest | highest},
        steps=given["step"],
        difficulty=given["difficulty"],
        allowed=given["allowed"],
    )
    return rules, replace(schema, ordered=given["order"], derived=given["formula"])


def _filled(column: pd.Series) -> dict[Any, Any]:
    def is_filled(cell: Any) -> bool:
        return len(cell) > 0 if isinstance(cell, str | list | np.ndarray) else pd.notna(cell)

    cells = {name: cell for name, cell in column.items() if is_filled(cell)}
    return {name: list(cell) if np.ndim(cell) else cell for name, cell in cells.items()}


def as_file_table(table: pd.DataFrame) -> pd.DataFrame:
    """For saving as CSV: the names in a column, and lists as `a | b`."""
    lists = {
        column: [f" {_SEPARATOR} ".join(cell or []) for cell in table[column]]
        for column in LIST_COLUMNS
    }
    return table.assign(**lists).rename_axis("feature").reset_index()


def read_rules(file: Source, features: Sequence[Feature]) -> pd.DataFrame:
    """The table in a file of rules."""
    return from_file_table(read_table(file, text_columns=["feature", *TEXT_COLUMNS]), features)


def from_file_table(saved: pd.DataFrame, features: Sequence[Feature]) -> pd.DataFrame:
    """The inverse of `as_file_table`. Any column but `feature` may be left out."""
    saved = match_columns(saved, ["feature", *COLUMNS])
    if "feature" not in saved:
        raise InputError("A table of rules needs a column called 'feature'.")
    for column in saved.columns.drop("feature"):  # a misspelt one would lose its rules unseen
        require_choice("column of rules", column, COLUMNS)
    names = [feature.name for feature in features]
    table = match_columns(saved.set_index("feature").T, names).T.reindex(columns=COLUMNS)
    for name in table.index:
        require_choice("feature", name, names)
    if table.index.has_duplicates:
        raise InputError(f"The rules list {listing(table.index[table.index.duplicated()])} twice.")
    table = table.astype(object).where(table.notna(), None)
    for column in LIST_COLUMNS:
        table[column] = [
            cell and [part.strip() for part in str(cell).split(_SEPARATOR)]
            for cell in table[column]
        ]
    return table.assign(change=[category_key(way or FREELY) for way in table["change"]])
