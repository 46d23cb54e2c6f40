"""Projects in the database. Every request names a browser, and reaches only that one's work."""

import json
import os
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, true, update

from cfx_core.errors import InputError
from cfx_core.projects.schema import files, projects
from cfx_core.storage.database import Database, open_database

PAGES = ("record", "graph", "ads", "experiments")  # those that take work
UPLOAD, RESULT = "upload", "result"
MEGABYTE = 10**6
BROWSERS_LIMIT, SERVERS_LIMIT = "CFX_MB_PER_BROWSER", "CFX_MB_IN_ALL"
_USUAL_MEGABYTES = {BROWSERS_LIMIT: 1000, SERVERS_LIMIT: 20_000}
_LONGEST_NAME = 100

_FILES_SIZE = select(func.coalesce(func.sum(files.c.size), 0)).where(
    files.c.project_id == projects.c.id
)
_SIZE = projects.c.settings_size + _FILES_SIZE.scalar_subquery()


class NoRoomError(InputError):
    """Storing this would pass a limit. Nothing is ever deleted to make room."""


class NoSuchProjectError(InputError):
    """It is another browser's, or it was deleted: the message does not say which."""

    def __init__(self) -> None:
        super().__init__("That work was deleted, or it was made in another browser.")


@dataclass(frozen=True)
class Project:
    """A stored project, without its settings and files.

    Attributes:
        is_in_view: False if its page was last left on something else, such as an example.
        size: In bytes, with its files.
    """

    id: str
    browser: str
    page: str
    name: str
    changed: datetime
    is_in_view: bool
    size: int


class ProjectFile(NamedTuple):
    """An upload or a job's result. A project has one of each kind in a slot.

    Attributes:
        label: An upload's name, or a fingerprint of what a result was made from.
        content: None for a job that has not finished.
    """

    kind: str
    slot: str
    label: str
    content: bytes | None


class ProjectStore:
    """One browser's projects."""

    def __init__(self, browser: str, database: Database | None = None) -> None:
        self._browser, self._database = browser, database or open_database()

    def projects(self) -> list[Project]:
        """Its projects, the last changed first."""
        with self._database.reading() as db:
            return _listing(db, projects.c.browser == self._browser)

    def project(self, project_id: str) -> Project:
        """One of its projects."""
        with self._database.reading() as db:
            if found := _listing(db, self._own(project_id)):
                return found[0]
        raise NoSuchProjectError

    def create(
        self, page: str, name: str, settings: Mapping[str, Any], own: Sequence[ProjectFile] = ()
    ) -> str:
        """Store a new project, whole or not at all.

        Args:
            page: One of `PAGES`.
            name: What to call it.
            settings: The values of the page's controls.
            own: Its uploads and results.

        Returns:
            Its id.
        """
        project_id = secrets.token_hex(8)
        row = {"id": project_id, "browser": self._browser, "page": page, "name": tidy_name(name)}
        row |= _settings_columns(settings)
        with self._database.writing() as db:
            self._require_room(db, sum(map(_size, own), len(row["settings"])))
            db.execute(insert(projects).values(row))
            for file in own:
                db.execute(insert(files).values(_file_row(project_id, file)))
        return project_id

    def settings(self, project_id: str) -> dict[str, Any]:
        """The values of its page's controls."""
        with self._database.reading() as db:
            return json.loads(self._column(db, project_id, projects.c.settings))

    def save_settings(self, project_id: str, settings: Mapping[str, Any]) -> None:
        """Replace the settings. The project is then the newest, and in view."""
        columns = _settings_columns(settings)
        with self._database.writing() as db:
            replaced = self._column(db, project_id, projects.c.settings_size)
            self._require_room(db, columns["settings_size"] - replaced)
            self._change(db, project_id, **columns)

    def leave(self, project_id: str) -> None:
        """Note that its page now shows something else."""
        with self._database.writing() as db:
            self._change(db, project_id, is_in_view=False)

    def rename(self, project_id: str, name: str) -> None:
        """Give it another name."""
        with self._database.writing() as db:
            self._change(db, project_id, name=tidy_name(name))

    def delete(self, project_id: str) -> None:
        """Delete it and its files for good."""
        with self._database.erasing() as db:
            db.execute(delete(projects).where(self._own(project_id)))

    def labels(self, project_id: str) -> dict[tuple[str, str], tuple[str, bool]]:
        """(Kind, slot) -> each file's label, and whether it has its content."""
        columns = files.c.kind, files.c.slot, files.c.label, files.c.content.is_not(None)
        with self._database.reading() as db:
            rows = db.execute(select(*columns).join(projects).where(self._own(project_id)))
            return {(kind, slot): (label, is_whole) for kind, slot, label, is_whole in rows}

    def file(self, project_id: str, kind: str, slot: str) -> ProjectFile | None:
        """The project's file of this `kind` in this `slot`, if there is one."""
        query = select(files.c.label, files.c.content).join(projects)
        with self._database.reading() as db:
            row = db.execute(query.where(self._own(project_id), _at(kind, slot))).first()
        return None if row is None else ProjectFile(kind, slot, *row)

    def put_file(self, project_id: str, file: ProjectFile) -> None:
        """Store `file` in place of any other in its slot."""
        in_slot = (files.c.project_id == project_id) & _at(file.kind, file.slot)
        with self._database.writing() as db:
            self._change(db, project_id, changed_at=_now())
            replaced = db.scalar(select(files.c.size).where(in_slot)) or 0
            self._require_room(db, _size(file) - replaced)
            db.execute(delete(files).where(in_slot))
            db.execute(insert(files).values(_file_row(project_id, file)))

    def remove_file(self, project_id: str, kind: str, slot: str) -> None:
        """Delete the project's file of this `kind` in this `slot`, for good."""
        with self._database.erasing() as db:
            self._change(db, project_id, changed_at=_now())
            db.execute(delete(files).where(files.c.project_id == project_id, _at(kind, slot)))

    def _own(self, project_id: str) -> ColumnElement[bool]:
        if not (project_id.isascii() and project_id.isalnum()):  # it may come from an address
            raise NoSuchProjectError
        return (projects.c.id == project_id) & (projects.c.browser == self._browser)

    def _column(self, db: Connection, project_id: str, column: ColumnElement) -> Any:
        if (value := db.scalar(select(column).where(self._own(project_id)))) is None:
            raise NoSuchProjectError
        return value

    def _change(self, db: Connection, project_id: str, **columns: Any) -> None:
        if not db.execute(update(projects).where(self._own(project_id)).values(columns)).rowcount:
            raise NoSuchProjectError

    def _require_room(self, db: Connection, more: int) -> None:
        if more <= 0:
            return
        used = select(func.coalesce(func.sum(_SIZE), 0))
        own = db.scalar(used.where(projects.c.browser == self._browser)) or 0
        if own + more > (most := megabytes_allowed(BROWSERS_LIMIT)) * MEGABYTE:
            raise NoRoomError(
                f"That would take your work past its limit of {most:,} MB. To make room, delete "
                "some under “Your work” on Home; you can download it first."
            )
        if (db.scalar(used) or 0) + more > megabytes_allowed(SERVERS_LIMIT) * MEGABYTE:
            raise NoRoomError("CFX has no room for more work. Tell whoever runs it.")


