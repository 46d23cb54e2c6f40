"""Loads large libraries for a server whose visitors may all arrive at once.

Python locks each module by itself, so two threads that enter a large package by different modules
can see it half made, and fail. So scikit-learn, SciPy and pandas load before any page is drawn,
and whatever may bring in PyTorch Geometric is imported inside `loading`.
"""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from threading import Lock, Thread

import streamlit as st

_ONE_AT_A_TIME = Lock()


def start_loading() -> Thread:
    """Load what most pages need while the browser starts. Join the thread before drawing one."""
    # Visitors are the server's parallelism. On a busy machine, PyTorch's own threads would wait for
    # each other a hundred times longer than they work. It reads these when it loads.
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    thread = Thread(target=_load, name="cfx-loading")
    thread.start()
    return thread


def _load() -> None:
    with _no_garbage_collection():
        for module in ("cfx_core.tabular.training.examples", "cfx_core.projects.live"):
            import_module(module)
        gc.freeze()  # all of this lasts as long as the server, so no collection need look at it


@contextmanager
def loading(message: str) -> Iterator[None]:
    """Around slow imports: one visitor at a time runs them, and all see `message` meanwhile."""
    with st.spinner(message), _ONE_AT_A_TIME, _no_garbage_collection():
        yield


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Imports leave little garbage, but would spend a quarter of their time looking for it."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
