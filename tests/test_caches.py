"""A cache that is damaged, out of date or cannot be written costs time, and nothing else."""

import pickle
import shutil
import sys
from importlib import import_module

import numba
import pandas as pd
import pytest

from cfx_core.ads import example, model

KERNEL = """
from cfx_core.compiling import compiled

@compiled()
def double(number):
    return 2 * number
"""


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Gives the same kernel as a new process would have it, with its cache under `tmp_path`."""
    (tmp_path / "doubling.py").write_text(KERNEL)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")

    def imported_anew():
        sys.modules.pop("doubling", None)
        return import_module("doubling").double

    return imported_anew


@pytest.mark.parametrize(
    ("files", "content"),
    [
        ("*.nbi", b""),
        ("*.nbc", b""),
        ("*.nbi", pickle.dumps(numba.__version__) + b"ccfx_core.gone\nForest\n."),
    ],
    ids=["empty index", "empty code", "class that is gone"],
)
def test_a_bad_numba_cache_is_made_anew(fresh_kernel, tmp_path, files, content):
    assert fresh_kernel()(2) == 4
    (file,) = tmp_path.rglob(files)
    file.write_bytes(content)
    assert fresh_kernel()(3) == 6
    assert (kernel := fresh_kernel())(4) == 8 and kernel.stats.cache_hits


def test_a_kernel_is_made_anew_when_one_that_it_imports_changes(fresh_kernel, tmp_path):
    caller = KERNEL.replace("def double", "def outer").replace("2 * number", "double(number)")
    (tmp_path / "calling.py").write_text("from doubling import double\n" + caller)
    for factor in (2, 30):
        (tmp_path / "doubling.py").write_text(KERNEL.replace("2 *", f"{factor} *"))
        fresh_kernel()
        sys.modules.pop("calling", None)
        assert import_module("calling").outer(1) == factor


def test_kernels_run_where_no_cache_can_be_written(fresh_kernel, tmp_path):
    imported_before = fresh_kernel()
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").write_text("not a folder")
    assert imported_before(2) == fresh_kernel()(2) == 4


@pytest.fixture
def trainings(monkeypatch):
    """Has an item for each time that the example ads' forest is trained, here a tiny one."""
    done = []

    def fit_bundle(table):
        done.append(len(table))
        return model.fit_bundle(table.head(100))

    monkeypatch.setattr(model, "TREES", 10)
    monkeypatch.setattr(example, "fit_bundle", fit_bundle)
    return done


def test_the_example_ads_are_cached_as_a_saved_model_and_trained_again_if_it_is_damaged(
    tmp_path, trainings
):
    first, second = example.cached_bundle(tmp_path), example.cached_bundle(tmp_path)
    pd.testing.assert_frame_equal(first.table, second.table)
    assert len(trainings) == 1
    (file,) = tmp_path.glob("*.cfx")
    file.write_bytes(b"")
    assert example.cached_bundle(tmp_path).quality == first.quality and len(trainings) == 2


def test_the_example_ads_open_where_no_cache_can_be_written(tmp_path, trainings):
    (tmp_path / "taken").write_text("not a folder")
    assert len(example.cached_bundle(tmp_path / "taken" / "cfx").model.estimators_) == 10
