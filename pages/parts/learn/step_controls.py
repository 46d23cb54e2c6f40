"""A step's controls. Each is in the link, obeys Reset, and is as it was left on a later visit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from pages.parts.links import Address, Reader, one_of, yes_or_no

T = TypeVar("T")


@dataclass
class Controls:
    address: Address
    scope: str

    def key(self, name: str) -> str:
        return f"learn_{self.scope}_{name}"

    def set(self, **values: Any) -> None:
        st.session_state.update({self.key(name): value for name, value in values.items()})

    def keep(self, name: str, default: T, read: Reader, *, stays: bool = False) -> T:
        st.session_state.setdefault(self.key(name), default)
        return self.address.keep(name, self.key(name), default, read, stays=stays)

    def widget(self, name: str) -> dict[str, Any]:
        return {"key": self.key(name), "persist_state": "session"}

    def pick(
        self,
        widget: Callable[..., Any],
        label: str,
        name: str,
        options: Iterable[T],
        default: T,
        *,
        stays: bool = False,
        **look: Any,
    ) -> T:
        options = list(options)
        value = self.keep(name, default, one_of(options), stays=stays)
        widget(label, options, **self.widget(name), **look)
        return value

    def slider(self, label: str, name: str, options: Iterable[T], default: T, **look: Any) -> T:
        return self.pick(st.select_slider, label, name, options, default, **look)

    def choice(self, label: str, name: str, options: Iterable[T], default: T, **look: Any) -> T:
        return self.pick(st.segmented_control, label, name, options, default, required=True, **look)

    def level(self, label: str, levels: Iterable[str], first: str = "easy") -> str:
        """Choose a puzzle. The controls after this one belong to that puzzle alone."""
        level = self.choice(label, "level", levels, first, stays=True, format_func=str.capitalize)
        self.scope += f"_{level}"
        return level

    def switch(self, label: str, name: str) -> bool:
        value = self.keep(name, False, yes_or_no)
        st.toggle(label, **self.widget(name))
        return value
