import csv
import io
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
