"""What the workbook library does not tell about a zipped workbook: its size and per cent cells."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from cfx_core.errors import InputError
from cfx_core.tables import limits

_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_BUILT_IN_PER_CENT = {"9", "10"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # a % in here is shown, but scales nothing


def require_modest_size(archive: ZipFile) -> None:
    if sum(part.file_size for part in archive.infolist()) > limits.UNZIPPED_BYTES:
        raise InputError(
            f"The workbook unzips to more than {limits.UNZIPPED_BYTES // 2**20} MB. "
            "Save the table as CSV, or use a part of it."
        )
    # A sheet is loaded as a full rectangle, so one far-off cell could use up all memory.
    for name in archive.namelist():
        with archive.open(name) as part:
            last = _LAST_CELL.search(part.read(4096))
        if last and (_column(last[1]) + 1) * int(last[2]) > limits.CELLS:
            raise InputError(
                f"A sheet reaches to cell {(last[1] + last[2]).decode()}, which makes more than "
                f"{limits.CELLS:,} cells. Copy the table, or a part of it, to a new workbook."
            )


def per_cent_cells(archive: ZipFile, sheet: str) -> dict[int, list[int]]:
    """For each row, counted from 1, the columns, from 0, that show 0.12 as 12%."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = _xml(archive, "styles.xml")
    formats = _BUILT_IN_PER_CENT | {
        custom.attrib["numFmtId"]
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in _LITERAL.sub("", custom.attrib["formatCode"])
    }
    wanted = [
        b"%d" % number
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in formats
    ]
    cells = defaultdict(list)
    if wanted:
        styled = re.compile(rb'c r="([A-Z]+)(\d+)"[^<>]*? s="(?:%b)"' % b"|".join(wanted))
        for cell in styled.finditer(archive.read(_sheet_part(archive, sheet))):
            cells[int(cell[2])].append(_column(cell[1]))
    return cells


def _sheet_part(archive: ZipFile, name: str) -> str:
    sheets = _xml(archive, "workbook.xml").iterfind("{*}sheets/{*}sheet")
    about = {sheet.get("name"): sheet.attrib for sheet in sheets}[name]
    link = next(value for key, value in about.items() if key.endswith("}id"))
    links = {to.get("Id"): to.attrib["Target"] for to in _xml(archive, "_rels/workbook.xml.rels")}
    return "xl/" + links[link].removeprefix("/xl/")


def _xml(archive: ZipFile, name: str) -> Element:
    return fromstring(archive.read(f"xl/{name}"))


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])) - 1
