"""The ad on the page: an example or the visitor's own, either of which can be edited."""

from functools import partial

import streamlit as st

from cfx_core.ads.features import (
    LONGEST_BODY,
    LONGEST_DWELL_TIME,
    LONGEST_TITLE,
    Ad,
    Reading,
    read_ad,
)
from cfx_core.ads.landing.reader import decode_page
from cfx_core.ads.synthetic import synthetic_ad
from cfx_core.errors import InputError
from pages.parts.checks import Check, number, optional
from pages.parts.controls import Choice, Control
from pages.parts.links import Address
from pages.parts.memory import remembered
from pages.parts.text import plain

OWN = "Your own ad"
# Each example's number among the synthetic ads.
_EXAMPLES = {"Language lessons": 178, "Solar panels": 13, "Garden tools": 39}
_EXAMPLE = Choice("ads", "example", [*_EXAMPLES, OWN], survives_reset=True)
_BLANK = Ad("", "", "")
_PARTS: dict[str, Check] = {
    "title": str,
    "body": str,
    "html": str,
    "past_dwell_time": optional(number(0.0, LONGEST_DWELL_TIME)),
    "past_bounce_rate": optional(number(0.0, 100.0)),
}
_UPLOAD_FAULT = "ads_upload_fault"


def choose_example(address: Address) -> str:
    """Draw the choice of ad, and return it."""
    address.keep(_EXAMPLE)
    return _EXAMPLE.draw(
        st.segmented_control, "Ad", required=True, wrap=True, label_visibility="collapsed"
    )


def edit_ad(choice: str, address: Address) -> Ad:
    """Draw the boxes. Each choice keeps its own edits, and Reset undoes only an example's."""
    start = _BLANK if choice == OWN else synthetic_ad(_EXAMPLES[choice])
    parts = _part_controls(choice, start)
    for control in parts.values():
        address.keep(control)

    title = st.text_input("Title", max_chars=LONGEST_TITLE, **parts["title"].widget())
    body = st.text_area("Text", max_chars=LONGEST_BODY, height=100, **parts["body"].widget())
    html = st.text_area(
        "Landing page's HTML",
        height=130,
        placeholder="Paste the page's source, or upload it below",
        help="In your browser, copy “View source”, or save the page as “HTML only”. "
        "CFX only reads the HTML. It shows none of it and fetches nothing.",
        **parts["html"].widget(),
    )
    _upload_into(parts["html"])
    with st.expander("History, if you know it"):
        dwell_time = st.number_input(
            "Past dwell time (seconds)",
            0.0,
            float(LONGEST_DWELL_TIME),
            step=1.0,
            format="%g",
            placeholder="Unknown",
            help="The median of the last 28 days. No plan changes it.",
            value=None,  # so that it can be emptied
            **parts["past_dwell_time"].widget(),
        )
        bounce_rate = st.number_input(
            "Past bounce rate (%)",
            0.0,
            100.0,
            step=1.0,
            format="%g",
            placeholder="Unknown",
            help="The share of clicks that stayed under 5 seconds. No plan changes it.",
            value=None,  # so that it can be emptied
            **parts["past_bounce_rate"].widget(),
        )
    # Leaving a box is what scores the ad again; the button is somewhere to click.
    st.button("Score this ad", type="primary", icon=":material/refresh:", width="stretch")
    ad = Ad(title or "", body or "", html or "", dwell_time, bounce_rate)
    address.is_private = choice == OWN or ad != start
    return ad


def is_filled_in(ad: Ad) -> bool:
    """Whether the ad has both some text and a landing page."""
    return bool((ad.title + ad.body).strip() and ad.html.strip())


def own_ad() -> Ad | None:
    """What the visitor has pasted, for other pages."""
    ad = Ad(**{name: control.value for name, control in _part_controls(OWN, _BLANK).items()})
    return ad if is_filled_in(ad) else None


def reading_of(ad: Ad) -> Reading:
    """The ad's features, measured again only when it changes."""
    return remembered("ads_reading", ad, partial(read_ad, ad))


def _part_controls(choice: str, start: Ad) -> dict[str, Control]:
    control = partial(Control, "ads", scope=choice, in_link=False, survives_reset=choice == OWN)
    return {name: control(name, getattr(start, name), check) for name, check in _PARTS.items()}


def _upload_into(html: Control[str]) -> None:
    """An uploaded page goes into the box, where it can be edited."""
    key = f"{html.key}_file"

    def fill() -> None:
        if (file := st.session_state[key]) is not None:
            try:
                html.set(decode_page(file.getvalue()))
            except InputError as error:
                st.session_state[_UPLOAD_FAULT] = str(error)

    st.file_uploader(
        "Upload the landing page",
        type=["html", "htm", "xhtml", "txt"],
        max_upload_size=20,
        key=key,
        on_change=fill,
        label_visibility="collapsed",
    )
    if fault := st.session_state.pop(_UPLOAD_FAULT, None):
        st.error(plain(fault), icon=":material/error:")
