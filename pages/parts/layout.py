"""The frame that every page is drawn in."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.parts.charts import ACCENT
from pages.parts.projects import open_projects

# Streamlit's own top margin would push the answer off a projector's first screen.
_STYLE = f"""<style>
  :root {{ --cfx-accent: {ACCENT}; --cfx-accent-tint: {ACCENT}24 }}
  .stMainBlockContainer {{ padding-top: 4rem; padding-bottom: 4rem }}
</style>"""


def page(title: str) -> DeltaGenerator:
    """Start a page with its title, and return its centred column to draw in."""
    st.set_page_config(page_title=f"{title} · CFX")
    st.html(_STYLE)
    open_projects()
    column = st.container(horizontal_alignment="center").container(width=1120)
    column.title(title, anchor=False)
    _redraw_on_reconnecting()
    return column


@st.fragment(run_every=24 * 3600)
def _redraw_on_reconnecting() -> None:
    """A browser asks for the page again after a lost connection only if it has such a timer.

    Without that, the next click, upload or download would reach a new session that knows none of
    the page's widgets, and be lost.
    """
