"""Plans that lift an ad's predicted quality, each different enough to be a real choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cfx_core.ads.model import GOOD, AdModel
from cfx_core.status import Status
from cfx_core.tabular.question.bounds import Limits
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.results import Change, Tweak, make_tweak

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
    known, whole = explainer.knowledge, _most_telling_first(model, features, uncapped.tweaks[0])
    first = whole.chosen[: rules.max_changes]
    if first == whole.chosen:
        return Plan(whole)
    rows = _with_changes(model, features, [first])
    limits = Limits(known.space, rules, known.encode(features))
    stage = make_tweak(features, limits, question.cost, rows[0], known.predict(rows)[0])
    following = [change for change in stage.changes if change.follows]
    return Plan(replace(stage, changes=(*first, *following)), whole)


def _most_telling_first(model: AdModel, features: pd.Series, tweak: Tweak) -> Tweak:
    """Ordered by what the model predicts after each change alone."""
    rows = _with_changes(model, features, [[change] for change in tweak.chosen])
    alone = [each.probabilities[GOOD] for each in model.bundle.explainer.knowledge.predict(rows)]
    gain = dict(zip(tweak.chosen, alone, strict=True))
    return replace(tweak, changes=tuple(sorted(tweak.changes, key=lambda c: -gain.get(c, -1))))


def _with_changes(model: AdModel, features: pd.Series, sets: list[list[Change]]) -> np.ndarray:
    space = model.bundle.explainer.knowledge.space
    record = space.encode(features)
    rows = np.tile(record, (len(sets), 1))
    for row, changes in zip(rows, sets, strict=True):
        row[[space.position(each.feature) for each in changes]] = [each.after for each in changes]
    return space.follow(record, rows)
