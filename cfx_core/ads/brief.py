"""A brief for the client, as one self-contained HTML page."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cfx_core.ads import advice
from cfx_core.ads.catalogue import FEATURES
from cfx_core.ads.features import Ad, Reading
from cfx_core.ads.landing.facts import Fact
from cfx_core.ads.landing.real_pages import CREDIT
from cfx_core.ads.model import AdModel
from cfx_core.ads.plans import Plan, quality
from cfx_core.ads.wording.review import Review
from cfx_core.documents import render
from cfx_core.text import capital

_TEMPLATES = Path(__file__).with_name("briefs")


def headline_brief(
    review: Review, text: str = "", address: str = "", facts: Sequence[Fact] = ()
) -> bytes:
    """The brief for a headline.

    Args:
        review: What is said about it.
        text: The ad's text.
        address, facts: Its landing page's address, and what was found there.

    Returns:
        The HTML file.
    """
    return render(
        _TEMPLATES / "headline.html",
        title=review.title,
        review=review,
        text=text,
        address=address,
        facts=facts,
        credit=CREDIT,
    ).encode()


def feature_list(features: pd.Series) -> pd.DataFrame:
    """An ad's `features` as a table, with each one's group, value and way to change it."""
    rows = [
        (each.group, capital(each.label), advice.shown(name, features[name]), each.way_to_act, name)
        for name, each in FEATURES.items()
    ]
    return pd.DataFrame(rows, columns=["Group", "Feature", "Value", "How to act on it", "Name"])


def client_brief(
    model: AdModel,
    ad: Ad,
    reading: Reading,
    now: float,
    aim: float,
    plans: Sequence[Plan],
    rules: Sequence[str] = (),
) -> bytes:
    """The brief for an ad that a model of the talk's kind has scored.

    Args:
        model, ad, reading: The model, the ad and what was measured in it.
        now, aim: The predicted quality, and the one wanted.
        plans: Those on the screen.
        rules: What the plans respect, in sentences.

    Returns:
        The HTML file.
    """
    return render(
        _TEMPLATES / "talk.html",
        title=ad.title,
        model=model,
        ad=ad,
        reading=reading,
        features=feature_list(reading.features),
        now=now,
        aim=aim,
        plans=plans,
        rules=rules,
        advice=advice,
        quality=quality,
    ).encode()
