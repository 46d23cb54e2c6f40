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


def is_date(value: object) -> bool:
    return isinstance(value, datetime.date) or bool(_DATE.fullmatch(str(value)))


def is_date_column(column: pd.Series) -> bool:
    """Whether most of the column's values are dates, as date objects or written as text."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return True
    if pd.api.types.is_numeric_dtype(column):
        return False
    values = [
        value for value in column.dropna().head(_SAMPLE) if str(value).lower() not in NO_VALUE
    ]
    return 2 * sum(map(is_date, values)) > len(values)
