"""The experiments' charts. A method looks the same in all of them."""

from collections.abc import Iterable
from typing import Any

import streamlit as st

from cfx_core.experiments.report import Report

EXACT, OURS, PALE, PUBLISHED = "#0d9488", "#6366f1", "#b4b9fb", "#8a919c"

Trace = dict[str, Any]


def bars(name: str, x: Iterable[Any], y: Iterable[float], colour: str, **more: Any) -> Trace:
    marker: dict[str, Any] = {"color": colour}
    if colour == PUBLISHED:
        marker["pattern"] = {"shape": "/", "solidity": 0.45}
    trace = {"type": "bar", "name": name, "x": list(x), "y": list(y), "marker": marker}
    return trace | {"textposition": "outside", "cliponaxis": False} | more


def line(name: str, x: Iterable[Any], y: Iterable[float], colour: str) -> Trace:
    is_exact = colour == EXACT
    return {
        "type": "scatter",
        "name": name,
        "x": list(x),
        "y": list(y),
        "line": {"color": colour, "width": 3, "dash": "dot" if is_exact else "solid"},
        "marker": {"size": 10, "symbol": "diamond" if is_exact else "circle"},
    }


def draw(
    report: Report,
    traces: list[Trace],
    key: str,
    alt: str,
    *,
    x: str,
    y: str,
    height: int = 290,
    **y_axis: Any,
) -> None:
    """The camera button saves a chart without the page, so it says itself if it is synthetic."""
    x += " · synthetic data" * report.settings["synthetic data"]
    axis = {"fixedrange": True, "tickfont": {"size": 13}}
    layout = {
        "height": height,
        "margin": {"l": 0, "r": 8, "t": 36, "b": 0},
        "font": {"size": 13},
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1.06, "yanchor": "bottom", "font_size": 13},
        "xaxis": axis | {"type": "category", "title": {"text": x, "standoff": 8}},
        "yaxis": axis | {"rangemode": "tozero", "title": {"text": y, "standoff": 8}} | y_axis,
    }
    config = {
        "displaylogo": False,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"filename": key, "scale": 2},
    }
    st.plotly_chart({"data": traces, "layout": layout}, key=key, alt=alt, config=config)
