"""Running an experiment again, and downloading its results."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from cfx_core.experiments import published
from cfx_core.experiments.report import Report
from cfx_core.projects.codecs import as_data
from cfx_core.workers import in_worker
from pages.parts.checks import number
from pages.parts.controls import Control
from pages.parts.experiments.datasets import Dataset, Reports
from pages.parts.jobs import forget_job, started_job
from pages.parts.projects import keep_work

_IS_STARTING = "experiments_is_starting"
_FEW, _MOST = 20, 5000


def run_controls(dataset: Dataset) -> None:
    """Draw the size of a run on `dataset`, and the button that starts it."""
    most = _size_of_run(dataset)

    def start() -> None:
        st.session_state[_IS_STARTING] = True
        st.session_state["experiments_again"] = False

    nodes = "Test nodes of each graph" if dataset.stored else "Test nodes"
    label = nodes if dataset.is_graph else "Records to tweak"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(f"{label}, at most", 1, _MOST, step=10, width=220, **most.widget())
        st.button("Run", type="primary", icon=":material/play_arrow:", on_click=start)


def run_again(dataset: Dataset) -> None:
    """Offer to compute the stored results afresh."""
    with st.popover(
        "Run again", icon=":material/replay:", key="experiments_again", on_change="rerun"
    ):
        run_controls(dataset)
        most = max(report.settings["explained"] for report in (dataset.stored or {}).values())
        st.caption(f"Each can take a few seconds. With {most}, the stored results come out again.")


def fresh_reports(dataset: Dataset, *, forget: bool) -> Reports | None:
    """This visitor's latest results for the dataset. Draws a run's progress, or can `forget` it."""
    if forget:
        forget_job(dataset.slot)
    if start := st.session_state.pop(_IS_STARTING, False):
        keep_work(dataset.slot, "Experiments")
    work = in_worker(partial(dataset.run, _size_of_run(dataset).value))
    run = started_job(dataset.slot, dataset.inputs, work, keep=as_data(Report), start=start)
    if run and not run.is_current:
        st.warning("This run is for an earlier model or set of rules.", icon=":material/history:")
    return run.result if run else None


def _size_of_run(dataset: Dataset) -> Control[int]:
    name = "most_nodes" if dataset.is_graph else "most_records"
    return Control("experiments", name, _FEW, number(1, _MOST), in_link=False)


def downloads(dataset: Dataset, reports: Reports) -> None:
    """Offer the `reports` as Excel and as CSV files."""
    draw_downloads(dataset.name, partial(_together, dataset, reports))


def draw_downloads(name: str, report: Callable[[], Report]) -> None:
    """Offer a `report`, which is put together only when it is asked for, under this `name`."""
    for label, suffix, make in (
        ("Excel", "xlsx", Report.as_workbook),
        ("CSV files", "zip", Report.as_zip),
    ):
        st.download_button(
            label,
            lambda make=make: make(report()),  # type: ignore[misc]
            f"experiments-{name}.{suffix}",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
            help="The numbers behind every figure, and the settings.",
        )


def _together(dataset: Dataset, reports: Reports) -> Report:
    """One report, with the talk's own figures as a table of their own."""
    first = next(iter(reports.values()))
    if not dataset.is_graph:
        return Report(first.settings, first.tables | {"published": published.coverage_table()})
    tables = {
        table: pd.concat(
            {name: report.tables[table] for name, report in reports.items()}, names=["graph"]
        ).reset_index("graph")
        for table in first.tables
    }
    settings = {name: report.settings for name, report in reports.items()}
    return Report(settings, tables | {"published": published.graph_table()})
