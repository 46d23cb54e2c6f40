"""Measures one record for the talk's figures: its ε-transformations, and the exact answer."""

from dataclasses import replace
from typing import Any

import pandas as pd

from cfx_core.experiments.published import COVERAGE
from cfx_core.jobs import Progress
from cfx_core.status import Status
from cfx_core.tabular import (
    TALK_COSTS,
    Question,
    TabularExplainer,
    working_candidates,
)

EPSILONS = list(COVERAGE)
# The exact search can minimise only the feature rate and the Euclidean distance. Each other cost
# is measured on the answer for whichever of those two it resembles more.
_EXACT_COSTS = dict.fromkeys(TALK_COSTS, "l2") | {"feature_rate": "count", "jaccard": "count"}


def measure_record(
    explainer: TabularExplainer, record: pd.Series, question: Question, progress: Progress
) -> list[dict[str, Any]]:
    """Measure feature tweaking at each ε, and the exact search, on one record.

    Args:
        explainer: The model.
        record: A record that lacks the wanted outcome.
        question: The wanted outcome and the rules.
        progress: Called with the share done and a description.

    Returns:
        A row for each ε and one for the exact search: whether it flips the record, and the least of
        each cost.
    """
    rows = []
    for epsilon in EPSILONS:
        asked = replace(question, epsilon=epsilon)
        count, least = working_candidates(explainer, record, asked, progress)
        rows.append(
            {"method": "epsilon", "epsilon": epsilon, "covered": count > 0, "tweaks": count} | least
        )
    return [*rows, {"method": "exact"} | _exact(explainer, record, question, progress)]


def _exact(
    explainer: TabularExplainer, record: pd.Series, question: Question, progress: Progress
) -> dict[str, Any]:
    results = {
        cost: explainer.ask(record, replace(question, cost=cost), progress)
        for cost in dict.fromkeys(_EXACT_COSTS.values())
    }
    answers = {cost: result.tweaks[0].record for cost, result in results.items() if result.tweaks}
    statuses = {result.status for result in results.values()}
    row: dict[str, Any] = {
        "covered": bool(answers),
        "proven": statuses <= {Status.OPTIMAL, Status.IMPOSSIBLE},
    }
    if not answers:
        return row
    for name in TALK_COSTS:
        answer = answers.get(_EXACT_COSTS[name], next(iter(answers.values())))
        row[name] = explainer.cost(record, answer, replace(question, cost=name))
    return row
