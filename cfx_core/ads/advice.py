"""Words the changes to an ad. All text here is plain, never markup."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from cfx_core.ads.catalogue import FEATURES
from cfx_core.ads.features import Reading
from cfx_core.tabular import Change, Tweak, wording
from cfx_core.text import percent

_MOST_WORDS, _FEWEST_WORDS = 8, 10
# Advice to share more key terms lists the page's terms that the ad lacks, not the shared ones.
_WORDS_TO_SEE = {"NUM_CONCEPTS_SHARED": ("NUM_CONCEPTS_PAGE_ONLY", "Try")}


def shown(name: Hashable, value: Any) -> str:
    """The `value` of the feature `name` as users see it: a number, yes, no or unknown."""
    if pd.isna(value):
        return "unknown"
    return ("yes" if value else "no") if FEATURES[str(name)].is_switch else wording.show(value)


def score(quality: float, aim: float) -> str:
    """`quality` as a percentage, with decimals if rounding would make it seem to reach `aim`."""
    return percent(quality, aim) if quality < aim else f"{quality:.0%}"


def advice(change: Change) -> str:
    """`change` as advice, such as "Cut images from 12 to 6" or "Add a tap-to-call button"."""
    feature, is_up = FEATURES[str(change.feature)], change.direction > 0
    if feature.is_switch:
        return f"{'Add' if is_up else 'Remove'} {feature.label}"
    verb = "Raise" if is_up else "Cut"
    return (
        f"{verb} {feature.label} from {wording.show(change.before)} to {wording.show(change.after)}"
    )


def how_to(change: Change, found: Mapping[str, list[str]]) -> str:
    """Say how to make a change.

    Args:
        change: The change to one feature.
        found: Feature -> the words of the ad or page that it counts.

    Returns:
        Instructions, followed by the words concerned if the feature counts words.
    """
    name = str(change.feature)
    way = FEATURES[name].more if change.direction > 0 else FEATURES[name].less
    source, lead = _WORDS_TO_SEE.get(name, (name, "Found"))
    return with_words(way, found.get(source, ()), lead)


def with_words(way: str, found: Iterable[str], lead: str = "Found") -> str:
    """The `way` to make a change, then `lead` and the first few words or elements `found`."""
    words = list(dict.fromkeys(found))[:_MOST_WORDS]
    return f"{way} {lead}: {', '.join(words)}.".strip() if words else way


def warnings(reading: Reading) -> list[str]:
    """Sentences on why the measurements in `reading` may mislead."""
    found = []
    if not reading.is_english:
        found.append("The ad is not in English, so its word lists and reading grade count as 0.")
    if reading.parts["LANDING_MAIN_TEXT_LENGTH"] < _FEWEST_WORDS:
        found.append(
            "The HTML holds almost no main text. If scripts build the page, save it from your "
            "browser as “Webpage, complete” and paste that file's HTML."
        )
    return found


def consequences(tweak: Tweak) -> str:
    """A sentence on the totals and ratios that follow from `tweak`, or "" if none do."""
    following = [change for change in tweak.changes if change.follows]
    parts = [
        f"{each.label} {wording.show(each.before)} → {wording.show(each.after)}"
        for each in following
    ]
    return f"As a result: {'; '.join(parts)}." if parts else ""
