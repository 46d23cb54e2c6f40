"""Answers for Home's graph. `python -m pages.parts.home.live_graph` stores the opening one."""

import json

import streamlit as st

from pages.parts.graph.link import keep_own_changes, keep_question
from pages.parts.graph.scene import neighbourhood_frame, scene
from pages.parts.graph.selection import Visit
from pages.parts.graph.sources import example_subject
from pages.parts.graph.words import sentence
from pages.parts.home.stored_graph import OPENING, Picture
from pages.parts.links import Address

_EXAMPLE, _HEIGHT = "tree-cycles", 215


def visitors_picture(address: Address, click: list[int] | None) -> Picture:
    if "home_visit" not in st.session_state:
        st.session_state.home_visit = opening_visit()
    visit = st.session_state.home_visit
    if click:
        visit.click(click)
    keep_question(address, visit)
    _solve(visit)
    keep_own_changes(address, visit)
    return picture(visit)


def opening_visit() -> Visit:
    subject = example_subject(_EXAMPLE)
    visit = Visit(subject, subject.start)
    _solve(visit)
    picture(visit)  # which gives the nodes the places that they have in the stored picture
    return visit


def picture(visit: Visit) -> Picture:
    assert visit.result is not None
    visit.frame = neighbourhood_frame(visit.subject, visit.node, [visit.shown], visit.frame)
    return {
        "sentence": sentence(visit.result, visit.shown, None),
        "status": None if visit.own_changes else visit.result.status,
        "scene": scene(visit.subject, visit.frame, visit.node, visit.shown) | {"height": _HEIGHT},
    }


def _solve(visit: Visit) -> None:
    if (question := (visit.node, *visit.protected)) != visit.question:
        visit.question, visit.own_changes = question, None
        visit.result = visit.subject.explainer.explain(visit.node_id, protected=visit.protected)


if __name__ == "__main__":
    OPENING.write_text(json.dumps(picture(opening_visit())) + "\n", "utf-8")
