"""A batch as files to send on: a workbook, and one HTML page that needs nothing else."""

from collections.abc import Hashable
from pathlib import Path

import pandas as pd
from jinja2 import Template

from cfx_core.export import to_excel
from cfx_core.status import Status
from cfx_core.tabular.batch import BAD_ROW, Batch
from cfx_core.tabular.reporting.wording import outcome_words
from cfx_core.text import percent

STATUS_WORDS = {
    **{str(status): status.in_words for status in Status},
    "optimal": "Fix found, proven smallest",
    "best_found": "Fix found, not proven smallest",
    "alternative": "An alternative",
    BAD_ROW: "This row cannot be read",
}
_SYNTHETIC = "The model learnt from synthetic data."


def marked(table: pd.DataFrame, is_synthetic: bool) -> pd.DataFrame:
    return table.assign(cfx_note=_SYNTHETIC) if is_synthetic else table


def workbook(batch: Batch, table: pd.DataFrame | None = None) -> bytes:
    """An Excel file of `table` (by default the batch's own), and of the features that recur."""
    recurring = batch.recurring().rename_axis("feature").reset_index(name="records")
    answers = batch.table() if table is None else table
    return to_excel({"Answers": answers, "Recurring features": recurring})


def html_report(
    batch: Batch, outcome: Hashable | None = None, *, is_synthetic: bool = False
) -> bytes:
    page = Template(Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True)
    return page.render(
        wanted=outcome_words(batch.target, outcome),
        note=_SYNTHETIC if is_synthetic else "",
        counts=batch.counts(),
        recurring=batch.recurring(),
        rows=batch.summary().astype(object).fillna("").to_dict("records"),
        status_words=STATUS_WORDS,
        percent=percent,
        outcome_words=outcome_words,
    ).encode()
