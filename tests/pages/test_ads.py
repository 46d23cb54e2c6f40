from dataclasses import replace

import pytest
import streamlit as st

from cfx_core.ads.model import fit_bundle
from cfx_core.ads.synthetic import synthetic_ad, synthetic_table
from pages.parts.downloads import saved_bundle
from tests.pages.test_mistakes import errors, finish, upload


@pytest.fixture(autouse=True)
def no_navigation(monkeypatch):
    monkeypatch.setattr(st, "page_link", lambda *_, **__: None)


def words(app):
    shown = (*app.subheader, *app.markdown, *app.caption, *app.warning)
    return " ".join(each.value for each in shown).replace("\\", "")


def test_a_title_alone_gets_plans_that_tick_off_and_can_be_refused(open_page):
    app = open_page("ads")
    app.text_input(key="ads_headline").set_value("Why pay more for home internet?").run()
    assert "**Turn the question into a statement.**" in words(app)
    assert "untested on product ads" in words(app) and "Synthetic" not in words(app)
    app.text_input(key="ads_rewrite").set_value("This home internet costs 20 less").run()
    assert "~~Turn the question into a statement.~~" in words(app)
    assert "against the earlier version" in words(app)

    app.text_input(key="ads_headline").set_value("Fresh coffee beans, delivered").run()
    assert "Add a number" in words(app) and "earlier version" not in words(app)
    app.button(key="ads_rule_out_number").click().run()
    assert "Add a number" not in words(app) and "Ruled out: a number." in words(app)
    assert "Fresh" not in str(app.query_params)
    app.button(key="links_ads_reset").click().run()
    assert "Add a number" in words(app) and app.text_input(key="ads_headline").value[:5] == "Fresh"

    app.text_input(key="ads_headline").set_value("Frischer Kaffee für dich").run()
    assert "gets no score" in words(app) and "Plan 1" not in words(app)


def test_variants_are_ranked(open_page):
    app = open_page("ads", view="variants")
    app.text_area[0].set_value("Dry boots for wet days\nDry boots for wet trails\nHallo").run()
    assert "too close to call" in app.subheader[0].value
    assert app.table[0].value["Expected clicks"].tolist()[::2] == ["Leader", "No score"]


def test_the_case_study_takes_no_real_ad_and_a_refusal_enters_the_link(open_page):
    app = open_page("ads", view="talk")
    assert not app.text_input and not app.text_area and "synthetic ads" in words(app)
    assert "Cut links within the site" in words(app)
    assert '`<a href="tel:...">Call us</a>`' in words(app)
    app.button(key="ads_refuse_1_1").click().run()
    assert "Cut links within the site" not in words(app)
    assert words(open_page("ads", **app.query_params)) == words(app)


def test_a_saved_model_of_a_teams_own_ads_scores_another(open_page, monkeypatch):
    monkeypatch.setattr("cfx_core.ads.model.TREES", 10)
    bundle, tab = fit_bundle(synthetic_table(40)), {"ads_tab": "Model"}
    app = finish(open_page("ads", view="talk"), **tab)
    assert "damaged" in errors(finish(upload(app, "ads_saved", ("a.cfx", b"PK"), **tab), **tab))[0]

    synthetic = saved_bundle(replace(bundle, is_synthetic=True))
    finish(upload(app, "ads_saved", ("a.cfx", synthetic), **tab), **tab)
    assert "40 synthetic ads" in words(app) and not app.text_area and not errors(app)

    finish(upload(app, "ads_saved", ("a.cfx", saved_bundle(bundle)), **tab), **tab)
    app.text_input[0].set_value("Walking boots")
    app.text_area[1].set_value(synthetic_ad(3).html).run()
    assert "40 of your own ads" in words(app) and "Predicted quality" in words(app)
