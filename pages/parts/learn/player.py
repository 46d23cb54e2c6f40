"""A slider through the frames of a run, with a button that plays them."""

from collections.abc import Callable

import streamlit as st

from pages.parts.controls import Control

_PLAY = "learn_play"


def player(
    chosen: Control[int],
    label: str,
    last: int,
    draw_frame: Callable[[int], None],
    *,
    stride: int = 1,
    seconds: float,
) -> None:
    """Draw the `chosen` one of the frames from 0 to `last`, or play them all.

    Playing shows every `stride`th frame for `seconds`. Any run of the whole page ends it, and so
    puts the frame that was reached in the link.
    """
    to_play = iter([*range(0, last, stride), last])

    def draw(frame: int, *, is_playing: bool) -> None:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            if not is_playing:
                st.button("Play", icon=":material/play_arrow:", width=95, on_click=_play)
            elif st.button("Pause", icon=":material/pause:", width=95):
                st.rerun()
            chosen.set(frame)
            st.slider(label, 0, last, disabled=is_playing, **chosen.widget())
        draw_frame(frame)

    @st.fragment(run_every=seconds)
    def play() -> None:
        if (frame := next(to_play, None)) is None:
            st.rerun()
        draw(frame, is_playing=True)

    if st.session_state.pop(_PLAY, False):
        play()
    else:
        with st.container():
            draw(min(chosen.value, last), is_playing=False)


def _play() -> None:
    st.session_state[_PLAY] = True
