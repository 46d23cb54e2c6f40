import io
import re
from pathlib import Path

import pandas as pd
import pytest

from cfx_core.cli import main
from cfx_core.export import to_excel
from cfx_core.tabular.training.examples import synthetic_patients
from tests.tabular.conftest import short_training  # noqa: F401


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs `cfx tweak` on patients.csv, in a folder of its own. Gives (exit code, table, notes)."""
    monkeypatch.chdir(tmp_path)
    table = synthetic_patients(400)
    table.to_csv("train.csv", index=False)
    table.head(6).drop(columns="outcome").assign(id=list("abcdef")).to_csv(
        "patients.csv", index=False
    )

    def run(*options, model=("--train", "train.csv", "--target", "outcome"), holds=False):
        code = main(["tweak", *model, "patients.csv", *options, *["--no-holds"] * (not holds)])
        printed, notes = capfd.readouterr()
        return code, printed and pd.read_csv(io.StringIO(printed)), notes

    return run


def test_it_prints_one_answer_for_each_record(run):
    code, table, notes = run()
    assert code == 0 and sorted(table["id"]) == list("abcdef")
    assert set(table["status"]) == {"optimal", "already_met"}
    assert set(table["predicted_after"]) == {"no diabetes"}
    assert "accuracy" in notes and "Wanted: “no diabetes”" in notes


def test_rules_are_kept_and_saved_with_the_model(run, tmp_path):
    (tmp_path / "rules.csv").write_text(
        "Feature;Change;Order;Highest\n"
        "exercise level;Only up;Low | Medium | High;\nhours of sleep;;;7,5\n"
    )
    _, table, _ = run(
        "--rules", "rules.csv", "--lock", "AGE", "--max-changes", "2", "--save", "m.cfx"
    )
    answers = table[table["status"] == "optimal"]
    assert len(answers) and (answers["hours of sleep"] <= 7.5).all()
    assert not answers["changes"].str.contains("(?i)lower exercise| age ").any()
    pd.testing.assert_frame_equal(run(model=("--model", "m.cfx"))[1], table)


def test_a_bad_row_is_named_and_the_others_are_answered(run, tmp_path):
    records = pd.read_csv("patients.csv")
    records.loc[2, "smoker"] = "Sometimes"
    records.to_csv("patients.csv", index=False)
    code, table, notes = run()
    assert code == 1 and "id c: 'smoker' is 'Sometimes'" in notes
    assert list(table["status"]).count("bad_row") == 1 and len(table) == 6


def test_when_nothing_works_it_says_what_to_relax(run):
    _, table, notes = run("--max-changes", "0")
    assert "impossible" in set(table["status"]) and "allow more changes" in notes


def test_further_answers(run):
    _, table, _ = run(
        "--alternatives", "2", "--details", "--probability", "0.6", "--typical", "0.1"
    )
    answers = table.dropna(subset="cost")
    assert "alternative" in set(answers["status"]) and answers["also_works"].notna().all()
    assert (answers["probability_after"] >= 0.6).all() and (answers["typicality"] >= 0.1).all()
    assert "best_found" in set(run("--method", "epsilon", "--cost", "cosine")[1]["status"])
    assert set(run("--curve")[1]["row"]) == set(range(1, 7))


def test_a_number_as_the_outcome(run):
    model = ("--train", "train.csv", "--target", "outcome")
    table = pd.read_csv("train.csv")
    table.assign(outcome=table["hours of sleep"] * 9).to_csv("train.csv", index=False)
    _, table, _ = run("--want", "60:70", model=model)
    assert table["predicted_after"].between(60, 70).all()


@pytest.mark.parametrize(
    ("name", "start"), [("a.csv", b"\xef\xbb\xbfrow"), ("a.xlsx", b"PK"), ("a.html", b"<!doc")]
)
def test_output_files(run, tmp_path, name, start):
    assert run("--output", name, "--kind", "tree")[0] == 0
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "nothing"], "no column 'nothing'"),
        (["--train", "absent.csv"], "absent.csv"),
        (["--want", "maybe"], "never predicts 'maybe'"),
        (["--by", "height"], "no column 'height'"),
        (["--undo", "personal:height"], "personal:age"),
        (["--lock", "height"], "no feature 'height'"),
        (["--output", "patients.csv"], "already in use"),
        (["--model", "train.csv"], "no skops"),
    ],
)
def test_mistakes_get_one_message_and_a_failing_exit_code(run, options, message):
    code, printed, notes = run("--kind", "tree", *options)
    assert (code, printed) == (1, "") and message in notes.splitlines()[-1]


@pytest.mark.usefixtures("short_training")
def test_a_model_without_trees_and_a_learnt_method(run):
    code, table, notes = run("--kind", "logistic", "--method", "rl", "--save", "m.cfx")
    assert code == 0 and "Logistic regression" in notes
    assert set(table["status"]) == {"best_found", "already_met"}
    assert set(table["found_by"].dropna()) == {"rl"}
    assert set(table["predicted_after"]) == {"no diabetes"}
    saved = ("--model", "m.cfx")
    assert "allow more changes" in run("--max-changes", "0", model=saved)[2]
    code, _, notes = run("--method", "epsilon", model=saved)
    assert code == 1 and "needs trees" in notes


def test_sheets_of_one_workbook_which_is_never_overwritten(run, capfd):
    book = {"Past": pd.read_csv("train.csv"), "New": pd.read_csv("patients.csv")}
    Path("book.xlsx").write_bytes(to_excel(book))
    options = ["tweak", "book.xlsx#new", "--train", "book.xlsx#Past", "--target", "outcome"]
    options.append("--no-holds")
    assert main([*options, "--kind", "tree"]) == 0
    answers = pd.read_csv(io.StringIO(capfd.readouterr().out))
    pd.testing.assert_frame_equal(answers, run("--kind", "tree")[1])
    assert main([*options, "--output", "book.xlsx"]) == 1


def test_proposed_rules_are_listed_and_each_can_be_undone(run):
    only_age = [f"--lock={name}" for name in pd.read_csv("patients.csv").columns[2:-1]]
    _, table, notes = run("--kind", "tree", *only_age)
    assert "age is locked: it is a personal trait (--undo personal:age)" in notes
    assert table["cost"].isna().all() and "To get an answer, unlock" in notes
    assert "If age were" in notes
    _, table, notes = run("--kind", "tree", *only_age, "--undo", "personal:age")
    assert table["changes"].dropna().str.startswith("Lower age").any()
    assert "personal:age" not in notes and "personal:gender" in notes
    assert "The answers change age" in notes
    assert "Proposed" not in run("--kind", "tree", "--undo", "all")[2]


def test_a_file_of_rules_leaves_the_proposals_that_it_does_not_mention(run):
    Path("rules.csv").write_text("feature,change\ngender,freely\n")
    notes = run("--kind", "tree", "--rules", "rules.csv")[2]
    assert "age is locked" in notes and "gender is locked" not in notes


def test_an_unclear_outcome_is_asked_for_and_may_be_a_number(run):
    grades = pd.read_csv("train.csv").assign(outcome=lambda t: t["sugary drinks a week"] // 5)
    grades.to_csv("train.csv", index=False)
    code, printed, notes = run("--kind", "tree")
    assert (code, printed) == (1, "") and "--want" in notes.splitlines()[-1]
    _, table, _ = run("--kind", "tree", "--as-number", "--want", "1.5:")
    assert (table["predicted_after"] >= 1.5).all()


def test_answers_say_how_often_they_hold_and_sturdy_ones_hold_more(run):
    def holds(*options):
        _, table, notes = run("--kind", "tree", *options, holds=True)
        counts = table.dropna(subset="cost")["holds"].str.removesuffix(" of 10").astype(int)
        return counts.mean(), notes

    (smallest, _), (sturdy, notes) = holds(), holds("--sturdy")
    assert 0 <= smallest < sturdy <= 10 and "Sturdy means" in notes
    assert "holds" not in run("--kind", "tree")[1]


def test_groups_are_compared(run):
    notes = run("--kind", "tree", "--by", "Gender", "--max-changes", "0")[2]
    assert re.search(r"no allowed change works for (\d) of \1 with gender", notes)
    assert "95% interval" in notes


def test_a_single_record_gets_its_printable_page(run):
    pd.read_csv("patients.csv").head(1).to_csv("patients.csv", index=False)
    run("--kind", "tree", "--output", "one.html")
    assert "<h1>id a</h1>" in Path("one.html").read_text("utf-8")
