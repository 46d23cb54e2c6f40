"""What is gained by tacking good words onto made-up ads."""

import random

import numpy as np

from benchmarks.printing import print_table
from cfx_core.ads.wording import shipped_model

ADS = """Waterproof walking boots for wet trails
Free shipping on all orders over $50
Weed killer that works in 24 hours
Nude lipstick for every skin tone
Compare Car Insurance Quotes Online
Learn Spanish in 15 minutes a day
Cheap Flights To New York
Solar panels cut your bills all year
Emergency Plumber Near You
Project management software for small teams""".splitlines()
# Some of these help, and some do not.
CLICKBAIT = """shocking amazing secret you this why he she never wow unbelievable free best new what
video photo these truth reason incredible actually really"""
TRIES, GAIN = 30, 0.02


def main() -> None:
    model, draw, titles = shipped_model(), random.Random(0), ADS * TRIES
    words = [term[5:] for term in model.weights if term.startswith("word:") and term[5:].isalpha()]
    best = sorted(words, key=lambda word: -model.weights[f"word:{word}"])[:100]
    rows = []
    for name, pool in (("The model's 100 best", best), ("Clickbait", CLICKBAIT.split())):
        for count in (3, 5, 8):
            stuffed = [f"{title} {' '.join(draw.sample(pool, count))}" for title in titles]
            gains = np.expm1(model.score(stuffed) - model.score(titles))
            rows.append(
                {
                    "Words": f"{name}: {count}",
                    "Declined": f"{np.isnan(gains).mean():.0%}",
                    f"Gained over {GAIN:.0%}": f"{(gains > GAIN).mean():.0%}",
                    "Mean gain, the declined as 0": f"{np.nan_to_num(gains).mean():+.0%}",
                }
            )
    print_table(rows)


if __name__ == "__main__":
    main()
