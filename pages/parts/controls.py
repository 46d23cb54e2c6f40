"""The one way to keep a control's value.

Declare a control once. Its value can then be read anywhere, whether or not its widget is drawn:

    AIM = Control("ads", "aim", 50, number(50, 95))
    address.keep(AIM)  # follow the link and Reset, before the widget is drawn: see links.py
    st.slider("Aim", 50, 95, **AIM.widget())  # the widget is given no default of its own
    AIM.value

`page_values` reads all of a page's values as JSON data, and `restore_values` puts them back.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any, Generic, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pages.parts.checks import Check, as_json, one_of
from pages.parts.memory import has_changed

T = TypeVar("T")

_FIRST_OPTION: Any = object()


@dataclass
class Control(Generic[T]):
    """One setting on a page. Its value is in the visitor's session, so this object can be shared.

    Attributes:
        page: The page that it belongs to, though others may read it.
        name: Its name in the link.
        default: Its value until it is changed, and after Reset.
        check: Reads the value back from a link or from JSON. See checks.py.
        scope: What the value is about, such as one example: each scope has its own value. It
            must be the same in every session, so use a name or a `fingerprint`.
        in_link: If false, the value obeys Reset but is never in a link.
        survives_reset: True for a choice such as which example is open.
    """

    page: str
    name: str
    default: T
    check: Check
    _: KW_ONLY
    scope: str = ""
    in_link: bool = True
    survives_reset: bool = False

    @cached_property
    def key(self) -> str:
        """Its name in the session, in `page_values`, and as a widget."""
        return "_".join(part for part in (self.page, self.scope, self.name) if part)

    @property
    def value(self) -> T:
        """The visitor's value, or the default. Change it with `set`, never in place."""
        restored = _restored(self.page)
        if self.key in restored:
            with suppress(ValueError):  # a value that no longer fits gives way to the default
                self.set(self.check(restored.pop(self.key)))
        return st.session_state.get(self.key, self.default)

    def set(self, value: T) -> None:
        """Change the value, in a callback or before the widget is drawn."""
        _restored(self.page).pop(self.key, None)
        _used_keys(self.page).add(self.key)
        st.session_state[self.key] = value

    def reset(self) -> None:
        """Go back to the default."""
        self.set(self.default)

    def reset_on_change(self, inputs: Hashable) -> None:
        """Go back to the default if `inputs` differ from those of the last call."""
        if has_changed(self.key, inputs):
            self.reset()

    def widget(self) -> dict[str, Any]:
        """The keyword arguments that tie a Streamlit widget to this control."""
        value = self.value
        if self.key not in st.session_state:
            self.set(value)
        _used_keys(self.page).add(self.key)
        return {"key": self.key, "persist_state": "session"}


class Choice(Control[Any]):
    """A control whose value is one of `options`, by default the first.

    Its value can also be None, for no choice, if that is its default or it `may_be_empty`.
    """

    def __init__(
        self,
        page: str,
        name: str,
        options: Iterable,
        default: Any = _FIRST_OPTION,
        *,
        may_be_empty: bool = False,
        **more: Any,
    ) -> None:
        self.options = list(options)
        if default is _FIRST_OPTION:
            default = self.options[0]
        self._allowed = [*self.options, default, None] if may_be_empty else [*self.options, default]
        super().__init__(page, name, default, one_of(self._allowed), **more)

    def draw(self, widget: Callable[..., Any], label: str, **look: Any) -> Any:
        """Draw the options with a `widget` such as `st.selectbox`, and return the chosen one."""
        if self.value not in self._allowed:  # the options have changed
            self.reset()
        return widget(label, self.options, **self.widget(), **look)

    def draw_tabs(self) -> list[Any]:
        """Draw the options as tabs, and return their containers. Only one of them is `open`."""
        if self.value not in self.options:
            self.reset()
        _used_keys(self.page).add(self.key)
        return list(st.tabs(self.options, key=self.key, on_change="rerun"))


def mirror(key: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Keyword arguments for a widget that shows what controls hold, and keeps nothing itself.

    Args:
        key: The widget's key.
        value: What it shows now.
        on_change: Takes what the visitor entered, and sets the controls.
    """

    def pass_on() -> None:
        # A timer, such as a progress bar's, also reports every widget. If the browser is yet to
        # be told of a new value, that report has the old one, which nobody entered.
        context = get_script_run_ctx()
        is_from_timer = context and context.fragment_ids_this_run
        if not is_from_timer and st.session_state[key] != value:
            on_change(st.session_state[key])

    st.session_state[key] = value
    return {"key": key, "on_change": pass_on}


def keys_in_use(page: str) -> set[str]:
    """The keys of the page's controls that were drawn, set or restored. The rest have defaults.

    Among thousands of controls, it is much quicker to read only these.
    """
    return _used_keys(page) | _restored(page).keys()


def fingerprint(content: bytes | str) -> str:
    """A short name for `content`, such as a file, that is the same in every session."""
    return sha256(content.encode() if isinstance(content, str) else content).hexdigest()[:16]


def page_values(page: str) -> dict[str, Any]:
    """The values of the page's controls in every scope, as JSON data by `Control.key`.

    A control that was never drawn or set is left out, since it has its default.
    """
    state = st.session_state
    in_use = {key: as_json(state[key]) for key in sorted(_used_keys(page)) if key in state}
    return _restored(page) | in_use


def restore_values(page: str, values: Mapping[str, Any]) -> None:
    """Replace the page's values by those from `page_values`, before any of its widgets is drawn.

    Each value waits until its control is next read, since only the control can check it.
    """
    for key in _used_keys(page):
        st.session_state.pop(key, None)
    st.session_state[f"controls_restored_{page}"] = dict(values)


def was_restored(page: str, name: str) -> bool:
    """Whether a restored value waits for a control of this `name`, in any scope."""
    return any(key.endswith(f"_{name}") for key in _restored(page))


def _used_keys(page: str) -> set[str]:
    return st.session_state.setdefault(f"controls_used_{page}", set())


def _restored(page: str) -> dict[str, Any]:
    return st.session_state.setdefault(f"controls_restored_{page}", {})