def all_projects(database: Database | None = None) -> list[Project]:
    """Every browser's projects, the last changed first. For the host alone."""
    with (database or open_database()).reading() as db:
        return _listing(db, true())


def megabytes_allowed(setting: str) -> int:
    """The limit in the environment variable `setting`, or else its usual value."""
    given = os.environ.get(setting, str(_USUAL_MEGABYTES[setting]))
    if not given.isdecimal():
        raise InputError(f"{setting} must be a whole number of megabytes, not '{given}'.")
    return int(given)


def tidy_name(name: str) -> str:
    """`name` on one line of a sensible length."""
    printable = "".join(each if each.isprintable() else " " for each in name)
    return " ".join(printable.split())[:_LONGEST_NAME] or "Untitled"


def size_in_words(size: int) -> str:
    """A number of bytes, such as "12 kB" or "3.4 MB"."""
    return f"{size / MEGABYTE:,.1f} MB" if size >= MEGABYTE else f"{max(size // 1000, 1)} kB"


def _listing(db: Connection, which: ColumnElement[bool]) -> list[Project]:
    own = projects.c
    query = select(own.id, own.browser, own.page, own.name, own.changed_at, own.is_in_view, _SIZE)
    rows = db.execute(query.where(which).order_by(own.changed_at.desc()))
    return [
        Project(project_id, browser, page, name, changed.replace(tzinfo=UTC), is_in_view, size)
        for project_id, browser, page, name, changed, is_in_view, size in rows
    ]


def _settings_columns(settings: Mapping[str, Any]) -> dict[str, Any]:
    text = json.dumps(settings)
    return {"settings": text, "settings_size": len(text), "changed_at": _now(), "is_in_view": True}


def _file_row(project_id: str, file: ProjectFile) -> dict[str, Any]:
    return {"project_id": project_id, "size": _size(file), **file._asdict()}


def _size(file: ProjectFile) -> int:
    return len(file.content or b"")


def _at(kind: str, slot: str) -> ColumnElement[bool]:
    return (files.c.kind == kind) & (files.c.slot == slot)


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
