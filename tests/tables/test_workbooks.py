import datetime
import io
import zipfile

import pandas as pd
import pytest
import xlsxwriter

from cfx_core import InputError
from cfx_core.tables import is_date_column, limits, read_table

LOANS = [["age", "rate"], [34, 1.234], [51, 2.125]]
PEOPLE = [["name", "city"], ["Ana", "Bern"]]
NOTES = [["Collected in May"], ["Ask Ana"]]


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


def test_opendocument():
    cells = [
        '<table:table-cell office:value-type="string"><text:p>age</text:p></table:table-cell>',
        '<table:table-cell office:value-type="float" office:value="34"/>',
    ]
    rows = "".join(f"<table:table-row>{cell}</table:table-row>" for cell in cells)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Loans">{rows}</table:table>')
    assert read_table(file).to_dict("list") == {"age": [34]}


def test_empty_and_cut_off_workbooks():
    with pytest.raises(InputError, match="empty"):
        read_table(workbook(Blank=[]))
    with pytest.raises(InputError, match="damaged"):
        read_table(io.BytesIO(workbook(Loans=LOANS).getvalue()[:-200]))


def test_oversized_workbooks_are_refused_before_loading(monkeypatch):
    far_apart = [["a"], *[[]] * 5000, [None] * 5000 + ["stray"]]
    with pytest.raises(InputError, match="reaches to cell GJI5002"):
        read_table(workbook(Loans=far_apart))
    monkeypatch.setattr(limits, "UNZIPPED_BYTES", 1000)
    with pytest.raises(InputError, match="unzips to more than"):
        read_table(workbook(Loans=LOANS))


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


def test_accents_stored_as_separate_characters_are_joined():
    table = read_table(workbook(Cities=[["id"], ["Ko\u0308ln"]]), text_columns=["id"])
    assert table["id"].item() == "K\u00f6ln"
