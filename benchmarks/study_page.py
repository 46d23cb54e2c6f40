"""How long /rate takes in Chromium, from a rating to the next item, in a study of example ads."""

from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.driving import COMMAND, database_in, launch_chromium, ready, serve
from benchmarks.example_study import example_study
from cfx_core.study.links import personal_link
from cfx_core.study.store import Store

LAPS = 40
# The milliseconds from a key press to the frame that shows the next item, which is drawn before
# its ballot.
LAP = """(ballot) => new Promise((resolve) => {
    const [number, start] = [ballot.dataset.number, performance.now()];
    const check = () => ballot.dataset.number !== number
        ? resolve(performance.now() - start) : requestAnimationFrame(check);
    dispatchEvent(new KeyboardEvent("keydown", { key: "1" }));
    check();
})"""

if __name__ == "__main__":
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        store = Store(database_in(folder))
        study = store.create("Benchmark", example_study())
        page = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 720})
        with serve(COMMAND, folder) as site:
            page.goto(personal_link(site, store.join(study.rate_key, "Rater")))
            laps = [ready(page, at + 1).locator(".ballot").evaluate(LAP) for at in range(LAPS)]
        stored = len(store.votes(study.results_key))
        store.database.close()
    middle, slow = np.percentile(laps, [50, 95])
    print(f"Rating to next item: median {middle:.0f} ms, 95th percentile {slow:.0f} ms")
    print(f"Stored {stored} of {LAPS} ratings")
