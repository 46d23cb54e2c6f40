"""Number formats that show 0.12 as 12%."""

import re

PerCentCells = dict[int, list[int]]
"""For each row, counted from 1, the columns, from 0."""

_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # a % in here is shown, but scales nothing


def is_per_cent(number_format: str) -> bool:
    return "%" in _LITERAL.sub("", number_format)
