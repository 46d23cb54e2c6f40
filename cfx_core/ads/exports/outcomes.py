"""What a team's ads can be judged by, and how much each ad's result is worth as evidence."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfx_core.ads.wording.model import evidence_weight
from cfx_core.errors import InputError

_VISITS_IF_UNKNOWN = 25


@dataclass(frozen=True)
class Outcome:
    """A measure of success.

    Attributes:
        name: The column that is to grow.
        per: The column of its volume.
        label: Its name in a sentence.
        unit: What a plan brings more of.
    """

    name: str
    per: str
    label: str
    unit: str

    @property
    def is_count(self) -> bool:
        """Whether it counts events, as clicks do, or is an average, as dwell time is."""
        return self.name == self.unit

    @property
    def needs(self) -> list[str]:
        """The columns that a report must fill to be judged by it."""
        return [self.name, self.per] if self.is_count else [self.name]

    def volumes(self, ads: pd.DataFrame) -> pd.Series:
        """Each ad's impressions or visits: 0 if it has no result."""
        if self.is_count:
            return ads[self.per].fillna(0)
        return ads[self.per].fillna(_VISITS_IF_UNKNOWN).where(ads[self.name] > 0, 0)

    def amounts(self, ads: pd.DataFrame) -> pd.Series:
        """How many units each ad brought. Seconds are for one visit if the clicks are unknown."""
        return ads[self.name] if self.is_count else ads[self.name] * ads[self.per].fillna(1)

    def evidence(self, ads: pd.DataFrame, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log of each ad's result, and its weight: the inverse of its variance."""
        volumes = self.volumes(ads)
        if self.is_count:
            counts = ads[self.name].fillna(0)  # platforms leave the cell empty for none
            totals = pd.DataFrame({"count": counts, "volume": volumes}).groupby(groups)
            sums = totals.transform("sum")
            # Weighing by the count that the group's rate predicts favours no lucky ad.
            events = volumes * sums["count"] / sums["volume"]
            results = np.log((counts + 0.5) / (events + 0.5))
        else:
            events, results = volumes, np.log(ads[self.name])
        return np.asarray(results), np.asarray(evidence_weight(events))


CLICKS = Outcome("clicks", "impressions", "clicks per impression", "clicks")
OUTCOMES = {
    each.name: each
    for each in (
        CLICKS,
        Outcome("conversions", "clicks", "conversions per click", "conversions"),
        Outcome("dwell time", "clicks", "dwell time", "seconds"),
    )
}


def choose_outcome(ads: pd.DataFrame, name: str | None, has_pages: bool) -> Outcome | None:
    """The outcome to judge a report by.

    Args:
        ads: The report's ads.
        name: One of `OUTCOMES`, or None for the first that the report has.
        has_pages: If so, the default is one that follows the click, since only then is a page seen.

    Returns:
        The outcome, or None if the report has no results.
    """
    present = [each for each in OUTCOMES.values() if ads[each.needs].gt(0).any().all()]
    if name is None:
        after_the_click = [each for each in present if each is not CLICKS]
        if has_pages and after_the_click:
            return after_the_click[0]
        return present[0] if present else None
    if (outcome := OUTCOMES[name]) not in present:
        needs = " and ".join(outcome.needs)
        raise InputError(f"To judge by {outcome.label}, the report needs {needs} above 0.")
    return outcome
