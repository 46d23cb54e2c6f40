"""Explains a whole table of records."""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from joblib.parallel import ThreadingBackend, get_active_backend

from cfx_core.errors import InputError
from cfx_core.jobs import Progress, no_progress
from cfx_core.status import Status
from cfx_core.tabular.data.frames import as_frame
from cfx_core.tabular.explainer import TabularExplainer
from cfx_core.tabular.methods.registry import METHODS
from cfx_core.tabular.question.aims import likely_wanted
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.reporting.names import RecordNames
from cfx_core.tabular.reporting.wording import all_advice, outlier_labels
from cfx_core.tabular.results import Result, Tweak
from cfx_core.tabular.robustness.refits import Holds
from cfx_core.text import capital

MOST_RECORDS = 100_000
_LARGEST_CHUNK = 128  # records that share one call of the model
_SECONDS_PER_CHUNK = 0.5  # progress is shown between chunks
_SECONDS_ALONE, _EASY_ROW = 0.1, 0.002  # a row that takes no longer spends most of it in Python
_HOLDS_CHUNK = 500
BAD_ROW = "bad_row"
_RANKS = [Status.OPTIMAL, Status.ALREADY_MET, Status.NOT_FOUND, Status.IMPOSSIBLE, BAD_ROW]

Details = Callable[[Result, Tweak], dict[str, Any]]
"""Further columns for an answer."""


@dataclass(frozen=True, eq=False)
class Batch:
    """The answers to one question for a table of records."""

    explainer: TabularExplainer = field(repr=False)
    records: pd.DataFrame
    results: list[Result | InputError]  # in the records' order
    question: Question  # with its target and method filled in
    holds: Sequence[Holds] = ()  # from `with_holds`: one for each answer, in the summary's order

    @property
    def target(self) -> Any:
        return self.question.target

    @cached_property
    def names(self) -> RecordNames:
        return RecordNames(self.records, self.explainer)

    def with_holds(self, progress: Progress = no_progress) -> "Batch":
        """The same batch, with how many retrained models accept each answer too.

        It waits for the explainer's `refit`.
        """
        return replace(self, holds=self.count_holds(progress))

    def count_holds(self, progress: Progress = no_progress) -> list[Holds]:
        """The counts alone of `with_holds`."""
        records = [tweak.record for *_, tweak in self._easiest_first() if tweak]
        counts: list[Holds] = []
        if records:
            self.explainer.refit(progress)
        for at in range(0, len(records), _HOLDS_CHUNK):
            progress(at / len(records), "Asking the retrained models")
            counts += self.explainer.holds(records[at : at + _HOLDS_CHUNK], self.target)
        return counts

    def summary(self, details: Details | None = None) -> pd.DataFrame:
        """A row for each answer, the easiest fix first, then the records that have none."""
        rows, holds = [], iter(self.holds)
        for at, result, tweak in self._easiest_first():
            row = _summary(at, result, tweak) | {"file_row": self.names.rows[at]}
            if tweak and self.holds:
                row["holds"] = "{} of {}".format(*next(holds))
            if isinstance(result, Result) and result.outliers:
                row["far_outside"] = outlier_labels(result, self.explainer.features)
            if details and tweak and isinstance(result, Result):
                row |= details(result, tweak)
            rows.append(row)
        # As objects, or a bad row's gaps would turn the classes 0 and 1 into floats.
        return pd.DataFrame(rows, dtype=object).astype({"row": int, "file_row": int, "cost": float})

    def table(self, details: Details | None = None) -> pd.DataFrame:
        """The summary, then each record with its changes made."""
        own = self.records.astype(object).to_numpy()
        cells = [
            (tweak or result).record.to_numpy(object) if isinstance(result, Result) else own[at]
            for at, result, tweak in self._easiest_first()
        ]
        records = pd.DataFrame(cells, columns=self.records.columns, dtype=object)
        summary = self.summary(details)
        while clashes := {name: f"cfx_{name}" for name in summary if name in records}:
            summary = summary.rename(columns=clashes)
        return pd.concat([summary, records.infer_objects()], axis=1)

    def changed_cells(self) -> list[tuple[int, Hashable]]:
        """(Position, column) of each cell of `table` that an answer has changed."""
        columns = {feature.name: feature.columns for feature in self.explainer.features}
        return [
            (position, column)
            for position, (_, result, tweak) in enumerate(self._easiest_first())
            if tweak and isinstance(result, Result)
            for change in tweak.changes
            for column in columns[change.feature]
            if tweak.record[column] != result.record[column]
        ]

    def recurring(self) -> pd.Series:
        """Feature label -> how many records' best answers change it, the commonest first."""
        answered = [each for each in self.results if isinstance(each, Result) and each.tweaks]
        labels = Counter(change.label for each in answered for change in each.tweaks[0].chosen)
        return pd.Series(dict(labels.most_common()), dtype=int)

    def counts(self) -> Counter[str]:
        return Counter(map(_status, self.results))

    def _easiest_first(self) -> list[tuple[int, Result | InputError, Tweak | None]]:
        def ease(at: int) -> tuple[int, float]:
            result = self.results[at]
            if isinstance(result, Result) and result.tweaks:
                return 0, result.tweaks[0].cost
            return _RANKS.index(_status(result)), 0.0

        order = sorted(range(len(self.results)), key=ease)
        return [
            (at, self.results[at], tweak)
            for at in order
            for tweak in getattr(self.results[at], "tweaks", None) or [None]
        ]


class BatchInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a batch. `batch` has the records that were done by then."""

    def __init__(self, batch: Batch) -> None:
        super().__init__()
        self.batch = batch


def _status(result: Result | InputError) -> str:
    return result.status if isinstance(result, Result) else BAD_ROW


def _summary(at: int, result: Result | InputError, tweak: Tweak | None) -> dict[str, Any]:
    row: dict[str, Any] = {"row": at + 1, "status": str(_status(result))}
    if isinstance(result, InputError):
        return row | {"changes": str(result), "cost": np.nan}
    if tweak is not None and tweak is not result.tweaks[0]:
        row["status"] = "alternative"
    row |= {"changes": capital(all_advice(tweak)) if tweak else "", "cost": tweak and tweak.cost}
    if METHODS[str(result.question.method)].is_learnt:
        row["found_by"] = tweak and ("search" if result.fell_back else result.question.method)
    for when, prediction in (
        ("before", result.prediction),
        ("after", (tweak or result).prediction),
    ):
        row[f"predicted_{when}"] = prediction.outcome
        if prediction.probabilities:
            row[f"probability_{when}"] = prediction.probabilities[result.target]
    return row


def explain_batch(
    explainer: TabularExplainer,
    records: pd.DataFrame,
    target: Any = None,
    *,
    n_jobs: int = -1,
    progress: Progress = no_progress,
    **settings: Any,
) -> Batch:
    """Explain every row of `records`, with the `settings` of `TabularExplainer.explain`.

    Args:
        explainer: For the model.
        records: A table with the model's columns; others are carried through.
        target: What all rows aim for. By default the class whose name is clearly the good one;
            where there is none, it must be given.
        n_jobs: The most cores to use. The work goes through joblib, so `joblib.parallel_config`
            can send it to a Dask cluster.
        progress: Called as rows are done.

    Returns:
        The batch, in which a bad row's result is its error.
    """
    records = as_frame([records] if isinstance(records, pd.Series) else records)
    if not 0 < len(records) <= MOST_RECORDS:
        raise InputError(f"A batch takes 1 to {MOST_RECORDS:,} records, not {len(records):,}.")
    records = explainer.matched(records)
    if target is None:
        target = likely_wanted(explainer.classes, explainer.outcome_name)
    # A fault in the question is one error, not one for each row.
    given = {name: value for name, value in settings.items() if value is not None}
    question = explainer.checked(Question(target, **{"rules": explainer.default_rules, **given}))
    explainer.method_for(question).prepare(question, progress)
    if question.sturdy:
        explainer.refit(progress)

    results: list[Result | InputError] = []
    # pandas and scikit-learn swap the process's warning filters, which threads can leave in a mess.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*adjusting the input task iterator")
        try:
            for answers in _answer_in_chunks(explainer, records, question, n_jobs, results):
                results += answers
                done = len(results)
                progress(done / len(records), f"Explained {done:,} of {len(records):,}")
        except KeyboardInterrupt:
            so_far = Batch(explainer, records.iloc[: len(results)], results, question)
            raise BatchInterrupted(so_far) from None
    return Batch(explainer, records, results, question)


def _answer_in_chunks(
    explainer: TabularExplainer, records: pd.DataFrame, question: Question, n_jobs: int, done: Sized
) -> Iterator[list[Result | InputError]]:
    """The answers to one chunk after another, which the caller adds to `done`."""
    chunks, started = _chunks(records, done), perf_counter()
    if _uses_threads():
        # Threads only get in each other's way while rows are easy, or have to call the model.
        reads_trees = explainer.method_for(question).reads_trees
        for chunk in chunks:
            yield _answer(explainer, chunk, question)
            if reads_trees and perf_counter() - started > _SECONDS_ALONE + _EASY_ROW * len(done):
                break
    tasks = (delayed(_answer)(explainer, chunk, question) for chunk in chunks)
    yield from Parallel(n_jobs, prefer="threads", return_as="generator")(tasks)


def _chunks(records: pd.DataFrame, done: Sized) -> Iterator[pd.DataFrame]:
    """`records` in parts, which grow as `done` shows how quickly they are answered."""
    started, at = perf_counter(), 0
    while at < len(records):
        in_time = _SECONDS_PER_CHUNK * len(done) / max(perf_counter() - started, 1e-3)
        # A few quick records say little of the rest, so the parts grow gradually.
        size = max(int(min(in_time, len(done), _LARGEST_CHUNK)), 1)
        yield records.iloc[at : at + size]
        at += size


def _uses_threads() -> bool:
    return isinstance(get_active_backend(prefer="threads")[0], ThreadingBackend)


def _answer(
    explainer: TabularExplainer, records: pd.DataFrame, question: Question
) -> list[Result | InputError]:
    # As objects, each cell keeps its own column's type, and the labels are far quicker to read.
    labels = records.columns.astype(object)
    rows = (
        pd.Series(cells, labels, object, name, copy=False)
        for name, cells in zip(records.index, records.to_numpy(object), strict=True)
    )
    return explainer.ask_each(rows, question)
