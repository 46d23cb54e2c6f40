"""What a visitor's own session knows of studies."""

import streamlit as st

from cfx_core.study import links
from cfx_core.study.population import Population

_OFFERED = "studies_batch"


def known_studies() -> dict[str, str]:
    """Results key -> title, for those that this visitor made or opened."""
    return st.session_state.setdefault("studies_known", {})


def go_to(results_key: str | None) -> None:
    st.query_params.from_dict({links.RESULTS: results_key} if results_key else {})


def start_from_batch(source: Population) -> None:
    st.session_state[_OFFERED] = source
    st.switch_page("pages/studies.py")


def offered_batch() -> Population | None:
    return st.session_state.get(_OFFERED)
