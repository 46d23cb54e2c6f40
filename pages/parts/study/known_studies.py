"""The studies that this visitor has made or opened, and the way to one."""

from contextlib import suppress

import streamlit as st

from cfx_core.study import links
from cfx_core.study.content import Study
from cfx_core.study.store import UnknownLink, open_store
from pages.parts.browser import browser_id

_OPENED = "studies_opened"


def known_studies() -> list[Study]:
    """Those that this browser made, newest first, then others that were opened in this tab."""
    browser = browser_id()
    made = open_store().studies_of(browser) if browser else []
    known = {study.results_key: study for study in made}
    for key in st.session_state.get(_OPENED, {}):
        with suppress(UnknownLink):  # deleted since
            known[key] = known.get(key) or open_store().study(key)
    return list(known.values())


def note_opened(study: Study) -> None:
    """List `study` in this tab, even if another browser made it."""
    st.session_state.setdefault(_OPENED, {})[study.results_key] = True


def go_to(results_key: str | None) -> None:
    """Open this study's results, or with None the form for a new one."""
    st.query_params.from_dict({links.RESULTS: results_key} if results_key else {})
