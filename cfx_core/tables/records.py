"""Names a table's records as their owner would: by their id, or by their row in the file."""

import re
from collections.abc import Collection, Hashable, Sequence

import numpy as np
import pandas as pd

from cfx_core.tables.dates import is_date_column
from cfx_core.tables.spelling import name_words

_FIRST_ROW = 2  # below one row of column names
_ID_WORDS = {"id", "uuid", "guid", "identifier"}
_LAST_ID_WORDS = {"no", "nr", "number", "ref", "reference", "code", "key", "name", "email"}
_NUMBER_SIGN = re.compile(r"#\s*$")


def remember_rows(table: pd.DataFrame, rows: Sequence[int]) -> None:
    """Note in `table` which row of its file each record is, unless they are simply 2, 3, 4..."""
    above = np.asarray(rows) - np.arange(len(rows)) - _FIRST_ROW
    jumps = np.diff(above, prepend=0)
    if jumps.any():
        # As text, because pandas copies `attrs` item by item in every operation.
        table.attrs["skipped_rows"] = " ".join(f"{at}:{jumps[at]}" for at in np.flatnonzero(jumps))


def row_numbers(records: pd.DataFrame) -> list[int]:
    """Each record's row in its sheet or file, where titles and blank rows count too.

    Args:
        records: A table from `read_table`, or some of its rows. Any other table is numbered as if
            it were saved below one row of column names.

    Returns:
        The numbers, in the records' order.
    """
    labels = records.index
    is_as_read = labels.dtype.kind == "i" and labels.is_unique and (labels >= 0).all()
    positions = labels.to_numpy() if is_as_read else np.arange(len(records))
    pairs = [each.split(":") for each in records.attrs.get("skipped_rows", "0:0").split()]
    starts, jumps = np.array(pairs, int).T
    skipped = np.append(0, jumps.cumsum())[np.searchsorted(starts, positions, side="right")]
    return (positions + skipped + _FIRST_ROW).tolist()


def id_column(records: pd.DataFrame, features: Collection[Hashable] = ()) -> Hashable | None:
    """The column that identifies each record, if there is one.

    Args:
        records: The table.
        features: Columns that are known to be no ids, such as a model's features and outcome.

    Returns:
        The likeliest column that is nearly always filled and seldom repeats, or None.
    """
    likelihoods = {
        name: _likelihood(name, column, is_first=at == 0)
        for at, (name, column) in enumerate(records.items())
        if name not in features and column.nunique() >= 0.75 * len(records)
    }
    best = max(likelihoods, key=likelihoods.__getitem__, default=None)
    return best if likelihoods.get(best) else None


def _likelihood(name: Hashable, column: pd.Series, is_first: bool) -> int:
    """Ids rank above names and references, and those above a first column of other text."""
    words = name_words(name)
    if _ID_WORDS.intersection(words):
        return 3
    if _LAST_ID_WORDS.intersection(words[-1:]) or _NUMBER_SIGN.search(str(name)):
        return 2
    is_text = column.dtype.kind == "O" and not is_date_column(column.dropna())
    return int(is_first and is_text and column.is_unique)
