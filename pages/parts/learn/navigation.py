"""The order of the steps, and the way from one to another."""

from importlib import import_module
from types import ModuleType

import streamlit as st

from pages.parts.controls import Choice
from pages.parts.links import Address

# Each step's title, by its name in the address.
STEPS = {
    "why": "Why open the black box",
    "trees": "A forest of three trees",
    "index": "Why it is hard",
    "ads": "Case study: better ads",
    "hops": "How a GCN sees a node",
    "mask": "CF-GNNExplainer at work",
    "baselines": "Against the baselines",
    "flip": "Challenge: flip a record",
    "cut": "Challenge: cut edges",
    "limits": "What it does and doesn't tell you",
    "agent": "Next: an agent for any model",
}
# A step's module in `steps` has the same name, except for these.
_MODULES = {"index": "spatial_index", "limits": "caveats"}
_ORDER = list(STEPS)
_STEP = Choice("learn", "step", _ORDER, survives_reset=True)


def choose_step(address: Address) -> str:
    """Draw the list of steps with Back and Next, and return the open step's name."""
    step = address.keep(_STEP)
    _STEP.draw(
        st.selectbox,
        "Step",
        format_func=lambda name: f"{_ORDER.index(name) + 1}. {STEPS[name]}",
        label_visibility="collapsed",
    )
    st.button("Back", disabled=step == _ORDER[0], on_click=_move, args=[step, -1])
    st.button("Next", type="primary", disabled=step == _ORDER[-1], on_click=_move, args=[step, 1])
    return step


def load_step(step: str) -> ModuleType:
    """Import the step's module only now, so that the steps on tables never wait for PyTorch."""
    return import_module(f"pages.parts.learn.steps.{_MODULES.get(step, step)}")


def _move(step: str, by: int) -> None:
    _STEP.set(_ORDER[_ORDER.index(step) + by])
