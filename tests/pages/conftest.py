import pytest
from streamlit.testing.v1 import AppTest

from cfx_core.locations import APP_FOLDER


@pytest.fixture
def open_page():
    """Run one page's script without a browser: `open_page("record")`."""

    def run(name, **query):
        app = AppTest.from_file(APP_FOLDER / "pages" / f"{name}.py", default_timeout=120)
        app.query_params.update(query)
        return app.run()

    return run
