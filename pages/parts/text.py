"""Words on the page: users' text kept as text, errors, and an answer's status."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import streamlit as st

from cfx_core.errors import InputError
from cfx_core.status import Status

_BADGES: dict[Status, tuple[Literal["green", "orange", "red", "gray"], str]] = {
    Status.OPTIMAL: ("green", ":material/verified:"),
    Status.BEST_FOUND: ("orange", ":material/check:"),
    Status.IMPOSSIBLE: ("red", ":material/block:"),
    Status.NOT_FOUND: ("gray", ":material/search_off:"),
    Status.ALREADY_MET: ("green", ":material/check:"),
}


def plain(text: Any) -> str:
    """Escape `text` for any place where Streamlit reads Markdown, widget labels included."""
    # Links, emoji codes and arrows are found after escapes are undone: an invisible word joiner
    # breaks those up.
    joined = re.sub(
        r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=[-<>~])(?=[->=](?:\s|$))", "\u2060", str(text)
    )
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(joined.splitlines()))


@contextmanager
def input_errors() -> Iterator[None]:
    """Show an `InputError` in place of the rest of the block; the page goes on after it."""
    try:
        yield
    except InputError as error:
        st.error(plain(error), icon=":material/error:")


def status_badge(status: Status, words: str = "") -> None:
    """Say whether an answer is proven smallest, only found, or missing: in `words`, if given."""
    colour, icon = _BADGES[status]
    st.badge(words or status.in_words, color=colour, icon=icon)


def synthetic_badge() -> None:
    """Mark what is on the page as made from synthetic data."""
    st.badge("Synthetic data", color="violet", icon=":material/science:")
