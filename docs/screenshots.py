"""`python -m docs.screenshots [PAGE ...]`: a picture of each main page, for the README."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.driving import COMMAND, launch_chromium, serve, settle

FOLDER = Path(__file__).with_name("screenshots")
CHART = ".js-plotly-plot"
# Each page's address, and something that is there only once it is drawn.
PAGES = {
    "home": ("/", ".view canvas"),
    "record": ("/record", "text=Holds in"),
    "graph": ("/graph", ".view canvas"),
    "ads": ("/ads", "text=Download a brief"),
    "studies": ("/studies", "h1"),
    "rate": ("/rate", ".ballot"),
    "learn": ("/learn?step=trees", "h1"),
    "experiments": ("/experiments", CHART),
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - PAGES.keys():
        sys.exit(f"There is no page {', '.join(unknown)}. Choose from {', '.join(PAGES)}.")
    FOLDER.mkdir(exist_ok=True)
    with sync_playwright() as playwright, TemporaryDirectory() as scratch:
        browser = launch_chromium(playwright) or sys.exit("Chromium is not on the PATH.")
        with serve(COMMAND, scratch) as address:
            for name in sys.argv[1:] or PAGES:
                path, sign = PAGES[name]
                page = browser.new_page(viewport={"width": 1280, "height": 720})
                page.goto(address + path)
                page.locator(sign).first.wait_for(timeout=180_000)
                settle(page)
                cancel = page.get_by_role("button", name="Cancel", exact=True).first
                cancel.wait_for(state="hidden", timeout=180_000)
                settle(page)
                page.get_by_test_id("stSkeleton").first.wait_for(state="hidden")
                page.wait_for_timeout(1000)  # for charts and fonts
                page.screenshot(path=FOLDER / f"{name}.png")
                page.close()
