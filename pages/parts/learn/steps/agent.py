"""Where the field goes next: an agent that only asks the model, replayed move by move."""

from itertools import pairwise

import streamlit as st

from cfx_core.tabular import Result, wording
from cfx_core.text import capital, counted, percent
from cfx_core.workers import in_worker
from pages.parts.charts import (
    ACCENT,
    MUTED,
    draw_chart,
    horizontal_line,
)
from pages.parts.checks import (
    number,
)
from pages.parts.jobs import shared_job_result
from pages.parts.learn.layout import headline, html, notes, opening, synthetic
from pages.parts.learn.lessons import patients
from pages.parts.learn.player import player
from pages.parts.learn.step_controls import StepControls

_MOST_MOVES = 20
_NOTES = {
    "Learning by reward": r"""
The **state** is the record. An **action** picks a feature and an amount. Each move is charged its
cost, and the episode ends when the prediction flips, so the agent learns what is still to pay:

$$
V(x) = \min_a \big[\, \delta(x, x + a) + V(x + a) \,\big]
$$

with $V = 0$ once flipped. It practises on the training rows, once. For a new record it then tries
only its few favourite moves at each turn. The idea was published as ReLAX (Chen and others, 2022).
""",
    "What is gained and lost": """
The agent never sees a tree or a gradient, so the same method serves a neural network or any other
model that answers questions.

It proves nothing, and may pay more than it must. Here the box happens to hold a forest, so the
exact search can mark its work.
""",
}


def draw(controls: StepControls) -> None:
    for_controls, for_picture = opening(
        "**What if the box cannot be opened?** This agent may only ask the model for predictions. "
        "It has practised on made-up patients. Replay its moves."
    )
    with for_controls:
        level = controls.level("Patient", patients.AGENT_CASES, "hardest")
        move = controls.declare("move", 1, number(0, _MOST_MOVES))
        for_record = st.container()
        synthetic("The model and the agent learnt from made-up people.")
    with for_picture:
        if not (games := shared_job_result("learn_agent", in_worker(patients.agents_games))):
            return
        result, best = games[level]
        headline(_in_words(result, best))
        if result.moves:
            player(
                move,
                "Move",
                len(result.moves),
                lambda at: _draw_move(result, at),
                seconds=1.5,
            )
        for_record.markdown(
            f"{result.record['gender']}, aged {result.record['age']}. "
            f"The proven minimum: {wording.all_advice(best.tweaks[0])}."
        )
    notes(_NOTES)


def _in_words(result: Result, best: Result) -> str:
    if not result.moves:
        return "The agent finds no way for this patient, although there is one."
    moves = counted(len(result.moves), "move")
    return (
        f"In {moves} the agent reaches “{result.target}”, at a cost of "
        f"{result.moves[-1].cost:.2f}. The proven minimum is {best.tweaks[0].cost:.2f}."
    )


def _draw_move(result: Result, at: int) -> None:
    states = [result.prediction, *(move.prediction for move in result.moves)]
    risks = [state.probabilities[patients.AT_RISK] for state in states]
    costs = [0.0, *(move.cost for move in result.moves)]
    records = [result.record, *(move.record for move in result.moves)]
    words = ["start", *(patients.difference(*pair) for pair in pairwise(records))]
    lines = [
        {"type": "scatter", "mode": "lines+markers", "x": costs[:end], "y": risks[:end]}
        | {"line": line, "marker": {"size": size}, "hoverinfo": "skip", "cliponaxis": False}
        for end, line, size in [
            (len(states), {"color": MUTED, "dash": "dot", "width": 1}, 6),
            (at + 1, {"color": ACCENT, "width": 3}, 12),
        ]
    ]
    for_chart, for_moves = st.columns([2, 3])
    with for_chart:
        draw_chart(
            "learn_chart_agent",
            "The predicted risk against the cost, after each of the agent's moves",
            lines,
            height=330,
            showlegend=False,
            xaxis={"title": {"text": "Cost so far"}},
            yaxis={"range": [0, 1], "tickformat": ".0%", "title": {"text": "Predicted risk"}},
            shapes=[horizontal_line(0.5)],
        )
    rows = [
        [
            (text, "marked" if move == at else "quiet" if move > at else "")
            for text in (move, capital(words[move]), percent(risks[move]), f"{costs[move]:.2f}")
        ]
        for move in range(len(states))
    ]
    with for_moves:
        html("table.html", title="Moves", columns=["Move", "Action", "Risk", "Cost"], rows=rows)
