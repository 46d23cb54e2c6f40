from concurrent.futures import CancelledError
from threading import Event, Lock

import pytest

from cfx_core import jobs
from cfx_core.clock import alarm
from cfx_core.errors import InputError
from cfx_core.jobs import JobRunner


def test_progress_cancelling_and_the_bound_on_waiting_work():
    runner, started, go_on = JobRunner(cores=1, most_jobs=2), Event(), Event()

    def work(progress):
        progress(0.25, "a quarter")
        started.set()
        go_on.wait()
        progress(0.5, "half")

    running, waiting = runner.submit(work), runner.submit(lambda progress: go_on.wait() and "done")
    started.wait()
    assert (running.share, running.doing) == (0.25, "a quarter")
    with pytest.raises(InputError, match="Too much work"):
        runner.submit(work)
    running.cancel()
    go_on.set()
    with pytest.raises(CancelledError):
        running.future.result()
    assert waiting.future.result() == "done"
    assert runner.submit(lambda progress: "again").future.result() == "again"


def test_a_short_job_does_not_wait_for_an_endless_one():
    runner, started = JobRunner(cores=1), Event()

    def endless(progress):
        started.set()
        while True:
            progress(0.5, "still going")

    long = runner.submit(endless)
    started.wait()
    try:
        assert runner.submit(lambda progress: "done").future.result(timeout=60) == "done"
        assert not long.future.done()
    finally:
        long.cancel()


def test_a_job_that_gave_way_while_holding_a_lock_still_ends(monkeypatch):
    monkeypatch.setattr(jobs, "_PATIENCE", 0.05)
    runner, lock, held, wanted = JobRunner(cores=1), Lock(), Event(), Event()

    def holding(progress):
        with lock:
            held.set()
            while not wanted.is_set():
                progress(0.5, "holding")
            progress(0.9, "nearly done")

    def wanting(progress):
        wanted.set()
        with lock:
            return "done"

    runner.submit(holding)
    held.wait()
    assert runner.submit(wanting).future.result(timeout=60) == "done"


def test_a_long_job_pauses_for_urgent_work_but_not_for_ever(monkeypatch):
    now = [0.0]

    def pass_time(seconds):
        now[0] += seconds

    def work(progress):
        for _ in range(100):
            pass_time(0.1)
            progress(0.5, "working")

    def seconds_taken():
        started = now[0]
        runner.submit(work).future.result()
        return now[0] - started

    monkeypatch.setattr(jobs, "monotonic", lambda: now[0])
    monkeypatch.setattr(jobs, "sleep", pass_time)
    runner = JobRunner(cores=1)
    assert seconds_taken() == pytest.approx(10)
    with runner.urgently():
        assert seconds_taken() == pytest.approx(3 + 7 * 10, rel=0.05)


def test_the_alarm_rings_only_when_its_time_is_up():
    with alarm(0) as at_once, alarm(3600) as later, alarm(0.01) as soon:
        while not soon[0]:
            pass
        assert at_once[0] and not later[0]
