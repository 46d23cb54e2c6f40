"""Choices that the page's address holds."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from pages.parts.links import Address, one_of


def choose(
    address: Address, name: str, label: str, titles: Mapping[Any, str], *, default: Any = None
) -> Any:
    """One of a few, by default the first."""
    key, default = f"experiments_{name}", default or next(iter(titles))
    address.keep(name, key, default, one_of(titles))
    return st.pills(
        label,
        list(titles),
        default=default,
        format_func=titles.__getitem__,
        required=True,
        wrap=True,
        key=key,
        persist_state="session",
        label_visibility="collapsed",
    )


def open_tab(address: Address, name: str, titles: list[str]) -> tuple[str, Any]:
    """Draw the tabs, and return the open one's title and container."""
    key = f"experiments_{name}"
    address.keep(name, key, titles[0], one_of(titles))
    tabs = st.tabs(titles, key=key, on_change="rerun")
    return next((title, tab) for title, tab in zip(titles, tabs, strict=True) if tab.open)
