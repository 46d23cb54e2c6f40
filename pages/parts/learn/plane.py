"""The plane of income and savings, on which the steps about forests draw."""

from functools import cache
from typing import Any

import pandas as pd

from cfx_core.tabular import Bundle, Result
from pages.parts.charts import ACCENT, AMBER, draw_chart
from pages.parts.learn.lessons.loans import FEATURES, MOST, everyone
from pages.parts.learn.step_controls import StepControls


def choose_applicant(controls: StepControls, income: int, savings: int) -> dict[str, int]:
    """Draw sliders that start at this `income` and `savings`, and return the record."""
    return {
        name: controls.slider(f"{name.capitalize()} (thousands)", name, range(MOST + 1), default)
        for name, default in zip(FEATURES, (income, savings), strict=True)
    }


def points(name: str, rows: pd.DataFrame, symbol: str, colour: str, size: int) -> dict[str, Any]:
    """A trace with a mark for each of `rows`."""
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": rows["income"].tolist(),
        "y": rows["savings"].tolist(),
        "marker": {"symbol": symbol, "color": colour, "size": size, "line": {"color": colour}},
        "cliponaxis": False,
        "hoverinfo": "skip",  # on a touch screen a tooltip would stay
    }


def answers(result: Result) -> pd.DataFrame:
    """The income and savings of each of the result's answers."""
    return pd.DataFrame([tweak.record for tweak in result.tweaks], columns=FEATURES)


def draw_plane(bundle: Bundle, result: Result, traces: list[dict], **layout: Any) -> None:
    """The region where the forest approves, the result's record, and `traces` on top."""
    applicant = points("applicant", pd.DataFrame([result.record]), "square", AMBER, 13)
    axis = {"range": [-0.5, MOST + 0.5], "showgrid": False, "zeroline": False, "showline": True}
    draw_chart(
        "learn_chart_plane",
        "Income against savings: where the forest approves, the applicant and the candidates",
        [_approved(bundle), *traces, applicant],
        xaxis=axis | {"title": {"text": "Income. Shaded: the forest approves"}},
        yaxis=axis | {"title": {"text": "Savings", "standoff": 4}},
        **layout,
    )


@cache
def _approved(bundle: Bundle) -> dict[str, Any]:
    approves = bundle.model.predict(everyone()) == bundle.target
    return {
        "type": "heatmap",
        "z": approves.reshape(MOST + 1, -1).T.astype("i1"),
        "colorscale": [[0, "rgba(0,0,0,0)"], [1, ACCENT]],
        "opacity": 0.22,
        "showscale": False,
        "hoverinfo": "skip",
    }
