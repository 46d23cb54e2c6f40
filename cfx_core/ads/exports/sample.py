"""Synthetic ads with a made-up rule, and a report of them in the layout of Google Ads."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cfx_core.ads.exports.report import SYNTHETIC

SAMPLE_NAME = f"{SYNTHETIC}ad-report.csv"
MADE_UP_RULE = {r"\d": 0.5, "!": -0.4}
"""A pattern -> what a headline that has it gains, in the log of the click rate."""

_KINDS = ("Walking", "Running", "Winter", "Summer", "Travel", "Garden", "Work", "School")
_GOODS = ("Boots", "Socks", "Hats", "Bags", "Coats", "Gloves", "Shirts", "Shoes")
_HEADLINES = (
    "{} on Sale",
    "New {} Are In",
    "Need New {}?",
    "Shop {} Today!",
    "Save 20% on {}",
    "{} From $25",
    "Try Our {}",
    "{} That Last",
    "Find Your {}",
    "{} for Less!",
    "{} in 12 Sizes",
    "{}: Free Returns",
)
_ADS_PER_GROUP = 4
_NEVER_SHOWN = 0.05


def synthetic_ads(
    groups: int = 40,
    *,
    rule: Mapping[str, float] = MADE_UP_RULE,
    headlines: int = 2,
    impressions: int = 8000,
    seed: int = 0,
) -> pd.DataFrame:
    """Make up an account. Its groups differ in click rate, and its ads in luck and volume.

    Args:
        groups: How many ad groups it has, with four ads each.
        rule: What the wording does to the click rate.
        headlines: How many each ad has.
        impressions: Those of the median ad.
        seed: For the random numbers.

    Returns:
        A row for each ad, under the column names of Google Ads.
    """
    random = np.random.default_rng(seed)
    products = [f"{kind} {good}" for good in _GOODS for kind in _KINDS]
    group = np.repeat(np.arange(groups), _ADS_PER_GROUP)
    product = pd.Series(products).take(group % len(products)).reset_index(drop=True)
    titles = pd.DataFrame(
        [
            [str(each).format(name) for each in random.choice(_HEADLINES, headlines, replace=False)]
            for name in product
        ],
        columns=[f"Headline {number + 1}" for number in range(headlines)],
    )
    appeal = random.normal(0, 0.5, groups)[group] + random.normal(0, 0.15, len(group))
    for pattern, effect in rule.items():
        appeal += effect * np.mean([titles[name].str.contains(pattern) for name in titles], axis=0)
    shown = (impressions * random.lognormal(0, 1, len(group))).astype(int)
    shown[random.random(len(group)) < _NEVER_SHOWN] = 0
    clicks = random.binomial(shown, np.minimum(0.03 * np.exp(appeal), 1))
    return titles.assign(
        **{
            "Description 1": product + " for every day. Returns are free.",
            "Final URL": "https://shop.example/" + product.str.lower().str.replace(" ", "-"),
            "Campaign": [f"{SYNTHETIC}shop-{each // len(products) + 1}" for each in group],
            "Ad group": product,
            "Impr.": shown,
            "Clicks": clicks,
            "Conversions": random.binomial(clicks, 0.04),
        }
    )


def sample_report(ads: pd.DataFrame | None = None) -> bytes:
    """Write `synthetic_ads` as Google Ads would: UTF-16 with tabs, title lines and a total."""
    ads = synthetic_ads() if ads is None else ads
    total = ads[["Impr.", "Clicks", "Conversions"]].sum().to_frame().T
    rows = pd.concat([ads, total.assign(**{ads.columns[0]: "Total: Account"})])
    rows["CTR"] = (rows["Clicks"] / rows["Impr."]).map("{:.2%}".format, na_action="ignore")
    for name in ("Impr.", "Clicks"):
        rows[name] = rows[name].map("{:,}".format)
    table = rows.to_csv(sep="\t", index=False, na_rep=" --")
    return f"Ad report (synthetic: made-up ads and results)\nAll time\n{table}".encode("utf-16")
