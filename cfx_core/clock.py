"""A clock that numba kernels can read: the backstop behind their metered work."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Timer

import numpy as np


@contextmanager
def alarm(seconds: float) -> Iterator[np.ndarray]:
    """Yield a one-element flag that turns true after `seconds`, for a `nogil` kernel to poll."""
    rung = np.array([seconds <= 0])
    timer = Timer(min(seconds, 1e6), rung.fill, [True])
    timer.daemon = True
    timer.start()
    try:
        yield rung
    finally:
        timer.cancel()
