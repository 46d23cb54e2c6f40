import datetime
import io
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

from cfx_core import InputError
from cfx_core.tables import is_date_column, read_table
from tests.bad_files import assert_some_damage_is_refused, binary_workbook, opendocument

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
    ids=len,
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
