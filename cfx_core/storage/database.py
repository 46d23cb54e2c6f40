"""The connection to SQLite or PostgreSQL: where it is, its transactions, and its failures."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from threading import Lock
from typing import Any

from platformdirs import user_data_path
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    Table,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import SQLAlchemyError

from cfx_core.errors import InputError
from cfx_core.storage import migration

SETTING = "CFX_DATABASE_URL"
WAIT_SECONDS = 5.0  # for a connection, or for another program's lock
_MIGRATION_LOCK = int.from_bytes(b"cfx")  # any number that other programs do not use
_OPENING = Lock()

_BAD_SETTING = (
    f"{SETTING} must look like postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///FILE."
)
# A driver's own message can quote part of a password, so only these words are ever shown.
_CAUSES = {
    "database is locked": "another program has locked it",
    "lock timeout": "another program has locked it",
    "authentication failed": "it refused the user name or password",
    "no password supplied": "it needs a password",
    "does not exist": "the database, its user or one of its tables does not exist",
    "permission denied": "CFX lacks the permission",
    "must be owner": "its tables need an upgrade, so start CFX once as the user who owns them",
    "readonly": "it is read-only",
    "read-only": "it is read-only",
    "is full": "the disk is full",
    "no space left": "the disk is full",
    "unable to open": "its file cannot be opened",
    "not a database": "its file is no database",
    "malformed": "its file is damaged",
}


class StorageError(InputError):
    """The database cannot be used just now. The same request may work later."""


def configured_url() -> str:
    """The database's URL: `CFX_DATABASE_URL`, or else a file in the user's data folder."""
    if url := os.environ.get(SETTING, "").strip():
        return url
    folder = user_data_path("cfx", appauthor=False)
    with _failures_in_words():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return URL.create("sqlite", database=str(folder / "studies.sqlite")).render_as_string()


class Database:
    """Shared by all threads. Opening it makes or migrates the tables, if need be."""

    def __init__(self, url: str) -> None:
        self._engine = _engine(url)
        self._is_sqlite = self._engine.dialect.name == "sqlite"
        # SQLite takes one writer at a time. It waits by polling, which can starve a thread.
        self._one_writer: AbstractContextManager[Any] = Lock() if self._is_sqlite else nullcontext()
        try:
            self._prepare()
        except StorageError:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection in a transaction. A failure inside it becomes a `StorageError`."""
        with _failures_in_words(), self._engine.begin() as connection:
            if not self._is_sqlite:
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = {1000 * WAIT_SECONDS:.0f}")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, which is on disk when the block ends."""
        with self._one_writer, self.reading() as connection:
            yield connection

    @contextmanager
    def erasing(self) -> Iterator[Connection]:
        """Like `writing`, and afterwards SQLite's files hold nothing of what was deleted."""
        with self.writing() as connection:
            yield connection
        if self._is_sqlite:
            try:
                self._wipe_files()
            except StorageError as error:
                raise StorageError(
                    f"It is deleted, but traces stay on disk until the next deletion. {error}"
                ) from None

    def upsert(
        self, table: Table, row: dict[str, Any], only_if: ColumnElement[bool] | None = None
    ) -> Any:
        """The statement that inserts `row`, or replaces the one with its key if `only_if` holds."""
        insert: Any = sqlite.insert if self._is_sqlite else postgresql.insert
        key = list(table.primary_key)
        return (
            insert(table)
            .values(row)
            .on_conflict_do_update(index_elements=key, set_=row, where=only_if)
        )

    def close(self) -> None:
        """Close every connection."""
        self._engine.dispose()

    def _wipe_files(self) -> None:
        with self.writing() as connection:
            # `secure_delete` misses the copies that are left when rows move between pages.
            connection.exec_driver_sql("VACUUM")
            is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        if is_busy:
            raise StorageError("Another program is reading the database.")

    def _prepare(self) -> None:
        with self.reading() as connection:
            found = migration.stored_version(connection)
        if found > migration.VERSION:
            raise StorageError(
                f"This database was written by a newer CFX (schema version {found}; this one "
                f"reads up to {migration.VERSION}). Upgrade CFX to open it."
            )
        if found < migration.VERSION:
            with self.writing() as connection:
                # One process at a time. The next one finds the work done.
                if self._is_sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                else:
                    connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
                migration.migrate(connection)


_database_at = cache(Database)


def open_database() -> Database:
    """The process's one database, at the configured address."""
    with _OPENING:
        return _database_at(configured_url())


def _engine(setting: str) -> Engine:
    try:
        url = make_url(setting)
        kind = url.get_backend_name()
        if kind == "sqlite" and url.database not in (None, "", ":memory:"):
            engine = create_engine(url, connect_args={"timeout": WAIT_SECONDS})
            event.listen(engine, "connect", _make_durable)
            return engine
        if kind in ("postgresql", "postgres"):  # hosts hand out both spellings
            waits = {"connect_timeout": f"{WAIT_SECONDS:.0f}", "tcp_user_timeout": "15000"}
            url = url.set(drivername="postgresql+psycopg", query=waits | dict(url.query))
            return create_engine(url, pool_pre_ping=True)
    except ImportError:
        raise StorageError("PostgreSQL needs a driver: pip install 'psycopg[binary]'") from None
    except (SQLAlchemyError, ValueError):
        raise StorageError(_BAD_SETTING) from None
    raise StorageError(_BAD_SETTING)


def _make_durable(connection: sqlite3.Connection, _: Any) -> None:
    _switch_to_write_ahead_log(connection)
    for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _switch_to_write_ahead_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for this lock, which two processes want when both find a new file."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


@contextmanager
def _failures_in_words() -> Iterator[None]:
    try:
        yield
    except (SQLAlchemyError, OSError, UnicodeError) as error:  # the last: an unusable host name
        said = str(getattr(error, "orig", error)).lower()
        causes = (cause for sign, cause in _CAUSES.items() if sign in said)
        cause = next(causes, "it did not answer, or refused the request")
        raise StorageError(
            f"CFX's database cannot be used: {cause}. Try again, or tell whoever runs CFX."
        ) from None
