"""One record's part in the talk's figures: all its ε-transformations, and the exact answer."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.experiments.published import COVERAGE
from cfx_core.jobs import Progress
from cfx_core.status import Status
from cfx_core.tabular.explainer import TabularExplainer
from cfx_core.tabular.methods.epsilon.survey import all_candidates
from cfx_core.tabular.methods.exact.problem import Options
from cfx_core.tabular.models.predictor import Knowledge
from cfx_core.tabular.question.bounds import Limits
from cfx_core.tabular.question.costs import ADDITIVE_COSTS, TALK_COSTS
from cfx_core.tabular.question.question import Question

EPSILONS = list(COVERAGE)
# The exact search minimises the feature rate and the Euclidean distance. Under each other cost,
# the more alike of those two answers is measured.
_EXACT_COSTS = dict.fromkeys(TALK_COSTS, "l2") | {"feature_rate": "count", "jaccard": "count"}
_CELLS_AT_ONCE = 250_000
_NONE: dict[str, Any] = {"covered": False, "tweaks": 0}


def measure_record(
    explainer: TabularExplainer, record: pd.Series, question: Question, progress: Progress
) -> list[dict[str, Any]]:
    """A row for each ε and one for the exact search, with the least of each cost."""
    known, rows = explainer.knowledge, []
    limits = Limits(known.space, question.rules, known.encode(record))
    rules_can_hold = Options(known.copy.forest, limits, ADDITIVE_COSTS["l1"]).exist
    for epsilon in EPSILONS:
        asked = replace(question, epsilon=epsilon)
        found = _transformations(known, record, asked, progress) if rules_can_hold else _NONE
        rows.append({"method": "epsilon", "epsilon": epsilon} | found)
    return [*rows, {"method": "exact"} | _exact(explainer, record, question, limits, progress)]


def _transformations(
    known: Knowledge, record: pd.Series, question: Question, progress: Progress
) -> dict[str, Any]:
    """`method="epsilon"` stops at the cheapest candidate that works. This checks them all."""
    found = all_candidates(known, record, question)
    task, limits = found.task, found.task.limits
    every = np.arange(len(found.starts) - 1)
    home = limits.space.follow(limits.record, found.home[None])

    def working(rows: np.ndarray) -> np.ndarray:
        progress(0.0, "")
        rows = rows[limits.allows(rows)]
        return rows[task.scores.shortfall(rows, home[0]) == 0]

    pieces = np.array_split(every, 1 + every.size * home.size // _CELLS_AT_ONCE)
    passed = [working(home), *(working(found.rows(piece)) for piece in pieces if len(piece))]
    tweaks = pd.DataFrame(np.vstack(passed)).drop_duplicates().to_numpy()
    while len(tweaks):
        costs = {name: cost(limits, tweaks) for name, cost in TALK_COSTS.items()}
        best = np.unique([each.argmin() for each in costs.values()])
        # As with every answer, the model itself has the last word on those that are reported.
        is_met = np.array([task.goal.met_by(each) for each in known.predict(tweaks[best])])
        if is_met.all():
            least = {name: each.min() for name, each in costs.items()}
            return {"covered": True, "tweaks": len(tweaks)} | least
        tweaks = np.delete(tweaks, best[~is_met], axis=0)
    return _NONE


def _exact(
    explainer: TabularExplainer,
    record: pd.Series,
    question: Question,
    limits: Limits,
    progress: Progress,
) -> dict[str, Any]:
    known, results = explainer.knowledge, {}
    for cost in dict.fromkeys(_EXACT_COSTS.values()):
        progress(0.0, "")
        results[cost] = explainer.ask(record, replace(question, cost=cost))
    answers = {
        cost: known.encode(result.tweaks[0].record)[None]
        for cost, result in results.items()
        if result.tweaks
    }
    statuses = {result.status for result in results.values()}
    row = {"covered": bool(answers), "proven": statuses <= {Status.OPTIMAL, Status.IMPOSSIBLE}}
    for name, measure in TALK_COSTS.items() if answers else ():
        answer = answers.get(_EXACT_COSTS[name], next(iter(answers.values())))
        row[name] = measure(limits, answer)[0]
    return row
