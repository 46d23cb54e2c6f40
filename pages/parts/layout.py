"""The frame that every page is drawn in."""

from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.parts.charts import ACCENT
from pages.parts.projects import open_projects

_THEME, _MENU, _SLIDERS = (
    Path(__file__).with_name(name).read_text("utf-8")
    for name in ("theme.css", "menu.js", "sliders.js")
)
# The accent is for lines and marks, its tint for behind text, and its fill for behind white text.
_COLOURS = f""":root {{
  --cfx-accent: {ACCENT};
  --cfx-accent-tint: {ACCENT}24;
  --cfx-accent-fill: {st.get_option("theme.light.primaryColor")};
}}"""


def page(title: str) -> DeltaGenerator:
    """Start a page with its title, and return its centred column to draw in."""
    st.set_page_config(page_title=f"{title} · CFX")
    st.html(f"<style>{_COLOURS}{_THEME}</style>")
    open_projects()
    column = st.container(horizontal_alignment="center").container(width=1120)
    column.title(title, anchor=False)
    # Under the column, or its placeholder would push the page down while it loads.
    st.html(f"<script>{_MENU}{_SLIDERS}</script>", unsafe_allow_javascript=True)
    _redraw_on_reconnecting()
    return column


@st.fragment(run_every=24 * 3600)
def _redraw_on_reconnecting() -> None:
    """A browser asks for the page again after a lost connection only if it has such a timer.

    Without that, the next click, upload or download would reach a new session that knows none of
    the page's widgets, and be lost.
    """
