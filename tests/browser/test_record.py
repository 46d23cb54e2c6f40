import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import cfx_core as cfx
from benchmarks.driving import choose, settle, upload
from cfx_core.tabular.training.examples import PATIENT, synthetic_patients
from tests.browser.actions import download

PROVEN = "No smaller change exists"


def before_after(page):
    """Feature -> (before, after), for the rows marked as changed, which must come first."""
    table = page.get_by_role("table", name="Before and after").first
    expect(table).to_be_visible()
    settle(page)
    # In one step, since background work may redraw the page at any time.
    rows = table.evaluate(
        "table => [...table.tBodies[0].rows].map(row => [...row.cells].map(cell => cell.innerText))"
    )
    changed = {name: (old, new.removeprefix("→\xa0")) for name, old, new, *_ in rows if "→" in new}
    assert list(changed) == [row[0] for row in rows[: len(changed)]]
    return changed


def click(page, text):
    page.get_by_text(text, exact=True).first.click()
    settle(page)


def open_own_data(page, table):
    page.goto("/record")
    click(page, "Your own data")
    upload(page, "record_table", table)


@pytest.fixture
def patients(tmp_path):
    table = synthetic_patients(400).assign(patient_id=range(1000, 1400))
    table = table[["patient_id", *table.columns[:-1]]]
    table.to_csv(tmp_path / "patients.csv", index=False)
    return table, tmp_path / "patients.csv"


def test_home_leads_to_a_solved_example_that_answers_again_when_refused(page):
    page.goto("/")
    page.get_by_role("button", name="Start with a patient").first.click()
    assert before_after(page) == {
        "exercise level": ("Low", "Medium"),
        "fat level": ("High", "Average"),
    }
    for words in (PROVEN, "Synthetic data", "decision line"):
        expect(page.get_by_text(words).first).to_be_visible()
    page.get_by_role("button", name="I can't do that: fat level").first.click()
    settle(page)
    changed = before_after(page)
    assert changed and "fat level" not in changed
    saved = pd.read_csv(download(page, "Download this table"), index_col="feature")
    assert list(saved.index[saved["changed"] == "yes"]) == list(changed)


def test_an_uploaded_table_and_record_give_a_table_that_flips_the_model(page, patients, tmp_path):
    table, path = patients
    pd.DataFrame([PATIENT]).to_csv(tmp_path / "patient.csv", index=False, sep=";", decimal=",")
    open_own_data(page, path)
    expect(page.get_by_text("patient_id (it looks like an id)").first).to_be_visible()
    expect(page.get_by_text("On held-out rows: accuracy").first).to_be_visible()
    page.get_by_role("radio", name="Upload").first.click()
    upload(page, "record_records", tmp_path / "patient.csv")
    changed = before_after(page)
    assert changed and all(old == str(PATIENT[name]) for name, (old, _) in changed.items())
    tweaked = PATIENT | {name: new for name, (_, new) in changed.items()}
    assert cfx.train(table, "outcome").explainer.predict(tweaked).outcome == "no diabetes"
    assert list(pd.read_csv(download(page, "Download a template"))) == list(PATIENT)


def test_choices_outlive_a_bad_file_and_a_visit_to_another_page(page, patients, tmp_path):
    open_own_data(page, patients[1])
    choose(page, "What counts as small", "Straight-line distance (l2)")
    locked = next(iter(before_after(page)))
    page.get_by_role("button", name=f"I can't do that: {locked}").first.click()
    settle(page)
    answer = before_after(page)

    page.get_by_role("link", name="Home").first.click()
    page.get_by_role("button", name="Start with a patient").first.click()
    expect(page.get_by_text("Using patients.csv").first).to_be_visible()
    assert before_after(page) == answer and locked not in answer

    (tmp_path / "empty.csv").write_text("")
    upload(page, "record_table", tmp_path / "empty.csv")
    expect(page.get_by_role("alert").first).to_contain_text("empty")
    upload(page, "record_table", patients[1])
    assert before_after(page) == answer


