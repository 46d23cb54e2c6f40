"""A brief for the client, as one self-contained HTML page."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from jinja2 import Template

from cfx_core.ads import advice
from cfx_core.ads.catalogue import FEATURES
from cfx_core.ads.features import Ad, Reading
from cfx_core.ads.model import AdModel
from cfx_core.ads.plans import Plan, quality
from cfx_core.text import capital


def feature_list(features: pd.Series) -> pd.DataFrame:
    """An ad's `features` as a table, with each one's group, value and way to change it."""
    rows = [
        (each.group, capital(each.label), advice.shown(name, features[name]), each.way_to_act, name)
        for name, each in FEATURES.items()
    ]
    return pd.DataFrame(rows, columns=["Group", "Feature", "Value", "How to act on it", "Name"])


def client_brief(
    model: AdModel, ad: Ad, reading: Reading, now: float, aim: float, plans: Sequence[Plan]
) -> bytes:
    """Write the brief for one ad.

    Args:
        model: The model that scored it.
        ad: The ad.
        reading: Its features, from `read_ad`.
        now: Its predicted quality, from 0 to 1.
        aim: The quality that the plans aim for.
        plans: The plans to show.

    Returns:
        The HTML page, in UTF-8.
    """
    page = Template(Path(__file__).with_name("brief.html").read_text("utf-8"), autoescape=True)
    return page.render(
        model=model,
        ad=ad,
        found=reading.found,
        features=feature_list(reading.features),
        now=now,
        aim=aim,
        plans=plans,
        advice=advice,
        quality=quality,
    ).encode()
