"""A change to an ad in a strategist's words. The text here is never markup."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from cfx_core.ads.catalogue import FEATURES
from cfx_core.tabular import Change, Tweak, wording
from cfx_core.text import percent

_MOST_WORDS = 8
# To share more key terms, the words to see are those that the ad lacks.
_WORDS_TO_SEE = {"NUM_CONCEPTS_SHARED": ("NUM_CONCEPTS_PAGE_ONLY", "Try")}


def shown(name: Hashable, value: Any) -> str:
    if pd.isna(value):
        return "unknown"
    return ("yes" if value else "no") if FEATURES[str(name)].is_switch else wording.show(value)


def score(quality: float, aim: float) -> str:
    """In whole per cent, unless that would round a miss up to the aim."""
    return percent(quality, aim) if quality < aim else f"{quality:.0%}"


def advice(change: Change) -> str:
    """Such as "Cut images from 12 to 6", or "Add a tap-to-call button"."""
    feature, is_up = FEATURES[str(change.feature)], change.direction > 0
    if feature.is_switch:
        return f"{'Add' if is_up else 'Remove'} {feature.label}"
    verb = "Raise" if is_up else "Cut"
    return (
        f"{verb} {feature.label} from {wording.show(change.before)} to {wording.show(change.after)}"
    )


def how_to(change: Change, found: Mapping[str, list[str]]) -> str:
    """The way to make `change`, with the words in question where the feature counts words."""
    name = str(change.feature)
    way = FEATURES[name].more if change.direction > 0 else FEATURES[name].less
    source, lead = _WORDS_TO_SEE.get(name, (name, "Found"))
    words = list(dict.fromkeys(found.get(source, ())))[:_MOST_WORDS]
    return f"{way} {lead}: {', '.join(words)}." if words else way


def consequences(tweak: Tweak) -> str:
    """The totals and ratios that follow from a plan's changes, if any do."""
    following = [change for change in tweak.changes if change.follows]
    parts = [
        f"{each.label} {wording.show(each.before)} → {wording.show(each.after)}"
        for each in following
    ]
    return f"As a result: {'; '.join(parts)}." if parts else ""
