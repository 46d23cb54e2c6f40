"""The record page's charts."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cfx_core.status import Status
from cfx_core.tabular import Prediction, Result, wording
from cfx_core.text import capital, percent
from pages.parts.charts import ACCENT, AMBER, MUTED, Trace, draw_chart, plain_label, vertical_line
from pages.parts.text import plain

_MOST_BARS = 15
_ROWS = {"autorange": "reversed", "type": "category"}  # a y axis that lists names downwards


def draw_shift(result: Result, after: Prediction | None, *, key: str, then: str = "After") -> None:
    """The prediction before and after, against the line that it has to cross."""
    steps = {"Before": result.prediction, then: after} if after else {"Now": result.prediction}
    if not (result.prediction.probabilities or isinstance(result.target, tuple)):
        said = [f"{step}: {wording.outcome_words(each.outcome)}." for step, each in steps.items()]
        st.caption(plain(f"{' '.join(said)} This model gives only a class, with no probability."))
        return
    draw = _draw_probability_bars if result.prediction.probabilities else _draw_number_dots
    draw(key, result, steps)


def _draw_probability_bars(key: str, result: Result, steps: dict[str, Prediction]) -> None:
    target, least = result.target, result.question.min_probability
    shares = [each.probabilities[target] for each in steps.values()]
    labels = [f"{step}: {percent(share)}" for step, share in zip(steps, shares, strict=True)]
    colours = [ACCENT if each.outcome == target else MUTED for each in steps.values()]
    traces = [_bars(shares, labels, colours, width=0.35 * len(steps))]
    title, lines = f"Predicted probability of “{target}”", []
    if len(result.prediction.probabilities) == 2:
        lines.append((0.5, "decision line", "right" if least else "center"))
    else:
        # With many classes, the line to cross is the strongest rival.
        rivals = [
            max(share for label, share in each.probabilities.items() if label != target)
            for each in steps.values()
        ]
        marker = {"symbol": "line-ns-open", "size": 24, "color": AMBER, "line_width": 3}
        traces.append(
            {
                "type": "scatter",
                "x": rivals,
                "y": labels,
                "mode": "markers",
                "marker": marker,
                "hoverinfo": "x",
            }
        )
        title += "; the tick is its strongest rival's"
    if least:
        lines.append((least, "your aim", "left" if least < 0.85 else "right"))
    _draw(
        key,
        f"{title}. {', '.join(labels)}",
        traces,
        title,
        {"range": [0, 1.01], "tickformat": ".0%", "dtick": 0.25},
        yaxis=_ROWS | {"tickfont_size": 14},
        **_shift_layout(lines),
    )


def _draw_number_dots(key: str, result: Result, steps: dict[str, Prediction]) -> None:
    values = [each.outcome for each in steps.values()]
    texts, (low, high) = [wording.outcome_words(value) for value in values], result.target
    colours = [ACCENT if low <= value <= high else MUTED for value in values]
    dots = {
        "type": "scatter",
        "x": values,
        "y": list(steps),
        "mode": "markers+text",
        "text": texts,
        "textposition": "middle right",
        "marker": {"size": 14, "color": colours},
        "hoverinfo": "skip",
    }
    ends = [end for end in (low, high) if np.isfinite(end)]
    margin = np.ptp([*values, *ends]) * 0.25 or 1.0
    left, right = min(*values, *ends, np.inf) - margin, max(*values, *ends, -np.inf) + margin
    wanted = {"type": "rect", "x0": max(low, left), "x1": min(high, right), "y0": 0, "y1": 1}
    wanted |= {"yref": "paper", "fillcolor": ACCENT, "opacity": 0.14, "line_width": 0}
    lines = [(end, "wanted from" if end == low else "wanted up to", "center") for end in ends]
    title = "The model's prediction"
    alt = f"{title}: {', then '.join(texts)}"
    _draw(
        key,
        alt,
        [dots],
        title,
        {"range": [left, right]},
        yaxis=_ROWS,
        **_shift_layout(lines, wanted),
    )


def _shift_layout(lines: list[tuple[float, str, str]], *shapes: dict) -> dict[str, Any]:
    """Each of `lines` is its place, its label, and the side of the label that stands on it."""
    above = {"y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False, "font_size": 12}
    return {
        "height": 136,
        "top": 22,
        "shapes": [*shapes, *(vertical_line(x) for x, _, _ in lines)],
        "annotations": [above | {"x": x, "text": text, "xanchor": side} for x, text, side in lines],
    }


def draw_curve(curve: pd.DataFrame, target: Any, cost: str) -> None:
    """Draw an `effort_curve`: the `cost` of reaching each probability of `target`."""
    is_proven = curve["status"] != Status.BEST_FOUND
    points = {
        "type": "scatter",
        "x": curve["probability"],
        "y": curve["cost"],
        "mode": "lines+markers",
        "line": {"shape": "vh", "color": ACCENT},
        "marker": {"size": 10, "symbol": np.where(is_proven, "circle", "circle-open")},
        "text": [plain_label(capital(words)).replace(", ", ",<br>") for words in curve["changes"]],
        "hovertemplate": "%{x:.0%} for a cost of %{y:.2f}<br>%{text}<extra></extra>",
    }
    _draw(
        "record_curve",
        "The cost of reaching each probability",
        [points],
        f"Probability of “{target}” reached",
        {"tickformat": ".0%"},
        yaxis={"title": {"text": f"Cost ({cost})"}, "rangemode": "tozero"},
        height=320,
    )


def draw_recurring(counts: pd.Series) -> None:
    """Draw how many of a batch's answers change each feature."""
    counts = counts.head(_MOST_BARS)
    labels = [plain_label(label) for label in counts.index]
    _draw(
        "record_recurring",
        "The features that recur",
        [_bars(counts, labels, ACCENT, text=counts, textposition="outside", cliponaxis=False)],
        "Records whose smallest change includes it",
        {"showticklabels": False},
        yaxis=_ROWS,
        height=60 + 28 * len(counts),
    )


def _bars(lengths: Any, labels: list[str], colours: Any, **more: Any) -> Trace:
    bars = {"type": "bar", "orientation": "h", "x": lengths, "y": labels, "hoverinfo": "skip"}
    return bars | {"marker": {"color": colours}} | more


def _draw(
    key: str, alt: str, traces: list[Trace], x_title: str, x_axis: dict, top: int = 8, **layout: Any
) -> None:
    title = {"text": plain_label(x_title), "standoff": 14, "font_size": 13}
    margin = {"r": 16, "t": top, "b": 50}
    draw_chart(
        key, alt, traces, margin=margin, showlegend=False, xaxis=x_axis | {"title": title}, **layout
    )
