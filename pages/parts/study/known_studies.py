"""The studies that this visitor has made or opened, and the way to one."""

import streamlit as st

from cfx_core.study import links


def known_studies() -> dict[str, str]:
    """Results key -> title, for those that this visitor made or opened."""
    return st.session_state.setdefault("studies_known", {})


def go_to(results_key: str | None) -> None:
    """Open this study's results, or with None the form for a new one."""
    st.query_params.from_dict({links.RESULTS: results_key} if results_key else {})
