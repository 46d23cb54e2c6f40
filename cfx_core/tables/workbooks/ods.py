"""The size, the per cent cells and the merged cells of an OpenDocument workbook's sheets."""

from collections import defaultdict
from xml.parsers.expat import ParserCreate
from zipfile import ZipFile

from cfx_core import guards
from cfx_core.tables.workbooks.formats import Formatting, MergedRange, PerCentCells

CONTENT = "content.xml"


def survey(archive: ZipFile) -> dict[str, Formatting]:
    """Sheet name -> its formatting, for the workbook `archive`. Refuses one that is too large."""
    scanner, parser = _SheetScanner(), ParserCreate()
    parser.StartElementHandler = scanner.visit
    with archive.open(CONTENT) as content:
        parser.ParseFile(content)
    return scanner.sheets


class _SheetScanner:
    """Tracks the position while the XML is parsed. One tag may stand for many equal cells."""

    def __init__(self) -> None:
        self.sheets: dict[str, Formatting] = {}
        self._per_cent: PerCentCells = {}
        self._merged: list[MergedRange] = []
        self._rows = self._columns = range(0)
        self._earlier_rows = self._last_filled_row = self._width = 0

    def visit(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("table:table-cell", "table:covered-table-cell"):
            self._columns = _run_after(
                self._columns, attributes.get("table:number-columns-repeated")
            )
            if kind := attributes.get("office:value-type"):
                self._fill(kind)
                self._merge_down(int(attributes.get("table:number-rows-spanned", 1)))
        elif tag == "table:table-row":
            self._rows = _run_after(self._rows, attributes.get("table:number-rows-repeated"))
            self._columns = range(0)
        elif tag == "table:table":
            self._per_cent, self._merged = defaultdict(list), []
            self.sheets[attributes["table:name"]] = Formatting(self._per_cent, self._merged)
            self._earlier_rows += self._last_filled_row  # all sheets are loaded at once
            self._rows, self._last_filled_row = range(0), 0

    def _fill(self, kind: str) -> None:
        self._last_filled_row, self._width = self._rows.stop, max(self._width, self._columns.stop)
        guards.check_sheet_area(self._earlier_rows + self._last_filled_row, self._width)
        if kind == "percentage":
            for row in self._rows:
                self._per_cent[row + 1] += self._columns

    def _merge_down(self, rows: int) -> None:
        if rows > 1:
            top = self._rows.start
            self._merged += [((top, at), (top + rows - 1, at)) for at in self._columns]


def _run_after(run: range, repeats: str | None) -> range:
    return range(run.stop, run.stop + int(repeats or 1))
