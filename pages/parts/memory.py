"""Results that a visitor's own session keeps between runs of a page."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import streamlit as st

T = TypeVar("T")


def remembered(slot: str, inputs: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, run again only when `inputs` change. A slot holds one result."""
    key = f"memory_{slot}"
    if key not in st.session_state or st.session_state[key][0] != inputs:
        st.session_state[key] = (inputs, compute())
    return st.session_state[key][1]
