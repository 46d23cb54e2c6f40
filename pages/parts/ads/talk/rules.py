"""The visitor's aim and rules for ads."""

from collections.abc import Callable, Collection, Hashable, Iterator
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
    "ads", "rules_from_ratings", None, optional(_check_rules), in_link=False
)


def use_rules(rules: Rules) -> None:
    """Put the rules that a study's ratings gave in place of the model's own."""
    _FROM_RATINGS.set(as_json(asdict(rules)))


def lock(name: str) -> None:
    """Rule out any change to this feature."""
    _LOCKED.set([*dict.fromkeys([*_LOCKED.value, name])])


def keep_options(address: Address) -> None:
    """Let the aim and the rules follow the link and Reset."""
    controls: list[Control] = [_AIM, _LOCKED, _FROM_RATINGS]
    for control in controls:
        address.keep(control)


def visitors_question(model: AdModel) -> Question:
    """The question for `model`, with the visitor's aim and rules."""
    from_ratings = _FROM_RATINGS.value
    rules = Rules.from_json(from_ratings) if from_ratings else model.bundle.rules
    return model.question(replace(rules, locked=[*rules.locked, *_LOCKED.value]), _AIM.value / 100)


def rules_in_words() -> list[str]:
    """A sentence for each kind of rule that the visitor has set."""
    return [words for words, _, _ in _rules_in_force()]


def draw_rules_in_force() -> None:
    """Say which of the visitor's rules apply, each with a way to lift it."""
    for words, action, undo in _rules_in_force():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f":material/lock: {words}", width="content")
            st.button(action, type="tertiary", on_click=undo)


def _rules_in_force() -> Iterator[tuple[str, str, Callable[[], None]]]:
    if _FROM_RATINGS.value:
        rules = Rules.from_json(_FROM_RATINGS.value)
        harder = [n for n in _CHANGEABLE if rules.difficulty.get(n, 1) > FEATURES[n].difficulty]
        words = "The plans follow a study's ratings."
        for lead, names in (("Locked", rules.locked), ("Harder", harder)):
            if labels := _labels(names):
                words += f" {lead}: {labels}."
        yield words, "Stop using them", _FROM_RATINGS.reset
    if _LOCKED.value:
        yield f"Ruled out: {_labels(_LOCKED.value)}.", "Unlock", _LOCKED.reset


def _labels(names: Collection[Hashable]) -> str:
    return "; ".join(FEATURES[name].label for name in _CHANGEABLE if name in names)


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
