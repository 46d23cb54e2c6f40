import gc
from pathlib import Path

import pytest

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # One process takes all the browser tests, so that one server does for them.
        if item.path.parent.name == "browser":
            item.add_marker(pytest.mark.xdist_group("browser"))
        method = item.callspec.params.get("method") if hasattr(item, "callspec") else None
        if method in ("rl", "generative") or {"public_data", "bank"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    """The libraries' many objects live to the end, so the collector need not look at them again."""
    gc.freeze()


@pytest.fixture(scope="session")
def public_data():
    """Public tables and the CF-GNNExplainer authors' graphs, which the project does not ship."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip(f"the public data sets are not in {PUBLIC_DATA}")
    return PUBLIC_DATA


@pytest.fixture(scope="session", autouse=True)
def scratch_database(tmp_path_factory):
    """No test, and no process that one starts, reaches the user's own studies."""
    with pytest.MonkeyPatch.context() as patch:
        file = tmp_path_factory.mktemp("data") / "studies.sqlite"
        patch.setenv("CFX_DATABASE_URL", f"sqlite:///{file}")
        yield


@pytest.fixture
def own_store(tmp_path, monkeypatch):
    """An empty store, which is also the one that pages and commands open."""
    from cfx_core.study.store import open_store

    monkeypatch.setenv("CFX_DATABASE_URL", f"sqlite:///{tmp_path / 'studies.sqlite'}")
    yield (store := open_store())
    store.database.close()
