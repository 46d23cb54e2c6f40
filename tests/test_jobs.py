import os
import subprocess
import sys
import time
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from threading import Event

import joblib
import psutil
import pytest

from cfx_core import jobs, workers
from cfx_core.budget import Budget
from cfx_core.errors import InputError
from cfx_core.jobs import Job, SharedResult, WaitingLine, no_progress
from cfx_core.locations import APP_FOLDER
from cfx_core.workers import Worker, WorkerLostError, here_if_quick, in_worker

AUTOGROUP = Path("/proc/self/autogroup")


def result_of(work):
    return Job(work).future.result(timeout=120)


def eventually(is_true):
    deadline = time.monotonic() + 120
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture
def endless_job():
    """Start a job that reports its worker's process id once, and then never again."""
    started = []

    def work(progress):
        progress(0.25, str(os.getpid()))
        time.sleep(3600)

    def start():
        started.append(job := Job(in_worker(work)))
        eventually(lambda: job.share == 0.25)
        return job

    yield start
    for job in started:
        job.cancel()


def test_a_worker_runs_a_closure_on_one_core_at_a_low_priority():
    words = ["from", "the server"]
    said, pid, cores, priority = result_of(
        in_worker(
            lambda _: (
                " ".join(words),
                os.getpid(),
                joblib.effective_n_jobs(-1),
                psutil.Process().nice(),
            )
        )
    )
    assert (said, cores) == ("from the server", 1) and pid != os.getpid()
    assert priority == psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else priority >= 10


@pytest.mark.skipif(not os.access(AUTOGROUP, os.W_OK), reason="no scheduling by session here")
def test_a_worker_gives_way_to_other_sessions_and_leaves_the_servers_alone():
    before = AUTOGROUP.read_text()
    assert result_of(in_worker(lambda _: AUTOGROUP.read_text())).endswith("nice 15\n")
    assert AUTOGROUP.read_text() == before


def test_an_input_error_arrives_whole_and_the_worker_is_used_again():
    def work(progress):
        raise InputError("No column “größe”.\nChoose another.")

    pid = result_of(in_worker(lambda _: os.getpid()))
    with pytest.raises(InputError) as raised:
        result_of(in_worker(work))
    assert str(raised.value) == "No column “größe”.\nChoose another."
    assert result_of(in_worker(lambda _: os.getpid())) == pid


def test_a_short_job_passes_an_endless_one_which_cancelling_then_stops(endless_job):
    job = endless_job()
    assert result_of(in_worker(lambda _: "done")) == "done"
    job.cancel()
    with pytest.raises(CancelledError):
        job.future.result(timeout=120)
    assert has_ended(int(job.doing))


def test_a_killed_worker_gives_a_message_and_spoils_no_other_job(endless_job):
    killed, other = endless_job(), endless_job()
    psutil.Process(int(killed.doing)).kill()
    with pytest.raises(WorkerLostError, match="lack of memory"):
        killed.future.result(timeout=120)
    assert result_of(in_worker(lambda _: "done")) == "done"
    assert not other.future.done()


def test_an_idle_worker_exits_and_starts_again_when_needed(monkeypatch):
    monkeypatch.setattr(workers, "IDLE_SECONDS", 0.2)
    worker = Worker()
    first = worker.run(lambda _: os.getpid(), no_progress)
    eventually(lambda: has_ended(first))
    assert worker.run(lambda _: os.getpid(), no_progress) != first


SERVER = """
import os, time
from cfx_core.jobs import Job
from cfx_core.workers import in_worker

job = Job(in_worker(lambda progress: (print(os.getpid(), flush=True), time.sleep(3600))))
job.future.result()
"""


def test_a_worker_ends_when_its_server_is_killed():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen([sys.executable, "-c", SERVER], cwd=APP_FOLDER, **pipes)
    try:
        worker = int(server.stdout.readline())
        server.kill()
        server.wait(timeout=120)
        eventually(lambda: has_ended(worker))
    finally:
        server.kill()
        server.stdout.close()


def test_work_stays_here_if_it_is_quick_and_moves_if_not(monkeypatch):
    def work(progress):
        progress(0.0, "Searching")
        return os.getpid()

    assert result_of(here_if_quick(work)) == os.getpid()
    monkeypatch.setattr(workers, "QUICK_SECONDS", -1)
    assert result_of(here_if_quick(work)) != os.getpid()


def test_waiting_for_a_core_spends_no_time_limit_in_a_worker():
    def work(progress):
        budget = Budget(seconds=0.25, progress=progress)
        time.sleep(0.3)
        return not budget.left

    assert work(no_progress) and not result_of(in_worker(work))


def test_a_graph_search_gets_its_answer_beside_two_sleeping_jobs(endless_job):
    from cfx_core.graph.examples import load_example
    from cfx_core.graph.explainer import GraphExplainer

    explainer = GraphExplainer(*load_example("tree-grid"))
    endless_job(), endless_job()
    work = here_if_quick(
        lambda progress: explainer.explain(550, method="cf-gnn", progress=progress)
    )
    assert result_of(work).status == "best_found"


def test_jobs_wait_in_order_and_one_that_waits_can_be_cancelled():
    line, go_on, order, started = WaitingLine(1), Event(), [], []

    def work(progress, name):
        with line.turn(progress):
            progress(0.5, "At work")
            go_on.wait()
            order.append(name)

    for name in "abcd":
        started.append(Job(lambda progress, name=name: work(progress, name)))
        eventually(lambda: started[-1].doing != "Starting")
    started[1].cancel()
    with pytest.raises(CancelledError):
        started[1].future.result(timeout=120)
    go_on.set()
    started[-1].future.result(timeout=120)
    assert order == ["a", "c", "d"]


def test_a_shared_result_is_worked_out_once_even_if_its_first_job_is_cancelled():
    shared, runs = SharedResult(), []

    def endless(progress):
        while True:
            progress(0.5, "At work")
            time.sleep(0.01)

    first = Job(shared.of(endless))
    eventually(lambda: first.share == 0.5)
    others = [Job(shared.of(lambda _: runs.append(1) or "done")) for _ in range(3)]
    first.cancel()
    assert [job.future.result(timeout=120) for job in others] == ["done"] * 3
    assert runs == [1]


def test_too_many_jobs_are_refused_until_some_end():
    go_on, started = Event(), []
    with pytest.raises(InputError, match="Too much work"):
        for _ in range(jobs.MOST_JOBS + 1):
            started.append(Job(lambda _: go_on.wait()))
    go_on.set()
    assert all(job.future.result(timeout=120) for job in started)
    assert result_of(lambda _: "again") == "again"


def test_the_alarm_rings_only_when_its_time_is_up():
    at_once, later, soon = Budget(seconds=0), Budget(seconds=3600), Budget(seconds=0.01)
    with at_once.with_alarm(), later.with_alarm(), soon.with_alarm():
        eventually(lambda: soon.alarm[0])
        assert at_once.alarm[0] and not later.alarm[0]
