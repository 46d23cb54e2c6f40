"""How long a search may go on.

Work is counted, so that the same question gets the same answer. The clock is only a backstop, for a
machine that is slower or busier than the count assumes.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from threading import Lock, Thread
from time import sleep

import numpy as np

from cfx_core import jobs
from cfx_core.jobs import Progress, no_progress

_MOST_WORK = 10**18  # within a kernel's integers
_SECONDS_BETWEEN_LOOKS = 0.01


class Budget:
    """An allowance of work and time, which may be a part of a larger one.

    Args:
        work: In whatever units the search counts.
        seconds: From now.
        progress: Told of every `spend`. It may raise to cancel the search.
    """

    def __init__(
        self, work: float = math.inf, seconds: float = math.inf, progress: Progress = no_progress
    ) -> None:
        self.total = self._work = int(min(work, _MOST_WORK))
        self.alarm = np.array([seconds <= 0])  # for kernels, which cannot read the clock
        self._deadline, self._progress = jobs.search_clock() + seconds, progress
        self._whole: Budget | None = None

    @property
    def seconds_left(self) -> float:
        return self._deadline - jobs.search_clock()

    @property
    def timed_out(self) -> bool:
        """Whether the clock has stopped the search, so that it may get further another time."""
        return bool(self.alarm[0])

    def time_out(self) -> None:
        """End the search on account of the clock, in this budget and all its parts."""
        self.alarm[0] = True

    @property
    def left(self) -> int:
        """The work that may still be done: 0 once either the work or the time has run out."""
        if self._whole is not None:
            return max(min(self._work, self._whole.left), 0)
        if self._work > 0 and self.seconds_left <= 0:
            self.time_out()
        return 0 if self.timed_out else max(self._work, 0)

    @property
    def spent(self) -> int:
        return self.total - self._work

    def spend(self, work: float) -> None:
        self._work -= int(work)
        if self._whole is not None:
            self._whole.spend(work)
        else:
            self._progress(self.spent / max(self.total, 1), "Searching")

    def part(self, work: float) -> "Budget":
        """At most `work` of this budget. What the part spends, the whole spends too."""
        part = copy(self)
        part.total = part._work = int(min(work, _MOST_WORK))
        part._whole = self
        return part

    @contextmanager
    def with_alarm(self) -> Iterator[None]:
        """During the block, a thread sets `alarm[0]` when the time is up."""
        _TIMEKEEPER.watch(self)
        try:
            yield
        finally:
            _TIMEKEEPER.forget(self)


class _Timekeeper:
    """One thread for all budgets, since starting a thread takes as long as an easy search."""

    def __init__(self) -> None:
        self._budgets: set[Budget] = set()
        self._lock = Lock()
        self._thread: Thread | None = None

    def watch(self, budget: Budget) -> None:
        with self._lock:
            self._budgets.add(budget)
            if self._thread is None or not self._thread.is_alive():  # as after a fork
                self._thread = Thread(target=self._run, name="cfx-alarm", daemon=True)
                self._thread.start()

    def forget(self, budget: Budget) -> None:
        with self._lock:
            self._budgets.discard(budget)

    def _run(self) -> None:
        while True:
            sleep(_SECONDS_BETWEEN_LOOKS)
            with self._lock:
                if not self._budgets:
                    self._thread = None
                    return
                for budget in self._budgets:
                    if budget.seconds_left <= 0:
                        budget.time_out()


_TIMEKEEPER = _Timekeeper()
