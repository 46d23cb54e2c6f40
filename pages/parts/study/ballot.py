"""The rating controls, and the outbox in which the browser keeps ratings until they are stored."""

from dataclasses import asdict
from pathlib import Path

import streamlit as st

from cfx_core.study.content import LONGEST_COMMENT, RaterProgress, Rating, Suggestion
from cfx_core.study.rating_session import RatingSession, Request

_HTML, _CSS, _BALLOT, _OUTBOX = (
    Path(__file__).with_name(name).read_text("utf-8")
    for name in ("ballot.html", "ballot.css", "ballot.js", "outbox.js")
)


def draw_ballot(
    session: RatingSession,
    progress: RaterProgress,
    number: int,
    item: tuple[Suggestion, Rating | None] | None,
) -> None:
    """Draw the buttons for item `number`. With no `item`, only the outbox is at work."""
    key = f"rate_ballot_{session.key}"  # what was typed in one study must not show in the next

    def sent() -> None:
        if request := st.session_state[key].get("sent"):
            session.receive(Request.from_json(request))

    data = {
        "rater": session.key,
        "session": session.id,
        "answered": session.answered,
        "lastSequence": progress.last_sequence,
        "longestComment": LONGEST_COMMENT,
        "number": None,
    }
    if item is not None:
        suggestion, rating = item
        changes = [{"feature": each.feature, "words": each.words} for each in suggestion.advice]
        data |= {"number": number, "changes": changes, "rating": rating and asdict(rating)}
    ballot = st.components.v2.component("cfx_ballot", html=_HTML, css=_CSS, js=_OUTBOX + _BALLOT)
    ballot(key=key, data=data, on_sent_change=sent)
