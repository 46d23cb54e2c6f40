"""The one reader of users' tables: delimited text and workbooks, as people save them."""

from cfx_core.tables.dates import is_date_column
from cfx_core.tables.numbers import parse_number
from cfx_core.tables.reader import read_table, reader_notes
from cfx_core.tables.records import id_column, row_numbers
from cfx_core.tables.spelling import category_key, match_columns, name_words

__all__ = [
    "category_key",
    "id_column",
    "is_date_column",
    "match_columns",
    "name_words",
    "parse_number",
    "read_table",
    "reader_notes",
    "row_numbers",
]
