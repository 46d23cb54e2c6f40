"""The one palette and Plotly style. Charts are plain dicts, which Plotly checks only once."""

from html import escape
from typing import Any

import streamlit as st

from cfx_core import documents

# Each reads on a light page and on a dark one. Style sheets get ACCENT from layout.py.
ACCENT, MUTED, AMBER, RED = documents.ACCENT, "#8a919c", "#d97706", "#ef4444"
VIOLET, INDIGO, PALE_INDIGO, SLATE = "#8b5cf6", "#6366f1", "#b4b9fb", "#94a3b8"

Trace = dict[str, Any]

_DOTTED = {"color": MUTED, "dash": "dot", "width": 2}
_BUTTON_WIDTH = 28
_STYLE = {
    "margin": {"l": 0, "r": 8, "t": 28, "b": 45},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    "font": {"size": 13},
    "dragmode": False,
    "xaxis": {"fixedrange": True},
    "yaxis": {"fixedrange": True},
}


def draw_chart(
    key: str, alt: str, traces: list[Trace], *, height: int, can_save: bool = False, **layout: Any
) -> None:
    """Draw a chart that cannot be zoomed or dragged by accident.

    Args:
        key: Its name on the page, and that of its saved picture.
        alt: What it shows, for a screen reader.
        traces: Plotly's traces.
        height: In pixels.
        can_save: Offer a button that saves it as a picture.
        **layout: Plotly's layout. A dict, such as `margin`, need only give what differs.
    """
    style: dict[str, Any] = _STYLE | {"height": height}
    for name, part in layout.items():
        style[name] = style.get(name, {}) | part if isinstance(part, dict) else part
    config: dict[str, Any] = {"displayModeBar": False}
    if can_save:
        # A saved picture cannot load the page's font, and a wider one would not fit its legend.
        style["font"] = style["font"] | {"family": "Arial, sans-serif"}
        style["margin"] = style["margin"] | {"r": _BUTTON_WIDTH}  # or it would cover the legend
        config = {
            "displaylogo": False,
            "modeBarButtons": [["toImage"]],
            "toImageButtonOptions": {"filename": key, "scale": 2},
        }
    st.plotly_chart({"data": traces, "layout": style}, key=key, alt=alt, config=config)


def vertical_line(x: float) -> dict[str, Any]:
    """A dotted line at `x`, for a layout's `shapes`."""
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": _DOTTED}


def horizontal_line(y: float) -> dict[str, Any]:
    """A dotted line at `y`, for a layout's `shapes`."""
    return {"type": "line", "x0": 0, "x1": 1, "xref": "paper", "y0": y, "y1": y, "line": _DOTTED}


def plain_label(words: str) -> str:
    """Escape users' text for a chart. Plotly reads tags, but not the entity for a quote."""
    return escape(words, quote=False)
