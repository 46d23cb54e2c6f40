"""The record page's charts."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from cfx_core.status import Status
from cfx_core.tabular import Prediction, Result, wording
from cfx_core.text import capital, percent
from pages.parts.text import plain

_ACCENT, _MUTED = "#0d9488", "#8a919c"
_MOST_BARS = 15


def draw_shift(result: Result, after: Prediction | None, *, key: str, then: str = "After") -> None:
    """The prediction before and after, against the line that it has to cross."""
    steps = {"Before": result.prediction, then: after} if after else {"Now": result.prediction}
    if not (result.prediction.probabilities or isinstance(result.target, tuple)):
        said = [f"{step}: {wording.outcome_words(each.outcome)}." for step, each in steps.items()]
        st.caption(plain(f"{' '.join(said)} This model gives only a class, with no probability."))
        return
    draw = _probability_bars if result.prediction.probabilities else _number_dots
    figure, in_words = draw(result, steps)
    figure.update_yaxes(autorange="reversed", type="category")
    _show(figure, key, in_words, height=136, top=22)


def _probability_bars(result: Result, steps: dict[str, Prediction]) -> tuple[go.Figure, str]:
    target, least = result.target, result.question.min_probability
    shares = [each.probabilities[target] for each in steps.values()]
    labels = [f"{step}: {percent(share)}" for step, share in zip(steps, shares, strict=True)]
    colours = [_ACCENT if each.outcome == target else _MUTED for each in steps.values()]
    bars = go.Bar(x=shares, y=labels, orientation="h", marker_color=colours, hoverinfo="skip")
    figure = go.Figure(bars.update(width=0.35 * len(steps)))
    title = f"Predicted probability of “{target}”"
    if len(result.prediction.probabilities) == 2:
        _line(figure, 0.5, "decision line", "top left" if least else "top")
    else:
        # With many classes, the line to cross is the strongest rival.
        rivals = [
            max(share for label, share in each.probabilities.items() if label != target)
            for each in steps.values()
        ]
        marker = {"symbol": "line-ns-open", "size": 24, "color": "#d97706", "line_width": 3}
        figure.add_scatter(x=rivals, y=labels, mode="markers", marker=marker, hoverinfo="x")
        title += "; the tick is its strongest rival's"
    if least:
        _line(figure, least, "your aim", "top right" if least < 0.85 else "top left")
    figure.update_xaxes(range=[0, 1.01], tickformat=".0%", dtick=0.25, title=_as_text(title))
    figure.update_yaxes(tickfont_size=14)
    return figure, f"{title}. {', '.join(labels)}"


def _number_dots(result: Result, steps: dict[str, Prediction]) -> tuple[go.Figure, str]:
    values = [each.outcome for each in steps.values()]
    texts, (low, high) = [wording.outcome_words(value) for value in values], result.target
    colours = [_ACCENT if low <= value <= high else _MUTED for value in values]
    dots = go.Scatter(x=values, y=list(steps), mode="markers+text", text=texts, hoverinfo="skip")
    figure = go.Figure(
        dots.update(marker={"size": 14, "color": colours}, textposition="middle right")
    )
    ends = [end for end in (low, high) if np.isfinite(end)]
    margin = np.ptp([*values, *ends]) * 0.25 or 1.0
    left, right = min(*values, *ends, np.inf) - margin, max(*values, *ends, -np.inf) + margin
    figure.add_vrect(
        max(low, left), min(high, right), fillcolor=_ACCENT, opacity=0.14, line_width=0
    )
    for end in ends:
        _line(figure, end, "wanted from" if end == low else "wanted up to", "top")
    figure.update_xaxes(range=[left, right], title="The model's prediction")
    return figure, f"The model's prediction: {', then '.join(texts)}"


def _line(figure: go.Figure, x: float, label: str, side: str) -> None:
    anchor = {"top": "center", "top left": "right", "top right": "left"}[side]
    line = {"color": _MUTED, "dash": "dot", "width": 2}
    figure.add_shape(type="line", x0=x, x1=x, y0=0, y1=1, yref="paper", line=line)
    figure.add_annotation(
        x=x, y=1, yref="paper", xanchor=anchor, yanchor="bottom", text=label, showarrow=False
    )


def draw_curve(curve: pd.DataFrame, target: Any, cost: str) -> None:
    is_proven = curve["status"] != Status.BEST_FOUND
    points = go.Scatter(
        x=curve["probability"],
        y=curve["cost"],
        mode="lines+markers",
        line={"shape": "vh", "color": _ACCENT},
        marker={"size": 10, "symbol": np.where(is_proven, "circle", "circle-open")},
        text=[_as_text(capital(words)).replace(", ", ",<br>") for words in curve["changes"]],
        hovertemplate="%{x:.0%} for a cost of %{y:.2f}<br>%{text}<extra></extra>",
    )
    figure = go.Figure(points)
    figure.update_xaxes(tickformat=".0%", title=_as_text(f"Probability of “{target}” reached"))
    figure.update_yaxes(title=f"Cost ({cost})", rangemode="tozero")
    _show(figure, "record_curve", "The cost of reaching each probability", height=320)


def draw_recurring(counts: pd.Series) -> None:
    counts = counts.head(_MOST_BARS)
    labels = [_as_text(label) for label in counts.index]
    bars = go.Bar(x=counts, y=labels, orientation="h", marker_color=_ACCENT, text=counts)
    figure = go.Figure(bars.update(hoverinfo="skip", textangle=0))
    figure.update_yaxes(autorange="reversed", type="category")
    figure.update_xaxes(title="Records whose smallest change includes it", showticklabels=False)
    _show(figure, "record_recurring", "The features that recur", height=60 + 28 * len(counts))


def _as_text(words: str) -> str:
    """Plotly reads tags in its labels, and does not know the entity for a quote."""
    return escape(words, quote=False)


def _show(figure: go.Figure, key: str, alt: str, *, height: int, top: int = 8) -> None:
    figure.update_layout(
        height=height, margin={"l": 0, "r": 16, "t": top, "b": 50}, showlegend=False
    )
    figure.update_xaxes(fixedrange=True, title_standoff=14, title_font_size=13)
    figure.update_yaxes(fixedrange=True)
    st.plotly_chart(figure, key=key, alt=alt, config={"displayModeBar": False})
