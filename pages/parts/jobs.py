"""Long work on a page: sent to the shared runner, with a progress bar and a cancel button."""

from collections.abc import Callable, Hashable
from concurrent.futures import wait
from typing import TypeVar

import streamlit as st

from cfx_core.jobs import Job, JobRunner, Progress
from pages.parts.text import plain

T = TypeVar("T")

RUNNER = JobRunner()


def job_result(
    slot: str, inputs: Hashable, work: Callable[[Progress], T], *, wait_seconds: float = 0.7
) -> T | None:
    """Return the result of `work`, or draw its progress and return None.

    A visitor has one job in each `slot`. It runs once for these `inputs`, and new inputs replace
    it. `work` runs on another thread, so it must not call Streamlit. Its errors are raised here.
    Work that ends within `wait_seconds` never shows a bar.
    """
    key = f"job_{slot}"
    known_inputs, job = st.session_state.get(key, (None, None))
    if job is None or known_inputs != inputs:
        if job is not None:
            job.cancel()
        job = RUNNER.submit(work)
        st.session_state[key] = (inputs, job)
        _visitors_jobs()[slot] = job
        wait([job.future], timeout=wait_seconds)
    if job.cancelled:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Cancelled.", width="content")
            st.button("Start again", key=f"{key}_again", on_click=st.session_state.pop, args=[key])
        return None
    if job.future.done():
        return job.future.result()
    _watch(job, key)
    return None


def _cancel_all(jobs: dict[str, Job]) -> None:
    for job in jobs.values():
        if not job.future.done():
            job.cancel()


@st.cache_resource(scope="session", on_release=_cancel_all, show_spinner=False)
def _visitors_jobs() -> dict[str, Job]:
    """Work stops when its visitor leaves or the server stops, so that it holds up no one."""
    return {}


@st.fragment(run_every=0.3)
def _watch(job: Job, key: str) -> None:
    if job.future.done() or job.cancelled:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.share, text=plain(job.doing))
        st.button("Cancel", key=f"{key}_cancel", on_click=job.cancel)
