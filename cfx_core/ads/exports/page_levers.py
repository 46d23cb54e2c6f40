"""The landing page's features as levers, with levels that keep plans modest and in evidence."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from cfx_core.ads.catalogue import AdFeature
from cfx_core.ads.landing.features import PAGE_FEATURES
from cfx_core.ads.wording import Lever
from cfx_core.ads.wording.model import Page

# Each level is about a third above the last, and a plan moves one or two. So no step is a few
# per cent, and none is much more than doubling or halving.
_RATIO, _REACH = 1.35, 2
_FEWEST_PAGES = 3


def page_levers(pages: Sequence[Page]) -> dict[str, Lever]:
    """A lever for each feature in which the distinct `pages` differ."""
    return {
        name: _lever(feature, max(values))
        for name, feature in PAGE_FEATURES.items()
        if len(set(values := _known(name, pages))) > 1
    }


def levels_in_evidence(name: str, lever: Lever, pages: Sequence[Page]) -> list[float]:
    """The levels of the `lever` for the feature `name` that can get an effect.

    Several of `pages` must be at such a level, and several at the one below.
    """
    values = _known(name, pages)
    uses = Counter(lever.levels[lever.level_of(value)] for value in values)
    shown = [
        level
        for level in lever.levels
        if uses[level] >= _FEWEST_PAGES and min(values) <= level <= max(values)
    ]
    return [upper for lower, upper in pairwise(lever.levels) if lower in shown and upper in shown]


def _known(name: str, pages: Sequence[Page]) -> list[float]:
    return [page[name] for page in pages if not math.isnan(page[name])]


def _lever(feature: AdFeature, largest: float) -> Lever:
    if feature.is_switch:
        return Lever(feature.label, more=f"Give the page {feature.label}", how=feature.more)
    label = feature.label.removeprefix("the page's ")
    change = f"the page's {label} from {{now}} to about {{value}}"
    ways = {"For more": feature.more, "For less": feature.less}
    return Lever(
        f"the page's {label}",
        more=f"Raise {change}" if feature.more else "",
        less=f"Cut {change}" if feature.less else "",
        how=" ".join(f"{way}: {how}" for way, how in ways.items() if how),
        levels=_levels(largest, feature.step),
        reach=_REACH,
        difficulty=feature.difficulty,
    )


def _levels(largest: float, step: int) -> tuple[float, ...]:
    """They go on past `largest`, so that a page far beyond it is out of reach of any effect."""
    levels = [0]
    while len(levels) <= _REACH or levels[-1 - _REACH] <= largest:
        levels.append(max(step * round(levels[-1] * _RATIO / step), levels[-1] + step))
    return tuple(levels)
