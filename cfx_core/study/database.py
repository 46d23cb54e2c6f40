"""The connection to SQLite or PostgreSQL: where it is, its transactions, and its failures."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import Lock
from typing import Any

from platformdirs import user_data_path
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.schema import CreateTable

from cfx_core.errors import InputError
from cfx_core.study import schema

SETTING = "CFX_DATABASE_URL"
WAIT_SECONDS = 5.0  # for a connection, or for another program's lock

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
    """Shared by all threads. Opening it makes the tables if need be, and checks their version."""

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

    def upsert(self, table: Table, row: dict[str, Any]) -> Any:
        """The statement that inserts `row`, or replaces the one with its primary key."""
        insert: Any = sqlite.insert if self._is_sqlite else postgresql.insert
        key = list(table.primary_key)
        return insert(table).values(row).on_conflict_do_update(index_elements=key, set_=row)

    def close(self) -> None:
        self._engine.dispose()

    def _prepare(self) -> None:
        with self.writing() as connection:
            connection.execute(CreateTable(schema.version, if_not_exists=True))
            found = connection.scalar(select(func.max(schema.version.c.version)))
            if found is None:
                schema.metadata.create_all(connection)
                connection.execute(self.upsert(schema.version, {"version": schema.VERSION}))
            elif found > schema.VERSION:
                raise StorageError(
                    f"These studies were stored by a newer CFX (schema version {found}; this one "
                    f"reads up to {schema.VERSION}). Upgrade CFX to open them."
                )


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


def _make_durable(connection: Any, _: Any) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def _failures_in_words() -> Iterator[None]:
    try:
        yield
    except (SQLAlchemyError, OSError, UnicodeError) as error:  # the last: an unusable host name
        said = str(getattr(error, "orig", error)).lower()
        causes = (cause for sign, cause in _CAUSES.items() if sign in said)
        cause = next(causes, "it did not answer, or refused the request")
        raise StorageError(
            f"The studies' database cannot be used: {cause}. Try again, or tell whoever runs CFX."
        ) from None
