"""Rows that sum up a table are left out, and records that look like them stay."""

import io
import random

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cfx_core.export import to_excel
from cfx_core.tables import read_table, reader_notes

ADS = (
    "ad,state,currency,clicks,cost,rate\n"
    "Shoes,on,USD,120,$10.50,2.0%\nHats,off,USD,80,$4.25,1.0%\nBags,on,USD,40,$3.00,4.0%\n"
)
NUMBERS = "x,y\n" + "".join(f"{n},{n * n}\n" for n in range(1, 9))


def read(text, **options):
    return read_table(io.StringIO(text), **options)


@pytest.mark.parametrize(
    ("records", "footer"),
    [
        (ADS, "Total,,,240,$17.75,1.6%"),
        (ADS, "\nTOTAL:,--,USD,240,$17.76,--"),
        (ADS, ",Sum,,240,,"),
        (ADS, "Total,,,240"),
        (ADS, "Total,NA,NA,240,NA,NA"),
        (ADS, "Total,3,,,,"),
        (ADS, "Total sales,All,,240,$17.75,"),
        (ADS, "Total - filtered,,,240,$17.75,1.6%\nTotal - all,,,900,$80.00,1.1%"),
        (ADS, "Total: Account, --,USD,900,$80.00,1.1%\nTotal: Video, --,USD,0,$0.00, --"),
        (ADS, "Average,,,80,$5.92,2.3%"),
        (ADS, "Max,,,120,$10.50,4.0%\nAverage,,,80,$5.92,2.3%\nTotal,,,240,$17.75,"),
        (ADS, ",,,240,$17.75,"),
        (ADS, ",,,240,$17.75,1.6%\nAverage,,,80,$5.92,"),
        ("age,city,n\n30,Bern,1\n40,Rome,2\n50,Oslo,4\n", "120,,7"),
        (NUMBERS, "36,204"),
        (NUMBERS, "Total,204"),
        ("name,n\nAna,1\nBo,2\n", "Total,3"),
        ("name,n,m\nAna,1,7\n", "Total,1,7"),
        ("name,gain\nAna,-10\nBo,-2.5\nCy,1\n", "Total,-11.5"),
        ("name,gain\nAna,-10\nBo,25\nCy,7\n", "Total,22"),
        ("Name;Betrag\nAna;1.200,50\nBo;999\n", "Summe;2.199,50"),
        ("firm,n\nShell,30\nBP,20\nTotal,25\n", "Total,75"),
        ("name,n\nAna,1\nBo,5\nMax,5\n", "Total,11"),
    ],
)
def test_totals_are_left_out_with_a_note(records, footer):
    table = read(records + footer)
    assert len(table) == records.count("\n") - 1
    assert_frame_equal(table, read(records, keep_totals=True))
    (note,) = reader_notes(table)
    assert note.startswith("Left out the last")


def test_the_note_names_the_rows():
    assert reader_notes(read(ADS + "Total,,,240,,\nAverage,,,80,,")) == [
        "Left out the last 2 rows ('Total', 'Average'), which sum up the rows above them."
    ]


def test_totals_in_a_workbook_and_in_a_file_of_records():
    records = pd.DataFrame({"name": [f"n{n}" for n in range(200)], "share": range(200)}).astype(
        {"share": float}
    )
    records["share"] /= 7
    footer = pd.DataFrame({"name": [None], "share": [records["share"].sum()]})
    file = io.BytesIO(to_excel({"Shares": pd.concat([records, footer])}))
    assert_frame_equal(read_table(file), records)
    assert_frame_equal(read_table(file, like=records), records)


def test_subtotals_go_with_the_total_that_shows_them_up():
    table = read("area,n\nEast,1\nEast,2\nEast Total,3\nWest,5\nWest Total,5\nGrand Total,8\n")
    assert table.to_dict("list") == {"area": ["East", "East", "West"], "n": [1, 2, 5]}
    assert reader_notes(table) == ["Left out 3 rows, which are subtotals and their total."]


@pytest.mark.parametrize(
    "text",
    [
        "firm,sales\nShell,380\nBP,240\nTotal,200",
        "firm,sales\nShell,10\nBP,20\nEni,5\nTotal,25",
        "firm,land,sales\nShell,UK,1\nEni,Italy,2\nTotal,France,3",
        "firm,listed\nShell,0\nBP,1\nTotal,1",
        "firm,sales\nShell,30\nBP,20\nTotal - Fina,25",
        "id,label,size\nShell,a,1\nBP,b,2\nTotal,,7",
        "fat,age\nLow,30\nHigh,50\nAverage,40",
        "name,score\nAna,1\nBo,5\nMax,5",
        "name,n,m\nAna,1,10\nBo,2,20\nCy,3,30",
        "source,target\n1,2\n2,3\n3,5",
        "source,target\n1,2\n1,3\n1,4\n3,9",
        "source,target,weight\n1,2,1\n2,3,1\n3,5,2",
        "source,target\nShell,BP\nBP,Eni\nTotal,Sum",
        "id,label\n1,a\n2,b\n3,",
        "plan,n\nBasic,1\nFull,2\nNone,3",
        "source,target,weight\nAda,Bo,1\nBo,Ada,2\nNA,NA,3",
        "id\n1\n2\n3",
        "x,y\n0,0\n0,0\n0,0",
    ],
)
def test_a_record_that_looks_like_totals_stays(text):
    assert len(read(text)) == text.count("\n")


def test_a_doubtful_row_that_stays_is_pointed_out():
    assert reader_notes(read("firm,sales\nShell,380\nBP,240\nTotal,200")) == [
        "Kept row 4 ('Total') as a record: it is not the sum of the rows above it."
    ]
    assert "although it is the sum" in reader_notes(read("x,y\n1,2\n2,3\n3,5"))[0]


def test_a_row_with_ids_is_always_a_record():
    table = read(NUMBERS + "36,204", text_columns=["x", "y"])
    assert (len(table), reader_notes(table)) == (9, [])


def test_no_row_of_a_small_random_table_is_lost():
    rng = random.Random(0)
    for _ in range(150):
        width, height = rng.randint(1, 3), rng.randint(2, 6)
        rows = [",".join(str(rng.randint(0, 3)) for _ in range(width)) for _ in range(height)]
        assert len(read("\n".join([",".join("abc"[:width]), *rows]))) == height
