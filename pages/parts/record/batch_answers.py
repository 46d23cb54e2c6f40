"""A batch's answers on the page: the counts, the table, the groups and the files."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd
import streamlit as st

from cfx_core.export import to_csv_file
from cfx_core.tabular import Batch, Bundle, GroupComparison, Result, compare_groups, report, wording
from cfx_core.text import counted
from cfx_core.workers import here_if_quick
from pages.parts.controls import Choice
from pages.parts.jobs import job_result
from pages.parts.memory import remembered
from pages.parts.record.charts import draw_recurring
from pages.parts.record.refits import await_refits, has_refits
from pages.parts.text import input_errors, plain


def draw_batch_answers(bundle: Bundle, batch: Batch, scope: str) -> None:
    """Draw all that there is to say of `batch`. `scope` is that of the page's controls."""
    st.markdown(f"Aim: the model predicts {plain(wording.aim(batch.question, bundle.outcome))}.")
    with st.container(horizontal=True):
        words = report.status_words(batch.question)
        for status, count in batch.counts().most_common():
            st.metric(words[status], f"{count:,}", border=True)
    if late := sum(isinstance(each, Result) and each.timed_out for each in batch.results):
        st.caption(
            f":material/timer: The time limit ended the search for {counted(late, 'record')}, so "
            "running the batch again may give different answers."
        )
    if not (recurring := remembered("record_recurring", batch, batch.recurring)).empty:
        draw_recurring(recurring)
    shown = batch
    with st.container():
        if not recurring.empty:
            shown = _with_holds(batch)
    in_words, summary = remembered(
        "record_batch_shown", shown, lambda: (report.answers_in_words(shown), shown.summary())
    )
    _draw_table(in_words, summary)
    groups = None
    with st.container(), input_errors():
        groups = _draw_groups(batch, scope)
    with st.container(horizontal=True):
        _offer("CSV", "csv", lambda: to_csv_file(report.marked(shown.table(), bundle.is_synthetic)))
        _offer("Excel", "xlsx", lambda: report.workbook(shown, bundle, groups=groups))
        _offer("Report", "html", lambda: report.html_report(shown, bundle, groups=groups))


def draw_earlier_answers(in_words: pd.DataFrame, summary: pd.DataFrame) -> None:
    """Draw what remains of a batch whose model has been replaced: its table, and that as CSV."""
    _draw_table(in_words, summary)
    _offer("CSV", "csv", lambda: to_csv_file(summary))


def _draw_table(in_words: pd.DataFrame, summary: pd.DataFrame) -> None:
    """Figures are drawn as numbers, since in words 100% would sort before 20%."""
    number_column = st.column_config.NumberColumn
    table = in_words.assign(Cost=summary["cost"])
    looks = {
        "What to change": st.column_config.TextColumn(width="large"),
        "Cost": number_column(format="%.2f"),
    }
    for heading in ("Before", "After"):
        predicted = summary.get(f"predicted_{heading.lower()}", pd.Series()).infer_objects()
        if f"probability_{heading.lower()}" in summary:
            # From the words, whose decimals show which side of 50% it is on.
            table[heading] = pd.to_numeric(in_words[heading].str.removesuffix("%"))
            looks[heading] = number_column(format="%g%%")
        elif predicted.dtype == float:
            table[heading] = predicted
            looks[heading] = number_column(format="localized")
    if "holds" in summary:
        counts = in_words["Holds in"].str.split(" of ", expand=True)
        table["Holds in"] = pd.to_numeric(counts[0])
        looks["Holds in"] = number_column(
            format=f"%d of {counts[1].dropna().iloc[0]}",
            help="Retrained models that accept it too.",
        )
    st.dataframe(
        table,
        hide_index=True,
        placeholder="",
        alt="Every record, the easiest fix first",
        column_config=looks,
    )


def _offer(label: str, ending: str, make: Callable[[], bytes]) -> None:
    st.download_button(
        label, make, f"answers.{ending}", on_click="ignore", icon=":material/download:"
    )


def _with_holds(batch: Batch) -> Batch:
    """`batch` with its holds counts, once they are there."""
    await_refits(batch.explainer, "record_batch_refits")
    if not has_refits(batch.explainer):
        return batch
    # Only the counts come back, since a worker would copy the whole model with a batch.
    work = here_if_quick(batch.count_holds)
    counts = job_result("record_batch_holds", batch, work, is_quiet=True)
    if counts is None:
        return batch
    return remembered("record_batch_held", batch, lambda: replace(batch, holds=counts))


def _draw_groups(batch: Batch, scope: str) -> GroupComparison | None:
    features = sorted(batch.explainer.features, key=lambda feature: not feature.is_personal)
    labels = {feature.name: feature.label for feature in features}
    used = {batch.names.id_column, *(column for each in features for column in each.columns)}
    labels |= {name: str(name) for name in batch.records if name not in used}
    by = Choice("record", "group_by", labels, None, scope=scope).draw(
        st.selectbox,
        "Is it fair? Compare groups by",
        index=None,
        format_func=labels.__getitem__,
        placeholder="Choose a column",
        width=320,
    )
    if by is None:
        return None
    groups = remembered("record_groups", (batch, by), lambda: compare_groups(batch, by))
    st.markdown(f"**{plain(groups.sentence)}**")
    st.dataframe(groups.in_words(), hide_index=True, alt="Who has a way, group by group")
    return groups
