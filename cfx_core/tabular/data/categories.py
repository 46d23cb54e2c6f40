"""Finds which known category a value means, however a file or a person has spelt it."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.errors import InputError, listing
from cfx_core.tables import category_key, parse_number
from cfx_core.tables.spelling import NO_VALUE

_SWITCHES = {"yes": "1", "no": "0", "1": "yes", "0": "no"}


class Spellings:
    def __init__(self, categories: Sequence[Any]) -> None:
        self._as_written = {category: at for at, category in enumerate(categories)}

    def position(self, value: Any) -> int | None:
        if value in self._as_written:
            return self._as_written[value]
        return self._by_key.get(category_key(value), self._by_number.get(parse_number(str(value))))

    @cached_property
    def _by_key(self) -> dict[str, int]:
        keys = {at: category_key(category) for category, at in self._as_written.items()}
        uses = Counter(keys.values())
        # Beside AA and aa, nothing says which of them aA means.
        own = {key: at for at, key in keys.items() if uses[key] == 1}
        # Yes and no may be written 1 and 0, and the other way round.
        if own.keys() <= _SWITCHES.keys():
            return {_SWITCHES[key]: at for key, at in own.items()} | own
        return own

    @cached_property
    def _by_number(self) -> dict[float | None, int]:
        """So that "01" is 1 and 10 is "10%", where every category is a number of its own."""
        numbers = {parse_number(str(category)): at for category, at in self._as_written.items()}
        return numbers if None not in numbers and len(numbers) == len(self._as_written) else {}


def means_empty(value: Any) -> bool:
    """Whether pandas, with which most models' tables were read, might take this for no value."""
    return isinstance(value, str) and value.strip().lower() in NO_VALUE


def respelt(column: pd.Series, known: Sequence[Any]) -> pd.Series:
    """`column` in the spellings of a model's `known` categories.

    An encoder would quietly take any other spelling for a category that it has never seen.
    """
    filled = [each for each in known if pd.notna(each)]
    spellings, values = Spellings(filled), column.dropna().unique()
    found = {value: spellings.position(value) for value in values}
    if filled and found and all(at is None for at in found.values()):
        raise InputError(
            f"In the table, '{column.name}' holds {listing(values)}, but the model knows "
            f"{listing(filled)}."
        )
    empty = next((each for each in known if pd.isna(each)), np.nan)
    others = {value: empty if means_empty(value) else value for value in values}
    new = {value: others[value] if at is None else filled[at] for value, at in found.items()}
    if all(new[value] == value for value in values):
        return column
    cells = [empty if pd.isna(value) else new[value] for value in column]
    return pd.Series(cells, column.index, object, column.name)


def with_booleans(table: pd.DataFrame) -> pd.DataFrame:
    """`table` with its columns of the words True and False as booleans."""
    table = table.copy(deep=False)
    for name, column in table.select_dtypes("str").items():
        words = column.drop_duplicates().str.lower()
        if words.isin(["true", "false"]).all():
            table[name] = column.str.lower() == "true"
    return table
