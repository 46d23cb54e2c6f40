import csv
import io
import random
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cfx_core.export import to_csv, to_csv_file, to_excel
from cfx_core.tables import read_table

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "-2+3"]
TABLE = pd.DataFrame(
    {
        "=name": [*FORMULAS, "{=A1}", "'tis Zoë"],
        "change": [-1.5, 0.1, -2e-9, 1.234, np.nan, 0.25, 1e6],
        "count": range(-3, 4),
    }
)


def test_csv_defuses_formulas_and_leaves_negative_numbers():
    header, *rows = csv.reader(io.StringIO(to_csv(TABLE)))
    assert header == ["'=name", "change", "count"]
    assert [row[0] for row in rows[: len(FORMULAS)]] == [f"'{text}" for text in FORMULAS]
    assert rows[0][1:] == ["-1.5", "-3"]


def test_a_workbook_holds_formula_like_text_as_text():
    with zipfile.ZipFile(io.BytesIO(to_excel({"Plans": TABLE}))) as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml")
        strings = archive.read("xl/sharedStrings.xml").decode()
    assert b"</f>" not in sheet
    assert all(f"<t>{text}</t>" in strings for text in ["=name", *TABLE["=name"]])


@pytest.mark.parametrize(
    "save", [to_csv_file, lambda table: to_excel({"Plans": table})], ids=["csv", "excel"]
)
def test_an_export_reads_back_as_it_was(save):
    assert_frame_equal(read_table(io.BytesIO(save(TABLE))), TABLE, check_exact=True)


def awkward_comments():
    rng = random.Random(0)
    pieces = [*";,|\t\n\"' =+-@", "A1"]
    made_up = ["".join(rng.choices(pieces, k=rng.randint(1, 6))) + "x" for _ in range(500)]
    comments = ["fine;=1+1;", "'=1+1", "a;'=1", *(text.strip() for text in made_up)]
    return pd.DataFrame({"who": "Ana", "comment;=2": comments, "when": "today"})


@pytest.mark.parametrize("separator", ",;\t|")
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(separator):
    rows = csv.reader(io.StringIO(to_csv(awkward_comments()), newline=""), delimiter=separator)
    cells = [cell for row in rows for cell in row]
    assert len(cells) > 500
    assert not [cell for cell in cells if cell.startswith((*"+-@",)) or cell.strip()[:1] == "="]


def test_text_with_separators_and_apostrophes_reads_back_as_it_was():
    table = awkward_comments()
    assert_frame_equal(read_table(io.BytesIO(to_csv_file(table)), text_columns=table), table)


def test_ordinary_text_is_exported_unchanged():
    table = pd.DataFrame({"advice": ["Raise it from -5 to -3; debt - income | -1", "-2.5"]})
    assert to_csv(table) == table.to_csv(index=False, lineterminator="\r\n")
