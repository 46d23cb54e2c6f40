"""What the steps have in common: their layout, their notes and the chart of risks."""

from pathlib import Path
from typing import Any

import streamlit as st
from jinja2 import Environment, FileSystemLoader
from streamlit.delta_generator import DeltaGenerator

from cfx_core.text import percent
from pages.parts.charts import ACCENT, MUTED, draw_chart, vertical_line
from pages.parts.text import synthetic_badge

_TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)


def opening(words: str) -> tuple[DeltaGenerator, DeltaGenerator]:
    """Draw the step's first words. Return a column for its controls and one for its picture."""
    st.markdown(words)
    for_controls, for_picture = st.columns([1, 2.6], gap="medium")
    return for_controls.container(gap="xsmall"), for_picture.container(gap="xsmall")


def headline(words: str) -> None:
    """The step's answer. It keeps the room of two lines, so that the picture holds still."""
    st.container(key="learn_headline").markdown(f"#### {words}", anchors=False)


def synthetic(words: str) -> None:
    """Mark the step's data as synthetic, and say in `words` what was made up."""
    synthetic_badge()
    st.caption(words)


def notes(cards: dict[str, str]) -> None:
    """The ideas and formulas behind the step, by their titles."""
    st.space("small")
    for column, (title, words) in zip(st.columns(len(cards)), cards.items(), strict=True):
        column.card(title, height="stretch").markdown(words)


def html(template: str, **values: Any) -> None:
    """Draw one of this folder's HTML templates."""
    st.html(_TEMPLATES.get_template(template).render(values))


def risk_bars(
    key: str, risks: dict[str, float], *, height: int, marks: dict[str, str] | None = None
) -> None:
    """Predicted risks of diabetes, against the line at which the prediction flips."""
    marks = marks or {}
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": [f"{name} " for name in risks],
        "x": list(risks.values()),
        "text": [f"{percent(risk)} <b>{marks.get(name, '')}</b>" for name, risk in risks.items()],
        "textposition": "auto",
        "textangle": 0,
        "hoverinfo": "skip",
        "marker": {"color": [ACCENT if risk < 0.5 else MUTED for risk in risks.values()]},
    }
    title = "Predicted risk of diabetes"
    draw_chart(
        f"learn_chart_{key}",
        f"{title}. " + ", ".join(f"{name} {percent(risk)}" for name, risk in risks.items()),
        [bars],
        height=height,
        margin={"r": 16, "t": 0, "b": 50},
        xaxis={"range": [0, 1], "tickformat": ".0%", "dtick": 0.25, "title": {"text": title}},
        yaxis={"autorange": "reversed", "tickfont": {"size": 13}},
        shapes=[vertical_line(0.5)],
    )
