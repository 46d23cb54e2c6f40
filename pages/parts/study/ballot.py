"""The rating controls. They are a component so that a rating names the item that it was made on."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import streamlit as st

from cfx_core.study.content import LONGEST_COMMENT, Rating, Suggestion, Verdict

_HTML, _CSS, _SCRIPT = (
    Path(__file__).with_suffix(ending).read_text("utf-8") for ending in (".html", ".css", ".js")
)

Act = Callable[[int, Rating | None, int | None], None]
"""Takes the item's number, the rating of it if one was made, and the step if one was asked for."""


def draw_ballot(
    number: int, suggestion: Suggestion, rating: Rating | None, *, rater: str, turn: int, act: Act
) -> None:
    """Draw the buttons for one suggestion. After a click they are disabled until `turn` changes."""
    key = f"rate_ballot_{rater}"  # what was typed in one study must not show in the next

    def sent() -> None:
        if request := st.session_state[key].get("sent"):
            act(int(request["number"]), _rating(request["rating"]), request["step"])

    data = {
        "rater": rater,
        "number": number,
        "turn": turn,
        "changes": [{"feature": each.feature, "words": each.words} for each in suggestion.advice],
        "rating": rating and asdict(rating),
        "longestComment": LONGEST_COMMENT,
    }
    ballot = st.components.v2.component("cfx_ballot", html=_HTML, css=_CSS, js=_SCRIPT)
    ballot(key=key, data=data, on_sent_change=sent)


def _rating(sent: dict[str, Any] | None) -> Rating | None:
    return (
        Rating(Verdict(sent["verdict"]), tuple(sent["blocked"]), sent["comment"]) if sent else None
    )
