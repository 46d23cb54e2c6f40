"""An ad and its landing page as a row of numbers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

import pandas as pd

from cfx_core.ads import language
from cfx_core.ads.catalogue import FEATURES, HISTORY
from cfx_core.ads.landing.features import page_features
from cfx_core.ads.landing.reader import read_page
from cfx_core.errors import InputError
from cfx_core.tabular import Formula

LONGEST_TITLE, LONGEST_BODY, LONGEST_DWELL_TIME = 500, 5000, 86_400
_FORMULAS = {
    name: Formula(each.formula, FEATURES) for name, each in FEATURES.items() if each.formula
}
_MEASURED = [name for name in FEATURES if name not in _FORMULAS and name not in HISTORY]


@dataclass(frozen=True)
class Ad:
    """An ad's title and text, its landing page's HTML, and its history if it has one."""

    title: str
    body: str
    html: str
    past_dwell_time: float | None = None  # the median of the last 28 days, in seconds
    past_bounce_rate: float | None = None  # per cent of clicks that stayed under 5 seconds

    def __post_init__(self) -> None:
        if not all(isinstance(text, str) for text in (self.title, self.body, self.html)):
            raise InputError("An ad's title, text and HTML must each be text.")
        for what, text, most in (
            ("title", self.title, LONGEST_TITLE),
            ("text", self.body, LONGEST_BODY),
        ):
            if len(text) > most:
                raise InputError(f"An ad's {what} can have at most {most:,} characters.")
        for what, value, most in (
            ("dwell time", self.past_dwell_time, LONGEST_DWELL_TIME),
            ("bounce rate", self.past_bounce_rate, 100),
        ):
            if pd.notna(value) and not (isinstance(value, Real) and 0 <= float(value) <= most):
                raise InputError(f"The past {what} must be from 0 to {most:,}, not '{value}'.")


@dataclass(frozen=True)
class Reading:
    """What was measured in an ad and its landing page."""

    parts: dict[str, float]  # every feature but the totals and ratios
    found: dict[str, list[str]]  # feature -> the words or elements that it counted
    is_english: bool = True

    @property
    def features(self) -> pd.Series:
        """All the features, with the totals and ratios computed from `parts`."""
        return feature_table([self]).iloc[0].rename(None)


def ad_features(
    *,
    title: str,
    body: str,
    html: str,
    past_dwell_time: float | None = None,
    past_bounce_rate: float | None = None,
) -> pd.Series:
    """Measure an ad and its landing page.

    Args:
        title: The ad's title.
        body: The ad's text.
        html: The landing page's HTML. It is only parsed.
        past_dwell_time: The median time that earlier visitors stayed, in seconds.
        past_bounce_rate: The per cent of earlier visitors who left within 5 seconds.

    Returns:
        The features, under the names in Silvestri's talk. History that is not given, and what the
        HTML cannot tell, is NaN.

    >>> ad_features(title="Boots", body="Dry feet.", html="<img><img>")["NUM_IMAGES"].item()
    2.0
    """
    ad = Ad(title, body, html, past_dwell_time, past_bounce_rate)
    return read_ad(ad, unseen=math.nan).features


def read_ad(ad: Ad, *, unseen: float = 0.0) -> Reading:
    """Measure `ad` and its landing page, and keep the words that were counted.

    Args:
        ad: The ad and its page's HTML.
        unseen: Stands for what the HTML cannot tell, and for what applies only to English. The
            talk's models, saved ones too, learnt it as 0, and take no value missing.
    """
    page, text = read_page(ad.html), f"{ad.title}\n{ad.body}"
    found = language.listed_words(text) | language.key_terms(text, page.main_text)
    measured = {
        **page_features(page),
        **{name: len(words) for name, words in found.items()},
        "NUM_EXCLAMATIONS": text.count("!"),
        "NUM_TITLE_WORDS": len(language.words(ad.title)),
        "NUM_BODY_WORDS": len(language.words(ad.body)),
        "READABILITY_AD_SCORE": language.reading_grade(text),
    }
    parts = pd.Series(measured).reindex(_MEASURED).fillna(unseen).to_dict() | {
        "HISTORICAL_DWELLTIME": _or_unknown(ad.past_dwell_time),
        "HISTORICAL_BOUNCE_RATE": _or_unknown(ad.past_bounce_rate),
    }
    return Reading(parts, page.elements | found, language.in_english(text))


def _or_unknown(value: float | None) -> float:
    return math.nan if value is None or pd.isna(value) else value


def feature_table(readings: Iterable[Reading]) -> pd.DataFrame:
    """A row for each of `readings`, with a column for every feature."""
    table = pd.DataFrame([each.parts for each in readings], columns=list(FEATURES), dtype=float)
    for name, formula in _FORMULAS.items():
        table[name] = formula(table)
    return table
