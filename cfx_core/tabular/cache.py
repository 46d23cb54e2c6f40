"""Keeps the last few trained methods of one model, and trains each only once."""

from collections.abc import Callable, Hashable
from threading import Condition
from typing import Any

from cfx_core.jobs import Progress

MOST_KEPT = 8


class Shelf:
    def __init__(self, kept: dict[Hashable, Any] | None = None) -> None:
        self._kept = kept or {}  # the last used comes last
        self._in_training: set[Hashable] = set()
        self._turn = Condition()

    def __reduce__(self) -> tuple[Any, ...]:
        """What is trained travels to a cluster's workers."""
        with self._turn:
            return Shelf, (dict(self._kept),)

    def get(self, key: Hashable, train: Callable[[], Any], progress: Progress) -> Any:
        with self._turn:
            while key in self._in_training:
                progress(0.0, "Waiting for the same training to finish")
                self._turn.wait(0.2)
            if key in self._kept:
                self._kept[key] = self._kept.pop(key)
                return self._kept[key]
            self._in_training.add(key)
        try:
            trained = train()
            with self._turn:
                self._kept = dict([*self._kept.items(), (key, trained)][-MOST_KEPT:])
            return trained
        finally:
            with self._turn:
                self._in_training.remove(key)
                self._turn.notify_all()
