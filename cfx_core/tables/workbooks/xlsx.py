"""The size and the per cent cells of a sheet of an .xlsx workbook."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from cfx_core.tables import limits
from cfx_core.tables.workbooks.formats import PerCentCells, is_per_cent

# A sheet's stated size may be missing, and it counts cells that have only a colour or a border.
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
BUILT_IN_PER_CENT = {"9", "10"}


def survey(archive: ZipFile, sheet: str) -> PerCentCells:
    content = archive.read(_sheet_part(archive, sheet))
    last_rows = {cell[1]: cell[2] for cell in _FILLED_CELL.finditer(content)}
    if last_rows:
        rows, last_column = max(map(int, last_rows.values())), max(map(_column, last_rows))
        limits.require_modest_area(rows, last_column + 1)
    cells = defaultdict(list)
    if styles := _per_cent_styles(archive):
        styled = re.compile(rb'c r="([A-Z]+)(\d+)"[^<>]*? s="(?:%b)"' % b"|".join(styles))
        for cell in styled.finditer(content):
            cells[int(cell[2])].append(_column(cell[1]))
    return cells


def _per_cent_styles(archive: ZipFile) -> list[bytes]:
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = _xml(archive, "styles.xml")
    formats = BUILT_IN_PER_CENT | {
        custom.attrib["numFmtId"]
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
        if is_per_cent(custom.attrib["formatCode"])
    }
    return [
        b"%d" % number
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in formats
    ]


def _sheet_part(archive: ZipFile, name: str) -> str:
    sheets = _xml(archive, "workbook.xml").iterfind("{*}sheets/{*}sheet")
    about = {sheet.get("name"): sheet.attrib for sheet in sheets}[name]
    link = next(value for key, value in about.items() if key.endswith("}id"))
    return linked_part(archive, "workbook.xml", link)


def linked_part(archive: ZipFile, origin: str, link: str) -> str:
    links = {to.get("Id"): to.attrib["Target"] for to in _xml(archive, f"_rels/{origin}.rels")}
    return "xl/" + links[link].removeprefix("/").removeprefix("xl/")


def _xml(archive: ZipFile, name: str) -> Element:
    return fromstring(archive.read(f"xl/{name}"))


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])) - 1
