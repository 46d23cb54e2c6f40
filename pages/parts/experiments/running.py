"""Running an experiment again, and downloading its results."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from cfx_core.experiments import published
from cfx_core.experiments.report import Report
from cfx_core.workers import in_worker
from pages.parts.experiments.datasets import Reports, Subject
from pages.parts.jobs import job_result

_REQUEST, _RESULTS = "experiments_request", "experiments_results"
_FEW, _MOST = 20, 5000


@dataclass(frozen=True, eq=False)
class _Request:
    subject: Subject
    most: int


def run_controls(subject: Subject) -> None:
    key = f"experiments_most_{subject.is_graph}"

    def start() -> None:
        st.session_state[_REQUEST] = _Request(subject, st.session_state[key])
        st.session_state["experiments_again"] = False

    nodes = "Test nodes of each graph" if subject.stored else "Test nodes"
    label = nodes if subject.is_graph else "Records to tweak"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(
            f"{label}, at most", 1, _MOST, _FEW, 10, key=key, persist_state="session", width=220
        )
        st.button("Run", type="primary", icon=":material/play_arrow:", on_click=start)


def run_again(subject: Subject) -> None:
    with st.popover(
        "Run again", icon=":material/replay:", key="experiments_again", on_change="rerun"
    ):
        run_controls(subject)
        most = max(report.settings["explained"] for report in (subject.stored or {}).values())
        st.caption(f"Each can take a few seconds. With {most}, the stored results come out again.")


def fresh_reports(subject: Subject, *, forget: bool) -> Reports | None:
    """This visitor's latest results for the subject. Draws the progress of a run on it."""
    results, request = st.session_state.setdefault(_RESULTS, {}), st.session_state.get(_REQUEST)
    if forget:
        results.pop(subject.name, None)
    if request and (request.subject.name, request.subject.inputs) == (subject.name, subject.inputs):
        work = in_worker(partial(request.subject.run, request.most))
        if reports := job_result("experiments", request, work, wait_seconds=0):
            results[subject.name] = subject.inputs, reports
            del st.session_state[_REQUEST]
    inputs, reports = results.get(subject.name, (None, None))
    return reports if inputs == subject.inputs else None


def downloads(subject: Subject, reports: Reports) -> None:
    for label, suffix, make in (
        ("Excel", "xlsx", Report.as_workbook),
        ("CSV files", "zip", Report.as_zip),
    ):
        st.download_button(
            label,
            lambda make=make: make(_together(subject, reports)),  # type: ignore[misc]
            f"experiments-{subject.name}.{suffix}",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
            help="Every figure's numbers, each record's or node's part, and the settings.",
        )


def _together(subject: Subject, reports: Reports) -> Report:
    """One report, with the talk's own figures as a table of their own."""
    first = next(iter(reports.values()))
    if not subject.is_graph:
        return Report(first.settings, first.tables | {"published": published.coverage_table()})
    tables = {
        table: pd.concat(
            {name: report.tables[table] for name, report in reports.items()}, names=["graph"]
        ).reset_index("graph")
        for table in first.tables
    }
    settings = {name: report.settings for name, report in reports.items()}
    return Report(settings, tables | {"published": published.graph_table()})
