"""Reads a platform's report, or any table of ads, into a row for each ad."""

import math
import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cfx_core import guards
from cfx_core.ads.exports.columns import NUMBER_ROLES, ROLES, TEXT_ROLES, Columns, guess_columns
from cfx_core.errors import InputError, listing
from cfx_core.tables import parse_number, read_table, reader_notes
from cfx_core.tables.reader import TableFile
from cfx_core.tables.spelling import NO_VALUE
from cfx_core.text import counted

GOOGLE_CHARACTERS = 30
SYNTHETIC = "synthetic-"
"""Starts the names of the campaigns or the pages in CFX's own sample files."""

_COUNTS = ["impressions", "clicks", "conversions"]
_EMPTY_CELL = "--"
_INSERTION = re.compile(r"\{(?:keyword|location|customizer)[^{}:]*:([^{}]*)\}", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Report:
    """A team's ads.

    Attributes:
        ads: A row for each ad: `headlines` (a tuple); `text`, `campaign`, `group`, `address` and
            `page` (text, maybe empty); `impressions`, `clicks`, `conversions` and `dwell time`
            (NaN if unknown).
        notes: Sentences on what was left out, joined or assumed.
        most_characters: The platform's limit on a headline, if the report shows which it is.
    """

    ads: pd.DataFrame
    notes: tuple[str, ...] = ()
    most_characters: int | None = None

    @property
    def is_synthetic(self) -> bool:
        """Whether it is one of CFX's sample files."""
        return any(self.ads[role].str.startswith(SYNTHETIC).all() for role in ("campaign", "page"))


class MeasuredPage(dict[str, float]):
    """A landing page's features, with the `elements` behind each count, which raters are shown."""

    def __init__(self, features: dict[str, float], elements: dict[str, list[str]]) -> None:
        super().__init__(features)
        self.elements = elements


def read_headers(file: TableFile) -> list[str]:
    """The names of the columns in a report's `file`."""
    return list(_read(file, ["title", "headline"], []))


def read_report(file: TableFile, columns: Columns | None = None) -> Report:
    """Read a report as it was downloaded.

    Args:
        file: Anything that `read_table` reads. Only a column of titles is needed.
        columns: What the columns hold. Any role that is left out is guessed.

    Returns:
        Its ads. Rows with counts for the same ad, such as one for each day, are added up.
    """
    columns = dict(columns or {})
    if set(columns) != set(ROLES):
        taken = {name for names in columns.values() for name in names}
        columns = guess_columns(name for name in read_headers(file) if name not in taken) | columns
    table = _read(
        file,
        [name for role in TEXT_ROLES for name in columns[role]],
        [name for role in _COUNTS for name in columns[role]],
    )
    _check_columns(table, columns)
    notes = reader_notes(table)
    ads = _by_role(table, columns)
    if columns["click rate"] and columns["impressions"] and not columns["clicks"]:
        ads["clicks"] = ads["impressions"] * _click_rates(table, columns["click rate"][0], notes)
    if ads[_COUNTS].notna().any(axis=None):
        ads = _one_row_each(ads, notes)
    if not ads["headlines"].map(len).any():
        raise InputError(f"The column {listing(columns['title'], most=3)} has no titles.")
    guards.ADS.check(len(ads))
    guards.HEADLINES.check(len(distinct_headlines(ads)))
    return Report(ads, tuple(notes), _platforms_limit(ads, columns))


def distinct_headlines(ads: pd.DataFrame) -> list[str]:
    """Every headline in the `ads` of a `Report`, once each."""
    return ads["headlines"].explode().dropna().unique().tolist()


def _read(file: TableFile, texts: list[str], numbers: list[str]) -> pd.DataFrame:
    """With `like`, a cell such as "< 10%" in a column that is not needed stops nothing."""
    table = read_table(file, text_columns=texts, like=pd.DataFrame(columns=numbers, dtype=float))
    guards.REPORT_ROWS.check(len(table))
    return table


def _check_columns(table: pd.DataFrame, columns: Columns) -> None:
    chosen = [name for names in columns.values() for name in names]
    if lacking := [name for name in chosen if name not in table]:
        raise InputError(f"The table has no column called {listing(lacking)}.")
    if not columns["title"]:
        raise InputError(
            f"No column of titles was found among {listing(list(table), most=8)}. Choose the "
            "column, or download the report again with its headlines."
        )
    if twice := [name for name in chosen if chosen.count(name) > 1]:
        raise InputError(f"The column '{twice[0]}' is chosen twice. It can hold only one thing.")


def _by_role(table: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    ads = pd.DataFrame(index=table.index)
    for role in TEXT_ROLES:
        cells = table[list(columns[role])].fillna("").to_numpy().tolist()
        filled = [[cell for cell in row if cell not in ("", _EMPTY_CELL)] for row in cells]
        if role == "title":
            ads["headlines"] = [tuple(dict.fromkeys(map(_as_shown, row))) for row in filled]
        else:
            ads[role] = [" ".join(row) for row in filled]
    for role in (*_COUNTS, "dwell time"):
        ads[role] = _numbers(table[columns[role][0]], role) if columns[role] else math.nan
    return ads


def _as_shown(headline: str) -> str:
    """Google shows "{KeyWord:Walking boots}" as the search words, or else as "Walking boots"."""
    return _INSERTION.sub(r"\1", headline)


def _numbers(column: pd.Series, role: str) -> pd.Series:
    numbers = {cell: _number(cell, role == "dwell time") for cell in column.dropna().unique()}
    for cell, number in numbers.items():
        if number is None or number < 0 or math.isinf(number):
            raise InputError(
                f"Ad {column.eq(cell).argmax() + 1} has '{cell}' for '{column.name}', which is no "
                "number from 0 up."
            )
    return column.map(numbers).astype(float)


def _number(cell: Any, is_duration: bool) -> float | None:
    """A cell as a number, or None. A duration such as 62 s, 1:02 or 00:01:02 gives seconds."""
    if not isinstance(cell, str):
        return cell
    if cell.lower() in NO_VALUE:
        return math.nan
    number = parse_number(cell)
    if number is None and is_duration:
        duration = pd.to_timedelta(f"0:{cell}" if cell.count(":") == 1 else cell, errors="coerce")
        return None if pd.isna(duration) else duration.total_seconds()
    return number


def _click_rates(table: pd.DataFrame, name: str, notes: list[str]) -> pd.Series:
    rates = _numbers(table[name], "click rate")
    if name in table.attrs.get("percent_columns", ()) or "%" in name or rates.max() > 1:
        return rates / 100
    notes.append(f"Read '{name}' as shares, where 0.02 is 2%. If it is in per cent, add % signs.")
    return rates


def _one_row_each(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    has_title = rows["headlines"].map(len) > 0
    if untitled := int((~has_title).sum()):
        notes.append(f"Left out {counted(untitled, 'row')} with no headline.")
    rows = rows[has_title]
    visits = rows["clicks"].fillna(1).where(rows["dwell time"].notna())
    parts = rows.assign(visits=visits, **{"dwell time": rows["dwell time"] * visits})
    same_ad = [name for name in rows if name not in NUMBER_ROLES]
    ads = parts.groupby(same_ad, sort=False).sum(min_count=1).reset_index()
    ads["dwell time"] /= ads.pop("visits")
    if len(ads) < len(rows):
        notes.append(f"Added up {len(rows):,} rows to {counted(len(ads), 'ad')}.")
    return ads


def _platforms_limit(ads: pd.DataFrame, columns: Columns) -> int | None:
    """Google numbers its headlines, and keeps them short."""
    is_numbered = columns["title"][0][-1].isdigit()
    fits = ads["headlines"].explode().dropna().str.len() <= GOOGLE_CHARACTERS
    return GOOGLE_CHARACTERS if is_numbered and fits.mean() >= 0.9 else None
