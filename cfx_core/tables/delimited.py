"""Rows from CSV, TSV and other delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from cfx_core import guards
from cfx_core.errors import InputError
from cfx_core.tables.layout import HEAD_ROWS, FileRow
from cfx_core.tables.numbers import is_number
from cfx_core.tables.spelling import name_key

_SEPARATORS = "\t;,|"  # on a tie the earlier wins, being rarer inside values
_RARE_IN_TEXT = "\t|"  # so files with these separators are often written with no quoting
_NO_SEPARATOR = "\x1f"
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_HEAD_CHARACTERS = 2**20


def read_rows(text: str, known: set[str]) -> tuple[Iterator[FileRow], str]:
    """Split delimited text into rows.

    Args:
        text: The file's text.
        known: The `name_key` of each expected column, which helps to find the separator.

    Returns:
        The rows, and the separator between their cells.
    """
    if declared := _SEPARATOR_LINE.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _find_separator(text[:_HEAD_CHARACTERS], known)
    guards.CELLS.check(text.count(separator))
    guards.ROWS.check(max(map(text.count, "\r\n")) - 1)
    return _rows(text, separator), separator


def _rows(text: str, separator: str) -> Iterator[FileRow]:
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")
    may_have_stray_quotes = separator in _RARE_IN_TEXT and '"' in text
    split = _split_with_stray_quotes if may_have_stray_quotes else _split
    line = 0
    try:
        for line, cells in enumerate(split(_refuse_wide_lines(lines, separator), separator), 1):
            yield FileRow(line, cells)
    except csv.Error:
        raise InputError(
            f"Row {line + 1} has a quotation mark that is not closed at the end of its cell, or a "
            f"cell of over {csv.field_size_limit():,} characters. Correct that cell."
        ) from None


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    # Unless strict, a quote left open swallows the rows after it.
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _split_with_stray_quotes(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """Split lines, treating a quote as text if it would join two complete rows."""
    lines_of_row: list[str] = []

    def remember(line: str) -> str:
        lines_of_row.append(line)
        return line

    for cells in _split(map(remember, lines), separator):
        widths = {line.count(separator) + 1 for line in (lines_of_row[0], lines_of_row[-1])}
        if len(lines_of_row) > 1 and len(cells) > 1 and widths == {len(cells)}:
            yield from (line.rstrip("\n").split(separator) for line in lines_of_row)
        else:
            yield cells
        lines_of_row.clear()


def _refuse_wide_lines(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Refuse a line of too many cells early: split, it takes 20 times the memory."""
    in_one_cell = csv.field_size_limit()
    for line in lines:
        if len(line) > in_one_cell:
            guards.COLUMNS.check(line.count(separator) - in_one_cell)
        yield line


def _find_separator(head: str, known: set[str]) -> str:
    lines = list(islice(filter(str.strip, io.StringIO(head, newline=None)), HEAD_ROWS))
    if not lines or name_key(lines[0]) in known:
        return _NO_SEPARATOR
    scores = {separator: _even_rows(lines, separator) for separator in _SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else _NO_SEPARATOR


def _even_rows(lines: list[str], separator: str) -> int:
    """How many rows `separator` splits into the same number of cells; 0 if it makes no table."""
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return 0
    start = next((at for at, cells in enumerate(rows) if len(cells) > 1), None)
    if start is None or (start and is_number(separator.join(rows[start]).strip())):
        return 0  # one column, perhaps of numbers such as 1,5
    widths = Counter(len(cells) for cells in rows[start:] if len(cells) > 1)
    is_table = widths.total() > (len(rows) - start) / 2 and (widths.total() > 1 or not start)
    return max(widths.values()) if is_table else 0
