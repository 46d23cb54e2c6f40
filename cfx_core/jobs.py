"""Jobs: work that goes on in the background, reports its progress and can be cancelled.

A job only watches over its work, from a thread. `cfx_core.workers` says where the work runs.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Condition
from time import monotonic, process_time
from typing import Generic, TypeVar

from cfx_core.errors import InputError

T = TypeVar("T")

Progress = Callable[[float, str], None]
"""Long work calls this often with (share done, what it is doing). It raises to cancel the work."""

Work = Callable[[Progress], T]

MOST_JOBS = 200
WORKER_VARIABLE = "CFX_IS_WORKER"

search_clock = process_time if WORKER_VARIABLE in os.environ else monotonic
"""Seconds that count against a search's time limit.

A worker process gives way to everything else, so there only its own time on a core counts.
"""

_THREADS = ThreadPoolExecutor(MOST_JOBS, thread_name_prefix="cfx-job")
_under_way: set["Job"] = set()


def no_progress(share: float, doing: str) -> None:
    """The `Progress` of work that nobody watches."""


def part_of(progress: Progress, start: float, end: float, name: str = "") -> Progress:
    """Give one piece of work its own stretch of a progress bar.

    Args:
        progress: The whole bar.
        start: The share of the bar at which the piece starts.
        end: The share at which it ends.
        name: Put before each of the piece's descriptions.

    Returns:
        The `Progress` for the piece, which runs from 0 to 1.
    """
    lead = f"{name}: " if name else ""
    return lambda share, doing: progress(start + share * (end - start), lead + doing)


class Job(Generic[T]):
    """Starts `work` at once. Its progress is in `share` and `doing`, and its outcome in `future`.

    Raises:
        InputError: If `MOST_JOBS` are already under way.
    """

    def __init__(self, work: Work[T]) -> None:
        if len(_under_way) >= MOST_JOBS:
            raise InputError("Too much work is waiting. Try again in a minute.")
        self.share, self.doing, self.cancelled = 0.0, "Starting", False
        self.started = monotonic()
        _under_way.add(self)
        self.future = _THREADS.submit(work, self._report)
        self.future.add_done_callback(lambda _: _under_way.discard(self))

    def cancel(self) -> None:
        """Stop the work when it next reports. `future` then raises `CancelledError`."""
        self.cancelled = True

    def _report(self, share: float, doing: str) -> None:
        if self.cancelled:
            raise CancelledError
        self.share, self.doing = min(max(share, 0.0), 1.0), doing


def cancel_all_jobs() -> None:
    """Call this before exiting: Python waits for every job that is under way."""
    for job in _under_way.copy():
        job.cancel()


class WaitingLine:
    """Lets `places` jobs in at a time, in the order that they came."""

    def __init__(self, places: int, waiting_words: str = "Waiting for other work to finish"):
        self._places, self._waiting_words = places, waiting_words
        self._tickets: list[object] = []
        self._moved = Condition()

    @contextmanager
    def turn(self, progress: Progress) -> Iterator[None]:
        """Hold a place during the block. The wait for it reports, so that it can be cancelled."""
        self._tickets.append(ticket := object())
        try:
            with self._moved:
                while self._tickets.index(ticket) >= self._places:
                    progress(0.0, self._waiting_words)
                    self._moved.wait(0.2)
            progress(0.0, "Starting")
            yield
        finally:
            with self._moved:
                self._tickets.remove(ticket)
                self._moved.notify_all()


class SharedResult(Generic[T]):
    """A result that many jobs want. One works it out; if that one stops, the next takes over."""

    def __init__(self) -> None:
        self._line = WaitingLine(1, "Waiting for the same work, which is already under way")
        self._result: T | None = None

    def of(self, work: Work[T]) -> Work[T]:
        """Return work that gives the shared result, and runs `work` only if there is none yet."""

        def shared_work(progress: Progress) -> T:
            with self._line.turn(progress):
                if self._result is None:
                    self._result = work(progress)
                return self._result

        return shared_work
