from dataclasses import asdict

import pytest
from streamlit.testing.v1 import AppTest

from cfx_core.locations import APP_FOLDER
from cfx_core.study.stored_model import kept_question
from cfx_core.tabular import Question
from tests.pages.test_record import finish
from tests.study.helpers import HELPFUL, NON_HELPFUL, blocked, draft, rate_all


@pytest.fixture(autouse=True)
def with_a_cookie(as_browser):
    as_browser("anyone")


@pytest.fixture
def open_page(tmp_path):
    """Through the navigation, since this page links to others."""
    (tmp_path / "pages").symlink_to(APP_FOLDER / "pages")
    (tmp_path / "start.py").write_text("from app import main; main()")

    def run(name, **query):
        app = AppTest.from_file(tmp_path / "start.py", default_timeout=120)
        app.switch_page(f"pages/{name}.py").query_params.update(query)
        return app.run()

    return run


def press(app, label):
    (button,) = [each for each in app.button if each.label == label]
    return button.click().run()


def words(app):
    assert not app.exception
    return " ".join(str(getattr(each, "proto", "")) for each in app.main)


def test_a_batch_of_records_becomes_a_study_and_then_rules(open_page, own_store):
    app = finish(open_page("record"), record_tab="Batch")
    app.session_state["record_tab"] = "Batch"
    press(app, "Explain the first 200 rows of the data")
    finish(app, record_tab="Batch").session_state["record_tab"] = "Batch"
    press(app, "Make a study of this batch").switch_page("pages/studies.py").run()
    assert "200 records" in words(app)
    app.number_input[0].set_value(4)
    finish(press(app, "Make the study"))
    (study,) = own_store.all_studies()
    assert (study.about.subject, study.about.asked >= 4) == ("record", True)
    assert "this computer alone" in app.info[0].value
    assert [each.value.partition("?")[2] for each in app.code] == [
        f"study={study.rate_key}",
        f"results={study.results_key}",
    ]

    first = own_store.items(study.results_key)[1].suggestion.advice[0].feature
    rate_all(own_store, study, "Sam", [blocked(first), HELPFUL])
    finish(app, studies_tab="Rules").session_state["studies_tab"] = "Rules"
    press(app, "Turn the ratings into rules")
    shown = words(finish(app, studies_tab="Rules"))
    assert "Non-actionable in 1 of" in shown
    assert "The advice changes for" in shown and "changes for 0" not in shown


def test_a_study_of_ads_keeps_to_what_the_visitor_ruled_out(open_page, own_store):
    app = open_page("ads", view="talk", example="Garden tools", lock="NUM_IMAGES", aim="65")
    app.switch_page("pages/studies.py").run().number_input[0].set_value(1)
    assert "Ruled out: images" in words(app)
    finish(press(app, "Make the study"))
    question = kept_question(own_store.all_studies()[0].about)
    assert ("NUM_IMAGES" in question.rules.locked, question.min_probability) == (True, 0.65)


def test_results_stand_beside_the_talks(open_page, own_store):
    study = own_store.create("Study", draft())
    rate_all(own_store, study, "Sam", [HELPFUL, HELPFUL])
    rate_all(own_store, study, "Kim", [HELPFUL, NON_HELPFUL])
    app = open_page("studies", results=study.results_key)
    shown = words(app)
    assert "75% helpful, in 4 ratings by 2 raters" in shown and "57.3%" in shown
    assert [metric.value for metric in app.metric] == ["50.0%", "0.00"]
    assert "Helpfulness by feature" in shown
    tabs = {"Methods": "one method", "Disputed": "Cut links from 9 to 2", "Comments": "No comments"}
    for tab, shows in tabs.items():
        app.session_state["studies_tab"] = tab
        assert shows in words(app.run())


def test_the_owner_sees_the_raters_and_sets_one_aside(open_page, own_store):
    made = draft()
    made.about.setup.update(example=None, question=asdict(Question()))
    study = own_store.create("Study", made)
    sam = rate_all(own_store, study, "Sam", [HELPFUL, HELPFUL])
    rate_all(own_store, study, "Sam", [blocked("links")])
    app = open_page("studies", results=study.results_key)

    def in_tab(tab, label=None):
        app.session_state["studies_tab"] = tab
        return words(press(app, label) if label else app.run())

    def switch(rater, label):
        in_tab("Raters")
        app.selectbox[0].set_value(rater)
        in_tab("Raters")
        return in_tab("Raters", label)

    in_tab("Rules")
    assert "Non-actionable in 1 of" in in_tab("Rules", "Turn the ratings into rules")
    shown = in_tab("Raters")
    assert "2 of 3" in shown and "1 of 3" in shown
    shown = switch("Sam (#2)", "Set their ratings aside")
    assert "100% helpful, in 2 ratings by 1 rater" in shown and "1 rating set aside" in shown
    assert "no new rule" in in_tab("Rules")
    assert "No ratings count" in switch("Sam (#1)", "Set their ratings aside")
    assert app.code[0].value.endswith(f"/rate?rater={sam}")
    assert "in 1 rating by 1 rater" in switch("Sam (#2)", "Count their ratings again")


def test_a_browser_lists_the_studies_that_it_made(open_page, own_store, as_browser):
    as_browser("laptop")
    app = open_page("studies")
    app.number_input[0].set_value(1)
    finish(press(app, "Make the study"))
    assert "Advice for our ads" in [each.label for each in open_page("studies").button]
    as_browser("neighbour")
    assert "Advice for our ads" not in [each.label for each in open_page("studies").button]


def test_only_the_results_link_opens_a_study(open_page, own_store):
    study = own_store.create("Secret", draft())
    app = open_page("studies", results=study.rate_key)
    assert "No study has this link" in app.error[0].value
    app = open_page("studies")
    assert "Secret" not in words(app)
    (box,) = [each for each in app.text_input if "results link" in each.label]
    box.set_value(f"http://127.0.0.1:1/studies?results={study.results_key} ").run()
    assert app.subheader[0].value == "Secret"


def test_the_owner_closes_reopens_and_deletes(open_page, own_store):
    study = own_store.create("Study", draft())
    app = press(open_page("studies", results=study.results_key), "Close the study")
    assert own_store.study(study.results_key).is_closed
    press(app, "Reopen the study")
    assert not own_store.study(study.results_key).is_closed
    assert "Make a study" in words(press(app, "Delete the study"))
    assert own_store.all_studies() == []


def test_a_bad_setting_stops_a_study_before_its_search(open_page, monkeypatch):
    monkeypatch.setenv("CFX_DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:port/db")
    app = press(open_page("studies"), "Make the study")
    assert "must look like" in app.error[0].value
    assert "hunter2" not in words(app)
