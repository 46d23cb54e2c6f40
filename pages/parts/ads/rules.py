"""The visitor's aim and rules for ads."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from cfx_core.ads.catalogue import FEATURES
from cfx_core.ads.model import AIM, AdModel
from cfx_core.tabular import Question, Rules
from cfx_core.text import capital
from pages.parts.links import Address, list_of, number, one_of

_AIM, _LOCKED, _FROM_RATINGS = "ads_aim", "ads_locked", "ads_rules_from_ratings"
_AIMS = (round(100 * AIM), 95)
_CHANGEABLE = [name for name, each in FEATURES.items() if each.more or each.less]


def use_rules(rules: Rules) -> None:
    """Put the rules that a study's ratings gave in place of the model's own."""
    st.session_state[_FROM_RATINGS] = rules


def lock(name: str) -> None:
    st.session_state[_LOCKED] = [*dict.fromkeys([*st.session_state.get(_LOCKED, []), name])]


def keep_options(address: Address) -> None:
    address.keep("aim", _AIM, _AIMS[0], number(*_AIMS))
    address.keep("lock", _LOCKED, [], list_of(one_of(_CHANGEABLE)))


def visitors_question(model: AdModel) -> Question:
    aim, locked = st.session_state.get(_AIM, _AIMS[0]), st.session_state.get(_LOCKED, [])
    rules = st.session_state.get(_FROM_RATINGS, model.bundle.rules)
    return model.question(replace(rules, locked=[*rules.locked, *locked]), aim / 100)


def draw_rules_in_force() -> None:
    state = st.session_state
    if _FROM_RATINGS in state:
        stop = partial(state.pop, _FROM_RATINGS, None)
        _note("The plans follow the rules from a study's ratings.", "Stop using them", stop)
    if locked := state.get(_LOCKED):
        labels = "; ".join(FEATURES[name].label for name in locked)
        _note(f"Ruled out: {labels}.", "Unlock", partial(state.update, {_LOCKED: []}))


def _note(words: str, action: str, undo: Callable[[], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f":material/lock: {words}", width="content")
        st.button(action, type="tertiary", on_click=undo)


def draw_options() -> None:
    for_aim, for_locks = st.columns(2, gap="large")
    for_aim.slider(
        "Aim for a predicted quality of at least",
        *_AIMS,
        format="%d%%",
        key=_AIM,
        persist_state="session",
    )
    for_locks.multiselect(
        "Leave these as they are",
        _CHANGEABLE,
        format_func=lambda name: capital(FEATURES[name].label),
        key=_LOCKED,
        persist_state="session",
    )
