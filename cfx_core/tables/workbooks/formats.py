"""The formatting that changes what a cell means: per cent formats and merged cells."""

import re
from dataclasses import dataclass, field

PerCentCells = dict[int, list[int]]
"""For each row, counted from 1, the columns, from 0."""

_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # a % in here is shown, but scales nothing

MergedRange = tuple[tuple[int, int], tuple[int, int]]
"""The (row, column) of its first and its last cell, counted from 0."""


@dataclass
class Formatting:
    """The per cent cells and the merged cells of one sheet."""

    per_cent: PerCentCells = field(default_factory=dict)
    merged: list[MergedRange] | None = None  # None leaves it to calamine to find them


def is_per_cent(number_format: str) -> bool:
    """Whether a spreadsheet's `number_format` shows 0.12 as 12%."""
    return "%" in _LITERAL.sub("", number_format)
