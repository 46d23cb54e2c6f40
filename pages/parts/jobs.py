"""Jobs on a page: each with a progress bar and a cancel button until its result is there."""

from collections.abc import Hashable
from concurrent.futures import wait
from functools import cache
from importlib import import_module
from typing import TypeVar

import streamlit as st

from cfx_core.jobs import Job, Progress, SharedResult, Work
from cfx_core.workers import WorkerLostError, in_worker
from pages.parts.memory import remembered
from pages.parts.text import plain

T = TypeVar("T")


def job_result(
    slot: str, inputs: Hashable, work: Work[T], *, wait_seconds: float = 0.7
) -> T | None:
    """Return the result of `work`, or draw its progress and return None.

    Args:
        slot: A visitor has one job in each.
        inputs: The job runs once for these, and new ones replace it.
        work: Usually `in_worker(...)` or `here_if_quick(...)`. It must not call Streamlit. Its
            errors are raised here.
        wait_seconds: Work that ends within these never shows a bar.
    """
    key = f"job_{slot}"
    known_inputs, job = st.session_state.get(key, (None, None))
    if job is None or known_inputs != inputs:
        if job is not None:
            job.cancel()
        job = Job(work)
        st.session_state[key] = (inputs, job)
        _visitors_jobs()[slot] = job
        wait([job.future], timeout=wait_seconds)
    if job.cancelled:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Cancelled.", width="content")
            _offer_to_start_again(key)
        return None
    if job.future.done():
        if isinstance(job.future.exception(), WorkerLostError):
            _offer_to_start_again(key)
        return job.future.result()
    _watch(job, key)
    return None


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


def _offer_to_start_again(key: str) -> None:
    st.button("Start again", key=f"{key}_again", on_click=st.session_state.pop, args=[key])


def _cancel_all(jobs: dict[str, Job]) -> None:
    for job in jobs.values():
        if not job.future.done():
            job.cancel()


@st.cache_resource(scope="session", on_release=_cancel_all, show_spinner=False)
def _visitors_jobs() -> dict[str, Job]:
    """Work stops when its visitor leaves, so that it holds up no one."""
    return {}


@st.fragment(run_every=0.3)
def _watch(job: Job, key: str) -> None:
    if job.future.done() or job.cancelled:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.share, text=plain(job.doing))
        st.button("Cancel", key=f"{key}_cancel", on_click=job.cancel)
