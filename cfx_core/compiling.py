"""Compiles the inner loops with numba, and keeps them on disk where that can be done."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache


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
