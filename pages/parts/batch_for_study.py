"""Hands a batch of records from the record page to the Studies page."""

import streamlit as st

from cfx_core.study.population import Population

_OFFERED = "studies_batch"


def start_from_batch(source: Population) -> None:
    """Go to the Studies page, with these records on offer."""
    st.session_state[_OFFERED] = source
    st.switch_page("pages/studies.py")


def offered_batch() -> Population | None:
    """The records that were handed over, if any."""
    return st.session_state.get(_OFFERED)
