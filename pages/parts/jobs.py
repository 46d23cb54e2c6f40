"""Jobs on a page: each with a progress bar and a cancel button until its result is there."""

from collections.abc import Hashable
from concurrent.futures import wait
from functools import cache
from importlib import import_module
from time import monotonic
from typing import Any, NamedTuple, TypeVar

import streamlit as st

from cfx_core.jobs import Job, Progress, SharedResult, Work
from cfx_core.projects.codecs import Codec
from cfx_core.projects.live import StoredResultError
from cfx_core.workers import WorkerLostError, in_worker
from pages.parts.controls import fingerprint
from pages.parts.memory import remembered
from pages.parts.projects import drop_if_empty, project_of, use_project
from pages.parts.text import plain

T = TypeVar("T")

_WAIT_SECONDS = 0.7
# Each look at a job's progress costs the browser a redraw, so a long job gets fewer.
_QUICK_POLL, _SLOW_POLL, _LONG_SECONDS = 0.3, 2.0, 10.0


class Run(NamedTuple):
    """A finished `started_job`. It is not current once its inputs have changed."""

    result: Any
    is_current: bool


def job_result(
    slot: str,
    inputs: Hashable,
    work: Work[T],
    *,
    keep: Codec[T] | None = None,
    wait_seconds: float = _WAIT_SECONDS,
    is_quiet: bool = False,
) -> T | None:
    """Return the result of `work`, or draw its progress and return None.

    Args:
        slot: A visitor has one job in each. Its first word is the page's name.
        inputs: The job runs once for these, and new ones replace it.
        work: Usually `in_worker(...)` or `here_if_quick(...)`. It must not call Streamlit. Its
            errors are raised here.
        keep: With this, the job and its result belong to the page's project, and outlive the
            session. The `repr` of `inputs` must then be the same in every session.
        wait_seconds: Work that ends within these never shows a bar.
        is_quiet: Show no bar at all, for work that the visitor is not waiting for.
    """
    key = f"job_{slot}"
    project = keep and use_project(slot)
    is_again = st.session_state.pop(f"{key}_is_again", False)
    known, job = st.session_state.get(key, (None, None))
    if is_again or known != (project, inputs):
        if keep and project:
            label = fingerprint(repr(inputs))
            found = None if is_again else project.job(slot, keep, label)
            job = (found or project.start_job(slot, label, work, keep)).job
        else:
            if job is not None and known[0] is None:
                job.cancel()
            job = Job(work)
        st.session_state[key] = ((project, inputs), job)
        wait([job.future] if job else [], timeout=wait_seconds)
    return _outcome(job, key, is_quiet)


def started_job(
    slot: str, inputs: Hashable, work: Work[T], *, keep: Codec[T], start: bool
) -> Run | None:
    """`job_result` for work that a button starts. It goes on, and stays, when `inputs` change.

    Args:
        slot, inputs, work, keep: As for `job_result`.
        start: Whether to start now, in place of any earlier run.

    Returns:
        The last run, or None if there was none or it has not finished.
    """
    key, project, label = f"job_{slot}", use_project(slot), fingerprint(repr(inputs))
    if st.session_state.pop(f"{key}_is_again", False) or start:
        project.start_job(slot, label, work, keep)
    if (kept := project.job(slot, keep)) is None:
        return None
    job = kept.job
    remembered(key, job, lambda: wait([job.future] if job else [], timeout=_WAIT_SECONDS))
    result = _outcome(job, key)
    return None if result is None else Run(result, kept.inputs == label)


def forget_job(slot: str) -> None:
    """Stop the `started_job` in this slot, and delete its result, and a project of nothing else."""
    project = project_of(slot)
    project.forget_job(slot)
    drop_if_empty(project)


def offer_to_repeat(slot: str, label: str) -> None:
    """Draw a button that runs the slot's finished job again, for a result that may then differ."""
    _offer_to_start_again(f"job_{slot}", label, size="small")


def shared_job_result(slot: str, work: Work[T]) -> T | None:
    """`job_result` for work that is the same for everyone. The server keeps its result."""
    return job_result(slot, slot, _shared_result(slot).of(work))


def ready_a_worker(module: str) -> None:
    """Have a worker start and import `module` now, while the visitor is still choosing a file."""

    def load(progress: Progress) -> None:
        import_module(module)

    remembered(f"worker_with_{module}", module, lambda: Job(in_worker(load)))


@cache
def _shared_result(slot: str) -> SharedResult:
    return SharedResult()


def _outcome(job: Job[T] | None, key: str, is_quiet: bool = False) -> T | None:
    if job is None or job.cancelled:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Cancelled." if job else "This stopped before it finished.", width="content")
            _offer_to_start_again(key)
        return None
    if job.future.done():
        if isinstance(job.future.exception(), WorkerLostError | StoredResultError):
            _offer_to_start_again(key)
        return job.future.result()
    if is_quiet:
        _watch_quietly(job)
    else:
        is_long = _is_long(job)
        st.fragment(_watch, run_every=_SLOW_POLL if is_long else _QUICK_POLL)(job, key, is_long)
    return None


def _offer_to_start_again(key: str, label: str = "Start again", **look: Any) -> None:
    again = {f"{key}_is_again": True}
    st.button(label, key=f"{key}_again", on_click=st.session_state.update, args=[again], **look)


def _is_long(job: Job) -> bool:
    return monotonic() - job.started > _LONG_SECONDS


def _watch(job: Job, key: str, was_long: bool) -> None:
    if job.future.done() or job.cancelled or _is_long(job) != was_long:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.share, text=plain(job.doing))
        st.button("Cancel", key=f"{key}_cancel", on_click=job.cancel)


@st.fragment(run_every=0.7)
def _watch_quietly(job: Job) -> None:
    if job.future.done():
        st.rerun()
