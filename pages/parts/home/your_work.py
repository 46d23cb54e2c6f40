"""“Your work”: this browser's projects and studies."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cfx_core.projects import archive
from cfx_core.projects.live import LiveProject, finish_saving
from cfx_core.projects.store import (
    BROWSERS_LIMIT,
    Project,
    ProjectStore,
    megabytes_allowed,
    size_in_words,
)
from cfx_core.study import archive as study_archive
from cfx_core.study import links
from cfx_core.study.content import Study
from cfx_core.study.store import open_store
from cfx_core.text import counted
from pages.parts.browser import browser_id
from pages.parts.projects import PROJECT, visitors_store, why_no_store
from pages.parts.text import input_errors, plain

_KINDS = {
    "record": ("Table", ":material/tune:"),
    "graph": ("Graph", ":material/hub:"),
    "ads": ("Ads", ":material/campaign:"),
    "experiments": ("Runs", ":material/experiment:"),
    "studies": ("Study", ":material/groups:"),
}
_SHOWN_AT_FIRST = 3
_SHOWS_ALL = "home_work_shows_all"
_SECONDS_IN = {"day": 86400, "hour": 3600, "minute": 60}


@dataclass(frozen=True)
class _Entry:
    """A project or a study, and what can be done with it."""

    key: str
    page: str
    name: str
    changed: datetime
    address: dict[str, str]
    ending: str
    holds: str  # what goes when it is deleted
    export: Callable[[], bytes]
    rename: Callable[[str], None]
    delete: Callable[[], None]
    size: int | None = None


def draw_your_work(when_empty: DeltaGenerator) -> None:
    """Draw the list here. With no work yet, only offer to open a file, in `when_empty`."""
    if (store := visitors_store()) is None:
        if fault := why_no_store():
            st.warning(plain(f"Your work cannot be listed or saved. {fault}"))
        return
    projects = store.projects()
    entries = [_from_project(store, each) for each in projects]
    entries += map(_from_study, open_store().studies_of(browser_id()))
    if not entries:
        with when_empty:
            _offer_opening(store)
        return
    entries.sort(key=lambda entry: entry.changed, reverse=True)
    shown = entries if st.session_state.get(_SHOWS_ALL) else entries[:_SHOWN_AT_FIRST]
    with st.container(border=True, gap="xxsmall", key="home_work"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Your work**", width="content")
            used = sum(each.size for each in projects)
            room = f" {size_in_words(used)} of {megabytes_allowed(BROWSERS_LIMIT):,} MB used."
            st.caption(f"Saved as you go, for this browser alone.{room if used else ''}")
            _offer_opening(store)
        for entry in shown:
            _draw_entry(entry)
        if len(shown) < len(entries):
            st.button(
                f"Show all {len(entries)}",
                type="tertiary",
                icon=":material/expand_more:",
                on_click=st.session_state.update,
                args=[{_SHOWS_ALL: True}],
            )


def _from_project(store: ProjectStore, project: Project) -> _Entry:
    def export() -> bytes:
        finish_saving()
        return archive.export_project(store, project.id)

    return _Entry(
        project.id,
        project.page,
        project.name,
        project.changed,
        {PROJECT: project.id},
        archive.ENDING,
        "its files, model, rules and results",
        export,
        lambda name: LiveProject.open(store, project.id).rename(name),
        lambda: LiveProject.open(store, project.id).delete(),
        project.size,
    )


def _from_study(study: Study) -> _Entry:
    store, key = open_store(), study.results_key
    return _Entry(
        key,
        "studies",
        study.title,
        study.created,
        {links.RESULTS: key},
        study_archive.ENDING,
        "its raters and all of their ratings",
        partial(study_archive.export_study, store, key),
        partial(store.rename, key),
        partial(store.delete, key),
    )


def _draw_entry(entry: _Entry) -> None:
    (kind, icon), key = _KINDS[entry.page], f"home_work_{entry.key}"
    facts = [kind, _ago(entry.changed), *([size_in_words(entry.size)] if entry.size else [])]
    with st.container(horizontal=True, vertical_alignment="center", key=key):
        if st.button(f"**{plain(entry.name)}**", key=f"{key}_open", type="tertiary", icon=icon):
            st.switch_page(f"pages/{entry.page}.py", query_params=entry.address)
        st.caption(" · ".join(facts))
        with st.container(horizontal=True, width="content"):  # on a phone, they wrap together
            _draw_actions(entry, key)


def _draw_actions(entry: _Entry, key: str) -> None:
    if st.button("Rename", key=f"{key}_rename", type="tertiary", icon=":material/edit:"):
        _rename(entry)
    st.download_button(
        "Download",
        entry.export,
        re.sub(r"[^\w -]", "_", entry.name) + entry.ending,
        key=f"{key}_download",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
    if st.button("Delete", key=f"{key}_delete", type="tertiary", icon=":material/delete:"):
        _delete(entry)


@st.dialog("Rename")
def _rename(entry: _Entry) -> None:
    with st.form("home_work_name", border=False), input_errors():
        name = st.text_input("Name", entry.name, max_chars=100)
        if st.form_submit_button("Save the name", type="primary"):
            entry.rename(name)
            st.rerun()


@st.dialog("Delete for good?")
def _delete(entry: _Entry) -> None:
    st.markdown(f"**{plain(entry.name)}** goes, with {entry.holds}. This cannot be undone.")
    with input_errors():
        if st.button("Delete for good", type="primary"):
            entry.delete()
            st.rerun()


def _offer_opening(store: ProjectStore) -> None:
    with st.popover("Open a file", type="tertiary", icon=":material/folder_open:"), input_errors():
        file = st.file_uploader(
            "A project or a study that was downloaded from “Your work”",
            type=[archive.ENDING, study_archive.ENDING],
            key="home_work_file",
        )
        if file is None:
            return
        if file.name.lower().endswith(study_archive.ENDING):
            entry = _from_study(
                study_archive.import_study(open_store(), file.getvalue(), browser_id())
            )
        else:
            project_id = archive.import_project(store, file.getvalue())
            entry = _from_project(store, store.project(project_id))
        st.switch_page(f"pages/{entry.page}.py", query_params=entry.address)


def _ago(time: datetime) -> str:
    passed = (datetime.now(UTC) - time).total_seconds()
    for unit, seconds in _SECONDS_IN.items():
        if passed >= seconds:
            return f"{counted(int(passed // seconds), unit)} ago"
    return "just now"
