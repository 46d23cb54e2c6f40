"""On a page, a mistake gets one message, and putting that one file right is enough."""

import pytest

from cfx_core.export import to_excel
from tests.mistakes import GOOD, PATIENTS, WITH_GRAPHS, WITH_RECORDS
from tests.pages.test_record import finish

BOXES = {"table": "record_table", "model": "record_model_file", "records": "record_records"}
BOXES |= {role: f"graph_{role}" for role in ("edges", "nodes", "weights")}


def upload(app, key, file, **state):
    app.file_uploader(key=key).set_value(file and (*file, "application/octet-stream"))
    return finish(app, **state)


def errors(app):
    return [each.value.replace("\\", "").replace("\u2060", "") for each in app.error]


def record_page(open_page):
    app = open_page("record", data="Your own data")
    app.session_state["record_model"] = "tree"
    upload(app, BOXES["table"], GOOD["table"])
    next(each for each in app.segmented_control if each.label == "Record").set_value("Upload").run()
    return upload(app, BOXES["records"], GOOD["records"])


def graph_page(open_page):
    app = upload(open_page("graph", graph="own"), BOXES["edges"], GOOD["edges"])
    return upload(app, BOXES["nodes"], GOOD["nodes"])


@pytest.mark.parametrize(
    ("start", "mistakes"), [(record_page, WITH_RECORDS), (graph_page, WITH_GRAPHS)]
)
def test_each_mistake_gets_one_message_and_loses_nothing(open_page, monkeypatch, start, mistakes):
    monkeypatch.setattr("cfx_core.graph.training.EPOCHS", 10)
    app = start(open_page)
    app.number_input(key=setting_of(app)).set_value(3)
    answer = finish(app).subheader[0].value
    for mistake, (role, file, words) in mistakes.items():
        (message,) = errors(upload(app, BOXES[role], file))
        assert words in message, mistake
        assert not upload(app, BOXES[role], GOOD.get(role)).error, mistake
        assert app.subheader[0].value == answer, mistake
        assert app.number_input(key=setting_of(app)).value == 3, mistake


def setting_of(app):
    return next(each.key for each in app.number_input if each.label.startswith(("Most", "Time")))


def sheet_of(app):
    return next(each for each in app.selectbox if each.label == "Sheet")


def test_one_of_several_sheets_can_be_chosen(open_page):
    book = to_excel({"Men": PATIENTS.head(5), "All": PATIENTS})
    app = upload(open_page("record", data="Your own data"), "record_table", ("book.xlsx", book))
    assert "Choose the sheet to use." in errors(app)[0]
    sheet_of(app).set_value("All")
    assert not finish(app).error and any(each.label == "Row (2 to 61)" for each in app.number_input)
    upload(app, "record_table", ("other.xlsx", to_excel({"A": PATIENTS, "B": PATIENTS})))
    assert sheet_of(app).value is None


def test_a_file_of_rules_is_loaded_unless_it_makes_no_sense(open_page):
    def load(text):
        box = next(each for each in app.file_uploader if "rules" in each.label)
        box.set_value(("rules.csv", text.encode(), "text/csv")).run()
        assert not app.exception
        return next(each.value for each in app.multiselect if each.label == "Locked")

    app = open_page("record")
    assert load("Feature;Change;Highest\nSmoker;Locked;\nhours of sleep;;7,5\n") == ["smoker"]
    assert app.query_params["highest.hours of sleep"] in ("7.5", ["7.5"])
    assert load("feature,change\nheight,locked\n") == ["smoker"]
    assert errors(app)[0].startswith("Your rules are unchanged. Unknown feature 'height'")
    assert load("feature,lowest,highest\nage,50,40\n") == ["smoker"]
    assert ["ends before it starts" in each for each in errors(app)] == [True]


def test_the_page_says_what_was_left_out_of_a_table(open_page):
    name, content = GOOD["table"]
    totals = ["Total" if column == "outcome" else "" for column in PATIENTS]
    totals[PATIENTS.columns.get_loc("age")] = str(PATIENTS["age"].sum())
    file = name, content + ",".join(totals).encode()
    app = upload(record_page(open_page), BOXES["table"], file)
    assert any("Left out the last row" in each.value for each in app.info)
