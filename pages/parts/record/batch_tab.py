"""The Batch tab: a whole file of records under the page's rules."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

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
from pages.parts.memory import remembered
from pages.parts.projects import keep_work
from pages.parts.record.batch_answers import draw_batch_answers, draw_earlier_answers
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
        wanted = wording.aim(question, bundle.outcome)
        change = "sturdy change" if question.sturdy else "change"
        st.markdown(
            f"Find the smallest {change} to {plain(wanted)} for each record, under your rules."
        )
        rows = counted(len(records), "row")
        which = f"the first {rows} of the data" if given is None else "the file"
        start = st.button(f"Explain {which}", type="primary", icon=":material/play_arrow:")
    if start:
        keep_work("record", f"A batch of {counted(len(records), 'record')}")
    explain = partial(explain_batch, bundle.explainer, records, n_jobs=1, **vars(question))
    is_synthetic = bundle.is_synthetic

    def work(progress: Progress) -> dict[str, Any]:
        batch = explain(progress=progress)
        # Not its explainer, which is kept with the model. The summary can be read without it.
        parts = {"records": batch.records, "results": batch.results, "question": batch.question}
        summary, in_words = (
            report.marked(batch.summary(), is_synthetic),
            report.answers_in_words(batch),
        )
        return {"model": model, "batch": parts, "summary": summary, "in_words": in_words}

    # A batch goes on, and stays, while the visitor changes other things.
    slot = f"record_batch_of_{source.name if source.is_example else 'own'}"
    if (run := started_job(slot, inputs, in_worker(work), keep=_ANSWERS, start=start)) is None:
        return
    if not run.is_current:
        st.warning(
            "These answers are for an earlier model, file or set of rules.",
            icon=":material/history:",
        )
    if run.result["model"] != model:
        draw_earlier_answers(run.result["in_words"], run.result["summary"])
        return
    parts = run.result["batch"]
    batch = remembered(
        "record_batch",
        (bundle.explainer, id(parts["results"])),
        lambda: Batch(bundle.explainer, **parts),
    )
    draw_batch_answers(bundle, batch, source.name)
    if any(isinstance(each, Result) and each.tweaks for each in batch.results) and st.button(
        "Make a study of this batch",
        icon=":material/groups:",
        help="Have a team rate these suggestions.",
    ):
        asked = replace(batch.question, method=None)
        start_from_batch(Population(bundle.with_rules(asked.rules), batch.records, asked))
