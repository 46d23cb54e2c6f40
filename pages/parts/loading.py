"""Loads libraries for a server whose visitors may all arrive at once."""

import sys
from importlib import import_module
from threading import RLock, Thread
from typing import Any


def start_loading() -> Thread:
    """Load what most pages need while the browser starts. Join the thread before drawing one."""

    def load() -> None:
        import_module("cfx_core.tabular.examples")
        import_in_turns()

    thread = Thread(target=load, name="cfx-loading")
    thread.start()
    return thread


def import_in_turns() -> None:
    """Let one thread at a time import new modules.

    Python locks each module by itself, so two threads that enter a large package by different
    modules see it half made, and fail. It has no public way to lock a whole import.
    """
    machinery, turn = vars(import_module("importlib._bootstrap")), RLock()
    find_and_load = machinery["_find_and_load"]

    def in_turn(name: str, *more: Any) -> Any:
        if name in sys.modules:
            return find_and_load(name, *more)
        with turn:
            return find_and_load(name, *more)

    machinery["_find_and_load"] = in_turn
