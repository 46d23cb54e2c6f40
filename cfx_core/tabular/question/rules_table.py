"""Rules as one table with a row for each feature: what the page edits and `cfx tweak` reads."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.errors import InputError, listing, require_choice
from cfx_core.tables import category_key, match_columns, read_table
from cfx_core.tables.numbers import readings
from cfx_core.tables.reader import TableFile
from cfx_core.tabular.data.categories import Spellings
from cfx_core.tabular.data.features import Feature
from cfx_core.tabular.data.schema import Schema
from cfx_core.tabular.question.rules import Rules

FREELY = "freely"
DIRECTIONS = {"locked": "locked", "only up": "increase_only", "only down": "decrease_only"}
_RANGE_COLUMNS = ["lowest", "highest"]  # numbers, or else ordered categories
NUMBER_COLUMNS = [*_RANGE_COLUMNS, "step", "difficulty"]
LIST_COLUMNS = ["allowed", "order", "at most"]
COLUMNS = ["change", *NUMBER_COLUMNS, *LIST_COLUMNS, "formula"]
TEXT_COLUMNS = ["change", *LIST_COLUMNS, "formula"]
_SEPARATOR = "|"


def to_table(features: Sequence[Feature], rules: Rules, schema: Schema) -> pd.DataFrame:
    """Lay rules out as a table.

    Args:
        features: The model's features.
        rules: The rules. Those that are about no single feature are not in the table.
        schema: Gives the order of categories, and formulas.

    Returns:
        A table of `COLUMNS`, indexed by feature name. A cell with no rule is None.
    """

    def row(feature: Feature) -> list[Any]:
        name, own = feature.name, {feature.name, *feature.members}
        ways = [way for way, kind in DIRECTIONS.items() if own & set(getattr(rules, kind))]
        ceilings = [higher for lower, higher in rules.at_most if lower == name] or None
        lists = (rules.allowed.get(name), schema.ordered.get(name), ceilings)
        return [
            "locked" if len(ways) > 1 else ways[0] if ways else FREELY,
            *rules.ranges.get(name, (None, None)),
            rules.steps.get(name),
            rules.difficulty.get(name),
            *(None if each is None else [str(category) for category in each] for each in lists),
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
    spelt = {str(name): name for name in table.index}
    rules = replace(
        rules,
        **ways,
        ranges={name: (lowest.get(name), highest.get(name)) for name in lowest | highest},
        steps=given["step"],
        difficulty=given["difficulty"],
        allowed=given["allowed"],
        at_most=[
            (name, spelt.get(each, each)) for name, own in given["at most"].items() for each in own
        ],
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


def read_rules(file: TableFile, features: Sequence[Feature]) -> pd.DataFrame:
    """Read a file of rules.

    Args:
        file: A table with the columns of `as_file_table`.
        features: The model's features.

    Returns:
        A table as from `to_table`, with a row for each feature that the file names.
    """
    # The ends of a range may be categories, so the columns of numbers are read cell by cell.
    table = _read(file, features, text_columns=COLUMNS)
    categories = {feature.name: feature.categories for feature in features}
    as_numbers = cache(lambda: _read(file, features, text_columns=TEXT_COLUMNS))
    for column in NUMBER_COLUMNS:
        for name, text in _filled(table[column]).items():
            at = Spellings(categories[name]).position(text) if column in _RANGE_COLUMNS else None
            if at is not None:
                table.at[name, column] = categories[name][at]
            elif len(values := {each for each in readings(text) if not np.isnan(each)}) == 1:
                table.at[name, column] = values.pop()
            else:  # such as 1.234 or n/a, which the rest of the file explains
                table.at[name, column] = as_numbers().at[name, column]
    return table


def _read(file: TableFile, features: Sequence[Feature], text_columns: list[str]) -> pd.DataFrame:
    saved = read_table(
        file,
        text_columns=["feature", *text_columns],
        like=pd.DataFrame(columns=NUMBER_COLUMNS, dtype=float),
        keep_totals=True,  # a feature called "total" may have the sum of the others' limits
    )
    return from_file_table(saved, features)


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
    categories = {feature.name: feature.categories for feature in features}
    for column in LIST_COLUMNS:
        table[column] = [
            cell and _split(str(cell), categories[name]) for name, cell in table[column].items()
        ]
    return table.assign(change=[category_key(way or FREELY) for way in table["change"]])


def _split(cell: str, categories: Sequence[Any]) -> list[str]:
    """The parts of `a | b`. A category that has the separator in its own name stays whole."""
    whole = sorted((str(each) for each in categories if _SEPARATOR in str(each)), key=len)
    part = "|".join([*map(re.escape, reversed(whole)), r"[^|]+"])
    return [text.strip() for text in re.findall(rf"\s*({part})\s*(?:\||$)", cell)]
