"""Learn: the talk as short steps, each with something to move and its own link."""

import streamlit as st

from pages.parts.layout import page
from pages.parts.learn.layout import add_style
from pages.parts.learn.navigation import choose_step, load_step
from pages.parts.learn.step_controls import StepControls
from pages.parts.links import Address
from pages.parts.loading import loading
from pages.parts.text import input_errors

with page("Learn"):
    navigation = st.container(horizontal=True, gap="xsmall", wrap=False, key="learn_navigation")
    address = Address("learn")
    with navigation:
        add_style()
        step = choose_step(address)
    with st.container(key="learn_lesson", gap="xsmall"), input_errors():
        with loading("Loading this step"):
            lesson = load_step(step)
        lesson.draw(StepControls(address, step))
    address.write()
