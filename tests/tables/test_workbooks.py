import datetime
import io
import re
import zipfile
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

from cfx_core import InputError
from cfx_core.tables import is_date_column, read_table
from tests.bad_files import assert_some_damage_is_refused, binary_workbook, opendocument, zipped

LOANS = [["age", "rate"], [34, 1.234], [51, 2.125]]
PEOPLE = [["name", "city"], ["Ana", "Bern"]]
OLD_EXCEL = Path(__file__).with_name("two-sheets.xls")
NOTES = [["Collected in May"], ["Ask Ana"]]
BINARY_EXCEL = binary_workbook(
    {
        2: dict(enumerate(["built in", "custom", "sign only", "plain"], start=1)),
        3: dict.fromkeys(range(1, 5), 0.07),
    },
    number_formats=[0, 9, "0.0%", '0.00"%"', 2],
)


def workbook(corner=(0, 0), **sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for offset, row in enumerate(rows):
                sheet.write_row(corner[0] + offset, corner[1], row)
    return file


def test_cells_of_every_kind_below_a_title():
    rows = [
        ["Loans"],
        [],
        ["id", "rate", "typed", "owner", "joined"],
        [7, 1.234, "1,5", True, datetime.date(2024, 1, 31)],
        ["007", 2.125, 2, False, datetime.date(2023, 2, 1)],
    ]
    table = read_table(workbook(corner=(2, 1), Loans=rows), text_columns=["id"])
    assert table.to_dict("list") == {
        "id": ["7", "007"],
        "rate": [1.234, 2.125],
        "typed": [1.5, 2],
        "owner": ["True", "False"],
        "joined": ["2024-01-31", "2023-02-01"],
    }
    assert is_date_column(table["joined"])


def test_a_message_gives_the_row_number_that_the_spreadsheet_shows():
    with pytest.raises(InputError, match="'old' in row 7"):
        read_table(workbook(corner=(3, 2), Loans=[*LOANS, ["old", 1]]))


def test_the_one_table_is_found_among_notes_and_empty_sheets():
    assert read_table(workbook(Notes=NOTES, Blank=[], Loans=LOANS))["age"].tolist() == [34, 51]


def test_several_tables_need_a_sheet_name_or_expected_columns():
    file = workbook(People=PEOPLE, Loans=LOANS)
    with pytest.raises(InputError, match="several sheets with tables: 'People', 'Loans'"):
        read_table(file)
    with pytest.raises(InputError, match="Unknown sheet 'Debts'"):
        read_table(file, sheet="Debts")
    assert list(read_table(file, sheet="loans")) == ["age", "rate"]
    assert list(read_table(file, like=pd.DataFrame({"Age": [1]}))) == ["Age", "rate"]


def test_a_sheet_may_follow_the_files_name(tmp_path):
    (tmp_path / "#1.xlsx").write_bytes(workbook(People=PEOPLE, **{"Q#2": LOANS}).getvalue())
    assert list(read_table(tmp_path / "#1.xlsx#Q#2")) == ["age", "rate"]
    assert list(read_table(tmp_path / "#1.xlsx#Q#2", sheet="People")) == ["name", "city"]
    with pytest.raises(InputError, match=r"as in '.*#1\.xlsx#People'"):
        read_table(tmp_path / "#1.xlsx")


def test_old_excel():
    assert read_table(OLD_EXCEL, sheet="Loans").to_dict("list") == {
        "age": [34, 51],
        "rate": [7, 12.5],  # shown as 7.0% and 12.5%
        "joined": ["2024-01-31", "2023-02-01"],
        "city": ["Zürich", "Rome"],
    }


def test_binary_excel():
    assert read_table(BINARY_EXCEL).to_dict("records") == [
        {"built in": 7, "custom": 7, "sign only": 0.07, "plain": 0.07}
    ]


def test_opendocument():
    def cell(kind, value, repeats=1):
        return (
            f'<table:table-cell table:number-columns-repeated="{repeats}" '
            f'office:value-type="{kind}" office:{"string-" * (kind == "string")}value="{value}"/>'
        )

    blank = '<table:table-cell table:number-columns-repeated="2"/>'
    file = opendocument(
        (3, blank),
        (1, blank + "".join(cell("string", name) for name in "abc")),
        (2, blank + cell("float", 0.07, repeats=2) + cell("percentage", 0.07)),
        (1_000_000, '<table:table-cell table:number-columns-repeated="1024"/>'),
    )
    assert read_table(file).to_dict("list") == {"a": [0.07] * 2, "b": [0.07] * 2, "c": [7] * 2}


def test_empty_and_cut_off_workbooks():
    with pytest.raises(InputError, match="empty"):
        read_table(workbook(Blank=[]))
    with pytest.raises(InputError, match="damaged"):
        read_table(io.BytesIO(workbook(Loans=LOANS).getvalue()[:-200]))


def test_a_far_off_cell_with_only_a_colour_is_no_part_of_the_table():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["age", 34])
        sheet.write_blank("Z1048576", None, book.add_format({"bg_color": "red"}))
    assert read_table(file).to_dict("list") == {"age": [34]}


