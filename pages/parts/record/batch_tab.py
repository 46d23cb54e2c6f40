"""The Batch tab: a whole file of records under the page's rules."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from cfx_core.export import to_csv_file
from cfx_core.jobs import Progress
from cfx_core.projects.codecs import as_data
from cfx_core.status import Status
from cfx_core.study.population import Population
from cfx_core.tabular import (
    Batch,
    Bundle,
    Change,
    Prediction,
    Question,
    Result,
    Rules,
    Tweak,
    explain_batch,
    report,
    wording,
)
from cfx_core.text import counted
from cfx_core.workers import in_worker
from pages.parts.batch_for_study import start_from_batch
from pages.parts.controls import fingerprint
from pages.parts.jobs import ready_a_worker, started_job
from pages.parts.projects import keep_work
from pages.parts.record.charts import draw_recurring
from pages.parts.record.inputs import upload_records
from pages.parts.record.settings import Settings
from pages.parts.text import plain
from pages.parts.uploads import uploaded

_FILE, _SAMPLE_ROWS = "record_batch", 200
_ANSWERS = as_data(Result, Status, Tweak, Change, Prediction, Question, Rules)


def draw_batch(settings: Settings, bundle: Bundle, question: Question) -> None:
    """Draw the tab: the file of records, the button that starts the batch, and its answers."""
    ready_a_worker("cfx_core.tabular.batch")
    source = settings.source
    for_file, for_start = st.columns(2)
    with for_file:
        given = upload_records(source, "A file of records", _FILE)
    records = bundle.table.head(_SAMPLE_ROWS) if given is None else given
    file = uploaded(_FILE)
    model = fingerprint(repr((source.model_id, bundle.schema)))
    inputs = (model, repr(question), file and file.id)
    with for_start:
        wanted = wording.outcome_words(question.target, bundle.outcome)
        st.markdown(
            f"Find the smallest change to {plain(wanted)} for each record, under your rules."
        )
        which = f"the first {len(records)} rows of the data" if given is None else "the file"
        start = st.button(f"Explain {which}", type="primary", icon=":material/play_arrow:")
    if start:
        keep_work("record", f"A batch of {counted(len(records), 'record')}")
    explain = partial(explain_batch, bundle.explainer, records, n_jobs=1, **vars(question))
    is_synthetic = bundle.is_synthetic

    def work(progress: Progress) -> dict[str, Any]:
        batch = explain(progress=progress)
        # Not its explainer, which is kept with the model. The summary can be read without it.
        parts = {"records": batch.records, "results": batch.results, "question": batch.question}
        summary = batch.summary()
        return {"model": model, "batch": parts, "summary": summary, "is_synthetic": is_synthetic}

    # A batch goes on, and stays, while the visitor changes other things.
    slot = f"record_batch_of_{source.name if source.is_example else 'own'}"
    if (run := started_job(slot, inputs, in_worker(work), keep=_ANSWERS, start=start)) is None:
        return
    if not run.is_current:
        st.warning(
            "These answers are for an earlier model, file or set of rules.",
            icon=":material/history:",
        )
    summary, parts = run.result["summary"], run.result["batch"]
    if run.result["model"] == model:
        batch = Batch(bundle.explainer, **parts)
        _draw_results(bundle.with_rules(batch.question.rules), batch, summary)
    else:
        _draw_table(summary, parts["question"])
        _offer(
            "CSV", "csv", lambda: to_csv_file(report.marked(summary, run.result["is_synthetic"]))
        )


def _draw_results(bundle: Bundle, batch: Batch, summary: pd.DataFrame) -> None:
    with st.container(horizontal=True):
        for status, count in batch.counts().most_common():
            st.metric(report.status_words(batch.question)[status], f"{count:,}", border=True)
    if not (recurring := batch.recurring()).empty:
        draw_recurring(recurring)
    _draw_table(summary, batch.question)
    with st.container(horizontal=True):
        _offer("CSV", "csv", lambda: to_csv_file(report.marked(batch.table(), bundle.is_synthetic)))
        _offer("Excel", "xlsx", lambda: report.workbook(batch, bundle))
        _offer("Report", "html", lambda: report.html_report(batch, bundle))
    if recurring.size and st.button(
        "Make a study of this batch",
        icon=":material/groups:",
        help="Have a team rate these suggestions.",
    ):
        start_from_batch(Population(bundle, batch.records, replace(batch.question, method=None)))


def _offer(label: str, ending: str, make: Callable[[], bytes | str]) -> None:
    st.download_button(
        label, make, f"answers.{ending}", on_click="ignore", icon=":material/download:"
    )


def _draw_table(summary: pd.DataFrame, question: Question) -> None:
    column = st.column_config
    chance = partial(column.NumberColumn, format="percent", width="small")
    st.dataframe(
        _shown(summary, question),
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


def _shown(summary: pd.DataFrame, question: Question) -> pd.DataFrame:
    measure = "probability" if "probability_before" in summary else "predicted"
    shift = summary.filter(like=measure)
    is_number = measure == "probability" or isinstance(question.target, tuple)
    shift = shift.astype(float).round(3) if is_number else shift.astype("str")
    status = summary["status"].map(report.status_words(question))
    return pd.concat([summary[["row", "changes", "cost"]], shift, status], axis=1)
