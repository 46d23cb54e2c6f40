"""Where an ad's advice goes next: to the client, or to a team of raters."""

from collections.abc import Callable

import streamlit as st


def draw_handover(brief: Callable[[], bytes]) -> None:
    """Offer the `brief`, which is made only when it is asked for, and the way to a study."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Download a brief for the client",
            brief,
            "brief.html",
            on_click="ignore",
            icon=":material/download:",
        )
        draw_link_to_study()


def draw_link_to_study() -> None:
    """Draw the link to the page where a study is made."""
    st.page_link(
        "pages/studies.py", label="Have a team rate plans like these", icon=":material/groups:"
    )
