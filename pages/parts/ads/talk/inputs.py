"""The ad in the case study: a synthetic one, or the visitor's own for their own saved model."""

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
from cfx_core.ads.synthetic import synthetic_ad
from pages.parts.checks import number, optional
from pages.parts.controls import Choice, Control
from pages.parts.memory import remembered
from pages.parts.text import plain

# Each example's number among the synthetic ads.
_EXAMPLES = {"Language lessons": 178, "Solar panels": 13, "Garden tools": 39}
EXAMPLE = Choice("ads", "example", _EXAMPLES, survives_reset=True)
_own = partial(Control, "ads", scope="own", in_link=False)
_PARTS: dict[str, Control] = {
    "title": _own("title", "", str),
    "body": _own("body", "", str),
    "html": _own("html", "", str),
    "past_dwell_time": _own("past_dwell_time", None, optional(number(0.0, LONGEST_DWELL_TIME))),
    "past_bounce_rate": _own("past_bounce_rate", None, optional(number(0.0, 100.0))),
}


def show_example() -> Ad:
    """Draw the choice of a synthetic ad, and that ad. It cannot be edited into a real one."""
    name = EXAMPLE.draw(st.selectbox, "A synthetic ad")
    ad = synthetic_ad(_EXAMPLES[name])
    with st.container(border=True):
        st.markdown(f"**{plain(ad.title)}**  \n{plain(ad.body)}")
    with st.expander("Its landing page's HTML"):
        st.code(ad.html, language="html", wrap_lines=True, height=300)
    st.caption(
        "This model learnt a made-up rule, so it shows how the talk's method works, and never "
        "scores a real ad."
    )
    return ad


def edit_ad() -> Ad:
    """Draw the boxes for the visitor's own ad and its page."""
    title = st.text_input("Title", max_chars=LONGEST_TITLE, **_PARTS["title"].widget())
    body = st.text_area("Text", max_chars=LONGEST_BODY, height=100, **_PARTS["body"].widget())
    html = st.text_area(
        "Landing page's HTML",
        height=130,
        placeholder="Paste the page's source",
        help="In your browser, copy “View source”, or save the page as “HTML only”. "
        "CFX only reads the HTML. It shows none of it and fetches nothing.",
        **_PARTS["html"].widget(),
    )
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
            **_PARTS["past_dwell_time"].widget(),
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
            **_PARTS["past_bounce_rate"].widget(),
        )
    # Leaving a box is what scores the ad again; the button is somewhere to click.
    st.button("Score this ad", type="primary", icon=":material/refresh:", width="stretch")
    return Ad(title or "", body or "", html or "", dwell_time, bounce_rate)


def is_filled_in(ad: Ad) -> bool:
    """Whether the ad has both some text and a landing page."""
    return bool((ad.title + ad.body).strip() and ad.html.strip())


def own_ad() -> Ad | None:
    """What the visitor has pasted, for other pages."""
    ad = Ad(**{name: control.value for name, control in _PARTS.items()})
    return ad if is_filled_in(ad) else None


def reading_of(ad: Ad) -> Reading:
    """The ad's features, measured again only when it changes."""
    return remembered("ads_reading", ad, partial(read_ad, ad))
