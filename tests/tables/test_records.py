"""A file of records: one bad row spoils no other, and each is named as its owner would."""

import io

import pandas as pd
import pytest

import cfx_core as cfx
from cfx_core.export import to_excel
from cfx_core.tables import id_column, read_table, row_numbers

HEADER, ROWS = "id,price,city", [f"A{n},${n}5,Bern" for n in range(1, 7)]


@pytest.fixture(scope="module")
def shop():
    table = pd.DataFrame({"price": [*range(10, 70, 3)] * 2, "city": ["Bern"] * 20 + ["Rome"] * 20})
    return cfx.train(table.assign(approved=table.price < 30), "approved", "tree")


def answered(shop, rows):
    records = read_table(io.StringIO("\n".join([HEADER, *rows])), like=shop.features)
    return cfx.explain_batch(shop.explainer, records, n_jobs=1)


@pytest.mark.parametrize("at", [0, 3, 6])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("B1,$40", "ends after 2 of the 3 columns"),
        ("B1,$1,040,Bern", "has 'Bern' beyond the 3 named columns"),
        ("B1,€40,Bern", "'price' is '€40', but the other rows are in $"),
    ],
)
def test_one_bad_row_gets_its_cause_and_the_others_their_answers(shop, row, cause, at):
    batch = answered(shop, [*ROWS[:at], row, *ROWS[at:]])
    others = list(batch.results)
    message = str(others.pop(at))
    assert cause in message and "Unreadable" not in message and batch.records["id"][at] == "B1"
    assert [(each.status, [tweak.cost for tweak in each.tweaks]) for each in others] == [
        (each.status, [tweak.cost for tweak in each.tweaks])
        for each in answered(shop, ROWS).results
    ]


def test_a_file_is_still_refused_where_the_fault_is_not_the_exception(shop):
    with pytest.raises(cfx.InputError, match="Row 2 ends after 2"):
        answered(shop, ["A1,$5", "A2,$6", "A3,$7,Bern"])
    with pytest.raises(cfx.InputError, match="mixes"):
        answered(shop, ["A1,$5,Bern", "A2,€6,Bern"])


def test_records_know_their_rows_in_the_file():
    table = read_table(io.StringIO("Loans\n\na,b\n1,x\n2,y\n\n\n3,z\n"))
    assert row_numbers(table) == [4, 5, 8] and row_numbers(table.iloc[[2, 0]]) == [8, 4]
    assert row_numbers(read_table(io.BytesIO(to_excel({"Loans": table})))) == [2, 3, 4]
    assert row_numbers(pd.DataFrame({"a": [1, 2]}, index=["x", "y"])) == [2, 3]


@pytest.mark.parametrize(
    ("columns", "found"),
    [
        ({"name": list("abc"), "branch_id": [1, 1, 2], "CustomerID": [7, 8, 9]}, "CustomerID"),
        ({"income": [1, 2, 3], "Booking no.": [7, 8, 9]}, "Booking no."),
        ({"applicant": list("abc"), "note": list("xyz")}, "applicant"),
        ({"income": [1, 2, 3], "paid": [7, 8, 9], "note": list("xyz")}, None),
        ({"city": list("abc")}, None),
    ],
)
def test_a_tables_own_id_column(columns, found):
    assert id_column(pd.DataFrame(columns), features=["city"]) == found
