"""Plans that raise an ad's predicted quality, each with a different main change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from cfx_core.ads.model import GOOD, AdModel
from cfx_core.status import Status
from cfx_core.tabular import Change, Prediction, Question, Tweak

MOST_PLANS = 3


@dataclass(frozen=True, eq=False)
class Plan:
    """Changes to make to an ad.

    Attributes:
        tweak: The changes, the most effective first.
        whole: Only if `tweak` is a first stage that misses the aim: all the changes that reach it.
        timed_out: Whether the clock ended the search for it.
    """

    tweak: Tweak
    whole: Tweak | None = None
    timed_out: bool = False

    def name(self, number: int) -> str:
        """What to call the plan with this `number`, from 1."""
        return "First stage" if self.whole else f"Plan {number}"

    @property
    def later(self) -> list[Change]:
        """The changes that remain after a first stage."""
        return self.whole.chosen[len(self.tweak.chosen) :] if self.whole else []


def quality(tweak: Tweak) -> float:
    """The predicted probability of high quality after `tweak`."""
    return tweak.prediction.probabilities[GOOD]


def next_plan(
    model: AdModel, features: pd.Series, question: Question, earlier: Sequence[Plan] = ()
) -> Plan | None:
    """Find the plan of least effort that avoids the main change of each earlier plan.

    If the aim cannot be reached within the limit on changes, the only plan is a first stage.

    Args:
        model: The model of ad quality.
        features: The ad's features.
        question: The aim and the rules, from `AdModel.question`.
        earlier: The plans found so far.

    Returns:
        The plan, or None if there are no more or the ad needs none.
    """
    if len(earlier) == MOST_PLANS or any(plan.whole for plan in earlier):
        return None
    used = [plan.tweak.chosen[0].feature for plan in earlier]
    rules = replace(question.rules, locked=[*question.rules.locked, *used])
    result = model.bundle.explainer.ask(features, replace(question, rules=rules))
    if result.tweaks:
        tweak = _most_effective_first(model, features, result.tweaks[0])
        return Plan(tweak, timed_out=result.timed_out)
    if earlier or result.status is Status.ALREADY_MET:
        return None
    return _first_stage(model, features, question)


def _first_stage(model: AdModel, features: pd.Series, question: Question) -> Plan | None:
    explainer, rules = model.bundle.explainer, question.rules
    uncapped = explainer.ask(features, replace(question, rules=replace(rules, max_changes=None)))
    if not uncapped.tweaks:
        return None
    whole = _most_effective_first(model, features, uncapped.tweaks[0])
    first = whole.chosen[: rules.max_changes]
    if first == whole.chosen:
        return Plan(whole, timed_out=uncapped.timed_out)
    stage = explainer.evaluate(features, _with_changes(model, features, first), question)
    following = [change for change in stage.changes if change.follows]
    return Plan(replace(stage, changes=(*first, *following)), whole, uncapped.timed_out)


def _most_effective_first(model: AdModel, features: pd.Series, tweak: Tweak) -> Tweak:
    """Sort the changes of `tweak` by the quality that each gives on its own."""
    each_alone = pd.DataFrame([_with_changes(model, features, [change]) for change in tweak.chosen])
    predictions = model.bundle.explainer.predict_each(each_alone)
    alone = [
        each.probabilities[GOOD] if isinstance(each, Prediction) else 0 for each in predictions
    ]
    gain = dict(zip(tweak.chosen, alone, strict=True))
    return replace(tweak, changes=tuple(sorted(tweak.changes, key=lambda c: -gain.get(c, -1))))


def _with_changes(model: AdModel, features: pd.Series, changes: list[Change]) -> pd.Series:
    return model.bundle.explainer.with_changes(
        features, {each.feature: each.after for each in changes}
    )
