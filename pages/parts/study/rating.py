"""The rating page: joining a study, its items one at a time, and the end."""

from dataclasses import dataclass

import streamlit as st

from cfx_core.storage.database import StorageError
from cfx_core.study import links
from cfx_core.study.content import (
    LONGEST_NAME,
    Invitation,
    Rater,
    RaterProgress,
    Rating,
    Suggestion,
)
from cfx_core.study.practice import Practice
from cfx_core.study.rating_session import Move, RatingSession, Request
from cfx_core.study.store import open_store
from cfx_core.text import counted
from pages.parts.browser import browser_id
from pages.parts.study.ballot import draw_ballot
from pages.parts.study.item import draw_item, draw_tables
from pages.parts.study.site import draw_link, site
from pages.parts.text import plain, synthetic_badge

RATING_STATE, _JOINED, _LAST_KEY = "rate_visit", "rate_joined", "rate_last_key"
_PRACTICE = ""  # in place of a rater's key
# The ballot stands beside the item and its tables; on a phone, between them, within reach.
_LAYOUT = """<style>
  .st-key-rate_top { scroll-margin-top: 4rem }
  @media (min-width: 700px) {
    .st-key-rate_item { display: grid; gap: 1rem 2rem; align-items: start }
    .st-key-rate_item { grid-template: auto 1fr / minmax(0, 3fr) minmax(0, 2fr) }
    .st-key-rate_item > :nth-child(2) { grid-area: 1 / 2 / span 2 }
  }
</style>"""


@dataclass
class RatingState:
    """A rater's session in this browser tab."""

    session: RatingSession
    # What was last drawn, to draw again while the store cannot be reached.
    showing: tuple[int, RaterProgress, tuple[Suggestion, Rating | None] | None] | None = None


def draw_rating() -> None:
    """Draw what the address asks for: an invitation, a rater's next item, or the practice."""
    query = st.query_params
    if links.INVITATION in query and links.PERSONAL not in query:
        _draw_invitation(query[links.INVITATION])
        return
    key = query.get(links.PERSONAL, _PRACTICE)
    state = _rating_state(key)
    if key != _PRACTICE:
        st.session_state[_LAST_KEY] = key
    elif last_key := st.session_state.get(_LAST_KEY):  # the menu drops a link's key
        back = {links.PERSONAL: last_key}
        st.button("Back to your study", type="primary", on_click=query.from_dict, args=[back])
    _draw_session(state)


def _draw_invitation(rate_key: str) -> None:
    store = open_store()
    study = store.invitation(rate_key)
    joined = st.session_state.setdefault(_JOINED, {})
    if rate_key not in joined:
        st.subheader(plain(study.title), anchor=False)
        if study.is_closed:
            _say_closed()
            return
        if earlier := store.raters_at(rate_key, browser_id()):
            _offer_to_carry_on(earlier)
        else:
            st.markdown(
                f"You will see {counted(study.size, 'suggestion')}, one at a time, and say whether "
                "each would help. Stop when you like: you get a personal link to carry on with."
            )
        with st.expander("I am someone else", width=420) if earlier else st.container():
            name = _ask_name()
        if name is None:
            return
        joined[rate_key] = store.join(rate_key, name, browser_id())
    st.query_params.from_dict({links.PERSONAL: joined[rate_key]})
    st.rerun()


def _offer_to_carry_on(raters: list[Rater]) -> None:
    st.markdown("This study has been started in this browser.")
    for rater in raters:
        st.button(
            f"Carry on as {plain(rater.name if len(raters) == 1 else rater.label)}",
            type="primary",
            on_click=st.query_params.from_dict,
            args=[{links.PERSONAL: rater.key}],
        )


def _ask_name() -> str | None:
    with st.form("rate_join", border=False, width=420):
        name = st.text_input("Your name", max_chars=LONGEST_NAME)
        st.caption(
            "The study's owner sees your name and ratings; other raters do not. If you started "
            "on another device, open your personal link instead."
        )
        return name if st.form_submit_button("Start rating", type="primary") else None


def _rating_state(key: str) -> RatingState:
    state = st.session_state.get(RATING_STATE)
    if state is None or state.session.key != key:
        session = RatingSession(Practice() if key == _PRACTICE else open_store(), key)
        session.resume()
        state = st.session_state[RATING_STATE] = RatingState(session)
    return state


def _draw_session(state: RatingState) -> None:
    session = state.session
    try:
        progress = session.store.progress_of(session.key)
        is_rating = session.number <= progress.study.size and not progress.study.is_closed
        item = session.store.view(session.key, session.number) if is_rating else None
        state.showing = session.number, progress, item
    except StorageError as error:
        if state.showing is None:
            raise
        # The item stays, and with it the comment that was typed.
        session.problem = session.problem or str(error)
    number, progress, item = state.showing

    _draw_progress(progress, number if item else None, is_practice=session.key == _PRACTICE)
    if item is None:
        _draw_problem(session)
        _draw_end(session, progress)
        draw_ballot(session, progress, number, None)
    else:
        st.html(_LAYOUT)
        with st.container(key="rate_item"):
            with st.container(gap="xsmall"):
                draw_item(progress.study, item[0])
            with st.container():
                _draw_problem(session)
                draw_ballot(session, progress, number, item)
            with st.container():
                draw_tables(progress.study, item[0])
    if session.key != _PRACTICE and not progress.study.is_closed:
        st.caption(
            f"You are rating as **{plain(progress.name)}**. This personal link carries on where "
            "you stop, on any day. Bookmark it, and do not pass it on."
        )
        draw_link(links.personal_link(site(), session.key))


def _draw_progress(progress: RaterProgress, number: int | None, *, is_practice: bool) -> None:
    study, done = progress.study, len(progress.rated)
    with st.container(key="rate_top", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown(f"**{plain(study.title)}**", width="content")
            _note_origin(study, is_practice)
        place = f"Suggestion {number:,} of {study.size:,} · " if number else ""
        st.progress(done / study.size, f"{place}{done:,} rated")


def _note_origin(study: Invitation, is_practice: bool) -> None:
    if is_practice:
        st.caption(
            "Made-up ads and suggestions. Nothing is stored. To rate a real study, open its link.",
            width="content",
        )
    elif study.is_synthetic:
        synthetic_badge()
        st.caption(f"The model learnt from synthetic {study.subject}s.", width="content")


def _draw_problem(session: RatingSession) -> None:
    place = st.empty()  # drawn even when empty, or the ballot would move and lose its comment
    if session.problem:
        place.error(plain(session.problem), icon=":material/error:")
        session.problem = ""


def _draw_end(session: RatingSession, progress: RaterProgress) -> None:
    if progress.study.is_closed:
        _say_closed()
        return
    size = progress.study.size
    skipped, is_practice = size - len(progress.rated), session.key == _PRACTICE
    if skipped:
        st.subheader(f"That was the last. You skipped {skipped:,}.", anchor=False)
    else:
        thanks = (
            "That is all there is to it." if is_practice else "Thank you. Your ratings are saved."
        )
        st.subheader(f"All rated. {thanks}", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        back, anew = (Request("", [], move) for move in (Move(size + 1, -1), Move(0)))
        st.button("Back", shortcut="Left", on_click=session.receive, args=[back])
        if skipped:
            st.button("Rate the skipped", type="primary", on_click=session.receive, args=[anew])
        if is_practice:
            st.page_link("pages/studies.py", label="Run a study", icon=":material/groups:")


def _say_closed() -> None:
    st.info("This study is closed: it takes no more ratings.", icon=":material/lock:")
