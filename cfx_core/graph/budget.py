"""How long a search may go on: metered in work, so that answers repeat; the clock is a backstop."""

from cfx_core.jobs import Progress, search_clock

# A unit of work takes about a nanosecond on a laptop. Spending only this many for each second of
# the time limit keeps the clock out of it on a machine that is twice as slow or as busy.
_WORK_PER_SECOND = 0.45e9


class Budget:
    def __init__(self, time_limit: float, *, reserve: float, progress: Progress) -> None:
        """`reserve` seconds of the `time_limit` are kept for checking the answer."""
        self.total = self.left = int(min(time_limit, 1e9) * _WORK_PER_SECOND)
        self._start, self._seconds = search_clock(), time_limit * 0.95 - reserve
        self._progress = progress

    def spend(self, work: int) -> None:
        self.left -= work
        self._progress(1 - self.left / max(self.total, 1), "Searching")

    def is_late(self) -> bool:
        """For methods that a number of steps meters."""
        used = search_clock() - self._start
        self._progress(used / max(self._seconds, used, 1e-9), "Searching")
        return used >= self._seconds

    def is_spent(self) -> bool:
        return self.left <= 0 or search_clock() - self._start >= self._seconds
