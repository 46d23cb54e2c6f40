"""Shorthand for a step's controls. Each is in the link, obeys Reset, and outlasts the step."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from pages.parts.checks import Check, yes_or_no
from pages.parts.controls import Choice, Control
from pages.parts.links import Address

T = TypeVar("T")


@dataclass
class StepControls:
    """Declares and draws controls under one step's `scope`."""

    address: Address
    scope: str
    _declared: dict[str, Control] = field(default_factory=dict)

    def set(self, **values: Any) -> None:
        """Change several of the declared controls, by name, in a callback."""
        for name, value in values.items():
            self._declared[name].set(value)

    def declare(self, name: str, default: T, check: Check) -> Control[T]:
        """A control that the caller draws."""
        control = self._declared[name] = Control("learn", name, default, check, scope=self.scope)
        self.address.keep(control)
        return control

    def declare_choice(self, name: str, options: Iterable[T], default: T, **more: Any) -> Choice:
        """A choice that the caller draws."""
        choice = Choice("learn", name, options, default, scope=self.scope, **more)
        self._declared[name] = choice
        self.address.keep(choice)
        return choice

    def slider(self, label: str, name: str, options: Iterable[T], default: T, **look: Any) -> T:
        """Draw a slider over `options`, and return its value."""
        return self.declare_choice(name, options, default).draw(st.select_slider, label, **look)

    def choice(self, label: str, name: str, options: Iterable[T], default: T, **look: Any) -> T:
        """Draw a button for each of `options`, and return the chosen one."""
        choice = self.declare_choice(name, options, default)
        return choice.draw(st.segmented_control, label, required=True, **look)

    def level(self, label: str, levels: Iterable[str], first: str = "easy") -> str:
        """Choose a puzzle. The controls after this one belong to that puzzle alone."""
        choice = self.declare_choice("level", levels, first, survives_reset=True)
        level = choice.draw(st.segmented_control, label, required=True, format_func=str.capitalize)
        self.scope += f"_{level}"
        return level

    def switch(self, label: str, name: str) -> bool:
        """Draw a switch that starts off, and return whether it is on."""
        return st.toggle(label, **self.declare(name, False, yes_or_no).widget())
