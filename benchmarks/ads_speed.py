"""Times the ads: scoring and planning for many titles, an edit in the browser, the case study."""

from itertools import islice, product
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.driving import COMMAND, launch_chromium, serve, settle
from benchmarks.printing import milliseconds, print_table, timed
from cfx_core.ads import phrases
from cfx_core.ads.example import example_model
from cfx_core.ads.features import read_ad
from cfx_core.ads.model import AIM, GOOD
from cfx_core.ads.plans import next_plan
from cfx_core.ads.synthetic import COUNT, synthetic_ad
from cfx_core.ads.wording import find_plans, first_plans, shipped_model

EDITS, TITLES = 25, 1000
ENDINGS = ("", "!", " for families", ": 20% off", " when you need it", "? See why", " in 2 days")

# Timed inside the page, from the commit of an edit until the verdict is drawn anew.
REDRAW = """async box => {
  const started = performance.now();
  const lines = () => document.querySelectorAll('.st-key-ads_view_ad :is(h3, p)');
  const shown = () => [...lines()].map(line => line.textContent).join();
  const isDrawn = () => document.querySelector('[data-test-script-state=notRunning]');
  const old = shown();
  box.blur();
  while (shown() === old || !isDrawn()) await new Promise(requestAnimationFrame);
  return (performance.now() - started) / 1000;
}"""


def made_up_titles() -> list[str]:
    """All different, so that no cache flatters the time."""
    titles = (
        start + form.format(product=name, Product=name, benefit=use, Benefit=use) + ending
        for start, ending, form, (name, (use, _)) in product(
            ("", "Acme: ", "Our best: "), ENDINGS, phrases.TITLES, phrases.TRADES.items()
        )
    )
    return list(islice(dict.fromkeys(titles), TITLES))


def in_the_browser(titles) -> dict[str, list[float]]:
    with sync_playwright() as playwright, TemporaryDirectory() as scratch:
        page, started = launch_chromium(playwright).new_page(), perf_counter()
        with serve(COMMAND, scratch) as address:
            page.goto(f"{address}/ads")
            page.get_by_text("Plan 1").first.wait_for()
            launch, edits = perf_counter() - started, []
            box = page.get_by_role("textbox", name="Your rewrite")
            for title in titles:
                settle(page)
                box.fill(title)
                edits.append(box.evaluate(REDRAW))
    return {"Browser: launch to the first plan": [launch], "Browser: an edit redrawn": edits}


def main() -> None:
    wording, titles = shipped_model(), made_up_titles()
    find_plans(wording, titles[0])  # loads the search
    talk = example_model()
    unseen = (read_ad(synthetic_ad(number)).features for number in range(COUNT, COUNT + 4 * EDITS))
    low = [ad for ad in unseen if talk.bundle.explainer.predict(ad).probabilities[GOOD] < AIM]
    seconds = {
        f"Score {len(titles):,} titles": [timed(wording.score, titles)[0]],
        "A plan for each": [timed(first_plans, wording, titles)[0]],
        **in_the_browser(titles[:: TITLES // EDITS + 1]),
        "Case study: the first plan": [
            timed(next_plan, talk, ad, talk.question())[0] for ad in low[:EDITS]
        ],
    }
    print_table(
        [
            {
                "What": what,
                "Median ms": milliseconds(np.median(each)),
                "Slowest": milliseconds(max(each)),
            }
            for what, each in seconds.items()
        ]
    )


if __name__ == "__main__":
    main()
