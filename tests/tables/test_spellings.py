import numpy as np
import pandas as pd
import pytest

from cfx_core import InputError
from cfx_core.tables import category_key, is_date_column, match_columns, parse_number


def test_spellings_share_a_key_only_within_their_category():
    categories = [
        [3, 3.0, "3", " 3.0", np.int64(3), np.float32(3)],
        [True, np.True_, "TRUE", "Yes", "y"],
        [False, np.False_, "false", "NO", "N"],
        ["New York", " new  YORK "],
        [2.5, "2.5"],
        ["003"],
        [30],
        [1],
        ["None"],
    ]
    keys = [{category_key(value) for value in spellings} for spellings in categories]
    assert all(len(key) == 1 for key in keys)
    assert len(set.union(*keys)) == len(categories)


def test_match_columns_renames_a_copy_and_prefers_exact_names():
    table = pd.DataFrame(columns=["Net Income", "AGE", "age", "other"])
    renamed = match_columns(table, ["net_income", "age", "absent"])
    assert list(renamed) == ["net_income", "AGE", "age", "other"]
    assert table.columns[0] == "Net Income"


def test_match_columns_does_not_choose_between_two():
    with pytest.raises(InputError, match="'AGE', 'Age' could each be 'age'"):
        match_columns(pd.DataFrame(columns=["AGE", "Age"]), ["age"])
    with pytest.raises(InputError, match="'AGE' could be 'age' or 'Age'"):
        match_columns(pd.DataFrame(columns=["AGE"]), ["age", "Age"])


@pytest.mark.parametrize(
    ("text", "number"),
    [(" 0.1 ", 0.1), ("1.234", 1.234), ("12,5 %", 12.5), ("$ (1,200.50)", -1200.5), ("1e3", 1000)],
)
def test_parse_number(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize("text", ["", "many", "nan", "1,234", "1.2.3", "--1", "1_000", "3 4"])
def test_parse_number_does_not_guess(text):
    assert parse_number(text) is None


@pytest.mark.parametrize(
    ("name", "numbers", "is_date"),
    [
        ("joined", [45322, 44929.5], True),
        ("OrderDate", [45322, 44929], True),
        ("created_at", [1_706_659_200, 1_675_209_600], True),
        ("day", [20240131, 20230201], True),
        ("income", [45322, 44929], False),
        ("sales to date", [45322, 44929], False),
        ("accounts opened", [3, 12], False),
        ("price", [20240131, 20239901], False),
    ],
)
def test_dates_saved_as_numbers(name, numbers, is_date):
    assert is_date_column(pd.Series(numbers, name=name)) == is_date
