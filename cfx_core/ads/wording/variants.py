"""Ranks several wordings of one ad, and says what it would take to test them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist

from cfx_core.ads.wording.model import WordingModel, lift
from cfx_core.errors import InputError

MOST_VARIANTS = 200
USUAL_RATE = 0.01
CLEAR_CHANCE = 2 / 3
"""Below this chance that the leader truly beats a variant, the two are too close to call."""

_LEVEL, _POWER = 0.05, 0.8


@dataclass(frozen=True)
class Variant:
    """One wording, set against the leader.

    Attributes:
        title: The wording.
        lift: What it is expected to get against the leader: -0.1 is 10% less.
        is_close: Whether it and the leader are too close to call.
        impressions: What each of the two needs in a test; None for the leader and for a tie.
        why_declined: If it has no score, the reason.
    """

    title: str
    lift: float = math.nan
    is_close: bool = False
    impressions: int | None = None
    why_declined: str = ""


def rank_variants(
    model: WordingModel, titles: Iterable[str], rate: float = USUAL_RATE
) -> list[Variant]:
    """Rank wordings of one ad.

    Args:
        model: The shipped model, or a team's.
        titles: Blank and repeated ones are left out.
        rate: The share of impressions that the leader turns into the outcome.

    Returns:
        The leader, the others from best to worst, and then any that are declined.
    """
    titles = list(dict.fromkeys(filter(None, map(str.strip, titles))))
    if len(titles) > MOST_VARIANTS:
        raise InputError(f"At most {MOST_VARIANTS} variants can be ranked, not {len(titles):,}.")
    scores = dict(zip(titles, model.score(titles).tolist(), strict=True))
    scored = sorted((t for t in titles if not math.isnan(scores[t])), key=lambda t: -scores[t])
    ranked = [Variant(title, 0.0) for title in scored[:1]]
    for title in scored[1:]:
        gap = scores[scored[0]] - scores[title]
        needed = impressions_needed(rate, lift(-gap))
        ranked.append(Variant(title, lift(-gap), gap <= clear_gap(model.error), needed))
    declined = [title for title in titles if title not in scored]
    return ranked + [Variant(title, why_declined=model.why_declined(title)) for title in declined]


def clear_gap(error: float) -> float:
    """The difference of scores that can be called, for a model with this `error`."""
    return error * NormalDist().inv_cdf(CLEAR_CHANCE)


def impressions_needed(rate: float, change: float) -> int | None:
    """Impressions for each of two ads, to find a difference at the 5% level 4 times in 5.

    Args:
        rate: The first ad's clicks for each impression.
        change: The second's against it: -0.1 is 10% less.

    Returns:
        The number, rounded up to two digits. None if the change is under half of one per cent.
    """
    if not 0 < rate < 1:
        raise InputError("A click rate must be above 0% and below 100%.")
    if abs(change) < 0.005:
        return None
    other = min(rate * (1 + change), 1.0)
    z = NormalDist().inv_cdf(1 - _LEVEL / 2) + NormalDist().inv_cdf(_POWER)
    exact = z**2 * (rate * (1 - rate) + other * (1 - other)) / (rate - other) ** 2
    unit = 10 ** max(int(math.log10(exact)) - 1, 0)
    return math.ceil(exact / unit) * unit
