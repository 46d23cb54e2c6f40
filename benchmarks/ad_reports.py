"""How honest the verdict on a team's results is, and how quick a worklist is, on synthetic ads.

python -m benchmarks.ad_reports [--accounts 100] [--titles FILE]
"""

import argparse
import io
import time
from collections import Counter

import numpy as np
import pandas as pd

from cfx_core.ads.exports.analysis import analyse
from cfx_core.ads.exports.learning import learn
from cfx_core.ads.exports.outcomes import CLICKS
from cfx_core.ads.exports.report import read_report
from cfx_core.ads.exports.sample import MADE_UP_RULE, synthetic_ads
from cfx_core.ads.exports.worklist import make_worklist
from cfx_core.ads.wording import shipped_model

# Each has a number of groups, what wording does, and how far results follow the shipped model.
ACCOUNTS = {
    "no effect, 40 groups": (40, {}, 0),
    "no effect, 200 groups": (200, {}, 0),
    "no effect, 160 ads in one group": (None, {}, 0),
    "as the shipped model says, 200 groups": (200, {}, 1),
    "a number +10%, 200 groups": (200, {r"\d": 0.095}, 0),
    "a number +65% and ! -33%, 10 groups": (10, MADE_UP_RULE, 0),
    "the same, 40 groups": (40, MADE_UP_RULE, 0),
    "the same, 200 groups": (200, MADE_UP_RULE, 0),
}


def verdicts(groups: int | None, rule: dict[str, float], follows: int, accounts: int) -> Counter:
    """How often each finding comes up in seeded accounts of one kind."""
    findings: Counter[str] = Counter()
    for seed in range(accounts):
        table = synthetic_ads(groups or 40, rule=rule, headlines=1, seed=seed)
        random = np.random.default_rng([1, seed])
        if follows:
            gains = np.exp(np.nan_to_num(shipped_model().score(table["Headline 1"])))
            table["Clicks"] = random.poisson(table["Clicks"] * gains)
        if groups is None:  # a product's own click rate would be an effect of its name
            counts = ["Impr.", "Clicks"]
            table[counts] = random.permutation(table[counts].to_numpy())
            table = table.drop(columns=["Campaign", "Ad group"])
        report = read_report(io.StringIO(table.to_csv(index=False)))
        findings[learn(report.ads, CLICKS).verdict.finding.name.lower()] += 1
    return findings


def seconds(titles: pd.Series) -> dict[str, float]:
    """The CPU time to score `titles`, and to make their whole worklist."""
    start = time.process_time()
    shipped_model().score(titles)
    scored = time.process_time()
    make_worklist(analyse(io.StringIO(titles.rename("title").to_csv(index=False))))
    return {"scores": scored - start, "worklist": time.process_time() - scored}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accounts", type=int, default=100, help="how many of each kind")
    parser.add_argument("--titles", help="a table of titles to time, in place of synthetic ones")
    options = parser.parse_args()
    titles = synthetic_ads(250)["Headline 1"]
    if options.titles:
        titles = read_report(options.titles).ads["headlines"].explode().dropna()
    for name, spent in seconds(titles).items():
        print(f"{name} of {len(titles):,} titles: {spent:.2f} s")
    for name, kind in ACCOUNTS.items():
        print(f"{name}: {dict(verdicts(*kind, options.accounts))}", flush=True)


if __name__ == "__main__":
    main()
