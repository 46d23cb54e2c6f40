"""How long /graph takes in Chromium: to open on a new server, and from a click to the picture."""

from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from playwright.sync_api import sync_playwright

from benchmarks.driving import COMMAND, GRAPH_VIEW, launch_chromium, serve, settle, spot

RING = [530, 534, 533, 532, 531, 529] * 2  # around the node that the page opens on
# Resolves, in the browser, with the milliseconds from the next click to that node's answer.
STOPWATCH = """(root, node) => {
    window.lap = new Promise((resolve) => addEventListener("pointerup", () => {
        const start = performance.now();
        const check = () => root.view.component.data.focus === node
            ? resolve(performance.now() - start) : requestAnimationFrame(check);
        check();
    }, { once: true, capture: true }));
}"""


def click_milliseconds(page) -> float:
    laps = []
    for node in RING:
        page.locator(GRAPH_VIEW).evaluate(STOPWATCH, node)
        page.mouse.click(*spot(page, node))
        laps.append(page.evaluate("() => window.lap"))
    return median(laps)


if __name__ == "__main__":
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        page = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 900})
        start = perf_counter()
        with serve(COMMAND, folder) as address:
            page.goto(f"{address}/graph")
            page.locator(f"{GRAPH_VIEW} canvas").wait_for(timeout=120_000)
            print(f"Launch to the first answer: {perf_counter() - start:.1f} s")
            settle(page)
            print(f"Click to answer, neighbourhood: {click_milliseconds(page):.0f} ms")
            page.get_by_text("Whole graph").click()
            page.wait_for_timeout(2000)
            print(f"Click to answer, whole graph: {click_milliseconds(page):.0f} ms")
