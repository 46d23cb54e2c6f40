"""A page's values can be read as JSON, and put back in a new session."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from cfx_core.locations import APP_FOLDER

SCRIPT = """
import runpy
import streamlit as st
from pages.parts.controls import page_values, restore_values

if "to_restore" in st.session_state:
    restore_values("{page}", st.session_state.pop("to_restore"))
runpy.run_path(r"{folder}/pages/{page}.py")
st.session_state["saved"] = page_values("{page}")
"""
LINKS = {
    "record": {
        "value.age": "31",
        "cost": "l1",
        "max_changes": "3",
        "change.exercise level": "locked",
        "allowed.fat level": "Low|High",
        "lowest.hours of sleep": "5.5",
    },
    "graph": {"graph": "ba-shapes", "node": "304", "keep": "300-304", "by_hand": "303-304"},
    "home": {"age": "70", "node": "530", "by_hand": "529-530"},
    "ads": {"example": "Garden tools", "lock": "NUM_IMAGES", "aim": "65"},
    "learn": {"step": "cut", "cut": "529-530", "reveal": "yes"},
    "experiments": {"data": "cancer", "figure": "Costs", "cost": "cosine"},
}


@pytest.fixture(autouse=True)
def no_navigation(monkeypatch):
    monkeypatch.setattr(st, "page_link", lambda *_, **__: None)


def visit(page, link=(), values=None):
    app = AppTest.from_string(SCRIPT.format(page=page, folder=APP_FOLDER), default_timeout=120)
    app.query_params.update(link)
    if values is not None:
        app.session_state["to_restore"] = values
    assert not app.run().exception and not app.warning and not app.error
    return app


def words(app):
    return [each.value for each in [*app.subheader, *app.markdown]]


@pytest.mark.parametrize("page", LINKS)
def test_a_new_session_with_the_saved_values_shows_the_same_page(page):
    first = visit(page, LINKS[page])
    saved = json.loads(json.dumps(first.session_state["saved"], allow_nan=False))
    second = visit(page, values=saved)
    assert second.query_params == LINKS[page]
    assert words(second) == words(first)
    assert second.session_state["saved"] == saved


def test_a_saved_value_that_no_longer_fits_gives_way_to_the_default():
    values = {"record_diabetes_cost": "gone", "record_diabetes_rule_edits": [1]}
    app = visit("record", values=values | {"record_diabetes_probability": 60})
    assert app.query_params == {"probability": "60"}


def test_values_for_an_example_that_is_not_open_are_kept():
    app = visit("record", values={"record_breast_cancer_cost": "l2"})
    assert app.session_state["saved"]["record_breast_cancer_cost"] == "l2"
    app.segmented_control(key="record_data").set_value("Breast cancer").run()
    assert app.query_params == {"data": "Breast cancer", "cost": "l2"}


def test_a_worker_can_import_the_lessons_without_streamlit():
    lessons = "from pages.parts.learn.lessons import ads, loans, patients, tweaking"
    command = [sys.executable, "-c", f"import sys; {lessons}; print('streamlit' in sys.modules)"]
    assert subprocess.check_output(command, cwd=APP_FOLDER, text=True).strip() == "False"


def test_an_out_of_date_value_that_a_timer_reports_does_not_undo_a_lock(monkeypatch):
    app = visit("record")
    before = app.multiselect[0].value
    app.button(key="record_refuse_0").click().run()
    locked = app.multiselect[0].value
    assert len(locked) == len(before) + 1
    timers_run = SimpleNamespace(fragment_ids_this_run=["a progress bar"])
    with monkeypatch.context() as patch:
        patch.setattr("pages.parts.controls.get_script_run_ctx", lambda: timers_run)
        assert app.multiselect[0].set_value(before).run().multiselect[0].value == locked
    assert app.multiselect[0].set_value(before).run().multiselect[0].value == before
