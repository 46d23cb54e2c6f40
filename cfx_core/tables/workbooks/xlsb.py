"""The size, per cent cells and merged cells of a sheet of a binary Excel workbook ([MS-XLSB])."""

from collections import defaultdict
from collections.abc import Iterator
from struct import unpack_from
from zipfile import ZipFile

from cfx_core import guards
from cfx_core.tables.workbooks.formats import Formatting, is_per_cent
from cfx_core.tables.workbooks.xlsx import BUILT_IN_PER_CENT, linked_part

CONTENT = "xl/workbook.bin"
_STYLES = "xl/styles.bin"
# Kinds of record.
_ROW, _FORMAT, _STYLE, _SHEET, _MERGED, _BEFORE_CELL_STYLES = 0, 44, 47, 156, 176, 617
_FILLED_CELLS = {*range(2, 12), 62}


def survey(archive: ZipFile, sheet: str) -> Formatting:
    """The formatting of `sheet` in the workbook `archive`. Refuses a sheet that is too large."""
    styles, cells = _per_cent_styles(archive), defaultdict(list)
    merged = []
    row = rows = columns = 0
    for kind, body in _records(archive.read(_sheet_part(archive, sheet))):
        if kind == _ROW:
            row = unpack_from("<I", body)[0] + 1
        elif kind == _MERGED:
            top, bottom, left, right = unpack_from("<4I", body)
            merged.append(((top, left), (bottom, right)))
        elif kind in _FILLED_CELLS:
            column, style = unpack_from("<IH", body)
            if row > rows or column >= columns:
                rows, columns = max(rows, row), max(columns, column + 1)
                guards.check_sheet_area(rows, columns)
            if style in styles:
                cells[row].append(column)
    return Formatting(cells, merged)


def _per_cent_styles(archive: ZipFile) -> set[int]:
    if _STYLES not in archive.namelist():
        return set()
    formats = {int(number) for number in BUILT_IN_PER_CENT}
    format_of_style: list[int] = []
    for kind, body in _records(archive.read(_STYLES)):
        if kind == _FORMAT and is_per_cent(_text(body, 2)[0]):
            formats.add(unpack_from("<H", body)[0])
        elif kind == _BEFORE_CELL_STYLES:
            format_of_style.clear()  # those so far were named styles, which cells do not count
        elif kind == _STYLE:
            format_of_style.append(unpack_from("<H", body, 2)[0])
    return {style for style, number in enumerate(format_of_style) if number in formats}


def _sheet_part(archive: ZipFile, name: str) -> str:
    links = {}
    for kind, body in _records(archive.read(CONTENT)):
        if kind == _SHEET:
            link, end = _text(body, 8)
            links[_text(body, end)[0]] = link
    return linked_part(archive, "workbook.bin", links[name])


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(part):
        kind, at = _number(part, at)
        size, at = _number(part, at)
        yield kind, part[at : at + size]
        at += size


def _number(part: bytes, at: int) -> tuple[int, int]:
    """A number of up to four bytes, seven bits in each, and where it ends."""
    number = 0
    for shift in (0, 7, 14, 21):
        number |= (part[at] & 127) << shift
        at += 1
        if part[at - 1] < 128:
            break
    return number, at


def _text(body: bytes, at: int) -> tuple[str, int]:
    """A text after its length, and where it ends."""
    end = at + 4 + 2 * unpack_from("<I", body, at)[0]
    return body[at + 4 : end].decode("utf-16-le"), end
