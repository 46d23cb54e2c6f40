"""How a control's value is written in a link or as JSON, and checked when it is read back."""

from collections.abc import Callable, Iterable, Mapping
from math import isnan
from typing import Any

import numpy as np

Check = Callable[[Any], Any]
"""Turns what `as_text` or `as_json` wrote back into a value, or raises a ValueError."""

_LIST_SEPARATOR = "|"
PAIR_SEPARATOR = "-"


def as_text(value: Any) -> str:
    """`value` as a link spells it. A tuple, such as an edge, is spelt "3-4"."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return _LIST_SEPARATOR.join(map(as_text, value))
    if isinstance(value, tuple):
        return PAIR_SEPARATOR.join(map(as_text, value))
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)


def as_json(value: Any) -> Any:
    """`value` in JSON's own types. NaN becomes None, and a date or the like its text."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return {str(name): as_json(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    if value is None or (isinstance(value, float) and isnan(value)):
        return None
    return value if isinstance(value, str | int | float) else str(value)


def one_of(options: Iterable[Any]) -> Check:
    """A check that gives back the option that was written."""

    def check(written: Any) -> Any:
        text = as_text(written)
        for option in options:
            # The slider shows 1.0 and the talk 1.00, so a typed link may too.
            is_same_number = isinstance(option, float) and text and float(text) == option
            if is_same_number or text in (as_text(option), as_text(as_json(option))):
                return option
        raise ValueError(written)

    return check


def number(least: float, most: float) -> Check:
    """A check for a number from `least` to `most`, which must be whole if `least` is an int."""

    def check(written: Any) -> float:
        if not least <= (value := type(least)(as_text(written))) <= most:
            raise ValueError(written)
        return value

    return check


def optional(check: Check) -> Check:
    """`check`, for a control that may also be empty."""
    return lambda written: None if written in (None, "") else check(written)


def list_of(check: Check) -> Check:
    """A check for a list whose items each pass `check`. Repeats are dropped."""

    def check_all(written: Any) -> list:
        if not isinstance(written, list):
            text = as_text(written)
            written = text.split(_LIST_SEPARATOR) if text else []
        return list(dict.fromkeys(map(check, written)))

    return check_all


def dict_of(check: Check) -> Check:
    """A check for a JSON object whose values each pass `check`."""

    def check_all(written: Any) -> dict:
        if not isinstance(written, dict):
            raise ValueError(written)
        return {name: check(each) for name, each in written.items()}

    return check_all


yes_or_no = one_of([True, False])
