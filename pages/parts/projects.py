"""Which project each page is working on in this session, and saving its controls.

Uploads and jobs reach their project through `use_project`. `Address` opens and saves it.
"""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from cfx_core.errors import InputError
from cfx_core.projects.live import LiveProject
from cfx_core.projects.store import ProjectStore, tidy_name
from pages.parts.browser import browser_id
from pages.parts.controls import page_values, restore_values

PROJECT, NEW = "project", "new"  # in the address: a project's id, or that none is begun yet
_IS_PRIVATE = "is_about_own_data"  # among a project's settings


@dataclass
class _Desk:
    """A session's projects. The dicts are by page."""

    store: ProjectStore | None = None
    fault: str = ""  # why there is no store
    projects: dict[str, LiveProject] = field(default_factory=dict)
    saved: dict[str, dict[str, Any]] = field(default_factory=dict)  # the controls' values
    emptied: dict[str, int] = field(default_factory=dict)  # has every page that left a project
    first_names: dict[str, str] = field(default_factory=dict)  # as given by `keep_work`
    in_use: LiveProject | None = None  # by this run of the page


def open_projects() -> None:
    """Call at the top of a page. A new session takes up each page's latest project."""
    desk = _desk()
    desk.in_use = None
    for page, project in desk.projects.items():
        if project.is_deleted:
            start_new_project(page)


def project_of(key: str) -> LiveProject:
    """The project of the page that is the first word of `key`. It is stored once it has work."""
    desk, page = _desk(), key.partition("_")[0]
    if page not in desk.projects:
        desk.projects[page] = LiveProject(desk.store, page)
    return desk.projects[page]


def use_project(key: str) -> LiveProject:
    """`project_of`, for a run that shows the project, and so will save it."""
    project = _desk().in_use = project_of(key)
    return project


def keep_work(page: str, name: str) -> None:
    """Keep the page's controls though there is no file: call it in each run that shows such work.

    Args:
        page: The page's name, such as "ads", or a key that starts with it.
        name: For the project, if this begins it. It follows text that is still being typed.
    """
    project, names = use_project(page), _desk().first_names
    if not project.name:
        names[project.page] = tidy_name(name)
    elif project.name == names.get(project.page) and _is_typed_further(project.name, name):
        project.rename(name)
        names[project.page] = project.name
    project.begin(name)


def save_work(page: str = "", *, is_private: bool = True) -> LiveProject | None:
    """Save the controls of the project that this run has shown, if any, and return it.

    Args:
        page: The page that ran. If the project is another page's, it keeps this one's controls too.
        is_private: Whether the run was about the visitor's own data. A look at an example changes
            nothing in a project that is about their own.
    """
    desk = _desk()
    project = desk.in_use
    if project is None or (project.settings.get(_IS_PRIVATE) and not is_private):
        return None
    project.save_again()
    if project.id is not None:
        values = page_values(project.page) | {_IS_PRIVATE: is_private}
        if page not in ("", project.page):
            values[f"on_{page}"] = page_values(page)
        saved = desk.saved.get(project.page, {})
        changes = {key: value for key, value in values.items() if saved.get(key, ...) != value}
        if changes or not project.is_in_view:
            project.change_settings(changes)
            desk.saved[project.page] = values
    return project


def leave_project(page: str) -> None:
    """Note that the page shows none of its project, so that a reload does not bring it forward."""
    project = _desk().projects.get(page)
    if project and project.id and project.is_in_view:
        project.leave()


def open_project(page: str, project_id: str) -> None:
    """Work on this project. If it is another browser's, start a new one for `page`, and raise."""
    store = _desk().store
    if project_id == NEW or store is None:
        start_new_project(page)
        return
    try:
        project = LiveProject.open(store, project_id)
    except InputError:
        start_new_project(page)
        raise
    _take_up(_desk(), project)
    if isinstance(values := project.settings.get(f"on_{page}"), dict):
        restore_values(page, values)
    project.change_settings({})  # it is now the latest


def start_new_project(page: str, values: dict[str, Any] | None = None) -> None:
    """Leave the page's project as it is, and go on with an empty one and these `values`."""
    desk = _desk()
    go_on_in(LiveProject(desk.store, page))
    desk.emptied[page] += 1
    restore_values(page, values or {})


def go_on_in(project: LiveProject) -> None:
    """Leave the page's project as it is, and go on in this new one with the same controls."""
    desk = _desk()
    desk.projects[project.page], desk.saved[project.page] = project, {}
    desk.emptied.setdefault(project.page, 0)


def drop_if_empty(project: LiveProject) -> None:
    """Delete a project whose last file has gone. The controls stay as they are."""
    if project.id and not project.has_files:
        go_on_in(project.with_same_uploads())
        project.delete()


def times_emptied(page: str) -> int:
    """How often this session has started a new project on the page."""
    return _desk().emptied.get(page, 0)


def in_address(project: LiveProject) -> dict[str, str]:
    """What brings `project` back after a reload. It is of no use to another browser."""
    if project.id:
        return {PROJECT: project.id}
    return {PROJECT: NEW} if project.store and project.page in _desk().emptied else {}


def visitors_store() -> ProjectStore | None:
    """This browser's projects, unless it has no cookie or the database cannot be used."""
    return _desk().store


def why_no_store() -> str:
    """Why the database could not be used when this session began, or "" if it could."""
    return _desk().fault


def why_unsaved(project: LiveProject) -> str:
    """Why some of `project` is not saved, or "" if all is."""
    return project.fault or (why_no_store() if project.name else "")


def _is_typed_further(earlier: str, name: str) -> bool:
    return tidy_name(name) != earlier and tidy_name(name).startswith(earlier)


def _desk() -> _Desk:
    if "projects_desk" not in st.session_state:
        st.session_state["projects_desk"] = _new_desk()
    return st.session_state["projects_desk"]


def _new_desk() -> _Desk:
    desk = _Desk()
    if browser := browser_id():
        try:
            store = ProjectStore(browser)
            for each in store.projects():
                if each.page not in desk.projects:
                    _take_up(desk, LiveProject.open(store, each.id))
            desk.store = store
        except InputError as error:
            desk.fault = str(error)
    return desk


def _take_up(desk: _Desk, project: LiveProject) -> None:
    desk.projects[project.page], desk.saved[project.page] = project, project.settings
    restore_values(project.page, project.settings)
