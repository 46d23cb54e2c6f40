"""Improve an ad: advice on its wording from real experiments, and from the team's own results."""

import streamlit as st

from pages.parts.ads.editor import draw_editor, load_ad
from pages.parts.ads.handover import draw_link_to_study
from pages.parts.ads.talk.inputs import EXAMPLE
from pages.parts.ads.talk.rules import keep_options
from pages.parts.ads.talk.view import draw_case_study
from pages.parts.ads.variants import draw_variants
from pages.parts.ads.views import ONE_AD, REPORT, TALK, TITLES, VARIANTS, VIEW
from pages.parts.ads.wishes import draw_wishes, keep_wishes, visitors_wishes
from pages.parts.ads.worklist import draw_worklist, has_report
from pages.parts.layout import page
from pages.parts.links import Address
from pages.parts.text import input_errors

with page("Improve an ad"):
    address = Address("ads")
    for control in (VIEW, EXAMPLE):
        address.keep(control)
    keep_wishes(address)
    keep_options(address)
    with st.container(horizontal=True, vertical_alignment="center"):
        view = VIEW.draw(
            st.segmented_control,
            "What to work on",
            format_func=TITLES.__getitem__,
            required=True,
            wrap=True,
            label_visibility="collapsed",
        )
        if view != TALK:
            draw_wishes()
    with st.container(key=f"ads_view_{view}"), input_errors():
        if view == ONE_AD:
            draw_editor(address)
        elif view == VARIANTS:
            draw_variants(address)
        elif view == REPORT:
            draw_worklist(visitors_wishes(), load_ad)
            if has_report():
                address.is_private = True
                draw_link_to_study()
        else:
            draw_case_study(address)
    address.write()
