"""Opening a new database, an older one, and one whose tables belong to somebody else."""

import re
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from secrets import token_hex

import pytest
from sqlalchemy import create_engine, inspect, make_url

from cfx_core.storage import migration
from cfx_core.storage.database import StorageError
from cfx_core.study.content import Rating, Verdict
from cfx_core.study.store import Store
from tests.study.helpers import HELPFUL, blocked, draft, rate_all

DUMPS = sorted(Path(__file__).parent.glob("version-*.sql"))  # never remade
# Opens the database as soon as it is told to.
OPENING_PROCESS = """
import sys
from cfx_core.storage.database import Database

print(flush=True)
for url in sys.stdin:
    Database(url.strip()).close()
    print("opened", flush=True)
"""


def restore(url, dump):
    """Load a dump of SQLite's into either kind of database."""
    script = dump.read_text("utf-8")
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(make_url(url).database)) as connection:
            connection.executescript(script)
        return
    engine = create_engine(url)
    with closing(sqlite3.connect(":memory:")) as source, engine.begin() as db:
        source.executescript(script)
        definitions = dict(source.execute("SELECT name, sql FROM sqlite_master"))
        parents_first = [table.name for each in migration.SCHEMAS for table in each.sorted_tables]
        for name in filter(definitions.get, parents_first):
            definition = definitions[name].replace("BLOB", "BYTEA").replace("DATETIME", "TIMESTAMP")
            definition, has_serial = re.subn(r"\bid INTEGER", "id SERIAL", definition)
            db.exec_driver_sql(definition)
            for row in source.execute(f"SELECT * FROM {name}"):
                db.exec_driver_sql(
                    f"INSERT INTO {name} VALUES ({','.join(['%s'] * len(row))})", row
                )
            if has_serial:
                db.exec_driver_sql(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}")
    engine.dispose()


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_a_stored_database_opens_whole_and_takes_new_work(url, dump):
    restore(url, dump)
    store = Store(url)
    (study,) = store.all_studies()
    key = study.results_key
    assert study.title == f"Test data, {dump.stem.replace('-', ' ')}"
    assert [vote.rating for vote in store.votes(key)] == [
        blocked("a"),
        Rating(Verdict.NEUTRAL, (), "Café"),
    ]
    assert store.items(key)[1].suggestion.in_words == "Raise a from 0 to 2"
    records, model = store.kept_model(key)
    assert (records, model[:2]) == ({1: {"a": 0, "b": 0}}, b"PK")
    with store.database.reading() as db:
        assert migration.stored_version(db) == migration.VERSION
        for table in [table for each in migration.SCHEMAS for table in each.sorted_tables]:
            found = {column["name"] for column in inspect(db).get_columns(table.name)}
            assert found == set(table.c.keys())

    first, second, *_ = store.raters(key)
    store.rate(first.key, 1, HELPFUL, sequence=10**13)
    store.set_aside(key, second.key, True)
    rate_all(store, study, "New", [HELPFUL])
    assert [vote.rating for vote in store.votes(key)] == [HELPFUL, HELPFUL]
    assert [store.create("New", draft(), "laptop")] == store.studies_of("laptop")
    store.database.close()


@pytest.fixture(scope="module")
def open_at_once():
    command = [sys.executable, "-c", OPENING_PROCESS]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with ExitStack() as stack:
        processes = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(2)]
        for process in processes:
            process.stdout.readline()

        def open_both(url):
            for process in processes:
                print(url, file=process.stdin)
            return [process.stdout.readline().strip() for process in processes]

        yield open_both


@pytest.mark.parametrize("dump", [None, DUMPS[0]], ids=["new", "old"])
def test_two_processes_open_a_database_at_once(url, dump, open_at_once):
    if dump:
        restore(url, dump)
    assert open_at_once(url) == ["opened", "opened"]


def test_two_processes_agree_on_a_new_file_every_time(open_at_once, tmp_path):
    for attempt in range(15):
        assert open_at_once(f"sqlite:///{tmp_path / str(attempt)}") == ["opened", "opened"]


@pytest.mark.parametrize("url", ["postgresql"], indirect=True)
def test_a_role_that_may_create_nothing_works_once_the_owner_has_upgraded(url):
    restore(url, DUMPS[0])
    role, password = f"cfx_{token_hex(8)}", token_hex(8)
    limited = make_url(url).set(username=role, password=password).render_as_string(False)
    owner = create_engine(url, isolation_level="AUTOCOMMIT")
    with owner.connect() as db:
        db.exec_driver_sql(f"CREATE ROLE {role} LOGIN PASSWORD '{password}'")
        try:
            db.exec_driver_sql("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
            rights = {"SELECT, INSERT, UPDATE, DELETE": "TABLES", "USAGE": "SEQUENCES"}
            for right, things in rights.items():
                db.exec_driver_sql(f"GRANT {right} ON ALL {things} IN SCHEMA public TO {role}")
            with pytest.raises(StorageError, match="once as the user who owns them"):
                Store(limited)
            Store(url).database.close()

            store = Store(limited)
            study = store.create("Study", draft())
            rate_all(store, study, "Sam", [HELPFUL])
            assert len(store.votes(study.results_key)) == 1
            store.delete(study.results_key)
            store.database.close()
        finally:
            db.exec_driver_sql(f"DROP OWNED BY {role}")
            db.exec_driver_sql(f"DROP ROLE {role}")
    owner.dispose()
