"""The size and the per cent cells of a sheet of an .xlsx workbook."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, fromstring
from xml.parsers.expat import ParserCreate
from zipfile import ZipFile

from cfx_core import guards
from cfx_core.tables.workbooks.formats import Formatting, PerCentCells, is_per_cent

# A sheet's stated size may be missing, and it counts cells that have only a colour or a border.
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_UNUSUAL_CELL = re.compile(rb'[<:]c(?! r="[A-Z])[\s/>]')
_ADDRESS = re.compile(r"([A-Z]+)(\d+)")
BUILT_IN_PER_CENT = {"9", "10"}


def survey(archive: ZipFile, sheet: str) -> Formatting:
    """The formatting of `sheet` in the workbook `archive`. Refuses a sheet that is too large."""
    content = archive.read(_sheet_part(archive, sheet))
    styles = _per_cent_styles(archive)
    scan = _scan_any_cells if _UNUSUAL_CELL.search(content) else _scan_usual_cells
    # To find merged cells, calamine reads the whole sheet a second time.
    return Formatting(scan(content, styles), merged=None if b"mergeCell" in content else [])


def _scan_usual_cells(content: bytes, styles: list[bytes]) -> PerCentCells:
    """For cells that start with their address, as Excel's do. Far quicker than parsing the XML."""
    last_rows = {cell[1]: cell[2] for cell in _FILLED_CELL.finditer(content)}
    if last_rows:
        rows, last_column = max(map(int, last_rows.values())), max(map(_column, last_rows))
        guards.check_sheet_area(rows, last_column + 1)
    cells = defaultdict(list)
    if styles:
        styled = re.compile(rb'c r="([A-Z]+)(\d+)"[^<>]*?\ss="(?:%b)"' % b"|".join(styles))
        for cell in styled.finditer(content):
            cells[int(cell[2])].append(_column(cell[1]))
    return cells


def _scan_any_cells(content: bytes, styles: list[bytes]) -> PerCentCells:
    scanner, parser = _SheetScanner({style.decode() for style in styles}), ParserCreate()
    parser.StartElementHandler = scanner.visit
    parser.Parse(content, True)
    return scanner.per_cent


class _SheetScanner:
    """Tracks the position while the XML is parsed. A cell with no address follows the last."""

    def __init__(self, per_cent_styles: set[str]) -> None:
        self.per_cent: PerCentCells = defaultdict(list)
        self._per_cent_styles, self._style = per_cent_styles, "0"
        self._row, self._column = 0, -1
        self._height = self._width = 0

    def visit(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), -1
        elif tag == "c":
            self._style, self._column = attributes.get("s", "0"), self._column + 1
            if address := _ADDRESS.fullmatch(attributes.get("r", "").upper()):
                self._row, self._column = int(address[2]), _column(address[1].encode())
        elif tag in ("v", "is"):  # the cell's value, or its text
            self._height = max(self._height, self._row)
            self._width = max(self._width, self._column + 1)
            guards.check_sheet_area(self._height, self._width)
            if self._style in self._per_cent_styles:
                self.per_cent[self._row].append(self._column)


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
    attributes = {sheet.get("name"): sheet.attrib for sheet in sheets}[name]
    link = next(value for key, value in attributes.items() if key.endswith("}id"))
    return linked_part(archive, "workbook.xml", link)


def linked_part(archive: ZipFile, origin: str, link: str) -> str:
    """The path in `archive` of the part that `origin` refers to by the id `link`."""
    links = {to.get("Id"): to.attrib["Target"] for to in _xml(archive, f"_rels/{origin}.rels")}
    return "xl/" + links[link].removeprefix("/").removeprefix("xl/")


def _xml(archive: ZipFile, name: str) -> Element:
    return fromstring(archive.read(f"xl/{name}"))


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])) - 1
