"""Where a job's work runs: long work in a worker process, and quick work in this one.

A worker has its own interpreter and a low priority, so it holds up no page, and it can be killed in
the middle of a search. It takes seconds to start, which quick work should not pay for.
"""

import os
import signal
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Thread
from time import monotonic, sleep
from typing import TypeVar

import psutil
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count
from joblib.externals.loky.process_executor import TerminatedWorkerError

from cfx_core.errors import InputError
from cfx_core.jobs import WORKER_VARIABLE, Progress, WaitingLine, Work

T = TypeVar("T")

# One core is left for pages; `cpu_count` knows a container's limit. With at least two workers, one
# long batch makes nobody wait. Each holds its own libraries, so memory sets the upper bound.
MOST_WORKERS = min(max(cpu_count() - 1, 2), 4)
IDLE_SECONDS = 120  # after which a worker exits, and so gives its memory back
QUICK_SECONDS = 3.0  # about what it costs to start a worker

# A worker keeps to one core: PyTorch, NumPy and joblib start no threads or processes in it.
_WORKERS_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
    WORKER_VARIABLE: "1",
}
_REPORT_SECONDS = 0.1
_NICENESS = 15  # about a thirtieth of a core that something else wants too
_AUTOGROUP = Path("/proc/self/autogroup")

_LONG_WORK = WaitingLine(MOST_WORKERS)
_QUICK_WORK = WaitingLine(2)  # more threads would only spend each other's time limits
_idle_workers: list["Worker"] = []
_to_server: Connection  # set in a worker process only


class WorkerLostError(InputError):
    """A worker process died in the middle of its work. The same work may succeed next time."""


class _NotQuickError(Exception):
    """Ends an attempt to do work in this process."""


def in_worker(work: Work[T]) -> Work[T]:
    """Return work that runs `work` in a worker process, and passes on its progress and errors.

    `work` and its result are copied with cloudpickle. It may be a closure, but whatever it
    changes, such as an explainer's caches, is lost unless it returns it.
    """

    def remote_work(progress: Progress) -> T:
        with _LONG_WORK.turn(progress):
            try:
                worker = _idle_workers.pop()  # the last used, so that the others can exit
            except IndexError:
                worker = Worker()
            try:
                return worker.run(work, progress)
            finally:
                _idle_workers.append(worker)

    return remote_work


def here_if_quick(work: Work[T]) -> Work[T]:
    """Return work that runs `work` in this process or, after `QUICK_SECONDS`, anew in a worker.

    It can move only when it reports, so `work` must report every second or two.
    """

    def tried_here_first(progress: Progress) -> T:
        with _QUICK_WORK.turn(progress), suppress(_NotQuickError):
            deadline = monotonic() + QUICK_SECONDS

            def until_deadline(share: float, doing: str) -> None:
                progress(share, doing)
                if monotonic() > deadline and share < 0.5:  # past half way, finishing is quicker
                    raise _NotQuickError

            return work(until_deadline)
        return in_worker(work)(progress)

    return tried_here_first


class Worker:
    """Runs one piece of work at a time, in a process that starts whenever there is none.

    Each has a pool of its own, because loky gives up a whole pool when one of its processes dies.
    """

    def __init__(self) -> None:
        self._make_pool()

    def run(self, work: Work[T], progress: Progress) -> T:
        """Return the result of `work`. If `progress` raises, the process is killed."""
        try:
            future = self._pool.submit(_run_in_worker, work)
        except BrokenProcessPool:  # its process has died, in the last work or since
            self._replace_pool()
            future = self._pool.submit(_run_in_worker, work)
        latest = (0.0, "Starting")
        try:
            while True:
                with suppress(TimeoutError):
                    future.exception(timeout=_REPORT_SECONDS)
                is_done = future.done()
                while self._reports.poll():
                    latest = self._reports.recv()
                progress(*latest)
                if is_done:
                    return future.result()
        except TerminatedWorkerError as error:
            raise WorkerLostError(
                "The work was stopped before it finished, most likely for lack of memory. "
                "Start it again, with less data if you can."
            ) from error
        finally:
            if not future.done():
                self._replace_pool()

    def _make_pool(self) -> None:
        self._reports, workers_end = Pipe()
        self._pool = ProcessPoolExecutor(
            max_workers=1,
            timeout=IDLE_SECONDS,
            initializer=_set_up_worker,
            initargs=(workers_end,),
            env=_WORKERS_ENVIRONMENT,
        )

    def _replace_pool(self) -> None:
        self._pool.shutdown(kill_workers=True)
        self._make_pool()


def _set_up_worker(to_server: Connection) -> None:
    global _to_server
    _to_server = to_server
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends its jobs
    _lower_priority()
    Thread(target=_exit_with_server, daemon=True).start()


def _lower_priority() -> None:
    process = psutil.Process()
    process.nice(
        psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else max(process.nice(), _NICENESS)
    )
    # Linux may share the cores out among sessions first (see "autogroup" in sched(7)). To give way
    # to a browser, as well as to the server, the worker then needs a low session of its own.
    if os.access(_AUTOGROUP, os.W_OK):
        os.setsid()
        for _ in range(10):
            with suppress(OSError):
                _AUTOGROUP.write_text(str(_NICENESS))
                return
            sleep(0.1)  # the kernel takes only ten such changes a second


def _exit_with_server() -> None:
    """The server sends nothing, so reading ends only when it does, however it was stopped."""
    with suppress(EOFError, OSError):
        _to_server.recv()
    os._exit(1)


def _run_in_worker(work: Work[T]) -> T:
    next_report, was_doing = 0.0, ""

    def progress(share: float, doing: str) -> None:
        nonlocal next_report, was_doing
        # A search reports thousands of times a second, nearly always in the same words.
        if doing != was_doing or monotonic() >= next_report:
            next_report, was_doing = monotonic() + _REPORT_SECONDS, doing
            _to_server.send((float(share), doing))

    return work(progress)
