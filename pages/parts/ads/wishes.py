"""What a writer needs of every plan: protected words, a character limit, and changes ruled out."""

import streamlit as st

from cfx_core.ads.wording import Wishes, WordingModel
from cfx_core.ads.wording.model import LONGEST_TITLE
from cfx_core.ads.wording.variants import USUAL_RATE
from pages.parts.checks import dict_of, list_of, number, optional
from pages.parts.controls import Control
from pages.parts.links import Address
from pages.parts.text import plain

_SHORTEST_LIMIT, _RATES = 10, (0.01, 99.0)
_KEEP = Control("ads", "keep", "", str, in_link=False)
_LIMIT: Control[int | None] = Control(
    "ads", "limit", None, optional(number(_SHORTEST_LIMIT, LONGEST_TITLE))
)
_RULED_OUT: Control[list[str]] = Control("ads", "ruled_out", [], list_of(str))
_HARDER: Control[dict[str, float]] = Control(
    "ads", "harder", {}, dict_of(number(1.0, 100.0)), in_link=False
)
_RATE = Control("ads", "rate", 100 * USUAL_RATE, number(*_RATES))


def keep_wishes(address: Address) -> None:
    """Let the wishes follow the link and Reset."""
    controls: list[Control] = [_KEEP, _LIMIT, _RULED_OUT, _HARDER, _RATE]
    for control in controls:
        address.keep(control)


def visitors_wishes() -> Wishes:
    """The wishes as they stand, whether or not their boxes are drawn."""
    keep = tuple(filter(None, map(str.strip, _KEEP.value.split(","))))
    return Wishes(keep, _LIMIT.value, tuple(_RULED_OUT.value), tuple(_HARDER.value.items()))


def visitors_rate() -> float:
    """The share of impressions that are clicked, for the size of a test."""
    return _RATE.value / 100


def rule_out(lever: str) -> None:
    """Have no plan move this lever."""
    _RULED_OUT.set([*dict.fromkeys([*_RULED_OUT.value, lever])])


def use_wishes(wishes: Wishes) -> None:
    """Rule out and avoid what a study's ratings call for."""
    _RULED_OUT.set(list(wishes.ruled_out))
    _HARDER.set(dict(wishes.harder))


def draw_wishes() -> None:
    """Draw the button that opens the boxes for the wishes."""
    with st.popover("Brand and limits", icon=":material/tune:"):
        st.text_input(
            "Words that must stay",
            placeholder="Your brand, with commas between names",
            **_KEEP.widget(),
        )
        st.number_input(
            "Most characters in a headline",
            _SHORTEST_LIMIT,
            LONGEST_TITLE,
            value=None,  # so that it can be emptied
            placeholder="No limit",
            **_LIMIT.widget(),
        )
        st.number_input(
            "Your usual click rate (%)",
            *_RATES,
            step=0.1,
            format="%g",
            help="It changes only the impressions that a test needs.",
            **_RATE.widget(),
        )


def draw_wishes_in_force(model: WordingModel, wishes: Wishes) -> None:
    """Say which `wishes` the plans respect, with a way to allow every change again."""
    if sentences := wishes.in_words(model):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f":material/lock: {plain(' '.join(sentences))}", width="content")
            if wishes.ruled_out or wishes.harder:
                st.button("Unlock", type="tertiary", on_click=use_wishes, args=[Wishes()])
