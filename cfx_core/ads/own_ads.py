"""A team's own ads: a table with their dwell times, and a zip of their landing pages."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from cfx_core import guards
from cfx_core.ads.features import Ad, Reading, feature_table, read_ad
from cfx_core.ads.landing.reader import decode_page
from cfx_core.ads.model import AdModel, fit_bundle
from cfx_core.ads.synthetic import SAMPLE_PREFIX
from cfx_core.errors import InputError, listing
from cfx_core.jobs import Progress, no_progress
from cfx_core.tables import category_key, parse_number, read_table
from cfx_core.tables.reader import TableFile
from cfx_core.tables.spelling import NO_VALUE, name_key

NEEDED, OPTIONAL = ("title", "text", "page", "dwell time"), ("past dwell time", "past bounce rate")
_HEADERS = {
    "title": r"(ad)?(title|headline|heading)",
    "text": r"(ad|body|primary)?(text|body|description|copy)",
    "page": r"(landing|html)?(page)?(file)?(name)?",
    "dwell time": r"(median|mean|average|avg\.?)?(dwell(time)?|timeonpage)",
    "past dwell time": r"(past|previous|historical)dwell(time)?",
    "past bounce rate": r"(past|previous|historical)bounce(rate)?",
}
_TEXTS = ("title", "text", "page")
_READING_SHARE = 0.6  # of the progress bar
_DAMAGED_ZIP = "The zip file is damaged, has a password, or is no zip file."


def guess_columns(table: pd.DataFrame) -> dict[str, Hashable | None]:
    """Guess what each column holds from its header, ignoring a unit in brackets.

    Args:
        table: A team's table of ads.

    Returns:
        Each role of `NEEDED` and `OPTIONAL` -> its column, or None.
    """
    keys = {name: re.sub(r"\(.*\)|\[.*\]|-", "", name_key(name)) for name in table}
    return {
        role: next((name for name, key in keys.items() if key and re.fullmatch(words, key)), None)
        for role, words in _HEADERS.items()
    }


def train_on_ads(
    table: TableFile,
    pages: bytes,
    columns: Mapping[str, Hashable | None],
    *,
    progress: Progress = no_progress,
) -> AdModel:
    """Train the talk's model on a team's own ads.

    Args:
        table: A file with a row for each ad. Rows without a dwell time are left out.
        pages: A zip file of their landing pages.
        columns: Each role of `NEEDED` and `OPTIONAL` -> its column, as from `guess_columns`.
        progress: Called with the share done and a description.

    Returns:
        The trained model.
    """
    ads = _by_role(read_table(table, text_columns=map(columns.get, _TEXTS)), columns)
    features = feature_table(_read_all(ads, _Pages(pages), progress))
    rows = ads.rename(columns={"text": "body"}).reset_index(drop=True).join(features)
    bundle = fit_bundle(rows, lambda share, doing: progress(_READING_SHARE + share * 0.35, doing))
    is_sample = ads["page"].str.startswith(SAMPLE_PREFIX).all()
    return AdModel(replace(bundle, is_synthetic=bool(is_sample)))


def _by_role(table: pd.DataFrame, columns: Mapping[str, Hashable | None]) -> pd.DataFrame:
    guards.ADS.check(len(table))
    if missing := [role for role in NEEDED if columns.get(role) not in table]:
        raise InputError(f"The table needs a column for the {listing(missing)} of each ad.")
    chosen = {role: name for role, name in columns.items() if name is not None}
    if len(set(chosen.values())) < len(chosen):
        raise InputError("One column is chosen twice. Each needs a column of its own.")
    ads = pd.DataFrame({role: table[name] for role, name in chosen.items()})
    ads = ads.reindex(columns=[*NEEDED, *OPTIONAL]).set_axis(range(1, len(table) + 1))
    ads = ads.fillna(dict.fromkeys(_TEXTS, ""))
    for role in ("dwell time", *OPTIONAL):
        ads[role] = [_number(cell, chosen.get(role), row) for row, cell in ads[role].items()]
    if ads["past bounce rate"].max() <= 1:  # shares, not per cent
        ads["past bounce rate"] *= 100
    return ads.dropna(subset="dwell time")


def _number(cell: Any, column: Hashable, row: Hashable) -> float:
    """A cell as a number. A duration such as 62 s, 1m 2s, 1:02 or 00:01:02 gives seconds."""
    if pd.isna(cell) or str(cell).lower() in NO_VALUE:
        return float("nan")
    number = parse_number(cell) if isinstance(cell, str) else cell
    if number is None:
        duration = pd.to_timedelta(f"0:{cell}" if cell.count(":") == 1 else cell, errors="coerce")
        number = duration.total_seconds()
    if not number >= 0:
        raise InputError(f"Ad {row} has '{cell}' for '{column}', which is no number from 0 up.")
    return float(number)


def _read_all(ads: pd.DataFrame, pages: "_Pages", progress: Progress) -> Iterator[Reading]:
    if lacking := [name for name in ads["page"].unique() if not pages.matches(name)]:
        raise InputError(f"The zip file has no page called {listing(lacking, most=5)}.")
    for done, (row, title, text, page, _, *history) in enumerate(ads.itertuples()):
        progress(_READING_SHARE * done / len(ads), f"Reading ad {done + 1:,} of {len(ads):,}")
        try:
            yield read_ad(Ad(title, text, pages.read(page), *history))
        except InputError as error:
            raise InputError(f"Ad {row}, with the page '{page}': {error}") from None


class _Pages:
    """Finds a page in a zip file by name. Folders, letter case and `.html` may be left out."""

    def __init__(self, data: bytes) -> None:
        with guards.refuse_if_damaged(_DAMAGED_ZIP):
            self._archive = guards.open_zip(io.BytesIO(data), guards.UNZIPPED_PAGES)
        self._by_ending: dict[tuple[str, ...], list[zipfile.ZipInfo]] = defaultdict(list)
        for entry in self._archive.infolist():
            if not entry.is_dir() and not entry.filename.startswith("__MACOSX/"):
                parts = _path_parts(_entry_name(entry))
                for start in range(len(parts)):
                    self._by_ending[parts[start:]].append(entry)

    def matches(self, name: str) -> list[zipfile.ZipInfo]:
        return self._by_ending.get(_path_parts(name), [])

    def read(self, name: str) -> str:
        entry, *others = self.matches(name)
        if others:
            paths = listing([entry.filename, others[0].filename])
            raise InputError(f"It could be either of {paths}. Give its folder in the table too.")
        with guards.refuse_if_damaged(_DAMAGED_ZIP), self._archive.open(entry) as file:
            html = decode_page(guards.read_bytes(file, guards.LANDING_PAGE))
        if not html.strip():
            raise InputError("The page is empty.")
        return html


def _entry_name(entry: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so."""
    with suppress(UnicodeError):
        return entry.filename.encode("cp437").decode()
    return entry.filename


def _path_parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(re.sub(r"\.html?$", "", category_key(path.replace("\\", "/")))).parts
