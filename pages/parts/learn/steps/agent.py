"""Where the field goes next: an agent that only asks the model, replayed move by move."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import streamlit as st

from cfx_core.tabular import Result, Tweak, wording
from cfx_core.text import capital, counted, percent
from cfx_core.workers import in_worker
from pages.parts.charts import ACCENT, horizontal_line
from pages.parts.checks import number
from pages.parts.jobs import shared_job_result
from pages.parts.learn.layout import headline, html, notes, synthetic
from pages.parts.learn.lessons import patients
from pages.parts.learn.player import draw_run_chart, move_cursor, player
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


class _Move(NamedTuple):
    action: str
    risk: float
    cost: float  # of all the moves so far


def draw(controls: StepControls) -> None:
    st.markdown(
        "**What if the box cannot be opened?** This agent may only ask the model for predictions. "
        "It has practised on made-up patients. Replay its moves."
    )
    level = controls.level("Patient", patients.ALL_CASES, "hardest")
    move = controls.declare("move", 0, number(0, _MOST_MOVES))
    if not (games := shared_job_result("learn_agent", in_worker(patients.agents_games))):
        return
    result, best = games[level]
    for_moves, for_chart = st.columns([3, 2], gap="medium")
    with for_moves:
        if result.moves:
            moves = _moves(result)
            player(move, "Move", len(result.moves), partial(_draw_move, moves, best), seconds=1.5)
            with for_chart:
                _draw_path(moves)
        else:
            headline("The agent finds no way for this patient, although there is one.")
        st.markdown(f"The proven minimum: {wording.all_advice(best.tweaks[0])}.")
        synthetic(f"{patients.description(result.record)} All patients are made up.")
    notes(_NOTES)


def _moves(result: Result) -> list[_Move]:
    """The start, and then each of the agent's moves."""
    states: list[Result | Tweak] = [result, *result.moves]
    actions = [patients.difference(one.record, then.record) for one, then in pairwise(states)]
    return [
        _Move(action, state.prediction.probabilities[patients.AT_RISK], cost)
        for action, state, cost in zip(
            ["start", *actions], states, [0.0, *(each.cost for each in result.moves)], strict=True
        )
    ]


def _draw_move(moves: list[_Move], best: Result, at: int) -> None:
    now = moves[at]
    if at == len(moves) - 1:
        headline(
            f"In {counted(at, 'move')} the agent reaches “{best.target}”, at a cost of "
            f"{now.cost:.2f}. The proven minimum is {best.tweaks[0].cost:.2f}."
        )
    else:
        when = f"After move {at} ({now.action})" if at else "At the start"
        headline(f"{when}, the risk is {percent(now.risk)}.")
    rows = [
        [
            (text, "marked" if place == at else "quiet" if place > at else "")
            for text in (place, capital(move.action), percent(move.risk), f"{move.cost:.2f}")
        ]
        for place, move in enumerate(moves)
    ]
    html("table.html", title="Moves", columns=["Move", "Action", "Risk", "Cost"], rows=rows)
    move_cursor(now.cost / max(move.cost for move in moves))


def _draw_path(moves: list[_Move]) -> None:
    costs = [move.cost for move in moves]
    line = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": costs,
        "y": [move.risk for move in moves],
        "line": {"color": ACCENT, "width": 3},
        "marker": {"size": 12},
        "hoverinfo": "skip",
        "cliponaxis": False,
    }
    draw_run_chart(
        "agent",
        "The predicted risk against the cost, after each of the agent's moves",
        [line],
        height=360,
        xaxis={"range": [0, max(costs)], "title": {"text": "Cost so far"}},
        yaxis={"range": [0, 1], "tickformat": ".0%", "title": {"text": "Predicted risk"}},
        shapes=[horizontal_line(0.5)],
    )
