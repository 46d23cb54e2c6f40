"""Learn: the talk as short steps, each with something to move and its own link."""

from importlib import import_module

import streamlit as st

from pages.parts.layout import page
from pages.parts.learn.controls import Controls
from pages.parts.learn.steps import choose_step
from pages.parts.links import Address
from pages.parts.loading import loading
from pages.parts.text import input_errors

with page("Learn"):
    navigation = st.container(horizontal=True, gap="xsmall", wrap=False, key="learn_navigation")
    address = Address("learn")
    with navigation:
        step = choose_step(address)
    with st.container(key="learn_lesson", gap="xsmall"), input_errors():
        # A step loads when it is opened, so that those on tables never wait for PyTorch.
        with loading("Loading this step"):
            lesson = import_module(f"pages.parts.learn.{step}")
        lesson.draw(Controls(address, step))
    address.write()
