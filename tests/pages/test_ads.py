import pytest
import streamlit as st


@pytest.fixture(autouse=True)
def no_navigation(monkeypatch):
    monkeypatch.setattr(st, "page_link", lambda *_, **__: None)


def plans(app):
    return " ".join(each.value for each in app.markdown if each.value.startswith("**"))


def test_a_refused_change_leaves_the_plans_and_enters_the_link(open_page):
    app = open_page("ads")
    assert "Cut links within the site" in plans(app)
    assert '`<a href="tel:...">Call us</a>`' in plans(app)
    app.button(key="ads_refuse_1_1").click().run()
    assert "Cut links within the site" not in plans(app)
    assert plans(open_page("ads", **app.query_params)) == plans(app) != ""


def test_a_web_address_is_refused_and_reset_brings_the_example_back(open_page):
    app = open_page("ads", example="Garden tools")
    assert "That meets the aim" in app.subheader[0].value
    app.text_area[1].set_value("https://shop.example/boots").run()
    assert "opens no web address" in app.error[0].value
    assert app.text_area[1].value == "https://shop.example/boots"
    app.button(key="links_ads_reset").click().run()
    assert "That meets the aim" in app.subheader[0].value
