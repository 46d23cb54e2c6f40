"""Improve an ad: its predicted quality, and the least work that would raise it."""

import streamlit as st

from cfx_core.ads.brief import feature_list
from pages.parts.ads.talk.answer import draw_answer
from pages.parts.ads.talk.inputs import OWN, choose_example, edit_ad, is_filled_in, reading_of
from pages.parts.ads.talk.models import current_model, draw_model, finish_training
from pages.parts.ads.talk.rules import draw_options, keep_options, visitors_question
from pages.parts.controls import Choice
from pages.parts.layout import page
from pages.parts.links import Address
from pages.parts.text import input_errors, synthetic_badge

_TAB = Choice(
    "ads", "tab", ["What was measured", "Options", "Model and your own ads"], in_link=False
)

with page("Improve an ad"):
    address = Address("ads")
    with st.container(horizontal=True, vertical_alignment="center"):
        choice = choose_example(address)
        model = current_model()
        if model.bundle.is_synthetic or choice != OWN:
            synthetic_badge()
        origin = model.origin if choice == OWN else f"{model.origin} This ad is synthetic."
        st.caption(origin, width="content")
    keep_options(address)

    ad = reading = None
    for_answer, for_input = st.columns([5, 3], gap="large")
    with for_input, input_errors():
        ad = edit_ad(choice, address)
    with for_answer, input_errors():
        if ad and is_filled_in(ad):
            reading = reading_of(ad)
            draw_answer(model, choice, ad, reading, visitors_question(model))
        else:
            st.info(
                "Fill in the ad's title and text, and paste or upload its landing page.",
                icon=":material/edit:",
            )

    features, options, own_model = _TAB.draw_tabs()
    with features:
        if features.open and reading:
            table = feature_list(reading.features)
            st.dataframe(table, hide_index=True, alt="Every feature of the ad and its page")
    with options:
        if options.open:
            draw_options()
    with own_model:
        if own_model.open:
            draw_model(model)
    with input_errors():
        finish_training()
    address.write()
