"""What the steps have in common: their layout, their notes and their bar charts."""

from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st
from jinja2 import Environment, FileSystemLoader
from streamlit.delta_generator import DeltaGenerator

from cfx_core.text import percent
from pages.parts.text import synthetic_badge

_FOLDER = Path(__file__).parent
_TEMPLATES = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True)


class Bar(NamedTuple):
    """One row of a bar chart."""

    name: str
    share: float
    value: str  # the share in words
    is_lit: bool
    mark: str = ""  # in bold, after the name


def add_style() -> None:
    """Add the page's style sheet."""
    st.html(_FOLDER / "learn.css")


def opening(words: str) -> tuple[DeltaGenerator, DeltaGenerator]:
    """Draw the step's first words. Return a column for its controls and one for its picture."""
    st.markdown(words)
    for_controls, for_picture = st.columns([1, 2.6], gap="medium")
    return (
        for_controls.container(gap="xsmall", key="learn_controls"),
        for_picture.container(gap="xsmall"),
    )


def headline(words: str) -> None:
    """The step's answer to the last move. On a phone it stays at the foot of the screen."""
    st.container(key="learn_headline").markdown(f"#### {words}", anchors=False)


def synthetic(words: str) -> None:
    """Mark the step's data as synthetic, and say in `words` what was made up."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        synthetic_badge()
        st.caption(words, width="content")


def notes(cards: dict[str, str]) -> None:
    """The ideas and formulas behind the step, by their titles."""
    st.space("small")
    for column, (title, words) in zip(st.columns(len(cards)), cards.items(), strict=True):
        column.card(title, height="stretch").markdown(words)


def html(template: str, **values: Any) -> None:
    """Draw one of this folder's HTML templates."""
    st.html(_TEMPLATES.get_template(template).render(values))


def risk_bars(risks: dict[str, float], marks: dict[str, str] | None = None) -> None:
    """Predicted risks of diabetes, against the line at which the prediction flips."""
    bars = [
        Bar(name, risk, percent(risk), risk < 0.5, (marks or {}).get(name, ""))
        for name, risk in risks.items()
    ]
    title = "Predicted risk of diabetes. It flips at the dotted line."
    html("bars.html", title=title, bars=bars, is_halved=True)
