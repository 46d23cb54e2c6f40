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


def has_changed(slot: str, inputs: Hashable) -> bool:
    """Whether `inputs` differ from those of the slot's last call, if there was one."""
    key = f"inputs_of_{slot}"
    earlier, st.session_state[key] = st.session_state.get(key, inputs), inputs
    return earlier != inputs
