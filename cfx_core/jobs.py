"""The one bounded runner for work that takes over a second."""

import os
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from threading import BoundedSemaphore
from typing import Generic, TypeVar

from cfx_core.errors import InputError

T = TypeVar("T")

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


class JobRunner:
    """Runs jobs in order of arrival on all cores but one, which is left for other visitors."""

    def __init__(self, *, workers: int | None = None, most_jobs: int = 64) -> None:
        workers = workers or max(1, (os.cpu_count() or 1) - 1)
        self._pool = ThreadPoolExecutor(workers, thread_name_prefix="cfx-job")
        self._places = BoundedSemaphore(most_jobs)

    def submit(self, work: Callable[[Progress], T]) -> Job[T]:
        if not self._places.acquire(blocking=False):
            raise InputError("Too much work is waiting. Try again in a minute.")
        job: Job[T] = Job()

        def start() -> T:
            job.report(0.0, "Starting")
            return work(job.report)

        job.future = self._pool.submit(start)
        job.future.add_done_callback(lambda _: self._places.release())
        return job