def test_a_number_too_large_for_its_date_format_gets_a_message():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write_column(
            "A1", ["when", -1e300], book.add_format({"num_format": 14})
        )
    with pytest.raises(InputError, match="damaged"):
        read_table(file)


@pytest.mark.parametrize(
    "data",
    [OLD_EXCEL.read_bytes(), BINARY_EXCEL.getvalue(), workbook(Loans=LOANS).getvalue()],
    ids=["xls", "xlsb", "xlsx"],
)
def test_a_damaged_workbook_gives_a_table_or_a_message(data):
    assert_some_damage_is_refused(data, partial(read_table, sheet="Loans"))


def test_per_cent_cells_read_as_shown():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("Blank")
        sheet = book.add_worksheet("Loans")
        sheet.write_row("C3", ["built in", "custom", "sign only", "plain"])
        for column, shown_as in enumerate([9, "0.0%", '0.00"%"', "0.00"], start=2):
            sheet.write_column(
                3, column, [0.07, 0.01234], book.add_format({"num_format": shown_as})
            )
    assert read_table(file).to_numpy().tolist() == [
        [7, 7, 0.07, 0.07],
        [1.234, 1.234, 0.01234, 0.01234],
    ]
    assert read_table(file).attrs["percent_columns"] == ["built in", "custom"]


def test_accents_stored_as_separate_characters_are_joined():
    table = read_table(workbook(Cities=[["id"], ["Ko\u0308ln"]]), text_columns=["id"])
    assert table["id"].item() == "K\u00f6ln"


def merged_workbook(rows, merged):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for cells in merged:
            sheet.merge_range(cells, "")
        for at, row in enumerate(rows):
            sheet.write_row(at, 1, row)
    return file


def merged_opendocument():
    def cell(value, rows=1):
        return (
            f'<table:table-cell table:number-rows-spanned="{rows}" office:value-type="string" '
            f'office:string-value="{value}"/>'
        )

    blank = "<table:table-cell/>"
    return opendocument(
        (1, blank + cell("city") + cell("age")),
        (1, blank + cell("Bern", rows=2) + cell(34)),
        (1, blank + "<table:covered-table-cell/>" + cell(51)),
        (1, blank + blank + cell(28)),
    )


MERGED = {
    "xlsx": merged_workbook([["city", "age"], ["Bern", 34], [None, 51], [None, 28]], ["B2:B3"]),
    "xls": OLD_EXCEL.with_name("merged.xls"),
    "xlsb": binary_workbook(
        {0: {1: "city", 2: "age"}, 1: {1: "Bern", 2: 34}, 2: {2: 51}, 3: {2: 28}},
        number_formats=[0],
        merged=[(1, 2, 1, 1)],
    ),
    "ods": merged_opendocument(),
}


@pytest.mark.parametrize("file", MERGED.values(), ids=MERGED)
def test_a_cell_merged_down_a_column_counts_for_its_rows_and_no_others(file):
    table = read_table(file).fillna("empty")
    assert table.to_dict("list") == {"city": ["Bern", "Bern", "empty"], "age": [34, 51, 28]}


@pytest.mark.parametrize(
    ("rows", "merged"),
    [
        ([["Loans"], *LOANS], ["B1:C1"]),
        ([["Loans"], [], *LOANS], ["B1:C2"]),
        ([LOANS[0], [], *LOANS[1:]], ["B1:B2", "C1:C2"]),
        ([*LOANS[:2], [], LOANS[2], []], ["B2:B3", "C2:C3", "B4:B5", "C4:C5"]),
        (LOANS, ["A1:A3", "E2:E900"]),
    ],
    ids=["wide title", "tall title", "tall names", "tall records", "empty cells beside"],
)
def test_merging_for_looks_changes_nothing(rows, merged):
    table = read_table(merged_workbook(rows, merged))
    assert table.to_dict("list") == {"age": [34, 51], "rate": [1.234, 2.125]}


def rewritten(file, pattern, replacement):
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet], changes = re.subn(pattern, replacement, parts[sheet])
    assert changes
    return zipped(parts)


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (rb'<c (r="\w+") (s="\d+")', rb"<c \2 \1"),
        (rb'<c r="\w+"', b"<c"),
        (rb' r="\w+"', b""),
        (rb'<c r="B\d"', b"<c"),
        (rb'<c r="(\w+)" s="(\d+)"', rb"<c r='\1' s='\2'"),
    ],
    ids=["style first", "no address", "no row number either", "some addresses", "single quotes"],
)
def test_per_cent_cells_as_other_programs_write_them(pattern, replacement):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["share", 0.5, 0.25])
        sheet.write_column("B1", ["rate", 0.07, 0.12], book.add_format({"num_format": 9}))
    table = read_table(rewritten(file, pattern, replacement))
    assert table.to_dict("list") == {"share": [0.5, 0.25], "rate": [7, 12]}


def test_far_off_cells_with_no_address_are_refused_before_loading():
    far_row = b'<row r="1000000">' + b"<c><v>1</v></c>" * 30 + b"</row></sheetData>"
    with pytest.raises(InputError, match="as far out as row 1,000,000"):
        read_table(rewritten(workbook(Loans=LOANS), b"</sheetData>", far_row))
