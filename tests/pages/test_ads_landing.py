import json

import pytest
from streamlit.testing.v1 import AppTest

from tests.ads.landing_site import running_site

PAGE = "<h1>Boots **bold** ![](x.png)</h1><p>" + "Waxed leather boots keep feet dry. " * 9


def script():
    import streamlit as st

    from pages.parts.ads.landing import draw_landing, kept_landing
    from pages.parts.controls import page_values, restore_values

    if saved := st.session_state.pop("to_restore", None):
        restore_values("ads", saved)
    ad = ("Leather boots", "Now 20% off", st.session_state.get("final_url", ""))
    st.session_state["kept"] = kept_landing(*ad)
    draw_landing(*ad)
    st.session_state["saved"] = page_values("ads")


def open_part(**state):
    app = AppTest.from_function(script, default_timeout=60)
    for key, value in state.items():
        app.session_state[key] = value
    return app.run()


def fetch(app):
    app.button(key="ads_landing_fetch").click().run()
    app.session_state["job_ads_landing"][1].future.exception()  # waits for it
    return app.run()


def said(app):
    return " ".join(each.value for each in app.markdown).replace("\\", "")


@pytest.fixture(autouse=True)
def site():
    with running_site() as site:
        yield site


def test_a_page_is_fetched_once_on_the_click_and_outlives_the_session(site):
    address = site.serve("/boots", [PAGE.encode()])
    app = open_part(final_url=address).run()
    assert (app.text_input[0].value, site.requests) == (address, [])
    assert "“20%”" in said(fetch(app))

    saved = json.loads(json.dumps(app.session_state["saved"]))
    reloaded = open_part(final_url=address, to_restore=saved)
    assert said(reloaded) == said(app)
    assert reloaded.session_state["kept"].html == PAGE
    assert site.requests == ["/boots"]

    assert said(app.text_input[0].set_value(f"{address}/other").run()) == ""
    assert site.requests == ["/boots"]


def test_a_reload_of_the_ads_page_fetches_nothing(
    site, open_page, as_browser, own_store, monkeypatch
):
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)
    as_browser("laptop")
    app = open_page("ads")
    app.text_input(key="ads_landing_address").set_value(site.serve("/boots", [PAGE.encode()]))
    assert "Its head lacks" in said(fetch(app))
    assert "Its head lacks" in said(open_page("ads"))
    assert site.requests == ["/boots"]


def test_a_refusal_goes_with_its_cause(site):
    app = fetch(open_part(final_url=site.local))
    assert "private network" in app.error[0].value
    assert not app.text_input[0].set_value("").run().error
    assert site.requests == []


def test_pasted_and_uploaded_pages_give_the_same_facts_as_plain_text():
    pasted = open_part(ads_landing_way="Paste HTML").text_area[0].set_value(PAGE).run()
    uploaded = open_part(ads_landing_way="Upload HTML")
    uploaded.file_uploader[0].upload("boots.html", PAGE.encode("utf-16"), "text/html").run()
    assert said(pasted) == said(uploaded)
    assert uploaded.subheader[0].value == "2 problems with this page"
    assert uploaded.session_state["kept"].facts == pasted.session_state["kept"].facts
    assert any(r"\*\*bold\*\* \!\[\]" in each.value for each in pasted.markdown)
