"""Answers in plain words and in the user's units. The text here is never markup."""

from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.status import Status
from cfx_core.tables import category_key
from cfx_core.tabular.data.features import Feature
from cfx_core.tabular.methods.registry import METHODS
from cfx_core.tabular.results import Change, Result, Tweak
from cfx_core.text import capital, joined

_MOST_IN_A_SENTENCE = 4


def method_name(method: str) -> str:
    """A method's title. A study may name one that this release does not have."""
    return METHODS[method].title if method in METHODS else method


def show(value: Any) -> str:
    """Numbers keep every digit, since a rounded one might not flip the model."""
    if pd.isna(value):
        return "empty"
    if isinstance(value, bool) or not isinstance(value, Real):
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
        if np.isinf(low) or np.isinf(high):
            return f"{of}at least {show(low)}" if np.isinf(high) else f"{of}at most {show(high)}"
        return f"{of}between {show(low)} and {show(high)}"
    if isinstance(outcome, float):
        return f"{of}{show(float(f'{outcome:.6g}'))}"
    speaks_for_itself = name in (None, "outcome", "diagnosis")
    return f"“{outcome}”" if speaks_for_itself else f"“{outcome}” for {name}"


def sentence(result: Result, outcome_name: Hashable | None = None) -> str:
    wanted = outcome_words(result.target, outcome_name)
    if least := result.question.min_probability:
        wanted += f" with a probability of at least {show(round(100 * least, 6))}%"
    if result.status is Status.ALREADY_MET:
        return f"The model already predicts {wanted}."
    if result.status is Status.IMPOSSIBLE:
        return f"No change that the rules allow makes the model predict {wanted}."
    if result.status is Status.NOT_FOUND:
        return f"The search found no change that makes the model predict {wanted}."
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
        rows[feature.name] = (feature.label, before, change.after if change else before, how)
    order = sorted(rows, key=lambda name: ("yes", "follows", "").index(rows[name][3]))
    columns = ["feature", "before", "after", "changed"]
    return pd.DataFrame([rows[name] for name in order], order, columns, dtype=object)
