"""Follow-up questions about a result."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.jobs import Progress, no_progress, part_of
from cfx_core.status import Status
from cfx_core.tabular.data.space import Record
from cfx_core.tabular.explainer import TabularExplainer
from cfx_core.tabular.methods.base import Method, TreeMethod
from cfx_core.tabular.models.model import CallCount
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.goal import Goal
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.reporting.wording import all_advice
from cfx_core.tabular.results import Change, Result, Tweak
from cfx_core.tabular.verify import meet_goal

_LEVELS = (0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
_STEPS_TO_TRY = 300
_SHARES = np.append(np.geomspace(1e-4, 0.02, 25), np.linspace(0.03, 1, 98))  # of the way to a limit


def effort_curve(
    explainer: TabularExplainer,
    result: Result,
    probabilities: Sequence[float] = _LEVELS,
    *,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """The cost of the wanted class, then of each higher probability, as far as there are answers.

    Args:
        explainer: The one that gave `result`.
        result: Its question is asked again, with a quarter of its time limit for each point.
        probabilities: Those to aim for.
        progress: Called with the share done and a description. It may raise to stop the search.

    Returns:
        A row for each point: `probability`, `cost`, `changes` in words and `status`. Its
        `attrs["timed_out"]` says whether the clock ended any of the searches.
    """
    explainer.checked(replace(result.question, min_probability=1.0))  # needs probabilities
    question = replace(result.question, alternatives=1, time_limit=result.question.time_limit / 4)
    points: list[tuple[float, float, str, Status]] = []
    reached, timed_out = 0.0, False
    aims = [None, *sorted(probabilities)]  # None asks only for the class
    for done, aim in enumerate(aims):
        if aim is not None and aim <= reached:
            continue
        doing = f"Aiming for {aim:.0%}" if aim else ""
        part = part_of(progress, done / len(aims), (done + 1) / len(aims), doing)
        part(0.0, "Searching")
        answer = explainer.ask(result.record, replace(question, min_probability=aim), part)
        timed_out |= answer.timed_out
        if answer.status is Status.ALREADY_MET:
            reached = answer.prediction.probabilities[answer.target]
            points.append((reached, 0.0, "", answer.status))
        elif answer.tweaks:
            best = answer.tweaks[0]
            reached = best.prediction.probabilities[answer.target]
            points.append((reached, best.cost, all_advice(best), answer.status))
        else:
            break
    curve = pd.DataFrame(points, columns=["probability", "cost", "changes", "status"])
    curve.attrs["timed_out"] = timed_out
    return curve


def evaluate(explainer: TabularExplainer, result: Result, changed: Record) -> Tweak:
    """Try your own version of the result's record.

    Args:
        explainer: The one that gave `result`.
        result: It gives the record, and the cost to measure by.
        changed: The whole record with your changes. It need not keep the rules.

    Returns:
        Its changes, their cost, and the model's prediction.
    """
    return explainer.evaluate(result.record, changed, result.question)


def forbidden_changes(explainer: TabularExplainer, result: Result, tweak: Tweak) -> list[Change]:
    """Check your own version of a record against the rules.

    Args:
        explainer: The one that gave `result`.
        result: It gives the record and the rules.
        tweak: The version, from `evaluate`.

    Returns:
        Its changes to values that the rules do not allow.
    """
    space = explainer.method_for(Question()).predictor.space
    rules = replace(result.question.rules, round_values=False)  # a typed value may be any number
    bounds, row = Bounds(space, rules, space.encode(result.record)), space.encode(tweak.record)
    is_permitted = bounds.permits(row[None])[0]
    for (lower, higher, _), excess in zip(bounds.pairs, bounds.excess(row[None])[0], strict=True):
        is_permitted[[lower, higher]] &= excess == 0
    return [each for each in tweak.changes if not is_permitted[space.position(each.feature)]]


def working_values(
    explainer: TabularExplainer, result: Result, tweak: Tweak | None = None
) -> dict[Hashable, tuple[Any, ...]]:
    """For each change of `tweak` (the best by default), what else works with the others held.

    Args:
        explainer: The one that gave `result`.
        result: Its rules apply.
        tweak: One of its answers.

    Returns:
        For a number, (lowest, highest) of the unbroken run around its value. For a category, every
        one that works. Without trees to read, the run is one of sampled values.
    """
    if not result.tweaks:
        return {}
    tweak, question = tweak or result.tweaks[0], result.question
    method = explainer.method_for(Question())  # the default scores rows the fastest
    space, goal = method.predictor.space, Goal(question.target, question.min_probability)
    bounds = Bounds(space, question.rules, space.encode(result.record))
    scores, row = method.scores(goal, question.rules, CallCount()), space.encode(tweak.record)

    def with_values(at: int, values: np.ndarray) -> np.ndarray:
        return space.follow(
            bounds.record, np.where(np.arange(len(row)) == at, values[:, None], row)
        )

    found = {}
    for at in (space.position(change.feature) for change in tweak.chosen):
        values = _telling_values(method, bounds, at, row[at])
        rows = with_values(at, values)
        works = (bounds.allows(rows) & scores.passes(rows, row)) | (values == row[at])
        if space.is_category[at]:
            found[at] = values[works]
        else:
            runs = np.cumsum(~works)  # each value that fails starts a new run
            is_in_own_run = runs == runs[values == row[at]]
            found[at] = values[works & is_in_own_run][[0, -1]]
    # The model itself has the last word on what is shown.
    rows = np.vstack([with_values(*each) for each in found.items()])
    verdicts = iter(meet_goal(method.predictor, rows, goal))
    shown = {}
    for at, values in found.items():
        kept = np.where([next(verdicts) for _ in values], values, row[at])
        kept = np.unique(kept) if space.is_category[at] else kept
        shown[space.features[at].name] = tuple(map(space.features[at].decode, kept))
    return shown


def _telling_values(method: Method, bounds: Bounds, at: int, value: float) -> np.ndarray:
    """Values of feature `at` between which the prediction cannot change, or else a fine sample."""
    space, feature = bounds.space, np.array([at])
    if not isinstance(method, TreeMethod):
        if space.is_category[at]:
            return bounds.categories(at)
        ways = np.array([bounds.low[at], bounds.high[at]]) - value
        return np.union1d(bounds.nearest(feature, value + np.outer(ways, _SHARES).ravel()), [value])
    forest = method.trees.forest
    if space.is_derived.any() and not space.is_category[at]:
        # Derived features cross their own thresholds, so go step by step.
        step = bounds.step[at] or space.step[at]
        around = value + step * np.arange(-_STEPS_TO_TRY, _STEPS_TO_TRY + 1)
        return np.union1d(bounds.round_down(feature, around + bounds.step[at] / 2), [value])
    bins = np.arange(forest.first_bin[at], forest.first_bin[at + 1] - 1)
    first, last = bounds.ends(forest.bin_feature[bins], forest.above[bins], forest.up_to[bins])
    return np.unique([*first[first <= last], *last[first <= last], value])
