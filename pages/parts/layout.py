"""The frame that every page is drawn in."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


def page(title: str) -> DeltaGenerator:
    """Start a page with its title, and return its centred column to draw in."""
    st.set_page_config(page_title=f"{title} · CFX")
    # Streamlit's own top margin would push the answer off a projector's first screen.
    st.html("<style>.stMainBlockContainer {padding-top: 4rem; padding-bottom: 4rem}</style>")
    column = st.container(horizontal_alignment="center").container(width=1120)
    column.title(title, anchor=False)
    return column
