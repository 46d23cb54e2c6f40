"""A page's address: it names every choice that is not the default, and brings those choices back.

address = Address("ads")  # under the title; draws Link and Reset
example = address.keep("example", "ads_example", "shoes", one_of(EXAMPLES), stays=True)
address.is_private = example == "own"
address.keep("lock", "ads_locked", [], list_of(one_of(features)))  # before its widget
...
address.write()  # last
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn
from urllib.parse import urlencode

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pages.parts.text import plain

Reader = Callable[[str], Any]
"""Turns a link's text into a value, or raises a ValueError."""

_SEPARATOR = "|"
_LONGEST_QUOTE = 60
# Where there is room, the controls stand beside the title and cost the answer no height.
_STYLE = """<style>
@media (min-width: 760px) {.st-key-links {margin-top: -3.5rem; position: relative; z-index: 1}}
</style>"""


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return _SEPARATOR.join(map(as_text, value))
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)


def one_of(options: Iterable[Any]) -> Reader:
    def read(text: str) -> Any:
        for option in options:
            # The slider shows 1.0 and the talk 1.00, so a typed link may too.
            if as_text(option) == text or (isinstance(option, float) and float(text) == option):
                return option
        raise ValueError(text)

    return read


def number(least: float, most: float) -> Reader:
    """Whole numbers if `least` is an int."""

    def read(text: str) -> float:
        if not least <= (value := type(least)(text)) <= most:
            raise ValueError(text)
        return value

    return read


def optional(read: Reader) -> Reader:
    return lambda text: read(text) if text else None


def list_of(read: Reader) -> Reader:
    return lambda text: list(dict.fromkeys(map(read, text.split(_SEPARATOR)))) if text else []


yes_or_no = one_of([True, False])


@dataclass
class _Request:
    """A link to follow, or a reset. It lasts until the page has been drawn to its end."""

    link: dict[str, str] = field(default_factory=dict)
    is_reset: bool = False
    note: str = ""
    done: set[str] = field(default_factory=set)


@dataclass
class _Memory:
    request: _Request | None = None
    address: dict[str, str] = field(default_factory=dict)  # as last read or written
    note: str = ""


class Address:
    """Made anew in each run of a page. Streamlit itself writes the names that are `bound`."""

    is_private = False
    """Set once the visitor's own data is in use: later choices obey Reset, but are in no link."""

    def __init__(self, page: str, *, bound: Collection[str] = ()) -> None:
        self._memory: _Memory = st.session_state.setdefault(f"links_{page}", _Memory())
        self._bound = bound
        self._choices: dict[str, str] = {}
        self._restored: dict[str, tuple[str, Any]] = {}
        reset_key = f"links_{page}_reset"
        self._notice_link(is_arriving=reset_key not in st.session_state)
        st.html(_STYLE)
        with st.container(horizontal=True, horizontal_alignment="right", key="links"):
            self._link_place = st.popover("Link", type="tertiary", icon=":material/link:")
            st.button(
                "Reset",
                key=reset_key,
                type="tertiary",
                icon=":material/restart_alt:",
                on_click=self._reset,
            )
        # Its place is always taken, so that what follows is not drawn anew when a note goes.
        self._note_place = st.empty()

    @property
    def is_reset(self) -> bool:
        """For what Reset undoes, but no link holds."""
        return bool(self._memory.request and self._memory.request.is_reset)

    def is_asked_for(self, *names: str) -> bool:
        """Whether a link that is being followed has any of these choices."""
        request = self._memory.request
        return bool(request and request.link.keys() & names)

    def value(
        self, name: str, current: Any, default: Any, read: Reader, *, stays: bool = False
    ) -> Any:
        """What a choice is now: `current`, unless a link or Reset says otherwise.

        Reset leaves alone a choice that `stays`, such as which example is open.
        """
        request = self._memory.request
        if request and name not in request.done:
            if request.is_reset:
                current = current if stays else default
            elif not self.is_private:
                try:
                    current = read(request.link[name]) if name in request.link else default
                except ValueError:
                    self._refuse(request, name)
            if request.is_reset or not self.is_private:
                request.done.add(name)
        if current != default and not self.is_private:
            self._choices[name] = as_text(current)
        return current

    def keep(self, name: str, key: str, default: Any, read: Reader, *, stays: bool = False) -> Any:
        """`value` for the widget with this `key`, which must not have been drawn yet."""
        current = st.session_state.get(key, default)
        value = self.value(name, current, default, read, stays=stays)
        if value != current:
            st.session_state[key] = value
            self._restored[name] = key, value
        return value

    def write(self) -> None:
        """Put the choices in the address bar. Until this is called, a link is still being read."""
        memory, request = self._memory, self._memory.request
        if request:
            for name in request.link:
                key, value = self._restored.get(name, (None, None))
                # A widget drops a value that is none of its options.
                if name not in request.done or (key and st.session_state.get(key) != value):
                    self._refuse(request, name)
        own = {name: text for name, text in self._choices.items() if name not in self._bound}
        if own != {name: text for name, text in st.query_params.items() if name not in self._bound}:
            st.query_params.from_dict(own)
        if request or self._choices != memory.address:
            memory.note = request.note if request else ""
        memory.request, memory.address = None, self._choices
        if memory.note:
            self._note_place.warning(plain(memory.note), icon=":material/link_off:")
        with self._link_place:
            if self.is_private:
                st.caption("Your own data never goes into a link, so this opens without it.")
            else:
                st.caption("This link opens the page as it is now.")
            link = f"{st.context.url}?{urlencode(self._choices)}".removesuffix("?")
            st.code(link, language=None, wrap_lines=True)

    def _notice_link(self, *, is_arriving: bool) -> None:
        # After a quick second click the browser still reports the address before the last, so
        # only an arrival or Back and Forward count. The menu arrives with no address.
        address, context = st.query_params.to_dict(), get_script_run_ctx()
        is_link = address if is_arriving else context and context.is_history_navigation
        if is_link and address != self._memory.address:
            self._memory.request, self._memory.address = _Request(address), address

    def _reset(self) -> None:
        self._memory.request = _Request(is_reset=True)

    def _refuse(self, request: _Request, name: str) -> NoReturn:
        part = f"{name}={request.link[name]}"
        part = part if len(part) <= _LONGEST_QUOTE else f"{part[:_LONGEST_QUOTE]}…"
        note = f"This link is damaged at “{part}”, so the page opened on its default example."
        self._memory.request = _Request(note=note)
        st.rerun()
