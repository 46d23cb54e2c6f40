import json

from pages.parts.home.live_graph import opening_picture
from pages.parts.home.stored_graph import OPENING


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
