"""Reads an edge list: any table that CFX reads, also without column names or as SNAP writes it."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import pandas as pd

from cfx_core.errors import InputError, listing
from cfx_core.graph.io.from_tables import END_COLUMNS, find_ends
from cfx_core.graph.io.names import match_ids
from cfx_core.tables import delimited, reader_notes
from cfx_core.tables.columns import Kind
from cfx_core.tables.layout import HEAD_ROWS, FileRow, find_table
from cfx_core.tables.numbers import is_number
from cfx_core.tables.reader import (
    TableFile,
    decoded,
    file_content,
    read_cells,
    source_name,
    split_sheet,
)
from cfx_core.tables.spelling import name_key
from cfx_core.tables.workbooks import sheets

_END_NAMES = {name for pair in END_COLUMNS for name in pair}
_MARKED_LINE = re.compile(r"(?<![^\r\n])[#%][^\r\n]*")
_SEPARATOR = re.compile(r"[\t;,|]")
_NETWORKX_ATTRIBUTES = re.compile(r" \{('[^\r\n]*)?\}(?![^\r\n])")  # as in: 0 1 {'weight': 4}


def read_edge_list(file: TableFile, node_ids: pd.Index) -> tuple[pd.DataFrame, list[str]]:
    """Read an edge list.

    Args:
        file: A path or an open file.
        node_ids: What the node list calls its nodes, or nothing if there is no node list. This
            tells a first edge from column names, and a node called "#news" from a comment.

    Returns:
        The table as text, with the two ends in its first columns, and notes for the user.
    """
    rows, notes = _rows(file, node_ids)
    head = list(islice((row for row in rows if row.filled), HEAD_ROWS))
    first = next((row for row in head if len(row.filled) > 1), None)
    has_usual_names = any(_names_the_ends(row.cells) for row in head)
    if first and not has_usual_names and _is_edge(first, head, node_ids):
        others = [f"column {at}" for at in range(3, len(first.filled) + 1)]
        padding = [""] * first.cells.index(next(filter(str.strip, first.cells)))
        head = [FileRow(0, [*padding, "source", "target", *others]), *head[head.index(first) :]]
        notes.append(f"The edge list has no column names, so row {first.line} is an edge too.")
    # The ends are ids, so a last edge 3,5 is never taken for the total of 1,2 and 2,3.
    end_names = _END_NAMES | set(map(name_key, first.filled[:2] if first else []))
    cells = find_table(chain(head, rows), _END_NAMES, id_columns=end_names)
    table = pd.DataFrame(read_cells(cells, lambda _: Kind.AS_TYPED, ","))
    names = [name for name in table if name != "row"]  # pandas and R put row numbers first
    if len(names) < 2:
        raise InputError("It needs two columns, such as source and target.")
    ends = find_ends(table)
    if ends is None:
        ends = names[:2]
        notes.append(f"The edges' ends are in the columns {listing(ends)}.")
    others = [name for name in names if name not in ends]
    return table[[*ends, *others]], notes + reader_notes(cells)


def _rows(file: TableFile, node_ids: pd.Index) -> tuple[Iterator[FileRow], list[str]]:
    """The file's rows without comments, and notes on what else is left out."""
    name, sheet = split_sheet(source_name(file))
    content = file_content(file, name)
    if isinstance(content, bytes) and sheets.is_workbook(content):
        return sheets.read_rows(content, sheet, _END_NAMES, None), []
    text = _without_comments(decoded(content), node_ids)
    plain = _NETWORKX_ATTRIBUTES.sub("", text) if " {" in text else text
    lines = list(filter(str.strip, plain.lstrip()[:10_000].splitlines()))
    if sum(bool(_SEPARATOR.search(line)) for line in lines) >= len(lines) / 2:
        return delimited.read_rows(text, _END_NAMES)[0], []
    notes = ["Edges count the same, whatever their attributes."] if " {'" in text else []
    rows, _ = delimited.read_rows(f"sep= \n{plain}", _END_NAMES)
    return (FileRow(row.line - 1, row.cells) for row in rows), notes


def _without_comments(text: str, node_ids: pd.Index) -> str:
    """Empty the lines that start with # or %, except edges of nodes such as "#news"."""
    if "#" not in text and "%" not in text:
        return text
    first_plain_line = re.search(r"(?<![^\r\n])[^#%\s]", text)
    top_ends = first_plain_line.start() if first_plain_line else 0

    def is_data(line: re.Match[str]) -> bool:
        cells = _SEPARATOR.split(line[0]) if _SEPARATOR.search(line[0]) else line[0].split()
        cells = [cell.strip() for cell in cells]
        if _names_the_ends(cells[1:]) and _SEPARATOR.search(line[0]):
            return True  # column names, of which the first is "#"
        if cells[0] in node_ids:
            return True
        if len(cells) < 2 or not line[0][1].strip(" \t#%"):
            return False
        if len(node_ids):
            return cells[1] in node_ids
        return line.start() > top_ends or cells[1][:1] == cells[0][0]

    return _MARKED_LINE.sub(lambda line: line[0] if is_data(line) else "", text)


def _names_the_ends(cells: list[str]) -> bool:
    keys = set(map(name_key, cells))
    return any(keys.issuperset(pair) for pair in END_COLUMNS)


def _is_edge(row: FileRow, head: list[FileRow], node_ids: pd.Index) -> bool:
    """Whether the first row is an edge, rather than names such as "who" and "whom"."""
    ends = row.filled[:2]
    below = head[head.index(row) + 1 :]
    if any(len(other.filled) > len(row.filled) for other in below[:1]):
        return False  # a title, or names beside an unnamed column of row numbers
    if len(node_ids) and (match_ids(pd.Series(ends), node_ids) >= 0).all():
        return True
    ends_below = {end for other in below for end in other.filled[:2]}
    if all(map(is_number, ends)):
        return all(map(is_number, ends_below))  # pandas calls its columns 0 and 1
    return not len(node_ids) and not ends_below.isdisjoint(ends)
