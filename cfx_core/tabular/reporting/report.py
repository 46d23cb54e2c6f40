"""Files to hand over: a batch's workbook and report, and one record's printable page."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from cfx_core.documents import render
from cfx_core.errors import InputError
from cfx_core.export import to_excel
from cfx_core.status import Status
from cfx_core.tabular.batch import BAD_ROW, Batch, Details
from cfx_core.tabular.fairness import GroupComparison, deciding_traits, traits_in_words
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.reporting import wording
from cfx_core.tabular.reporting.terms import SYNTHETIC, terms
from cfx_core.tabular.results import Result
from cfx_core.tabular.robustness.refits import Holds
from cfx_core.tabular.training.bundle import Bundle
from cfx_core.text import capital, percent

_TEMPLATES = Path(__file__).parent


def status_words(question: Question) -> dict[str, str]:
    """Each status of a batch's rows -> the same in plain words."""
    fix = "Sturdy fix" if question.sturdy else "Fix"
    return {
        **{str(status): wording.status_words(status, question) for status in Status},
        "optimal": f"{fix} found, proven smallest",
        "best_found": f"{fix} found, not proven smallest",
        "alternative": "An alternative",
        BAD_ROW: "This row cannot be read",
    }


def marked(table: pd.DataFrame, is_synthetic: bool) -> pd.DataFrame:
    """`table`, with a column that says so if the model learnt from synthetic data."""
    return table.assign(cfx_note=SYNTHETIC) if is_synthetic else table


def answers_in_words(batch: Batch) -> pd.DataFrame:
    """The batch's summary for people to read, as the page and the report show it."""
    summary = batch.summary()

    def shown(column: str, show: Callable[[Any], str] = str) -> list[str]:
        return ["" if pd.isna(cell) else show(cell) for cell in summary[column]]

    columns = {
        "What to change": shown("changes"),
        "Cost": shown("cost", "{:.2f}".format),
    }
    for when in ("before", "after"):
        if f"probability_{when}" in summary:
            columns[capital(when)] = shown(f"probability_{when}", percent)
        elif f"predicted_{when}" in summary:
            columns[capital(when)] = shown(f"predicted_{when}", wording.outcome_words)
    if "holds" in summary:
        columns["Holds in"] = shown("holds")
    columns["Status"] = shown("status", status_words(batch.question).__getitem__)
    if "far_outside" in summary:
        columns["Far outside the training data"] = shown("far_outside")
    table, names = pd.DataFrame(columns), batch.names
    heading = "Row" if names.id_column is None else str(names.id_column)
    own = [names.values[row - 1] for row in summary["row"]]
    table.insert(0, f"{heading} (id)" if heading in table else heading, own)
    return table


def workbook(
    batch: Batch,
    bundle: Bundle | None = None,
    *,
    groups: GroupComparison | None = None,
    details: Details | None = None,
) -> bytes:
    """Write a batch as an Excel file, in which the changed cells are marked.

    Args:
        batch: The answers.
        bundle: The model's, if it has one. It names the outcome, and says how good the model is.
        groups: From `compare_groups`, for a sheet of its own.
        details: Further columns, as for `Batch.table`.

    Returns:
        The file: the answers, what was asked, and the features that recur.
    """
    table = batch.table(details)
    # The summary's columns may have been renamed, to keep clear of the records' own.
    position, status = table.columns[:2]
    file_row = next(name for name in table if str(name).endswith("file_row"))
    table[status] = table[status].map(status_words(batch.question))
    name = file_row if batch.names.id_column is None else batch.names.id_column
    table = table[[name, *table.columns.drop([name, position])]]
    asked = _batch_terms(batch, bundle)
    asked.append(("Marked cells", "In Answers, a shaded cell in bold holds a changed value."))
    sheets = {
        "Answers": marked(table, bundle is not None and bundle.is_synthetic),
        "What was asked": pd.DataFrame(asked, columns=["about", "what was asked"]),
        "Recurring features": batch.recurring().rename_axis("feature").reset_index(name="records"),
    }
    if groups is not None:
        sheets["Groups"] = groups.in_words()
    return to_excel(sheets, marked={"Answers": batch.changed_cells()})


def html_report(
    batch: Batch, bundle: Bundle | None = None, *, groups: GroupComparison | None = None
) -> bytes:
    """Write a batch as one HTML page that needs nothing else.

    Args:
        batch: The answers.
        bundle: The model's, if it has one. It names the outcome, and says how good the model is.
        groups: From `compare_groups`, for a section of its own.

    Returns:
        The file.
    """
    return render(
        _TEMPLATES / "report.html",
        aim=wording.aim(batch.question, bundle and bundle.outcome),
        counts=batch.counts(),
        status_words=status_words(batch.question),
        terms=_batch_terms(batch, bundle),
        groups=groups,
        recurring=batch.recurring(),
        answers=answers_in_words(batch),
    ).encode()


def printable_page(
    bundle: Bundle, result: Result, name: str = "One record", holds: Holds | None = None
) -> bytes:
    """Write one record's answer as an HTML page, with its aim, its rules and the model.

    Args:
        bundle: The model that gave `result`.
        result: Its best answer is shown.
        name: The record's, as the heading.
        holds: From `TabularExplainer.holds`, for that answer.

    Returns:
        The file.
    """
    explainer, best = bundle.explainer, next(iter(result.tweaks), None)
    notes = wording.notes(result, explainer.features)
    notes += [f"It {holds}."] if holds else []
    notes.append(traits_in_words(deciding_traits(explainer, result), bundle.outcome))
    return render(
        _TEMPLATES / "record.html",
        name=name,
        sentence=wording.sentence(result, bundle.outcome),
        notes=notes,
        table=wording.before_after(explainer.features, result, best),
        terms=terms(result.question, explainer, bundle),
        show=wording.show,
    ).encode()


def notebook_table(result: Result) -> str:
    """A result's sentence and its before/after table, as a piece of HTML."""
    return render(
        _TEMPLATES / "before_after.html",
        sentence=wording.sentence(result),
        notes=wording.notes(result),
        table=wording.before_after_cells(result),
        show=wording.show,
    )


def _batch_terms(batch: Batch, bundle: Bundle | None) -> list[tuple[str, str]]:
    if not isinstance(bundle, Bundle | None):
        raise InputError("After the batch comes the model's bundle, as from `cfx.train`, or None.")
    return terms(batch.question, batch.explainer, bundle)
