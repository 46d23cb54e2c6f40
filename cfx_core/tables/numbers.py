"""Numbers as people write them, read once with a decimal point and once with a decimal comma."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

# 1.234 may be 1234 with a thousands separator, or have three decimals.
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
UNIT = re.compile(r"%|(?:US|[ACR])?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF")

_DECORATED = re.compile(
    rf"([+-]?) ?({UNIT.pattern})? *([+-]?)([\d.,](?:[\d.,' ]*[\d.,])?(?:[eE][+-]?\d+)?)"
    rf"(-?) ?({UNIT.pattern})?"
)
_ACCOUNTANTS_MINUS = re.compile(rf"({UNIT.pattern})? *\((.+)\)")
_INFINITY = re.compile(r"[+-]?inf(?:inity)?", re.IGNORECASE)
_TYPOGRAPHY = str.maketrans("−–’\xa0\u2009\u202f", "--'   ")
_LONGEST = 400


def _digits_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{3}})+"
    in_lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}" if decimal == "." else grouped
    fraction = rf"[{decimal}]\d"
    return re.compile(rf"(?:(?:{grouped}|{in_lakhs}|\d+)(?:{fraction}*)?|{fraction}+)(?:[eE].+)?")


_NOTATIONS = [
    (_digits_pattern(".", ","), str.maketrans("", "", ",' ")),
    (_digits_pattern(",", "."), str.maketrans(",", ".", ".' ")),
]


def parse_number(text: str) -> float | None:
    """One typed number, or None if it is not one. "1.234" has a decimal point, as in Python;
    "1,234" could be two numbers and gives None.

    >>> [parse_number(text) for text in ("$1,234.50", "12,5 %", "1,234", "many")]
    [1234.5, 12.5, None, None]
    """
    point, comma = readings(text.strip())
    if math.isnan(point):
        return None if math.isnan(comma) else comma
    return point if math.isnan(comma) or point == comma or "." in text else None


def is_number(text: str) -> bool:
    """Whether `text` is a number with either decimal mark."""
    return not all(map(math.isnan, readings(text)))


def readings(text: str) -> tuple[float, float]:
    """`text` read with a decimal point and with a decimal comma, each NaN if it is invalid."""
    if not text.isascii():
        text = "".join(map(_narrow, text.translate(_TYPOGRAPHY)))
    if bracketed := _ACCOUNTANTS_MINUS.fullmatch(text):
        text = f"-{bracketed[1] or ''}{bracketed[2].strip()}"
    parts = _DECORATED.fullmatch(text) if len(text) <= _LONGEST else None
    if parts is None:
        value = float(text) if _INFINITY.fullmatch(text) else math.nan
        return value, value
    sign, digits = parts[1] + parts[3] + parts[5], parts[4]
    point, comma = (
        float(sign + digits.translate(to_plain))
        if len(sign) < 2 and pattern.fullmatch(digits)
        else math.nan
        for pattern, to_plain in _NOTATIONS
    )
    return point, comma


def are_plain(texts: Sequence[str]) -> bool:
    """Whether the texts use only the characters of bare numbers. Far quicker than a pattern."""
    return not "".join(texts).encode().translate(None, b"0123456789.eE+-")


def column_readings(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """`readings` of a column's texts, as two arrays."""
    if are_plain(texts):
        # Most columns need no patterns: one value such as 0.5 settles the mark for all.
        with suppress(ValueError):
            point = np.array([float(text or "nan") for text in texts])
            if not any("." in text for text in texts):
                return point, point
            if any("." in text and not AMBIGUOUS.fullmatch(text) for text in texts):
                return point, np.full_like(point, np.nan)
    both = np.array([readings(text) for text in texts])
    return both[:, 0], both[:, 1]


def _narrow(character: str) -> str:
    """The ASCII form of a full-width digit or sign, as East Asian keyboards type them."""
    is_full_width = unicodedata.east_asian_width(character) == "F"
    return unicodedata.normalize("NFKC", character) if is_full_width else character
