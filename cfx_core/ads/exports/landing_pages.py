"""The landing pages of a report's ads, from a zip file."""

import io
import re
import zipfile
from collections import defaultdict
from contextlib import suppress
from pathlib import PurePosixPath

from cfx_core import guards
from cfx_core.ads.exports.report import MeasuredPage, Report
from cfx_core.ads.landing.features import page_features
from cfx_core.ads.landing.reader import decode_page, read_page
from cfx_core.errors import InputError, listing
from cfx_core.jobs import Progress, no_progress
from cfx_core.tables import category_key
from cfx_core.text import counted

_DAMAGED_ZIP = "The zip file is damaged, has a password, or is no zip file."
_ADDRESS = re.compile(r"https?://([^?#]*).*", re.IGNORECASE)


def read_pages(
    report: Report, zipped: bytes, progress: Progress = no_progress
) -> tuple[list[MeasuredPage | None], list[str]]:
    """Measure the page of each ad. One that several ads share is read once.

    Args:
        report: The ads. Each names its page's file, or else has an address that ends like it.
        zipped: A zip file of HTML pages.
        progress: Called with the share done and a description.

    Returns:
        Each ad's page, or None if it is unknown, and sentences on those that are.
    """
    files = _Files(zipped)
    names = report.ads["page"].where(report.ads["page"] != "", report.ads["address"])
    entries = {name: files.find(name) for name in names.unique() if name}
    if not entries:
        raise InputError("To use the pages, choose a column with their file names or addresses.")
    found = {name: entry for name, entry in entries.items() if entry}
    notes = []
    if lacking := [name for name in entries if name not in found]:
        notes.append(f"The zip file has no page called {listing(lacking, most=5)}.")
    if not found:
        raise InputError(notes[0])

    pages, problems = {}, []
    distinct = list(dict.fromkeys(found.values()))
    for done, entry in enumerate(distinct):
        progress(done / len(distinct), f"Reading page {done + 1:,} of {len(distinct):,}")
        content = files.read(entry)
        try:
            page = read_page(decode_page(content))
            pages[entry] = MeasuredPage(page_features(page), page.elements)
        except InputError as error:
            problems.append(f"'{_entry_name(entry)}': {error}")
    if problems:
        notes.append(f"Could not read {counted(len(problems), 'page')}, such as {problems[0]}")
    return [pages.get(found[name]) if name in found else None for name in names], notes


class _Files:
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

    def find(self, name: str) -> zipfile.ZipInfo | None:
        """The file called `name`. For an address, that which shares the longest ending with it."""
        address = _ADDRESS.fullmatch(name)
        parts = _path_parts(address[1] if address else name)
        endings = [parts[start:] for start in range(len(parts))] if address else [parts]
        entries = next(filter(None, map(self._by_ending.get, endings)), [])
        if len(entries) > 1:
            paths = listing([entry.filename for entry in entries[:2]])
            raise InputError(f"The page '{name}' could be either of {paths}. Give its folder too.")
        return entries[0] if entries else None

    def read(self, entry: zipfile.ZipInfo) -> bytes:
        """Its content, up to just past the limit on a page."""
        with guards.refuse_if_damaged(_DAMAGED_ZIP), self._archive.open(entry) as file:
            return file.read(guards.LANDING_PAGE.most + 1)


def _entry_name(entry: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so."""
    with suppress(UnicodeError):
        return entry.filename.encode("cp437").decode()
    return entry.filename


def _path_parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(re.sub(r"\.html?$", "", category_key(path.replace("\\", "/")))).parts
