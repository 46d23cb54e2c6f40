"""A slider through the frames of a run, a button that plays them, and charts of the whole run."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.parts.charts import Trace, draw_chart
from pages.parts.controls import Control

_WANTS_TO_PLAY = "learn_wants_to_play"
# In pixels. They are fixed, so that learn.css knows where a chart's plot is.
_MARGINS = {"l": 60, "r": 10, "t": 28, "b": 48}


def player(
    chosen: Control[int],
    label: str,
    last: int,
    draw_frame: Callable[[int], None],
    *,
    stride: int = 1,
    seconds: float,
) -> None:
    """Draw the `chosen` one of the frames from 0 to `last`, or play on from it.

    Playing shows every `stride`th frame for `seconds`, and starts again if it was at the end. Any
    run of the whole page ends it, and so puts the frame that was reached in the link.
    """
    first = chosen.value if chosen.value < last else 0
    to_play = iter([*range(first, last, stride), last])

    def draw(frame: int, *, is_playing: bool) -> None:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.button(
                "Pause" if is_playing else "Play",
                key="learn_play",  # one button for both, so that it keeps the keyboard's focus
                icon=":material/pause:" if is_playing else ":material/play_arrow:",
                width=95,
                on_click=st.session_state.update,
                args=[{_WANTS_TO_PLAY: not is_playing}],
            )
            chosen.set(frame)
            st.slider(label, 0, last, disabled=is_playing, **chosen.widget())
        draw_frame(frame)

    @st.fragment(run_every=seconds)
    def play() -> None:
        if not st.session_state.pop(_WANTS_TO_PLAY, True) or (frame := next(to_play, None)) is None:
            st.rerun()
        draw(frame, is_playing=True)

    if st.session_state.pop(_WANTS_TO_PLAY, False):
        play()
    else:
        with st.container():
            draw(min(chosen.value, last), is_playing=False)


def draw_run_chart(name: str, alt: str, traces: list[Trace], **layout: Any) -> None:
    """Draw a chart of the whole run, outside the player. Its frames call `move_cursor`.

    Streamlit rebuilds a chart whenever its data change, which would blink at every frame.
    """
    margin = _MARGINS | {"autoexpand": False}
    draw_chart(f"learn_run_{name}", alt, traces, margin=margin, **layout)


def move_cursor(share: float) -> None:
    """Put the cursor of the run's charts at this `share` of their x axis."""
    margins = "".join(f"--margin-{side}: {pixels}px; " for side, pixels in _MARGINS.items())
    st.html(f"<style>.st-key-learn_lesson {{ {margins}--played: {share:.4f} }}</style>")
