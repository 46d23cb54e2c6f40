from concurrent.futures import CancelledError
from threading import Event

import pytest

from cfx_core.clock import alarm
from cfx_core.errors import InputError
from cfx_core.jobs import JobRunner


def test_progress_cancelling_and_the_bound_on_waiting_work():
    runner, started, go_on = JobRunner(workers=1, most_jobs=2), Event(), Event()

    def work(progress):
        progress(0.25, "a quarter")
        started.set()
        go_on.wait()
        progress(0.5, "half")

    running, waiting = runner.submit(work), runner.submit(lambda progress: "done")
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


def test_the_alarm_rings_only_when_its_time_is_up():
    with alarm(0) as at_once, alarm(3600) as later, alarm(0.01) as soon:
        while not soon[0]:
            pass
        assert at_once[0] and not later[0]
