"""Every candidate of the talk's method, for the lessons and the experiments.

`method="epsilon"` itself stops at the cheapest that works.
"""

from bisect import bisect_left
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from cfx_core.jobs import Progress, no_progress
from cfx_core.tabular.attempt import Attempt
from cfx_core.tabular.data.space import Record
from cfx_core.tabular.explainer import TabularExplainer
from cfx_core.tabular.methods.epsilon.candidates import CELLS_AT_ONCE, Candidates, candidates
from cfx_core.tabular.methods.epsilon.method import FeatureTweaking
from cfx_core.tabular.methods.exact.problem import Options
from cfx_core.tabular.question.costs import ADDITIVE_COSTS, TALK_COSTS
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.results import Result
from cfx_core.tabular.verify import meet_goal


def candidate_table(explainer: TabularExplainer, result: Result) -> pd.DataFrame:
    """The candidates behind a result of the talk's method, on a table of numbers.

    Returns:
        By path: the candidate's values, its `tree`, whether it `flips`, and the talk's five costs.
    """
    found = all_candidates(explainer, result.record, result.question)
    assert found is not None, "the rules leave no value open"
    rows = found.rows(np.arange(len(found.paths)))
    paths = _method(explainer).positive_paths(result.target, indexed=False).paths
    return pd.DataFrame(rows, found.paths, [each.name for each in explainer.features]).assign(
        tree=paths.tree(found.paths),
        flips=found.question.scores.passes(rows),
        **{name: found.costs(name) for name in TALK_COSTS},
    )


def paths_looked_up(explainer: TabularExplainer, result: Result) -> np.ndarray:
    """The paths whose boxes the R-tree finds nearer than the answer. No other can beat it."""
    method = _method(explainer)
    positive = method.positive_paths(result.target, indexed=True)
    if positive.index is None or not result.tweaks:
        return positive.all
    nearest = partial(positive.index.nearest, method.predictor.encode(result.record))
    counts, cost = range(len(positive.all) + 1), result.tweaks[0].cost
    first_too_far = bisect_left(counts, cost, lo=1, key=lambda count: nearest(count)[1])
    return nearest(max(first_too_far - 1, 1))[0]


def working_candidates(
    explainer: TabularExplainer, record: Record, question: Question, progress: Progress
) -> tuple[int, dict[str, float]]:
    """How many different candidates flip the model, and their least value of each talk's cost."""
    if (found := all_candidates(explainer, record, question)) is None:
        return 0, {}
    bounds, scores = found.question.bounds, found.question.scores
    home = bounds.space.follow(bounds.record, found.home[None])

    def working(rows: np.ndarray) -> np.ndarray:
        progress(0.0, "")
        rows = rows[bounds.allows(rows)]
        return rows[scores.passes(rows, home[0])]

    every = np.arange(len(found.paths))
    pieces = np.array_split(every, 1 + every.size * home.size // CELLS_AT_ONCE)
    passed = [working(home), *(working(found.rows(piece)) for piece in pieces if len(piece))]
    rows = pd.DataFrame(np.vstack(passed)).drop_duplicates().to_numpy()
    while len(rows):
        costs = {name: cost(bounds, rows) for name, cost in TALK_COSTS.items()}
        cheapest = np.unique([each.argmin() for each in costs.values()])
        is_met = meet_goal(_method(explainer).predictor, rows[cheapest], found.question.goal)
        if is_met.all():
            return len(rows), {name: each.min() for name, each in costs.items()}
        rows = np.delete(rows, cheapest[~is_met], axis=0)
    return 0, {}


def all_candidates(
    explainer: TabularExplainer, record: Record, question: Question
) -> Candidates | None:
    """With no time limit. None if the rules leave some feature no value at all."""
    method = _method(explainer)
    encoded = Attempt(method, record, replace(question, method=method.name), no_progress).encoded()
    positive = method.positive_paths(encoded.target, indexed=False)
    options = Options(positive.paths.forest, encoded.bounds, ADDITIVE_COSTS["l1"])
    return candidates(encoded, options, positive, positive.all) if options.exist else None


def _method(explainer: TabularExplainer) -> FeatureTweaking:
    method = explainer.method_for(Question(method=FeatureTweaking.name))
    assert isinstance(method, FeatureTweaking)
    return method
