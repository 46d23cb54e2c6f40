"""The ad's landing page: fetched, uploaded or pasted, and the facts about it."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Literal
from uuid import uuid4

import streamlit as st

from cfx_core.ads.landing.facts import CONTENT, Fact, Verdict, page_facts
from cfx_core.ads.landing.fetch import FetchedPage, fetch_page
from cfx_core.ads.landing.reader import LandingPage, decode_page, read_page
from cfx_core.ads.landing.real_pages import CREDIT
from cfx_core.errors import InputError
from cfx_core.text import counted
from pages.parts.checks import optional
from pages.parts.controls import Choice, Control, fingerprint
from pages.parts.jobs import job_result
from pages.parts.memory import remembered
from pages.parts.projects import keep_work
from pages.parts.text import input_errors, plain
from pages.parts.uploads import kept_upload, uploaded

ADDRESS, UPLOAD, PASTE = "Address", "Upload HTML", "Paste HTML"
_CLICK = "ads_landing_click"  # not a control, so that no link or reload can start a fetch
_BADGES: dict[Verdict, tuple[str, Literal["red", "orange", "gray", "green"], str]] = {
    "problem": ("Problem", "red", ":material/error:"),
    "unusual": ("Unusual", "orange", ":material/straighten:"),
    "unknown": ("Unknown", "gray", ":material/help:"),
    "fine": ("Fine", "green", ":material/check:"),
}


@dataclass(frozen=True)
class CheckedPage:
    """A landing page and the facts about it. Its `address` is empty if it is not known."""

    address: str
    html: str
    page: LandingPage
    facts: list[Fact]


class _Inputs:
    """The controls for one landing page. Each address that a report gives has its own."""

    def __init__(self, address: str) -> None:
        scope = fingerprint(address) if address else ""
        private: dict[str, Any] = {"scope": scope, "in_link": False}
        self.given_address = address
        self.way = Choice("ads", "landing_way", [ADDRESS, UPLOAD, PASTE], **private)
        self.address = Control("ads", "landing_address", address, str, **private)
        self.pasted = Control("ads", "landing_html", "", str, **private)
        self.fetched: Control[dict | None] = Control(
            "ads", "landing_fetched", None, optional(_check_fetched), **private
        )
        self.upload_key = f"ads_landing_file{scope}"

    def source(self) -> FetchedPage | None:
        """The page as it was given in the chosen way, if it has been."""
        if self.way.value == ADDRESS:
            kept = self.fetched.value
            is_current = kept and kept["typed"] == self.address.value
            return FetchedPage(**kept["page"]) if kept and is_current else None
        if self.way.value == PASTE:
            html = self.pasted.value
            return FetchedPage(self.given_address, 200, html) if html.strip() else None
        if upload := uploaded(self.upload_key):
            html = remembered("ads_landing_upload", upload.id, partial(decode_page, upload.data))
            return FetchedPage(self.given_address, 200, html)
        return None


def draw_landing(title: str, text: str, address: str = "") -> CheckedPage | None:
    """Draw the ways to give a landing page, and the facts about it.

    Args:
        title, text: The ad, whose promise the page should keep.
        address: The page's address, if a report gave it. It fills the box, and fetches nothing.

    Returns:
        The page, or None while there is none that can be read.
    """
    inputs = _Inputs(address)
    way = inputs.way.draw(
        st.segmented_control, "Landing page", required=True, label_visibility="collapsed"
    )
    with input_errors():
        if way == ADDRESS:
            _draw_address(inputs)
        elif way == UPLOAD:
            kept_upload(
                "The page, as your browser saves it",
                key=inputs.upload_key,
                types=["html", "htm", "xhtml", "txt"],
            )
        else:
            st.text_area(
                "The page's HTML",
                placeholder="Copy it from “View source” in your browser",
                **inputs.pasted.widget(),
            )
        if checked := _checked(inputs, title, text):
            keep_work("ads", name=checked.page.title or title or "A landing page")
            _draw_facts(checked)
        return checked
    return None


def kept_landing(title: str, text: str, address: str = "") -> CheckedPage | None:
    """What `draw_landing` would return, without drawing or fetching anything."""
    with suppress(InputError):
        return _checked(_Inputs(address), title, text)
    return None


def _checked(inputs: _Inputs, title: str, text: str) -> CheckedPage | None:
    if (source := inputs.source()) is None:
        return None
    page = remembered("ads_landing_page", source, partial(read_page, source.html, source.address))
    find_facts = partial(page_facts, page, f"{title}\n{text}", source.status)
    facts = remembered("ads_landing_facts", (source, title, text), find_facts)
    return CheckedPage(source.address, source.html, page, facts)


def _check_fetched(written: Any) -> dict:
    match written:
        case {"typed": str(), "page": {"address": str(), "status": int(), "html": str(), **rest}}:
            if not rest:
                return written
    raise ValueError(written)


def _draw_address(inputs: _Inputs) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.text_input(
            "The page's address", placeholder="https://example.com/boots", **inputs.address.widget()
        )
        if st.button("Fetch", key="ads_landing_fetch", icon=":material/download:"):
            st.session_state[_CLICK] = (typed, uuid4())
            inputs.fetched.reset()
    st.caption("**Fetch** asks that site for this one page. Nothing of your ad is sent.")
    click = st.session_state.get(_CLICK)
    is_awaited = click and click[0] == typed
    if is_awaited and (page := job_result("ads_landing", click, partial(fetch_page, typed))):
        inputs.fetched.set({"typed": typed, "page": asdict(page)})
        del st.session_state[_CLICK]


def _draw_facts(checked: CheckedPage) -> None:
    problems = sum(fact.verdict == "problem" for fact in checked.facts)
    if problems:
        st.subheader(f"{counted(problems, 'problem')} with this page", anchor=False)
    elif any(fact.verdict == "fine" and fact.topic == CONTENT for fact in checked.facts):
        st.subheader("No problem found in this page's HTML", anchor=False)
    else:
        st.subheader("This HTML says too little about the page", anchor=False)
    for fact in checked.facts:
        word, colour, icon = _BADGES[fact.verdict]
        evidence = f"  \n:small[{plain(', '.join(fact.evidence))}]" if fact.evidence else ""
        badge = f":{colour}-badge[{icon} {word}]"
        st.markdown(f"{badge} **{fact.topic}.** {plain(fact.sentence)}{evidence}")
    where = f"The page is at {plain(checked.address)}. " if checked.address else ""
    st.caption(f"{where}There is no score: only your own results can say what works. {CREDIT}")
