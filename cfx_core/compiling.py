"""Compiles the inner loops with numba, and keeps them on disk where that can be done."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator like `numba.njit(cache=True, **options)`, but no fault of the cache stops it."""

    def decorate(function: Callable[..., Any]) -> Any:
        kernel = numba.njit(**options)(function)
        with suppress(RuntimeError):  # no folder can be written
            kernel._cache = _ForgivingCache(function)
        return kernel

    return decorate


class _ForgivingCache(FunctionCache):
    """Compiles again if a file is empty or names classes that are gone, and copes with a full disk.

    numba unpickles an index before it looks whether that is out of date.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba watches only a kernel's own file, though it compiles in those that the file imports.
        caches = [
            vars(each)["_cache"]
            for each in function.__globals__.values()
            if isinstance(each, Dispatcher) and each.__module__ != function.__module__
        ]
        imported = [
            cache._cache_file._source_stamp
            for cache in caches
            if isinstance(cache, _ForgivingCache)
        ]
        if imported:
            self._cache_file._source_stamp = (self._cache_file._source_stamp, *imported)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, result)
