"""The talk's case study: predicted quality of an ad and its page, and plans that raise it."""

import streamlit as st

from cfx_core.ads.brief import feature_list
from cfx_core.ads.features import Reading
from cfx_core.ads.model import AdModel
from pages.parts.ads.talk.answer import draw_answer
from pages.parts.ads.talk.inputs import edit_ad, is_filled_in, reading_of, show_example
from pages.parts.ads.talk.models import SAVED, current_model, draw_model
from pages.parts.ads.talk.rules import draw_options, visitors_question
from pages.parts.controls import Choice
from pages.parts.links import Address
from pages.parts.text import input_errors, synthetic_badge
from pages.parts.uploads import uploaded

_TAB = Choice("ads", "tab", ["What was measured", "Options", "Model"], in_link=False)


def draw_case_study(address: Address) -> None:
    """Draw the view. A model of synthetic ads is shown only synthetic ads."""
    address.is_private = uploaded(SAVED) is not None
    model = current_model()
    reading = _draw_ad(model) if model else None
    features, options, about_model = _TAB.draw_tabs()
    with features:
        if features.open and reading:
            table = feature_list(reading.features)
            st.dataframe(table, hide_index=True, alt="Every feature of the ad and its page")
    with options:
        if options.open:
            draw_options()
    with about_model:
        if about_model.open:
            draw_model(model)


def _draw_ad(model: AdModel) -> Reading | None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if model.bundle.is_synthetic:
            synthetic_badge()
        st.caption(model.origin, width="content")

    ad = reading = None
    for_input, for_answer = st.columns([3, 5], gap="medium")  # on a phone, the ad comes first
    with for_input, input_errors():
        ad = show_example() if model.bundle.is_synthetic else edit_ad()
    with for_answer, input_errors():
        if ad and is_filled_in(ad):
            reading = reading_of(ad)
            draw_answer(model, ad, reading, visitors_question(model))
        else:
            st.info(
                "Fill in the ad's title and text, and paste its landing page's HTML.",
                icon=":material/edit:",
            )
    return reading
