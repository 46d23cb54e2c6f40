"""Files that must give the same table as a clean one."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cfx_core.tables import is_date_column, read_table, reader_notes

CLEAN = "age,income,city\n34,1250.5,Zürich\n51,-0.1,Köln\n28,,Köln\n"
EXPECTED = pd.DataFrame(
    {"age": [34, 51, 28], "income": [1250.5, -0.1, np.nan], "city": ["Zürich", "Köln", "Köln"]}
)
SAVED_AS = {
    "clean": CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": "age;income;city\n34;1.250,5;Zürich\n51;-0,1;Köln\n28;;Köln\n",
    "separator line": "sep=:\n" + CLEAN.replace(",", ":"),
    "title": "Loans, by city\n\n" + CLEAN,
    "padded title": "Loans,,\n" + CLEAN,
    "export details": "Exported,2024-01-31\nBy,Ana\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n \n,,\n"),
    "row of dashes": CLEAN.replace("city\n", "city\n-,-,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "stray spaces": CLEAN.replace(",", " , "),
    "currency": CLEAN.replace("1250.5", '"$1,250.50"').replace("-0.1", "($0.10)"),
    "no value": CLEAN.replace(",,", ",n/a,"),
    "error cell": CLEAN.replace(",,", ",#DIV/0!,"),
    "letter case": CLEAN.replace("28,,Köln", "28,,KÖLN"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
}


def read(text, **options):
    return read_table(io.StringIO(text), **options)


def column(*cells, **options):
    text = "x;n\n" + "".join(f"{cell};1\n" for cell in cells)
    return read(text, **options)["x"]


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_table(text):
    assert_frame_equal(read(text), EXPECTED, check_exact=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_even_of_a_tiny_file_full_of_symbols(encoding):
    table = read_table(io.BytesIO("%,name\n€5,Chloé\n".encode(encoding)))
    assert table.to_dict("records") == [{"%": 5, "name": "Chloé"}]


def test_a_path_and_a_file_object_read_twice(tmp_path):
    path = tmp_path / "loans.CSV"
    path.write_text(CLEAN, encoding="utf-8")
    with path.open("rb") as file:
        for source in (path, str(path), file, file):
            assert_frame_equal(read_table(source), EXPECTED)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("age\n34\n51\n", [34, 51]),
        ("price\n1,5\n2,25\n", [1.5, 2.25]),
        ("Weight, kg\n70\n80\n", [70, 80]),
        ("name\nAna Lee\nLee, Bo\nCy\n", ["Ana Lee", "Lee, Bo", "Cy"]),
    ],
)
def test_a_single_column(text, values):
    assert read(text).to_dict("list") == {text.splitlines()[0]: values}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12%", "7,5 %"], [12, 7.5]),
        (["1,234", "2,500.5"], [1234, 2500.5]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "1.000.000"], [1234, 1000000]),
        (["1\u202f234,5", "−2", "3-", "1'000"], [1234.5, -2, -3, 1000]),
        (["1,23,456", "１２"], [123456, 12]),
        (["1e-3", "-inf"], [0.001, -np.inf]),
    ],
)
def test_numbers(cells, values):
    assert column(*cells).tolist() == values


def test_whole_numbers_are_integers_unless_one_is_missing():
    assert column("3.0", "4").dtype == np.int64
    assert column("3", "-", "4").dtype == np.float64


@pytest.mark.parametrize(
    ("text", "value"),
    [("a;b\n1.234;0,5\n", 1234), ("a;b\n1.234;0.5\n", 1.234), ("a,b\n1.234,1\n", 1.234)],
)
def test_the_rest_of_the_file_settles_the_decimal_mark(text, value):
    assert read(text)["a"].item() == value


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "NA", "Some"],
        ["007", "12"],
        ["12345678901234567891", "12"],
        ["0", "1", "3+", "0", "1", "3+"],
        ["None", "1", "2", "1", "2"],
        ["N", "NO", "S", "W"],
        [*(f"{1000 + n}" for n in range(40)), *(f"PC {n}" for n in range(15))],
    ],
)
def test_categories_and_ids_stay_text(cells):
    values = column(*cells)
    assert values.dtype == "str"
    assert values.tolist() == cells


def test_spellings_merge_to_the_most_frequent():
    assert column("new  york", "New York", "New York ").tolist() == ["New York"] * 3
    assert column("Y", "yes", "yes", "FALSE", "no").tolist() == ["yes"] * 3 + ["FALSE"] * 2


@pytest.mark.parametrize(
    "cells",
    [
        ["AA", "Aa", "aa"] * 10,
        ["AA"] * 80 + ["Aa"] * 19 + ["aa"],
        ["AABB", "AaBb", "aabb", "AAbb"],
        ["A/A", "A/a", "a/a", "unknown"],
        ["A", "a"] * 2,
    ],
)
def test_codes_whose_letter_case_is_their_meaning_stay_apart(cells):
    assert column(*cells).tolist() == cells


@pytest.mark.parametrize(
    ("cells", "categories"),
    [
        (["Paris"] * 30 + ["PARIS", "Rome"], {"Paris", "Rome"}),
        (["Paris", "PARIS", "paris"] * 10, {"Paris"}),
        (["M", "F", "m", "f"] * 10, {"M", "F"}),
        (["I", "II", "III", "i", "ii", "iii"] * 10, {"I", "II", "III"}),
        (["AA"] * 30 + ["Aa", "BB"], {"AA", "BB"}),
    ],
)
def test_other_differences_of_case_are_spellings(cells, categories):
    assert set(column(*cells)) == categories


def test_records_keep_a_rare_code_that_their_training_table_has():
    cells = ["AA"] * 40 + ["aa"]
    assert column(*cells, like=pd.DataFrame({"x": ["AA", "Aa", "aa"]})).tolist() == cells


@pytest.mark.parametrize("separator", "\t|")
def test_stray_quotes_in_a_file_without_quoting_join_no_rows(separator):
    text = 'id,item,n\n1,"Big screen,5\n2,Radio,6\n3,TV 40",7\n4,Lamp,8\n'
    table = read(text.replace(",", separator))
    assert table["item"].tolist() == ['"Big screen', "Radio", 'TV 40"', "Lamp"]
    assert table["n"].tolist() == [5, 6, 7, 8]


@pytest.mark.parametrize(
    "cell", ["two\nlines", "a\ttab", "a line\nand\ta tab\nand more", 'a 40" TV']
)
@pytest.mark.parametrize("order", [["text", "n"], ["n", "text"]])
def test_a_tab_separated_file_may_still_quote_its_cells(cell, order):
    table = pd.DataFrame({"text": [cell, "plain"], "n": [1, 2]})[order]
    assert_frame_equal(read(table.to_csv(sep="\t", index=False)), table)


def test_a_title_that_could_be_the_name_of_the_only_column_is_pointed_out():
    assert reader_notes(read("name\nLee, Bo\nKim, Al\nDay, Jo\n")) == [
        "Took 'name' for a title, and 'Lee', 'Bo' for the column names."
    ]
    assert not reader_notes(read("Loans\n" + CLEAN))


def test_text_columns_stay_as_typed():
    values = column(" 1.50", "ab", "AB", text_columns=["X", "absent"])
    assert values.tolist() == ["1.50", "ab", "AB"]


@pytest.mark.parametrize(
    "date",
    ["2024-01-31", "31.01.2024", "1/2/24", "31 Jan 2024", "Jan 31, 2024", "2024-01-31 08:30:00"],
)
def test_dates_stay_as_typed_and_are_recognised(date):
    values = column(date, "n/a", date)
    assert values[0] == date
    assert is_date_column(values)


def test_what_is_a_date_column():
    assert is_date_column(pd.Series(pd.to_datetime(["2024-01-31"])))
    for cells in (["Feb", "May"], ["1-2", "3-4"], ["1.2.10"], ["2023", "2024"], [""]):
        assert not is_date_column(column(*cells))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",age\n0,34\n1,51\n", ["row", "age"]),
        ("id,0,1,2\na,5,6,7\n", ["id", "0", "1", "2"]),
        ("name,smoker,vegan\nAna,smoker,vegan\nBo,non-smoker,\n", ["name", "smoker", "vegan"]),
        ("age,2020\n34,1\n51,0\n", ["age", "2020"]),
        ('"net\nincome",smoker\n1,smoker\n', ["net income", "smoker"]),
    ],
)
def test_unusual_headers(text, names):
    assert list(read(text).columns) == names


def test_records_take_names_and_kinds_from_the_training_table():
    like = pd.DataFrame({"net income": [1.5], "grade": ["3"], "plan": ["None"], "zone": [7]})
    table = read("ID,Zone,PLAN,Net_Income,Grade\n007,07,NA,n/a,3\n", like=like)
    expected = {"ID": ["007"], "zone": [7], "plan": ["NA"], "net income": [np.nan], "grade": ["3"]}
    assert_frame_equal(table, pd.DataFrame(expected))


def test_a_bad_cell_in_records_spoils_only_its_own_row():
    like = pd.DataFrame({"age": [30]})
    table = read("age;note\n34,5;1\nold;2\n51;see me\n", like=like)
    assert table.to_dict("list") == {"age": [34.5, "old", 51], "note": ["1", "2", "see me"]}
    assert read("age\nold\n", like=like)["age"].dtype == object


def test_a_column_that_is_there_twice_is_read_once_with_a_note():
    table = read("id,age,id\na,34,a \nb,51,b\n")
    assert table.to_dict("list") == {"id": ["a", "b"], "age": [34, 51]}
    assert reader_notes(table) == [
        "Left out the copies of 'id', which have the same name and values."
    ]


def test_per_cent_columns_are_listed_by_their_final_names():
    text = "Rate;fee;share;offer\n12%;$5;0.12;5% off\n7.5%;$6;0.07;none\n"
    assert read(text).attrs == {"percent_columns": ["Rate"]}
    assert read(text, like=pd.DataFrame({"rate": [10]})).attrs == {"percent_columns": ["rate"]}
    assert list(read(text, like=pd.DataFrame({"rate": [0.1]}))["rate"]) == [0.12, 0.075]
    assert read(text, text_columns=["rate"]).attrs == {}
    assert read(CLEAN).attrs == {}


def test_public_tables_equal_the_reading_of_pandas(public_data):
    paths = sorted((public_data / "tabular").glob("*.csv"))
    assert paths
    for path in paths:
        assert_frame_equal(read_table(path), pd.read_csv(path, keep_default_na=False), rtol=1e-15)


def test_importing_the_reader_loads_no_heavy_library():
    code = "import sys, cfx_core.tables; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pandas" in loaded
    assert not {"sklearn", "torch", "numba", "streamlit", "python_calamine"} & set(loaded)
