"""Set CFX_TEST_POSTGRESQL to a server's URL to test on it too. Each test gets its own database."""

import os
from secrets import token_hex

import pytest
from sqlalchemy import create_engine, make_url

from cfx_core.study.store import Store


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path / 'studies.sqlite'}"
        return
    if "CFX_TEST_POSTGRESQL" not in os.environ:
        pytest.skip("CFX_TEST_POSTGRESQL names no server")
    server = make_url(os.environ["CFX_TEST_POSTGRESQL"]).set(drivername="postgresql+psycopg")
    engine, name = create_engine(server, isolation_level="AUTOCOMMIT"), f"cfx_{token_hex(8)}"
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield server.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


@pytest.fixture
def store(url):
    """On each database in turn."""
    store = Store(url)
    yield store
    store.database.close()
