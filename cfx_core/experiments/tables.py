"""The talk's table experiments, on any model with its table."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.errors import InputError
from cfx_core.experiments.report import Report, versions
from cfx_core.experiments.sampling import SEED, sample
from cfx_core.experiments.tweaking import EPSILONS, measure_record
from cfx_core.jobs import Progress, no_progress, part_of
from cfx_core.tabular import (
    TALK_COSTS,
    Bundle,
    Question,
    compare_models,
    starting_range,
    usual_target,
    wording,
)

_MOST_ROWS_TO_LOOK_AT = 5000
_RECORDS_SHARE = 0.6  # of the progress bar


def run_table(
    bundle: Bundle, *, most_records: int | None = None, progress: Progress = no_progress
) -> Report:
    """Tweak the records that lack the wanted outcome, by feature tweaking and exactly.

    Args:
        bundle: A tree model, with its table, wanted outcome and rules.
        most_records: How many records to sample. By default, all.
        progress: Called with the share done and a description.

    Returns:
        A report with the table "records", its summaries "coverage" and "costs", and "models" if
        there are enough outcomes to compare models on.
    """
    require_trees(bundle)
    target = usual_target(bundle)
    if target is None:  # an experiment advises nobody, so any outcome will do; the report names it
        classes = bundle.explainer.classes
        target = classes[-1] if classes else starting_range(bundle)
    looked_at = sample(range(len(bundle.table)), _MOST_ROWS_TO_LOOK_AT)
    lacking = _lacking(bundle, target, looked_at)
    chosen, question = sample(lacking, most_records), Question(target, rules=bundle.rules)
    settings = {
        "synthetic data": bundle.is_synthetic,
        "rows": len(bundle.table),
        "features": len(bundle.explainer.features),
        "checksum of the features": checksum(bundle.features),
        "model": bundle.in_words,
        "wanted": wording.outcome_words(target, bundle.outcome),
        "rows looked at": len(looked_at),
        "rows that lack it": len(lacking),
        "explained": len(chosen),
        "seed": SEED,
        "rules": {name: rule for name, rule in asdict(bundle.rules).items() if rule or rule == 0},
        "epsilons": EPSILONS,
        "exact time limit": question.time_limit,
        "score": "AUC" if bundle.explainer.classes else "R²",
        "versions": versions("scikit-learn"),
    }
    records = _measure(bundle, chosen, question, part_of(progress, 0, _RECORDS_SHARE))
    tables = {"coverage": _coverage(records), "costs": _costs(records), "records": records}
    try:
        tables["models"] = compare_models(bundle, part_of(progress, _RECORDS_SHARE, 1))
    except InputError as error:
        settings["models not compared"] = str(error)
    return Report(settings, tables)


def require_trees(bundle: Bundle, remedy: str = "") -> None:
    """Refuse a `bundle` whose model has no trees. `remedy` ends the message."""
    if "epsilon" not in bundle.explainer.methods:
        need = "Feature tweaking needs a decision tree, a forest or boosted trees."
        raise InputError(f"{need} {remedy}".strip())


def checksum(features: pd.DataFrame) -> str:
    """A hash of `features`, which shows whether a stored report was made from them."""
    return f"{pd.util.hash_pandas_object(features).sum():x}"


def _lacking(bundle: Bundle, target: Any, rows: list[int]) -> list[int]:
    lacking = [rows[at] for at in bundle.explainer.rows_lacking(bundle.table.iloc[rows], target)]
    if not lacking:
        wanted = wording.outcome_words(target, bundle.outcome)
        raise InputError(f"The model predicts {wanted} for every row, so there is none to tweak.")
    return lacking


def _measure(
    bundle: Bundle, chosen: list[int], question: Question, progress: Progress
) -> pd.DataFrame:
    rows = []
    for done, at in enumerate(chosen):

        def report(share: float, doing: str, done: int = done) -> None:
            progress(done / len(chosen), f"Tweaking record {done + 1:,} of {len(chosen):,}")

        record = bundle.explainer.as_record(bundle.table.iloc[[at]])
        measured = measure_record(bundle.explainer, record, question, report)
        rows += [{"row": at + 1} | each for each in measured]
    columns = ["row", "method", "epsilon", "covered", "tweaks", "proven", *TALK_COSTS]
    return pd.DataFrame(rows, columns=columns).astype({"tweaks": "Int64", "proven": "boolean"})


def _coverage(records: pd.DataFrame) -> pd.DataFrame:
    groups = records.astype({"tweaks": float, "proven": float}).groupby(
        ["method", "epsilon"], dropna=False
    )
    return groups.agg(
        records=("row", "size"),
        coverage=("covered", "mean"),
        median_tweaks=("tweaks", "median"),
        proven=("proven", "mean"),
    ).reset_index()


def _costs(records: pd.DataFrame) -> pd.DataFrame:
    """For each ε, both methods' mean least cost over the records that both can flip."""
    covered = records[records["covered"]].set_index("row")
    exact = covered[covered["method"] == "exact"]
    rows = []
    for epsilon in EPSILONS:
        talks = covered[covered["epsilon"] == epsilon]
        both = np.intersect1d(talks.index, exact.index)
        rows += [
            (cost, epsilon, len(both), talks[cost][both].mean(), exact[cost][both].mean())
            for cost in TALK_COSTS
        ]
    return pd.DataFrame(rows, columns=["cost", "epsilon", "records", "feature tweaking", "exact"])
