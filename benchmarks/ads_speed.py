"""Times ads that the model never saw: features, the first plan, and training on a team's ads."""

import io
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.driving import COMMAND, launch_chromium, serve, settle
from benchmarks.printing import milliseconds, print_table
from cfx_core.ads.example import example_model
from cfx_core.ads.features import read_ad
from cfx_core.ads.model import AIM, GOOD
from cfx_core.ads.own_ads import NEEDED, train_on_ads
from cfx_core.ads.plans import next_plan
from cfx_core.ads.synthetic import COUNT, sample_files, synthetic_ad

ADS = 25

# Timed inside the page, from leaving the box until the first plan's card is drawn anew.
FIRST_PLAN = """async box => {
  const started = performance.now();
  const fresh = () => document.querySelector('[data-stale=false] h5');
  const old = fresh()?.closest('[data-testid=stVerticalBlock]').textContent;
  box.blur();
  while (!fresh() || fresh().closest('[data-testid=stVerticalBlock]').textContent === old)
    await new Promise(requestAnimationFrame);
  return (performance.now() - started) / 1000;
}"""


def timed(work, *arguments) -> float:
    started = perf_counter()
    work(*arguments)
    return perf_counter() - started


def in_the_browser(ads) -> dict[str, list[float]]:
    with sync_playwright() as playwright, TemporaryDirectory() as scratch:
        page, started = launch_chromium(playwright).new_page(), perf_counter()
        with serve(COMMAND, scratch) as address:
            page.goto(f"{address}/ads")
            page.get_by_text("Plan 1").first.wait_for()
            launch, edits = perf_counter() - started, []
            box = page.get_by_role("textbox", name="Landing page's HTML")
            for ad in ads:
                for name, text in (("Title", ad.title), ("Text", ad.body)):
                    page.get_by_role("textbox", name=name, exact=True).fill(text)
                box.focus()
                settle(page)
                box.fill(ad.html)
                edits.append(box.evaluate(FIRST_PLAN))
    return {"Browser: launch to the first plan": [launch], "Browser: an edit to it": edits}


def main() -> None:
    model = example_model()
    unseen = map(synthetic_ad, range(COUNT, COUNT + 4 * ADS))
    predict = model.bundle.explainer.predict
    ads = [ad for ad in unseen if predict(read_ad(ad).features).probabilities[GOOD] < AIM][:ADS]
    seconds = {
        "Python: features": [timed(read_ad, ad) for ad in ads],
        "Python: the first plan": [
            timed(next_plan, model, read_ad(ad).features, model.question()) for ad in ads
        ],
        **in_the_browser(ads),
    }
    for count in (500, 5000):
        table, pages = sample_files(count)
        columns = {role: role for role in NEEDED}
        seconds[f"Train on {count:,} ads"] = [
            timed(train_on_ads, io.BytesIO(table), pages, columns)
        ]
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
