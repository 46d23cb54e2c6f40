import html
import io
import re
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
from xlsxwriter.utility import xl_rowcol_to_cell

import cfx_core as cfx
from cfx_core.tabular import wording

MARKUP = "<b>A</b>"
RULES = cfx.Rules(
    locked=["housing", "missed"],
    ranges={"income": (None, 70_000)},
    max_changes=2,
    steps={"debt": 500},
)


def text_of(page):
    page = page if isinstance(page, str) else page.decode()
    assert MARKUP not in page
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


@pytest.fixture(scope="module")
def bundle(loans):
    return cfx.train(loans, "decision", "tree")


@pytest.fixture(scope="module")
def batch(bundle):
    records = bundle.features.head(12).assign(loan_id=[f"{MARKUP}{at}" for at in range(12)])
    records.loc[0, "rate"] = -45
    return cfx.explain_batch(bundle.explainer, records, "granted", rules=RULES, min_probability=0.7)


def test_the_report_names_records_and_states_the_aim_the_rules_and_the_model(bundle, batch):
    groups = cfx.compare_groups(batch, "housing")
    text = text_of(cfx.html_report(batch, bundle, groups=groups))
    for words in (
        "“granted” for decision with a probability of at least 70%",
        "Locked housing, missed",
        "income is at most 70000; debt is a multiple of 500; at most 2 changes",
        bundle.in_words,
        groups.sentence,
        "Far outside the training data",
        *batch.records.loan_id,
    ):
        assert words in text
    assert "DecisionTreeClassifier" in text_of(cfx.html_report(batch))


def test_a_category_that_is_no_band_is_named_in_the_rules(loans):
    savings = np.resize(["0 to 99", "100 to 499", "500 or more", "unknown"], len(loans))
    bundle = cfx.train(loans.assign(savings=savings), "decision", "tree")
    result = bundle.explainer.explain(bundle.features.iloc[0], "granted")
    assert "to or from savings (unknown)" in text_of(cfx.printable_page(bundle, result))


def test_without_an_id_a_record_is_named_by_its_row_in_the_file(bundle):
    file = io.BytesIO(
        b"Applicants\n\n" + bundle.features.head(3).round(-3).to_csv(index=False).encode()
    )
    batch = cfx.explain_batch(bundle.explainer, cfx.read_table(file), "granted")
    assert [batch.names[at] for at in range(3)] == ["Row 4", "Row 5", "Row 6"]
    assert list(batch.table().eval("file_row - row")) == [3, 3, 3]
    assert sorted(cfx.read_table(io.BytesIO(cfx.workbook(batch)), sheet="Answers").iloc[:, 0]) == [
        4,
        5,
        6,
    ]


def test_excel_has_plain_statuses_and_marks_just_the_changed_cells(bundle, batch):
    file = io.BytesIO(cfx.workbook(batch, bundle))
    sheets = {name: cfx.read_table(file, sheet=name) for name in ("Answers", "What was asked")}
    answers, own = sheets["Answers"], batch.records.set_index("loan_id")
    changed = {
        xl_rowcol_to_cell(at + 1, answers.columns.get_loc(name))
        for at, row in answers.iterrows()
        for name, was in own.loc[row.loan_id].items()
        if row[name] != was
    }
    cells = ZipFile(file).read("xl/worksheets/sheet1.xml").decode()
    assert changed and set(re.findall(r'<c r="(\w+)" s=', cells)) == changed
    assert answers.columns[0] == "loan_id"
    assert {"Fix found, proven smallest", "No change needed"} == set(answers["status"])
    assert "at least 70%" in dict(sheets["What was asked"].to_numpy())["Aim"]


def test_a_batch_carries_the_holds_count_and_the_far_outside_mark(bundle, batch):
    table = batch.with_holds().table()
    answers = table.dropna(subset="cost")
    holds = bundle.explainer.holds((row for _, row in answers.iterrows()), "granted")
    assert holds and list(answers["holds"]) == [f"{each.accepting} of 10" for each in holds]
    assert table.set_index("row")["far_outside"].dropna().to_dict() == {1: "rate"}
    assert list(table)[:4] == ["row", "status", "changes", "cost"]


def test_one_record_prints_and_shows_in_a_notebook(bundle, applicant):
    result = bundle.explainer.explain(applicant | {"note": MARKUP}, "granted", rules=RULES)
    change = result.tweaks[0].changes[0]
    row = f"{change.label} {change.before} → {change.after}"
    (holds,) = bundle.explainer.holds([result.tweaks[0].record], "granted")
    page = text_of(cfx.printable_page(bundle, result, MARKUP, holds))
    for words in (row, MARKUP, str(holds), "Locked housing", bundle.in_words, "No smaller change"):
        assert words in page
    notebook = text_of(result._repr_html_())
    assert row in notebook and f"note {MARKUP}" in notebook


def test_a_sturdy_answer_claims_only_what_is_proven(bundle, applicant):
    result = bundle.explainer.explain(applicant, "granted", sturdy=True)
    page = text_of(cfx.printable_page(bundle, result))
    assert "No smaller sturdy change exists" in page and "No smaller change" not in page
    assert result.sturdiness in page
    stuck = bundle.explainer.explain(
        applicant, "granted", sturdy=True, rules=cfx.Rules(max_changes=0)
    )
    assert "both the model and its retrained copies" in wording.sentence(stuck)


def test_a_computed_value_is_short_and_an_empty_range_is_any_value(loans, applicant):
    bundle = cfx.train(loans.assign(burden=loans.debt / loans.income), "decision", "tree")
    bundle = bundle.with_schema(replace(bundle.schema, derived={"burden": "debt / income"}))
    result = bundle.explainer.explain(applicant | {"burden": 21 / 52}, "granted")
    for page in (cfx.printable_page(bundle, result), result._repr_html_()):
        assert "burden 0.4038 →" in text_of(page) and not re.search(r"\.\d{6}", text_of(page))
    assert wording.outcome_words((-np.inf, np.inf), "price") == "any value of price"
