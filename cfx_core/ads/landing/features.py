"""A landing page as numbers, for a model that has outcomes to learn from."""

import math
import re

from cfx_core.ads import language
from cfx_core.ads.catalogue import FEATURES
from cfx_core.ads.landing.reader import LandingPage

_GROUPS = ("Structure (DOM)", "Mobile", "Media", "Input")
_GRADE = "READABILITY_SUMMARY_SCORE"
# Thai, Lao, Burmese, Khmer, Japanese and Chinese
_UNSPACED_LETTER = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")

PAGE_FEATURES = {
    name: feature
    for name, feature in FEATURES.items()
    if (feature.group in _GROUPS or name == _GRADE) and not feature.formula
}
"""The features of a page alone, without totals and ratios, and the ways to change each."""


def page_features(page: LandingPage) -> dict[str, float]:
    """Return the value of each of `PAGE_FEATURES` for `page`: NaN where the HTML cannot tell."""
    grade = language.reading_grade(page.main_text) if _has_countable_words(page) else math.nan
    values = page_counts(page) | {_GRADE: grade}
    return {name: float(values[name]) for name in PAGE_FEATURES}


def page_counts(page: LandingPage) -> dict[str, float]:
    """`page_features` without the reading grade, whose library is slow to load."""
    main = other = math.nan
    if _has_countable_words(page):
        main = len(language.words(page.main_text))
        other = max(len(language.words(page.all_text)) - main, 0)
    return page.counts | {"LANDING_MAIN_TEXT_LENGTH": main, "LANDING_OTHER_TEXT_LENGTH": other}


def is_unspaced(text: str) -> bool:
    """Whether `text` is largely in a script that puts no spaces between its words."""
    sample = text[:5000]
    return len(_UNSPACED_LETTER.findall(sample)) > len(sample) / 4


def _has_countable_words(page: LandingPage) -> bool:
    return not page.is_built_by_scripts and not is_unspaced(page.main_text)
