"""The experiments' charts. A method looks the same in all of them."""

from collections.abc import Iterable
from typing import Any

from cfx_core.experiments.report import Report
from pages.parts.charts import ACCENT, INDIGO, MUTED, PALE_INDIGO, Trace, draw_chart

EXACT, OURS, PALE, PUBLISHED = ACCENT, INDIGO, PALE_INDIGO, MUTED


def bars(name: str, x: Iterable[Any], y: Iterable[float], colour: str, **more: Any) -> Trace:
    """A trace of bars. Published figures are hatched, so that colour is not the only signal."""
    marker: dict[str, Any] = {"color": colour}
    if colour == PUBLISHED:
        marker["pattern"] = {"shape": "/", "solidity": 0.45}
    trace = {"type": "bar", "name": name, "x": list(x), "y": list(y), "marker": marker}
    return trace | {"textposition": "outside", "cliponaxis": False} | more


def line(name: str, x: Iterable[Any], y: Iterable[float], colour: str) -> Trace:
    """A trace of joined points. The exact search's is dotted."""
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
    """Draw `traces` with the axis titles `x` and `y`. See `draw_chart` for the rest."""
    if report.settings["synthetic data"]:
        x += " · synthetic data"  # a saved picture has no page around it to say so
    ticks, title = {"tickfont": {"size": 12}}, {"standoff": 8, "font_size": 12}
    draw_chart(
        key,
        alt,
        traces,
        height=height,
        can_save=True,
        margin={"t": 36, "b": 0},
        showlegend=True,
        uniformtext={"minsize": 9, "mode": "hide"},  # on a phone, a tap shows a bar's value
        legend={"y": 1.06, "font_size": 13},
        xaxis=ticks | {"type": "category", "title": title | {"text": x}},
        yaxis=ticks | {"rangemode": "tozero", "title": title | {"text": y}} | y_axis,
    )
