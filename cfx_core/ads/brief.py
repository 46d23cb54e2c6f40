"""A brief for the client: one HTML page that needs nothing else."""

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
    rows = [
        (each.group, capital(each.label), advice.shown(name, features[name]), each.way_to_act, name)
        for name, each in FEATURES.items()
    ]
    return pd.DataFrame(rows, columns=["Group", "Feature", "Value", "How to act on it", "Name"])


def client_brief(
    model: AdModel, ad: Ad, reading: Reading, now: float, aim: float, plans: Sequence[Plan]
) -> bytes:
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
