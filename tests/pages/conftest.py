import cloudpickle
import pytest
from streamlit.runtime.context import ContextProxy
from streamlit.testing.v1 import AppTest

from cfx_core import workers
from cfx_core.locations import APP_FOLDER
from pages.parts.browser import COOKIE


@pytest.fixture(autouse=True)
def workers_without_processes(monkeypatch):
    """Work and results are copied as for a worker, but no test waits for a process to start.

    Even quick work moves, so that every job is shown to survive the copying.
    """

    def copy(value):
        return cloudpickle.loads(cloudpickle.dumps(value))

    monkeypatch.setattr(workers.Worker, "run", lambda _, work, progress: copy(copy(work)(progress)))
    monkeypatch.setattr(workers, "QUICK_SECONDS", 0)


@pytest.fixture(autouse=True)
def no_unasked_work(monkeypatch):
    """The record page's background work would only slow the tests that are not about it."""
    for module in ("refits", "proposals"):
        monkeypatch.setattr(f"pages.parts.record.{module}.job_result", lambda *_, **__: None)


@pytest.fixture
def open_page():
    """Run one page's script without a browser: `open_page("record")`."""

    def run(name, **query):
        app = AppTest.from_file(APP_FOLDER / "pages" / f"{name}.py", default_timeout=120)
        app.query_params.update(query)
        return app.run()

    return run


@pytest.fixture
def as_browser(monkeypatch):
    """Give a cookie to the pages that run from now on: `as_browser("laptop")`."""
    return lambda secret: monkeypatch.setattr(ContextProxy, "cookies", {COOKIE: secret})
