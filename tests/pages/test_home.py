import json
from hashlib import sha256

from pages.parts.home.live_graph import opening_picture
from pages.parts.home.stored_graph import OPENING
from tests.study.helpers import draft


def words(app):
    assert not app.exception and not app.error and not app.warning
    return " ".join(part.value for part in app.markdown).replace("\\", "")


def test_the_stored_opening_is_the_engines_answer():
    stored, live = json.loads(OPENING.read_text("utf-8")), opening_picture()
    for each in (stored, live):
        each["scene"]["nodes"] = [node | {"x": 0, "y": 0} for node in each["scene"]["nodes"]]
    assert stored == json.loads(json.dumps(live))


def test_moving_the_patient_changes_the_answer_and_the_link(open_page):
    app = open_page("home")
    assert "lower fat level from High to Average" in words(app)
    app.select_slider(key="home_exercise level").set_value("High")
    app.select_slider(key="home_fat level").set_value("Low").run()
    assert "already predicts “no diabetes”" in words(app)
    assert app.query_params == {"exercise level": "High", "fat level": "Low"}


def test_a_link_restores_both_examples(open_page):
    link = {"age": "70", "node": "530", "by_hand": "529-530"}
    app = open_page("home", **link)
    assert app.slider[0].value == 70 and app.query_params == link
    assert "Remove the edge 529–530" in words(app) and "for node 530" in words(app)


def test_a_browsers_own_study_is_listed_renamed_and_deleted(open_page, own_store, as_browser):
    def button(label):
        return next(each for each in app.button if each.label == label)

    own_store.create("Not mine", draft(), sha256(b"neighbour").hexdigest())
    own_store.create("Our ads", draft(), sha256(b"laptop").hexdigest())
    as_browser("laptop")
    app = open_page("home")
    assert [each.label for each in app.button if each.label.startswith("**")] == ["**Our ads**"]
    button("Rename").click().run()
    app.text_input[0].set_value("Spring")
    button("Rename").click()  # a browser reruns the dialog alone; here it must be opened again
    button("Save the name").click().run()
    assert {study.title for study in own_store.all_studies()} == {"Not mine", "Spring"}
    button("Delete").click().run()
    button("Delete").click()
    button("Delete for good").click().run()
    assert [study.title for study in own_store.all_studies()] == ["Not mine"]