def test_the_rules_table_is_obeyed_and_a_dead_end_names_the_way_out(page):
    page.set_viewport_size({"width": 1280, "height": 1600})
    page.goto("/record")
    before_after(page)
    grid = page.get_by_test_id("stDataFrame").bounding_box()
    page.mouse.click(grid["x"] + 60, grid["y"] + 35 * 3.5)  # the row of exercise level
    for key in ["ArrowRight"] * 5 + ["Enter", "9", "Enter"]:  # its difficulty
        page.keyboard.press(key)
        page.wait_for_timeout(150)
    expect(page.get_by_role("heading", name="exercise level")).to_have_count(0)
    for key in ("ArrowUp", "Delete"):  # and put it back as it was
        page.keyboard.press(key)
        page.wait_for_timeout(150)
    expect(page.get_by_role("heading", name="exercise level").first).to_be_visible()
    page.get_by_role("button", name="I can't do that: fat level").first.click()
    expect(page.get_by_role("heading", name="fat level")).to_have_count(0)
    settle(page)
    page.get_by_role("button", name="I can't do that: exercise level").first.click()
    expect(page.get_by_text("No allowed change works").first).to_be_visible()
    page.get_by_role("button", name="Unlock").first.click()
    expect(page.get_by_text(PROVEN).first).to_be_visible()


def test_a_saved_model_opens_with_its_rules_and_a_pickle_does_not_open(page, patients, tmp_path):
    open_own_data(page, patients[1])
    page.get_by_role("button", name="I can't do that").first.click()
    settle(page)
    answer = before_after(page)
    click(page, "Model")
    saved = download(page, "Save the model and its rules")

    page.goto("/record")
    click(page, "Your own data")
    (tmp_path / "model.pkl").write_bytes(b"\x80\x04N.")
    upload(page, "record_model_file", tmp_path / "model.pkl")
    expect(page.get_by_role("alert").first).to_contain_text("skops.io.dump")
    upload(page, "record_model_file", saved)
    assert before_after(page) == answer


def test_markup_in_names_and_categories_stays_text(page, patients, tmp_path):
    name, category = (
        "<b>fat</b> **level** :red[x] www.a.example",
        "![x](http://a.example/x.png) $a$",
    )
    table = patients[0].rename(columns={"fat level": name}).replace({"High": category})
    table.replace({"no diabetes": "z <i>no</i> :smile:"}).to_csv(tmp_path / "odd.csv", index=False)
    open_own_data(page, tmp_path / "odd.csv")
    expect(page.get_by_role("table", name="Before and after").first).to_contain_text(name)
    for tab in ("Compare", "Batch"):
        click(page, tab)
    page.get_by_role("button", name="Explain the first").first.click()
    expect(page.get_by_role("button", name="Report").first).to_be_visible()
    main = page.get_by_test_id("stMain")
    assert "<i>no</i> :smile:" in main.inner_text().replace("\u2060", "")
    assert main.locator("img, b, i, .katex, a[href*=example]").count() == 0
    assert "&lt;b&gt;fat" in download(page, "Report").read_text("utf-8")


@pytest.mark.parametrize("name", ["german", "online_shoppers"])
def test_public_tables_work_as_they_are(page, public_data, name):
    open_own_data(page, public_data / "tabular" / f"{name}.csv")
    expect(page.get_by_text(PROVEN).first).to_be_visible()
    assert before_after(page)


def test_every_method_that_applies_is_compared_side_by_side(page):
    page.goto("/record?model=logistic")
    assert before_after(page)
    click(page, "Compare")
    click(page, "All methods")
    card = page.locator(".st-key-record_card_search").first
    expect(card).to_contain_text("model calls", timeout=90_000)
    expect(card).to_contain_text("More typical than")
    # Training holds up nothing else, and need not be waited for.
    for method in ("rl", "generative"):
        expect(page.locator(f".st-key-record_card_{method}").first).to_contain_text(
            re.compile("Cancel|model calls")
        )
    expect(page.locator(".st-key-record_card_exact").first).to_contain_text(PROVEN)
    expect(page.locator(".st-key-record_card_epsilon")).to_have_count(0)


def test_what_was_undone_and_answered_outlives_a_reload_and_prints(page, patients):
    open_own_data(page, patients[1])
    question = page.locator(".st-key-record_can_change").first
    question.get_by_text("fat level").click(timeout=60_000)
    settle(page)
    question.get_by_role("button", name="Done").click()
    expect(question).to_have_count(0)
    page.get_by_role("button", name="CFX proposed 2 rules").first.click()
    page.get_by_text("gender is locked").first.click()
    settle(page)

    page.reload()
    before_after(page)
    printed = download(page, "Printable page").read_text("utf-8")
    assert "<h1>patient_id 10" in printed and "<td>age, fat level</td>" in printed
    expect(question).to_have_count(0)
