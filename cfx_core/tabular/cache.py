"""Keeps the last few results of slow set-up work, such as a training, and does each only once."""

from collections.abc import Callable, Hashable
from threading import Condition
from typing import Any, Generic, TypeVar

from cfx_core.jobs import Progress, no_progress

T = TypeVar("T")


class Cache(Generic[T]):
    """Threads may share it. Unlike `functools.lru_cache`, it can be pickled with its owner.

    Args:
        size: How many results to keep.
        is_pickled: Whether a copy for another process has the results, or starts empty.
    """

    def __init__(self, size: int, is_pickled: bool = False) -> None:
        self._size, self._is_pickled = size, is_pickled
        self._kept: dict[Hashable, T] = {}  # the last used comes last
        self._under_way: set[Hashable] = set()
        self._turn = Condition()

    def __reduce__(self) -> tuple[Any, ...]:
        with self._turn:
            kept = dict(self._kept) if self._is_pickled else {}
        return Cache, (self._size, self._is_pickled), {"_kept": kept}

    def get(self, key: Hashable, make: Callable[[], T], progress: Progress = no_progress) -> T:
        """The result for `key`, from `make` if there is none. Waiting reports to `progress`."""
        with self._turn:
            while key in self._under_way:
                progress(0.0, "Waiting for the same work to finish")
                self._turn.wait(0.2)
            if key in self._kept:
                self._kept[key] = self._kept.pop(key)
                return self._kept[key]
            self._under_way.add(key)
        try:
            made = make()
            with self._turn:
                self._kept = dict([*self._kept.items(), (key, made)][-self._size :])
            return made
        finally:
            with self._turn:
                self._under_way.remove(key)
                self._turn.notify_all()
