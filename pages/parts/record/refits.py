"""Retrains the model in the background, once for all who share an explainer."""

from weakref import WeakKeyDictionary

import streamlit as st

from cfx_core.errors import InputError
from cfx_core.jobs import Progress, SharedResult, WaitingLine
from cfx_core.tabular import TabularExplainer
from cfx_core.workers import WorkerLostError, in_worker
from pages.parts.jobs import job_result
from pages.parts.text import plain

# The refits are in their explainer, so a visitor's own do not outlive their session.
_UNDER_WAY: WeakKeyDictionary[TabularExplainer, SharedResult[bool]] = WeakKeyDictionary()
_FAULTS: WeakKeyDictionary[TabularExplainer, str] = WeakKeyDictionary()  # empty text: no fault
_ONE_AT_A_TIME = WaitingLine(1)  # so that a worker is always left for work that someone waits for


def has_refits(explainer: TabularExplainer) -> bool:
    """Whether `holds` and sturdy answers can be had without waiting."""
    return _FAULTS.get(explainer) == ""


def await_refits(explainer: TabularExplainer, slot: str = "record_refits") -> None:
    """Start the retraining, and say so in one line. The page runs again when it is done."""

    def refit(progress: Progress) -> bool:
        try:
            with _ONE_AT_A_TIME.turn(progress):
                explainer.refit(done=in_worker(explainer.refit)(progress))
        except WorkerLostError:  # it may succeed next time
            raise
        except InputError as error:
            _FAULTS[explainer] = str(error)
        else:
            _FAULTS[explainer] = ""
        return True

    if fault := explainer.why_no_refits or _FAULTS.get(explainer):
        st.caption("Not tested on retrained models", help=plain(fault), width="content")
    elif not has_refits(explainer):
        st.caption("Testing on retrained models…", width="content")
        work = _UNDER_WAY.setdefault(explainer, SharedResult()).of(refit)
        if job_result(slot, explainer, work, wait_seconds=0, is_quiet=True):
            st.rerun()
