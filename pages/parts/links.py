"""A page's address: it names every choice that is not the default, and brings those choices back.

address = Address("ads")  # under the title; draws Link and Reset
example = address.keep(EXAMPLE)  # each control, before its widget is drawn
address.is_private = example == "own"
address.keep(LOCKED)
...
address.write()  # last
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar
from urllib.parse import urlencode

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from cfx_core.errors import InputError
from cfx_core.projects.live import LiveProject
from pages.parts import projects
from pages.parts.checks import as_json, as_text
from pages.parts.controls import Control, keys_in_use
from pages.parts.text import plain

T = TypeVar("T")

_LONGEST_QUOTE = 60
# Where there is room, the controls stand beside the title and cost the answer no height.
_STYLE = """<style>
:where(.st-key-links) {margin-top: -1rem}
@media (min-width: 760px) {.st-key-links {margin-top: -3.5rem; position: relative; z-index: 1}}
</style>"""


@dataclass
class _LinkRequest:
    """A link to follow, or a reset. It lasts until the page has been drawn to its end."""

    link: dict[str, str] = field(default_factory=dict)
    is_reset: bool = False
    note: str = ""
    done: set[str] = field(default_factory=set)  # the controls that have obeyed it, by name


@dataclass
class _AddressMemory:
    request: _LinkRequest | None = None
    address: dict[str, str] = field(default_factory=dict)  # as last read or written
    note: str = ""
    has_arrived: bool = False  # at this page, in this session


class Address:
    """Ties a page's controls to its address, its project and Reset. Made anew in each run."""

    is_private = False
    """Set once the visitor's own data is in use: later choices obey Reset, but are in no link."""

    def __init__(self, page: str) -> None:
        self._memory: _AddressMemory = st.session_state.setdefault(
            f"links_{page}", _AddressMemory()
        )
        self._page = page
        self._choices: dict[str, str] = {}
        self._lasting: dict[str, Any] = {}  # the values that a new project starts with
        reset_key = f"links_{page}_reset"
        self._notice_link(is_arriving=reset_key not in st.session_state)
        st.html(_STYLE)
        with st.container(horizontal=True, horizontal_alignment="right", key="links"):
            self._project_place = st.empty()
            self._link_place = st.popover("Link", type="tertiary", icon=":material/link:")
            st.button(
                "Reset",
                key=reset_key,
                type="tertiary",
                icon=":material/restart_alt:",
                on_click=self._reset,
            )
        # Drawn even when empty, so that what follows is not redrawn when a note goes.
        self._note_place = st.empty()

    @property
    def is_reset(self) -> bool:
        """Whether Reset was just pressed, for a page that has more to undo than controls."""
        return bool(self._memory.request and self._memory.request.is_reset)

    @property
    def asked_for(self) -> Collection[str]:
        """The names of the controls for which a link that is being followed has a value."""
        return self._memory.request.link if self._memory.request else ()

    def is_asked_for(self, name: str) -> bool:
        """Whether this control is among those `asked_for`."""
        return name in self.asked_for

    def keep(self, control: Control[T]) -> T:
        """Have `control` follow a link or Reset, put it in the address, and return its value.

        Call this in every run of the page, before the control's widget is drawn.
        """
        return self.resolve(control, control.value, control.set)

    def keep_all(self, controls: Iterable[Control]) -> None:
        """`keep` each of `controls`, which may be thousands."""
        in_use, asked_for = keys_in_use(self._page), self.asked_for
        for control in controls:
            if control.key in in_use or control.name in asked_for:
                self.keep(control)

    def resolve(self, control: Control[T], current: T, change: Callable[[T], None]) -> T:
        """`keep` for a value that the caller holds, such as one cell of a table.

        Args:
            control: Gives the name, the default and the check.
            current: The value now.
            change: Called with the new value, if there is one.

        Returns:
            `current`, unless a link or Reset says otherwise.
        """
        request, name = self._memory.request, control.name
        is_in_link = control.in_link and not self.is_private
        if request and name not in request.done and (request.is_reset or is_in_link):
            stays = request.is_reset and control.survives_reset
            if not stays and (wanted := self._read(request, control)) != current:
                change(wanted)
                current = wanted
            request.done.add(name)  # last, since a click can cut the run short at any step
        if is_in_link and current != control.default:
            self._choices[name] = as_text(current)
        if control.survives_reset:
            self._lasting[control.key] = as_json(current)
        return current

    def write(self) -> None:
        """Save the project, and put the choices in the address bar. This ends reading a link."""
        memory, request = self._memory, self._memory.request
        if request:
            for name in request.link:
                if name not in request.done:
                    self._refuse(request, name)
        project = projects.save_work(self._page, is_private=self.is_private)
        if project is None or project.page != self._page:
            projects.leave_project(self._page)
        address = self._choices | (projects.in_address(project) if project else {})
        if address != st.query_params.to_dict():
            st.query_params.from_dict(address)
        if request or self._choices != memory.address:
            memory.note = request.note if request else ""
        memory.request, memory.address = None, self._choices
        if memory.note:
            self._note_place.warning(plain(memory.note), icon=":material/link_off:")
        if project:
            self._draw_project(project)
        with self._link_place:
            if self.is_private or (project and project.has_files):
                st.caption(
                    "Your own data and runs never go into a link, so this opens without them."
                )
            else:
                st.caption("This link opens the page as it is now.")
            link = f"{st.context.url}?{urlencode(self._choices)}".removesuffix("?")
            st.code(link, language=None, wrap_lines=True)

    def _draw_project(self, project: LiveProject) -> None:
        if fault := projects.why_unsaved(project):
            words = f"Not all of this work is saved, so a reload may lose it. {fault}"
            self._note_place.warning(plain(words), icon=":material/sync_problem:")
        elif project.id:
            with self._project_place.popover("Saved", type="tertiary", icon=":material/check:"):
                st.markdown(f"**{plain(project.name)}**")
                st.caption("It is saved as you go. Find it under “Your work” on Home.")
                st.button(
                    "Start a new project",
                    icon=":material/add:",
                    on_click=projects.start_new_project,
                    args=[project.page, self._lasting if project.page == self._page else {}],
                )

    def _notice_link(self, *, is_arriving: bool) -> None:
        # After a quick second click, the browser still reports an out-of-date address. So the
        # address is read only on arriving at the page, and on Back and Forward. Arriving by the
        # menu brings no address, which leaves the controls as they were.
        address, context = st.query_params.to_dict(), get_script_run_ctx()
        memory, project_id = self._memory, address.pop(projects.PROJECT, None)
        is_link = address if is_arriving else context and context.is_history_navigation
        # A project that was left for an example is at hand, but the page opens on that example.
        was_left = not (memory.has_arrived or projects.project_of(self._page).is_in_view)
        if (is_link and address != memory.address) or (was_left and not project_id):
            memory.request, memory.address = _LinkRequest(address), address
        memory.has_arrived = True
        if is_arriving and project_id:
            try:
                projects.open_project(self._page, project_id)
            except InputError as error:
                memory.request = _LinkRequest(address, note=str(error))

    def _read(self, request: _LinkRequest, control: Control[T]) -> T:
        if control.name not in request.link:
            return control.default
        try:
            return control.check(request.link[control.name])
        except ValueError:
            self._refuse(request, control.name)

    def _reset(self) -> None:
        self._memory.request = _LinkRequest(is_reset=True)

    def _refuse(self, request: _LinkRequest, name: str) -> NoReturn:
        part = f"{name}={request.link[name]}"
        part = part if len(part) <= _LONGEST_QUOTE else f"{part[:_LONGEST_QUOTE]}…"
        note = f"This link is damaged at “{part}”, so the page opened on its default example."
        self._memory.request = _LinkRequest(note=note)
        st.rerun()
