"""The Batch tab: a whole file of records under the page's rules."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from cfx_core.export import to_csv_file
from cfx_core.study.population import Population
from cfx_core.tabular import Batch, Bundle, Question, explain_batch, report, wording
from cfx_core.workers import in_worker
from pages.parts.batch_for_study import start_from_batch
from pages.parts.jobs import job_result, ready_a_worker
from pages.parts.memory import remembered
from pages.parts.record.charts import draw_recurring
from pages.parts.record.inputs import upload_records
from pages.parts.record.settings import Settings
from pages.parts.text import plain

_STARTED, _SAMPLE_ROWS = "record_batch_started", 200


def draw_batch(settings: Settings, bundle: Bundle, question: Question) -> None:
    """Draw the tab: the file of records, the button that starts the batch, and its answers."""
    ready_a_worker("cfx_core.tabular.batch")
    for_file, for_start = st.columns(2)
    with for_file:
        uploaded = upload_records(settings.source, "A file of records", "record_batch")
    records = bundle.table.head(_SAMPLE_ROWS) if uploaded is None else uploaded
    inputs = (bundle.explainer, repr(question), id(uploaded))
    with for_start:
        wanted = wording.outcome_words(question.target, bundle.outcome)
        st.markdown(
            f"Find the smallest change to {plain(wanted)} for each record, under your rules."
        )
        which = f"the first {len(records)} rows of the data" if uploaded is None else "the file"
        if st.button(f"Explain {which}", type="primary", icon=":material/play_arrow:"):
            st.session_state[_STARTED] = (inputs, bundle, records, question)
    if _STARTED not in st.session_state:
        return
    # A batch goes on, and stays, while the visitor changes other things.
    started_inputs, bundle, records, question = st.session_state[_STARTED]
    explain = partial(explain_batch, bundle.explainer, records, n_jobs=1, **vars(question))
    work = in_worker(lambda progress: explain(progress=progress))
    batch = job_result("record_batch_run", started_inputs, work)
    if batch is not None:
        if started_inputs != inputs:
            st.warning(
                "These answers are for an earlier model, file or set of rules.",
                icon=":material/history:",
            )
        _draw_results(bundle, batch)
        if batch.recurring().size and st.button(
            "Make a study of this batch",
            icon=":material/groups:",
            help="Have a team rate these suggestions.",
        ):
            start_from_batch(
                Population(bundle, batch.records, replace(question, target=batch.target))
            )


def _draw_results(bundle: Bundle, batch: Batch) -> None:
    with st.container(horizontal=True):
        for status, count in batch.counts().most_common():
            st.metric(report.status_words(batch.question)[status], f"{count:,}", border=True)
    if not (recurring := batch.recurring()).empty:
        draw_recurring(recurring)
    column = st.column_config
    chance = partial(column.NumberColumn, format="percent", width="small")
    st.dataframe(
        remembered("record_batch_shown", batch, lambda: _shown(batch)),
        hide_index=True,
        placeholder="",
        alt="Every record, the easiest fix first",
        column_config={
            "row": column.NumberColumn("Row", width=60),
            "changes": column.TextColumn("What to change, easiest first", width="large"),
            "cost": column.NumberColumn("Cost", format="%.2f", width=60),
            "probability_before": chance("Before"),
            "probability_after": chance("After"),
            "predicted_before": "Before",
            "predicted_after": "After",
            "status": "Status",
        },
    )
    synthetic = bundle.is_synthetic
    files = {
        "CSV": ("csv", lambda: to_csv_file(report.marked(batch.table(), synthetic))),
        "Excel": ("xlsx", lambda: report.workbook(batch, bundle)),
        "Report": (
            "html",
            lambda: report.html_report(batch, bundle),
        ),
    }
    with st.container(horizontal=True):
        for label, (ending, make) in files.items():
            st.download_button(
                label, make, f"answers.{ending}", on_click="ignore", icon=":material/download:"
            )


def _shown(batch: Batch) -> pd.DataFrame:
    summary = batch.summary()
    measure = "probability" if "probability_before" in summary else "predicted"
    shift = summary.filter(like=measure)
    is_number = measure == "probability" or isinstance(batch.target, tuple)
    shift = shift.astype(float).round(3) if is_number else shift.astype("str")
    status = summary["status"].map(report.status_words(batch.question))
    return pd.concat([summary[["row", "changes", "cost"]], shift, status], axis=1)
