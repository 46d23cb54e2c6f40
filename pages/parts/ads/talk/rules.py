"""The visitor's aim and rules for ads."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import streamlit as st

from cfx_core.ads.catalogue import FEATURES
from cfx_core.ads.model import AIM, AdModel
from cfx_core.tabular import Question, Rules
from cfx_core.text import capital
from pages.parts.checks import (
    as_json,
    list_of,
    number,
    one_of,
    optional,
)
from pages.parts.controls import Control
from pages.parts.links import Address

_AIMS = (round(100 * AIM), 95)
_CHANGEABLE = [name for name, each in FEATURES.items() if each.more or each.less]


def _check_rules(written: Any) -> dict[str, Any]:
    try:
        Rules.from_json(written)
    except (KeyError, TypeError) as error:
        raise ValueError(written) from error
    return written


_AIM = Control("ads", "aim", _AIMS[0], number(*_AIMS))
_LOCKED: Control[list[str]] = Control("ads", "lock", [], list_of(one_of(_CHANGEABLE)))
_FROM_RATINGS: Control[dict | None] = Control(
    "ads", "rules_from_ratings", None, optional(_check_rules), in_link=False, survives_reset=True
)


def use_rules(rules: Rules) -> None:
    """Put the rules that a study's ratings gave in place of the model's own."""
    _FROM_RATINGS.set(as_json(asdict(rules)))


def lock(name: str) -> None:
    """Rule out any change to this feature."""
    _LOCKED.set([*dict.fromkeys([*_LOCKED.value, name])])


def keep_options(address: Address) -> None:
    """Let the aim and the locks follow the link."""
    address.keep(_AIM)
    address.keep(_LOCKED)


def visitors_question(model: AdModel) -> Question:
    """The question for `model`, with the visitor's aim and rules."""
    from_ratings = _FROM_RATINGS.value
    rules = Rules.from_json(from_ratings) if from_ratings else model.bundle.rules
    return model.question(replace(rules, locked=[*rules.locked, *_LOCKED.value]), _AIM.value / 100)


def draw_rules_in_force() -> None:
    """Say which of the visitor's rules apply, each with a way to lift it."""
    if _FROM_RATINGS.value:
        words = "The plans follow the rules from a study's ratings."
        _note(words, "Stop using them", _FROM_RATINGS.reset)
    if locked := _LOCKED.value:
        labels = "; ".join(FEATURES[name].label for name in locked)
        _note(f"Ruled out: {labels}.", "Unlock", _LOCKED.reset)


def _note(words: str, action: str, undo: Callable[[], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f":material/lock: {words}", width="content")
        st.button(action, type="tertiary", on_click=undo)


def draw_options() -> None:
    """Draw the Options tab: the aim and the locks."""
    for_aim, for_locks = st.columns(2, gap="large")
    for_aim.slider(
        "Aim for a predicted quality of at least",
        *_AIMS,
        format="%d%%",
        **_AIM.widget(),
    )
    for_locks.multiselect(
        "Leave these as they are",
        _CHANGEABLE,
        format_func=lambda name: capital(FEATURES[name].label),
        **_LOCKED.widget(),
    )
