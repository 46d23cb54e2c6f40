"""Studies: make one, or with its results link, read and manage it."""

import streamlit as st

from cfx_core.study import links
from pages.parts.layout import page
from pages.parts.study.new_study import draw_start
from pages.parts.study.owner_view import draw_study
from pages.parts.text import input_errors

with page("Studies"), input_errors():
    if links.RESULTS in st.query_params:
        draw_study(st.query_params[links.RESULTS])
    else:
        draw_start()
