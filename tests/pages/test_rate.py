"""The page around the ballot. The ballot itself runs in a browser: see tests/browser."""

from dataclasses import replace

import pytest

from cfx_core.storage.database import StorageError
from pages.parts.study.rating import RATING_STATE
from tests.study.helpers import HELPFUL, NEUTRAL, draft, item, rate_all, request


@pytest.fixture(autouse=True)
def with_a_cookie(as_browser):
    as_browser("anyone")


@pytest.fixture
def study(own_store):
    return own_store.create("Spring ads", draft([item(1), item(2, methods=("epsilon",)), item(3)]))


def place(app):
    assert not app.exception
    return app.get("progress")[0].proto.text


def act(app, number, rating=None, step=None):
    app.session_state[RATING_STATE].session.receive(request(number, rating, step))
    return app.run()


def test_the_practice_study_needs_no_database(open_page, monkeypatch):
    monkeypatch.setenv("CFX_DATABASE_URL", "unusable")
    app = open_page("rate")
    assert "Nothing is stored" in app.caption[0].value
    assert place(act(app, 1, HELPFUL)) == "Suggestion 2 of 4 · 1 rated"
    assert not app.error


def test_joining_needs_a_name_and_gives_a_personal_link(open_page, own_store, study):
    app = open_page("rate", study=study.rate_key)
    app.button[0].click().run()
    assert "A name is needed" in app.error[0].value
    app.text_input[0].set_value("Sam")
    app.button[0].click().run()
    (rater,) = own_store.raters(study.results_key)
    assert app.code[0].value.endswith(f"/rate?rater={rater.key}")
    assert list(app.query_params) == ["rater"]

    app.query_params.clear()
    app.run().button[0].click().run()
    assert place(app) == "Suggestion 1 of 3 · 0 rated"


def test_only_the_same_browser_is_offered_to_carry_on(open_page, own_store, study, as_browser):
    as_browser("phone")
    app = open_page("rate", study=study.rate_key)
    app.text_input[0].set_value("Sam")
    act(app.button[0].click().run(), 1, HELPFUL)

    app = open_page("rate", study=study.rate_key)
    assert [each.label for each in app.button] == ["Carry on as Sam", "Start rating"]
    assert place(app.button[0].click().run()) == "Suggestion 2 of 3 · 1 rated"
    assert len(own_store.raters(study.results_key)) == 1
    as_browser("laptop")
    app = open_page("rate", study=study.rate_key)
    assert [each.label for each in app.button] == ["Start rating"]


def test_a_personal_link_resumes_and_reveals_nothing(open_page, own_store, study):
    rate_all(own_store, study, "Kim", [NEUTRAL] * 3)
    app = open_page("rate", rater=rate_all(own_store, study, "Sam", [HELPFUL]))
    assert place(app) == "Suggestion 2 of 3 · 1 rated"
    sent = " ".join(str(getattr(each, "proto", "")) for each in app.main)
    assert "Cut links from 9 to 2" in sent
    assert not [word for word in ("epsilon", "Kim", study.results_key) if word in sent]


def test_a_records_values_come_before_the_buttons(open_page, own_store):
    of_ads = draft(1)
    study = own_store.create(
        "Loans", replace(of_ads, about=replace(of_ads.about, subject="record"))
    )
    app = open_page("rate", rater=own_store.join(study.rate_key, "Sam"))
    sent = " ".join(str(getattr(each, "proto", "")) for each in app.main)
    assert sent.index("Age") < sent.index("Your rating")


def test_the_end_offers_what_was_skipped(open_page, own_store, study):
    app = open_page("rate", rater=rate_all(own_store, study, "Sam", [HELPFUL]))
    act(act(app, 2, step=1), 3, HELPFUL)
    assert "You skipped 1" in app.subheader[0].value
    assert place(app.button[1].click().run()) == "Suggestion 2 of 3 · 2 rated"
    assert "All rated" in act(app, 2, NEUTRAL).subheader[0].value


def test_the_item_stays_while_the_database_is_down(open_page, own_store, study, monkeypatch):
    def down():
        raise StorageError("It is down")

    app = open_page("rate", rater=own_store.join(study.rate_key, "Sam"))
    with monkeypatch.context() as patch:
        patch.setattr(own_store.database, "reading", down)
        assert place(act(app, 1, HELPFUL)) == "Suggestion 1 of 3 · 0 rated"
        assert [each.value for each in app.error] == ["It is down"]
    assert place(act(app, 1, HELPFUL)) == "Suggestion 2 of 3 · 1 rated"
    assert not app.error


def test_a_closed_or_deleted_study_says_so(open_page, own_store, study):
    app = open_page("rate", rater=own_store.join(study.rate_key, "Sam"))
    own_store.set_closed(study.results_key, True)
    assert "closed" in act(app, 1, HELPFUL).info[0].value
    assert own_store.votes(study.results_key) == []
    assert "closed" in open_page("rate", study=study.rate_key).info[0].value
    own_store.delete(study.results_key)
    assert "No study has this link" in app.run().error[0].value
