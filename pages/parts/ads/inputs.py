"""The ad on the page: an example or the visitor's own, either of which can be edited."""

from dataclasses import fields
from functools import partial
from typing import Any

import streamlit as st

from cfx_core.ads.features import (
    LONGEST_BODY,
    LONGEST_DWELL_TIME,
    LONGEST_TITLE,
    Ad,
    Reading,
    read_ad,
)
from cfx_core.ads.landing_page import decode_page
from cfx_core.ads.synthetic import synthetic_ad
from cfx_core.errors import InputError
from pages.parts.links import Address, one_of
from pages.parts.memory import remembered
from pages.parts.text import plain

OWN = "Your own ad"
_EXAMPLES = {
    "Language lessons": 178,
    "Solar panels": 13,
    "Garden tools": 39,
}  # ads' numbers
_CHOICES = [*_EXAMPLES, OWN]
_UPLOAD_FAULT = "ads_upload_fault"


def choose_example(address: Address) -> str:
    address.keep("example", "ads_example", _CHOICES[0], one_of(_CHOICES), stays=True)
    choice = st.segmented_control(
        "Ad",
        _CHOICES,
        default=_CHOICES[0],
        required=True,
        wrap=True,
        key="ads_example",
        persist_state="session",
        label_visibility="collapsed",
    )
    return choice or _CHOICES[0]


def edit_ad(choice: str, address: Address) -> Ad:
    """Draw the boxes. Each choice keeps its own edits, and Reset undoes only an example's."""
    start = Ad("", "", "") if choice == OWN else synthetic_ad(_EXAMPLES[choice])

    address.is_private = True  # no text goes into a link

    def box(part: str) -> dict[str, Any]:
        key, default = _key(choice, part), getattr(start, part)
        if choice != OWN:
            address.keep(part, key, default, str)
        return {"key": key, "value": default, "persist_state": "session"}

    title = st.text_input("Title", max_chars=LONGEST_TITLE, **box("title"))
    body = st.text_area("Text", max_chars=LONGEST_BODY, height=100, **box("body"))
    page_box = box("html")
    html = st.text_area(
        "Landing page's HTML",
        height=130,
        placeholder="Paste the page's source, or upload it below",
        help="In your browser, copy “View source”, or save the page as “HTML only”. "
        "CFX only reads the HTML. It shows none of it and fetches nothing.",
        **page_box,
    )
    _upload_into(page_box["key"])
    with st.expander("History, if you know it"):
        dwell_time = st.number_input(
            "Past dwell time (seconds)",
            0.0,
            float(LONGEST_DWELL_TIME),
            step=1.0,
            format="%g",
            placeholder="Unknown",
            help="The median of the last 28 days. No plan changes it.",
            **box("past_dwell_time"),
        )
        bounce_rate = st.number_input(
            "Past bounce rate (%)",
            0.0,
            100.0,
            step=1.0,
            format="%g",
            placeholder="Unknown",
            help="The share of clicks that stayed under 5 seconds. No plan changes it.",
            **box("past_bounce_rate"),
        )
    # Leaving a box is what scores the ad again; the button is somewhere to click.
    st.button("Score this ad", type="primary", icon=":material/refresh:", width="stretch")
    ad = Ad(title or "", body or "", html or "", dwell_time, bounce_rate)
    address.is_private = choice == OWN or ad != start
    return ad


def is_filled_in(ad: Ad) -> bool:
    return bool((ad.title + ad.body).strip() and ad.html.strip())


def own_ad() -> Ad | None:
    """What the visitor has pasted, for other pages."""
    title, body, html, *history = (st.session_state.get(_key(OWN, f.name)) for f in fields(Ad))
    ad = Ad(title or "", body or "", html or "", *history)
    return ad if is_filled_in(ad) else None


def reading_of(ad: Ad) -> Reading:
    return remembered("ads_reading", ad, partial(read_ad, ad))


def _key(choice: str, part: str) -> str:
    return f"ads_{part}_{_CHOICES.index(choice)}"


def _upload_into(page_key: str) -> None:
    """An uploaded page goes into the box, where it can be edited."""
    key = f"{page_key}_file"

    def fill() -> None:
        if (file := st.session_state[key]) is not None:
            try:
                st.session_state[page_key] = decode_page(file.getvalue())
            except InputError as error:
                st.session_state[_UPLOAD_FAULT] = str(error)

    st.file_uploader(
        "Upload the landing page",
        type=["html", "htm", "xhtml", "txt"],
        max_upload_size=5,
        key=key,
        on_change=fill,
        label_visibility="collapsed",
    )
    if fault := st.session_state.pop(_UPLOAD_FAULT, None):
        st.error(plain(fault), icon=":material/error:")
