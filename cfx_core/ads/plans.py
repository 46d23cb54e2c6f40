"""Plans that lift an ad's predicted quality, each different enough to be a real choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from cfx_core.ads.model import GOOD, AdModel
from cfx_core.status import Status
from cfx_core.tabular import Change, Prediction, Question, Tweak

MOST_PLANS = 3


@dataclass(frozen=True, eq=False)
class Plan:
    """`tweak` has its most telling change first. If it falls short of the aim, `whole` does not."""

    tweak: Tweak
    whole: Tweak | None = None

    @property
    def later(self) -> list[Change]:
        return self.whole.chosen[len(self.tweak.chosen) :] if self.whole else []


def quality(tweak: Tweak) -> float:
    return tweak.prediction.probabilities[GOOD]


def next_plan(
    model: AdModel, features: pd.Series, question: Question, earlier: Sequence[Plan] = ()
) -> Plan | None:
    """The least effort that does without the main change of each `earlier` plan.

    Where the cap on changes puts the aim out of reach, the only plan is a first stage.
    """
    if len(earlier) == MOST_PLANS or any(plan.whole for plan in earlier):
        return None
    used = [plan.tweak.chosen[0].feature for plan in earlier]
    rules = replace(question.rules, locked=[*question.rules.locked, *used])
    result = model.bundle.explainer.ask(features, replace(question, rules=rules))
    if result.tweaks:
        return Plan(_most_telling_first(model, features, result.tweaks[0]))
    if earlier or result.status is Status.ALREADY_MET:
        return None
    return _first_stage(model, features, question)


def _first_stage(model: AdModel, features: pd.Series, question: Question) -> Plan | None:
    explainer, rules = model.bundle.explainer, question.rules
    uncapped = explainer.ask(features, replace(question, rules=replace(rules, max_changes=None)))
    if not uncapped.tweaks:
        return None
    whole = _most_telling_first(model, features, uncapped.tweaks[0])
    first = whole.chosen[: rules.max_changes]
    if first == whole.chosen:
        return Plan(whole)
    stage = explainer.evaluate(features, _with_changes(model, features, first), question)
    following = [change for change in stage.changes if change.follows]
    return Plan(replace(stage, changes=(*first, *following)), whole)


def _most_telling_first(model: AdModel, features: pd.Series, tweak: Tweak) -> Tweak:
    """Ordered by what the model predicts after each change alone."""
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
