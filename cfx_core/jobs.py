"""The one bounded runner for work that takes over a second."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from threading import BoundedSemaphore, Lock
from time import monotonic, sleep
from typing import Generic, TypeVar

from cfx_core.errors import InputError

T = TypeVar("T")

_MOST_UNDER_WAY = 8  # later jobs wait unstarted, which bounds the memory in use
_TURN, _PATIENCE, _HEAD_START, _NAP = 0.25, 2.0, 3.0, 0.02  # seconds
_AFTERMATH = 0.3  # seconds in which a page is sent, and drawn by a browser on these same cores
_LEAST_SHARE = 0.1  # of the time, which a long job keeps however much urgent work there is

Progress = Callable[[float, str], None]
"""Long work calls this often with (share done, what it is doing). It raises to cancel the work."""


def no_progress(share: float, doing: str) -> None:
    """The `Progress` of work that nobody watches."""


class Job(Generic[T]):
    """One piece of submitted work: its progress, and its outcome in `future`."""

    future: Future[T]

    def __init__(self) -> None:
        self.share = 0.0
        self.doing = "Waiting for other work to finish"
        self.cancelled = False

    def report(self, share: float, doing: str) -> None:
        if self.cancelled:
            raise CancelledError
        self.share, self.doing = min(max(share, 0.0), 1.0), doing

    def cancel(self) -> None:
        self.cancelled = True
        self.future.cancel()


class _Turns:
    """Shares some cores among the jobs under way, which can give way only when they report.

    The job that has run least goes first. One that has been kept back past its patience runs
    anyway: the others may be in one long step, or waiting for a lock that it holds.
    """

    def __init__(self, cores: int) -> None:
        self._cores, self._lock, self._counted_to = cores, Lock(), monotonic()
        self._seconds_run: dict[Job, float] = {}
        self._running: set[Job] = set()

    def wait_for(self, job: Job) -> None:
        while not (job.cancelled or self._may_run(job)):
            sleep(_NAP)

    def leave(self, job: Job) -> None:
        with self._lock:
            self._running.discard(job)
            self._seconds_run.pop(job, None)

    def _may_run(self, job: Job) -> bool:
        with self._lock:
            run, now = self._seconds_run, monotonic()
            for each in self._running:
                run[each] += now - self._counted_to
            self._counted_to = now
            # Most jobs end within their head start, and so never notice a long one.
            own = run.setdefault(job, max([_HEAD_START, *run.values()]) - _HEAD_START)
            was_running = job in self._running
            self._running.discard(job)
            lead = _TURN if was_running else 0.0
            is_next = sum(each < own - lead for each in run.values()) < self._cores
            has_room = was_running or len(self._running) < self._cores
            is_overdue = bool(self._running) and all(
                run[each] > own + _PATIENCE for each in self._running
            )
            if (is_next and has_room) or is_overdue:
                self._running.add(job)
            return job in self._running


class JobRunner:
    """Runs jobs by turns on all cores but one, which is left for drawing pages."""

    def __init__(self, *, cores: int | None = None, most_jobs: int = 64) -> None:
        self._turns = _Turns(cores or max(1, (os.cpu_count() or 1) - 1))
        self._pool = ThreadPoolExecutor(_MOST_UNDER_WAY, thread_name_prefix="cfx-job")
        self._places = BoundedSemaphore(most_jobs)
        self._urgent: set[object] = set()
        self._calm_from = 0.0

    @contextmanager
    def urgently(self) -> Iterator[None]:
        """Long jobs pause meanwhile. A spare core is not enough, as threads share the GIL."""
        self._urgent.add(mark := object())
        try:
            yield
        finally:
            self._calm_from = monotonic() + _AFTERMATH
            self._urgent.discard(mark)

    def submit(self, work: Callable[[Progress], T]) -> Job[T]:
        if not self._places.acquire(blocking=False):
            raise InputError("Too much work is waiting. Try again in a minute.")
        job: Job[T] = Job()
        job.future = self._pool.submit(self._run, job, work)
        job.future.add_done_callback(lambda _: self._places.release())
        return job

    def _run(self, job: Job[T], work: Callable[[Progress], T]) -> T:
        started = resumed = monotonic()

        def progress(share: float, doing: str) -> None:
            nonlocal resumed
            if monotonic() > started + _HEAD_START:
                self._give_way((monotonic() - resumed) * (1 / _LEAST_SHARE - 1))
            self._turns.wait_for(job)
            resumed = monotonic()
            job.report(share, doing)

        try:
            progress(0.0, "Starting")
            return work(progress)
        finally:
            self._turns.leave(job)

    def _give_way(self, seconds: float) -> None:
        until = monotonic() + min(seconds, _PATIENCE)
        while (now := monotonic()) < until and (self._urgent or now < self._calm_from):
            sleep(_NAP)
