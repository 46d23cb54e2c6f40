"""Answers in plain words and in the user's units. The text here is never markup."""

from collections.abc import Hashable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.status import TIMED_OUT, Status
from cfx_core.tables import category_key
from cfx_core.tabular.data.features import Feature
from cfx_core.tabular.methods.registry import METHODS
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.results import Change, Result, Tweak
from cfx_core.text import capital, joined, percent

_MOST_IN_A_SENTENCE = 4
_BEFORE_AFTER = ["feature", "before", "after", "changed"]


def method_name(method: str) -> str:
    """A method's title. A study may name one that this release does not have."""
    return METHODS[method].title if method in METHODS else method


def show(value: Any) -> str:
    """Numbers keep every digit, since a rounded one might not flip the model."""
    if pd.isna(value):
        return "empty"
    if isinstance(value, Integral) or not isinstance(value, Real):
        return str(value)
    return np.format_float_positional(float(value), trim="-")


def advice(change: Change) -> str:
    is_answer = category_key(change.after) in ("yes", "no")  # nobody raises a no to a yes
    verb = {1: "raise", -1: "lower", 0: "change"}[0 if is_answer else change.direction]
    return f"{verb} {change.label} from {show(change.before)} to {show(change.after)}"


def all_advice(tweak: Tweak) -> str:
    return joined([advice(change) for change in tweak.chosen])


def values_words(feature: Feature, values: Sequence[Any]) -> str:
    """Some categories, or the two ends of a range of numbers."""
    shown = list(dict.fromkeys(map(show, values)))
    if len(shown) == 1:
        return f"only {shown[0]}"
    return joined(shown, "or") if feature.is_category else " to ".join(shown)


def outcome_words(outcome: Any, name: Hashable | None = None) -> str:
    """A class, a number or a range. `name`, the outcome's column, explains a bare 1 or yes."""
    of = f"{name} " if name is not None else ""
    if isinstance(outcome, tuple):
        low, high = outcome
        if np.isinf(low) and np.isinf(high):
            return f"any value{'' if name is None else f' of {name}'}"
        if np.isinf(low) or np.isinf(high):
            return f"{of}at least {show(low)}" if np.isinf(high) else f"{of}at most {show(high)}"
        return f"{of}between {show(low)} and {show(high)}"
    if isinstance(outcome, float):
        return f"{of}{show(float(f'{outcome:.6g}'))}"
    speaks_for_itself = name in (None, "outcome", "diagnosis")
    return f"“{outcome}”" if speaks_for_itself else f"“{outcome}” for {name}"


def aim(question: Question, outcome_name: Hashable | None = None) -> str:
    """The wanted outcome, with its least probability if there is one."""
    wanted = outcome_words(question.target, outcome_name)
    if least := question.min_probability:
        wanted += f" with a probability of at least {show(round(100 * least, 6))}%"
    return wanted


def status_words(status: Status, question: Question) -> str:
    """What is known of an answer. The search for a sturdy one says nothing of other changes."""
    if question.sturdy and status is not Status.ALREADY_MET:
        return status.in_words.replace("change", "sturdy change")
    return status.in_words


def sturdy_words(result: Result) -> str:
    """Just what a sturdy answer had to meet, and what is proven. Empty for any other answer."""
    if not result.sturdiness or result.status is Status.ALREADY_MET:
        return ""
    proven = {
        Status.OPTIMAL: "It is proven that no smaller allowed change does both.",
        Status.IMPOSSIBLE: "It is proven that no allowed change does both.",
    }
    return (
        f"Sturdy means that the model accepts the change, and that {result.sturdiness}. "
        + proven.get(result.status, "Nothing is proven about other changes.")
    )


def outlier_labels(result: Result, features: Sequence[Feature]) -> str:
    """The features in which the record is far outside the training data; empty if none."""
    labels = {feature.name: feature.label for feature in features}
    return joined([labels.get(name, str(name)) for name in result.outliers])


def outlier_words(result: Result, features: Sequence[Feature]) -> str:
    """A warning if the record is far outside the training data, or else nothing."""
    far = outlier_labels(result, features)
    return far and f"This record is far outside the training data in {far}: the model is guessing."


def notes(result: Result, features: Sequence[Feature] = ()) -> list[str]:
    """The sentences that go under an answer where it stands alone, as on paper."""
    predictions = [result.prediction, *(tweak.prediction for tweak in result.tweaks[:1])]
    if result.prediction.probabilities:
        what = "The probability of the wanted outcome"
        values = [percent(each.probabilities[result.target]) for each in predictions]
    else:
        what, values = "The prediction", [outcome_words(each.outcome) for each in predictions]
    sentences = [
        f"{what} {'goes from' if result.tweaks else 'is'} {' to '.join(values)}.",
        f"{status_words(result.status, result.question)}.",
        sturdy_words(result),
        TIMED_OUT if result.timed_out else "",
        outlier_words(result, features),
    ]
    return list(filter(None, sentences))


def sentence(result: Result, outcome_name: Hashable | None = None) -> str:
    wanted = aim(result.question, outcome_name)
    who = "both the model and its retrained copies" if result.question.sturdy else "the model"
    if result.status is Status.ALREADY_MET:
        return f"The model already predicts {wanted}."
    if result.status is Status.IMPOSSIBLE:
        return f"No change that the rules allow makes {who} predict {wanted}."
    if result.status is Status.NOT_FOUND:
        return f"The search found no change that makes {who} predict {wanted}."
    best = result.tweaks[0]
    if len(best.chosen) > _MOST_IN_A_SENTENCE:
        return f"Make the {len(best.chosen)} changes below, and the model predicts {wanted}."
    return f"{capital(all_advice(best))}, and the model predicts {wanted}."


def before_after(features: Sequence[Feature], result: Result, tweak: Tweak | None) -> pd.DataFrame:
    """A row for each feature, by its name, with the changed ones first."""
    changes = {change.feature: change for change in (tweak.changes if tweak else ())}
    rows = {}
    for feature in features:
        before, change = feature.decode(feature.read(result.record)), changes.get(feature.name)
        how = "" if change is None else "follows" if change.follows else "yes"
        values = [before, change.after if change else before]
        if feature.formula is not None:
            values = [_shortened(value) for value in values]
        rows[feature.name] = (feature.label, *values, how)
    order = sorted(rows, key=lambda name: ("yes", "follows", "").index(rows[name][3]))
    return pd.DataFrame([rows[name] for name in order], order, _BEFORE_AFTER, dtype=object)


def before_after_cells(result: Result) -> pd.DataFrame:
    """`before_after` from a result alone: its best changes, then every cell that stays."""
    rows, after = [], result.record
    for tweak in result.tweaks[:1]:
        after = tweak.record
        rows += [(each.label, each.before, each.after, "yes") for each in tweak.chosen]
        rows += [
            (each.label, _shortened(each.before), _shortened(each.after), "follows")
            for each in tweak.changes
            if each.follows
        ]
    stays = result.record[result.record.map(show) == after.map(show)]
    rows += [(name, cell, cell, "") for name, cell in stays.items()]
    return pd.DataFrame(rows, columns=_BEFORE_AFTER, dtype=object)


def _shortened(computed: Any) -> Any:
    """A computed value to four significant digits, or to two decimals if that is finer."""
    if not isinstance(computed, float) or not np.isfinite(computed):
        return computed
    return round(computed, 2) if abs(computed) >= 100 else float(f"{computed:.4g}")
