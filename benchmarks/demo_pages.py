"""How long Home and /experiments take in Chromium: to open, and to redraw after a control moves."""

from collections.abc import Callable, Iterable
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from playwright.sync_api import Page, sync_playwright

from benchmarks.driving import COMMAND, HOME_VIEW, click_in_graph, launch_chromium, serve, settle
from benchmarks.printing import print_table

PROVEN = "No smaller change exists"
# Resolves with the milliseconds from the next click or key until the element's content differs.
STOPWATCH = """(selector) => {
    const content = () => document.querySelector(selector)?.innerHTML;
    const before = content();
    window.lap = new Promise((resolve) => {
        const start = ({ timeStamp }) => {
            const check = () => content() && content() !== before
                ? resolve(performance.now() - timeStamp) : requestAnimationFrame(check);
            check();
        };
        for (const name of ["pointerup", "keydown"])
            addEventListener(name, start, { once: true, capture: true });
    });
}"""


def laps(page: Page, selector: str, moves: Iterable[Callable[[], None]]) -> list[float]:
    times = []
    for move in moves:
        settle(page)
        page.evaluate(STOPWATCH, selector)
        move()
        times.append(page.evaluate("() => window.lap"))
    return times


def redraws(page: Page, address: str) -> dict[str, float]:
    slider = page.get_by_role("slider", name="Fat").first
    presses = [partial(slider.press, key) for key in ["ArrowLeft", "ArrowRight"] * 4]
    times = {"Home: a slider": median(laps(page, ".st-key-home_shift .barlayer", presses))}
    clicks = [partial(click_in_graph, page, node) for node in [530, 534, 533, 532, 531, 529]]
    first, *later = laps(page, ".st-key-home_graph_answer p strong", clicks)
    times |= {"Home: the first click, which loads PyTorch": first, "Home: a node": median(later)}
    for link, chart, options in [
        ("figure=Tweaks+per+record", ".barlayer", ["ε = 1", "ε = 0.01"]),
        ("figure=Costs", ".scatterlayer", ["Cosine", "Jaccard"]),
        (
            "data=graphs&view=Explanation+sizes",
            ".st-key-sizes-ba-shapes .barlayer",
            ["1HOP", "RANDOM"],
        ),
    ]:
        page.goto(f"{address}/experiments?{link}")
        page.locator(f"{chart} path").first.wait_for(state="attached")
        clicks = [page.get_by_text(option, exact=True).first.click for option in options * 4]
        times[f"Experiments: {link.rpartition('=')[2].replace('+', ' ')}"] = median(
            laps(page, chart, clicks)
        )
    return times


if __name__ == "__main__":
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        page = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 720})
        times, start = {}, perf_counter()

        def note(what: str) -> None:
            times[f"Launch to {what}"] = 1000 * (perf_counter() - start)

        with serve(COMMAND, folder) as address:
            page.goto(address)
            page.get_by_role("button", name="Start with a patient").first.click()
            page.get_by_role("table", name="Before and after").first.wait_for()
            note("the answer on /record, through Home")
        start = perf_counter()
        with serve(COMMAND, folder) as address:
            page.goto(f"{address}/experiments")
            page.locator(".barlayer path").first.wait_for()
            note("the first chart on /experiments")
        start = perf_counter()
        with serve(COMMAND, folder) as address:
            page.goto(address)
            page.get_by_text(PROVEN).first.wait_for()
            note("Home's table answer")
            page.locator(f"{HOME_VIEW} canvas").wait_for()
            note("Home's graph")
            times |= redraws(page, address)
        print_table([{"What": what, "ms": f"{took:,.0f}"} for what, took in times.items()])
