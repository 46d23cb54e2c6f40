"""Choices that the page's address holds."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from pages.parts.controls import Choice
from pages.parts.links import Address


def choose(
    address: Address, name: str, label: str, titles: Mapping[Any, str], *, default: Any = None
) -> Any:
    """Draw a pill for each of `titles`, and return the chosen one's key: at first, the first."""
    choice = Choice("experiments", name, titles, default or next(iter(titles)))
    address.keep(choice)
    return choice.draw(
        st.pills,
        label,
        format_func=titles.__getitem__,
        required=True,
        wrap=True,
        label_visibility="collapsed",
    )


def open_tab(address: Address, name: str, titles: list[str]) -> tuple[str, Any]:
    """Draw the tabs, and return the open one's title and container."""
    choice = Choice("experiments", name, titles)
    address.keep(choice)
    tabs = choice.draw_tabs()
    return next((title, tab) for title, tab in zip(titles, tabs, strict=True) if tab.open)
