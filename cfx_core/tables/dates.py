"""Recognises dates. They are never converted, so 01/02/2024 needs no guess."""

import datetime
import re

import pandas as pd

from cfx_core.tables.spelling import NO_VALUE

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"[0-3]?\d"
_YEAR = r"(?:1[89]|2[01])\d\d"
_DATE = re.compile(
    rf"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
    (?: {_YEAR}[-/.][01]?\d[-/.]{_DAY}
      | {_DAY}[-/.]{_DAY}[-/.]{_YEAR} | {_DAY}/{_DAY}/\d\d | [0-3]\d[-.][0-3]\d[-.]\d\d
      | {_YEAR}[-/](?:0\d|1[012]) | [01]?\d[-/]{_YEAR}
      | (?:{_DAY}(?:st|nd|rd|th|\.)?[-\ ]?)?{_MONTH}[-\ ,]*(?:{_YEAR}|\d\d)
      | {_MONTH}\ {_DAY}(?:st|nd|rd|th)?,?\ {_YEAR}
    )(?:(?:t|,?\ +)\d\d?:\d\d.*)?""",
    re.VERBOSE | re.IGNORECASE,
)
_SAMPLE = 1000
_DATE_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:date|datum|dob|birthdate|birthday|datetime|timestamp)(?:$|[\W_])"
    r"|(?:^|[\W_])(?:created|updated|joined|opened|closed|started|ended)(?:[\W_]?(?:at|on))?$)"
    r"|[a-z]Date$"
)
_NOT_A_DATE_NAME = re.compile(r"to[\W_]?date|since|until|days", re.IGNORECASE)
# A spreadsheet's days from 1910 to 2099, and Unix seconds and milliseconds from 1990 to 2099.
_SERIAL_DATE_RANGES = ((3654, 73050), (6.3e8, 4.1e9), (6.3e11, 4.1e12))
_YEAR_MONTH_DAY = re.compile(rf"{_YEAR}(?:0[1-9]|1[012])(?:0[1-9]|[12]\d|3[01])")


def is_date(value: object) -> bool:
    """Whether `value` is a date object, or text that is written as a date."""
    return isinstance(value, datetime.date) or bool(_DATE.fullmatch(str(value)))


def is_date_column(column: pd.Series) -> bool:
    """Whether most of the column's values are dates, as date objects, text or numbers."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return True
    if pd.api.types.is_numeric_dtype(column):
        return _are_date_numbers(column.dropna().head(_SAMPLE))
    values = [
        value for value in column.dropna().head(_SAMPLE) if str(value).lower() not in NO_VALUE
    ]
    return 2 * sum(map(is_date, values)) > len(values)


def _are_date_numbers(numbers: pd.Series) -> bool:
    """Whether numbers are dates. 20240131 is one; 45322 only under a date-like name."""
    if numbers.empty or pd.api.types.is_bool_dtype(numbers):
        return False
    if all(_YEAR_MONTH_DAY.fullmatch(f"{number:.15g}") for number in numbers):
        return True
    name = str(numbers.name)
    is_named = bool(_DATE_NAME.search(name)) and not _NOT_A_DATE_NAME.search(name)
    return is_named and any(numbers.between(*ends).all() for ends in _SERIAL_DATE_RANGES)
