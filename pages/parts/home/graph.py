"""Home's graph example. It opens on a stored answer, so PyTorch loads only after a click."""

import json

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cfx_core.status import Status
from pages.parts.controls import was_restored
from pages.parts.graph.view import Clicked, graph_view
from pages.parts.home.stored_graph import OPENING
from pages.parts.links import Address
from pages.parts.loading import loading
from pages.parts.text import plain, status_badge, synthetic_badge

_CLICK, _IS_LIVE = "home_click", "home_is_live"


def draw_graph(address: Address, badges: DeltaGenerator) -> None:
    """Draw the graph and its answer, with its badges in `badges`."""
    answer = st.container(key="home_graph_answer", gap="xsmall")
    is_chosen = any(
        address.is_asked_for(name) or was_restored("home", name) for name in ("node", "by_hand")
    )
    if _CLICK in st.session_state or is_chosen:
        st.session_state[_IS_LIVE] = True
    if st.session_state.get(_IS_LIVE):
        with answer.empty(), loading("Loading the graph model. This happens once."):
            from pages.parts.home.live_graph import visitors_picture
        with answer:
            picture = visitors_picture(address, st.session_state.get(_CLICK))
        st.session_state.pop(_CLICK, None)  # only now, since the next click may cut a run short
    else:
        picture = json.loads(OPENING.read_text("utf-8"))
    if picture["sentence"]:
        answer.markdown(f"**{plain(picture['sentence'])}**")
    graph_view(
        picture["scene"],
        key="home_graph",
        on_click=_note_click,
        takes_nodes=True,
        is_reset=address.is_reset,
    )
    with badges:
        if picture["status"]:
            status_badge(Status(picture["status"]))
        for note in picture["notes"]:
            st.badge(note, color="blue")
        synthetic_badge()


def _note_click(clicked: Clicked) -> None:
    st.session_state[_CLICK] = clicked
