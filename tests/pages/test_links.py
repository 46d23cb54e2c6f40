import re
from urllib.parse import parse_qsl

import pytest

from cfx_core.locations import APP_FOLDER
from cfx_core.tabular.training.examples import synthetic_patients
from tests.pages.actions import press, sentence


def test_a_records_link_restores_its_values_rules_and_settings_until_reset(open_page):
    app = open_page("record")
    first = sentence(app)
    assert app.query_params == {}
    app.number_input(key="record_diabetes_typed_value.age").set_value(31)
    app.number_input(key="record_diabetes_probability").set_value(60)
    app.selectbox(key="record_diabetes_cost").select("l1").run()
    changed = sentence(press(app, "I can't do that: fat level"))
    link = {"cost": "l1", "probability": "60", "change.fat level": "locked", "value.age": "31"}
    assert app.query_params == link

    elsewhere = open_page("record", **link)
    assert sentence(elsewhere) == changed != first
    assert elsewhere.query_params == link and not elsewhere.warning
    assert sentence(press(elsewhere, "Reset")) == first
    assert elsewhere.query_params == {}


def test_a_link_can_hold_every_kind_of_rule_and_a_row(open_page):
    link = {
        "record": "Pick a row",
        "row": "7",
        "want": "diabetes",
        "change.age": "freely",
        "lowest.hours of sleep": "5.5",
        "difficulty.age": "0.1",
        "allowed.fat level": "Low|High",
        "max_changes": "3",
        "round_values": "no",
    }
    app = open_page("record", **link)
    assert sentence(app).endswith("“diabetes”.")
    assert app.query_params == link
    _, (result, _) = app.session_state["memory_record_answer"]
    rules = result.question.rules
    assert (rules.locked, rules.ranges) == (("gender",), {"hours of sleep": (5.5, None)})
    assert (rules.allowed, rules.max_changes) == ({"fat level": ["Low", "High"]}, 3)


def test_a_graphs_link_restores_the_question_and_reset_keeps_the_graph(open_page):
    link = {"graph": "ba-shapes", "node": "304", "keep": "300-304", "want": "House bottom"}
    link |= {"allow_additions": "yes", "time_limit": "0.5", "by_hand": "303-304"}
    app = open_page("graph", **link)
    assert "303–304" in sentence(app)
    assert app.query_params == link
    assert app.multiselect(key="graph_protected").value == [(300, 304)]
    assert "node :primary[303]" in sentence(press(app, "Reset"))
    assert app.query_params == {"graph": "ba-shapes"}


@pytest.mark.parametrize(
    ("page", "name", "text"),
    [
        ("record", "data", "Nothing"),
        ("record", "value.age", "nan"),
        ("record", "value.fat level", "**Huge**"),
        ("record", "row", "2001"),
        ("record", "change.height", "locked"),
        ("record", "time_limit", "7"),
        ("graph", "node", "nobody"),
        ("graph", "keep", "1-2-3"),
        ("graph", "by_hand", "1-1"),
        ("graph", "steps", "1e3"),
    ],
)
def test_a_damaged_link_gives_a_note_and_the_default_state(open_page, page, name, text):
    sound = {"record": {"cost": "count"}, "graph": {"method": "random"}}[page]
    app = open_page(page, **sound, **{name: text})
    assert f"{name}={text}" in app.warning[0].value.replace("\\", "")
    assert app.query_params == {}
    assert {"record": "Raise exercise", "graph": "531–532"}[page] in sentence(app)


def test_an_uploaded_table_stays_out_of_the_address(open_page):
    app = open_page("record", data="Your own data")
    file = ("t.csv", synthetic_patients(200).to_csv(index=False).encode(), "text/csv")
    app.file_uploader(key="record_table").set_value(file).run()
    app.session_state["job_record_model"][1].future.result()
    first = sentence(app.run())
    assert sentence(press(app, "I can't do that")) != first
    assert app.query_params == {"data": "Your own data"}
    assert sentence(press(app, "Reset")) == first


def test_an_uploaded_graph_stays_out_of_the_address(open_page):
    app = open_page("graph", graph="own")
    app.file_uploader(key="graph_nodes").upload("n.csv", b"id,team\nAda,a\nBen,a\nCy,b\nDee,b\n")
    app.file_uploader(key="graph_edges").upload("e.csv", b"from,to\nAda,Ben\nCy,Dee\n").run()
    for job in ("graph_tables", "graph_own"):
        app.session_state[f"job_{job}"][1].future.result()
        app.run()
    assert "Dee" in sentence(app.selectbox(key="graph_node").select("Dee").run())
    assert app.query_params == {"graph": "own"}


def test_the_demo_scripts_links_are_sound(open_page, monkeypatch):
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)  # it needs the navigation
    script = (APP_FOLDER / "docs" / "demo.md").read_text("utf-8")
    links = re.findall(r"8501/(\w+)\?([^)]+)", script)
    assert links
    for page, query in links:
        app = open_page(page, **dict(parse_qsl(query)))
        assert not app.exception and not app.warning
        assert app.query_params == dict(parse_qsl(query))
