"""How long each step of /learn takes in Chromium, from a moved control to the finished picture."""

from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from benchmarks.driving import COMMAND, LEARN_VIEW, SPOT, launch_chromium, serve, settle
from benchmarks.printing import print_table

# For each step, a slider and the places along it to click in turn, or a choice and its options.
# None clicks an edge.
MOVES = [
    ("why", "Age", [0.1, 0.3, 0.5, 0.7, 0.9, 0.2, 0.6]),
    ("trees", "Income", [0.1, 0.2, 0.3, 0.4, 0.6, 0.15, 0.45]),
    ("index", "Income", [0.1, 0.2, 0.35, 0.05, 0.25, 0.15, 0.4]),
    ("ads", "how far past", [0.02, 0.25, 0.75, 0.98, 0.5, 0.25, 0.75]),
    ("hops", "Hops", [0.02, 0.5, 0.98, 0.5, 0.02, 0.98, 0.5]),
    ("mask", "Iteration", [0.1, 0.3, 0.5, 0.7, 0.9, 0.2, 0.6]),
    ("mask", "the price of a cut", [0.02, 0.17, 0.5, 0.67, 0.83, 0.98]),
    ("flip", "Sugary drinks", [0.1, 0.3, 0.5, 0.7, 0.9, 0.2, 0.6]),
    ("cut", None, range(7)),
    ("limits", "Answer", [1, 0, 1, 0, 1, 0, 1]),
    ("agent", "Move", [0.98, 0.02, 0.98, 0.02, 0.98, 0.02, 0.98]),
]
# Resolves with the milliseconds from the next release of the mouse to the step's last change,
# once the script has run and the page has then been still for a while.
STOPWATCH = """() => {
    window.lap = new Promise((resolve) => addEventListener("pointerup", () => {
        const app = document.querySelector("[data-testid=stApp]"), start = performance.now();
        let last = start;
        const watcher = new MutationObserver(() => (last = performance.now()));
        const changes = { subtree: true, childList: true, characterData: true };
        watcher.observe(document.querySelector(".st-key-learn_lesson"), changes);
        watcher.observe(app, { attributeFilter: ["data-test-script-state"] });
        const check = setInterval(() => {
            const isRunning = app.dataset.testScriptState !== "notRunning";
            if (isRunning || performance.now() < last + 500) return;
            clearInterval(check);
            watcher.disconnect();
            resolve(last - start);
        }, 50);
    }, { once: true, capture: true }));
}"""


def spot(page: Page, control: str | None, share: float) -> list[float]:
    if control is None:
        return page.locator(LEARN_VIEW).evaluate(SPOT, [530, 531])
    if (options := page.get_by_role("radiogroup", name=control).get_by_role("radio")).count():
        box = options.nth(share).bounding_box()
        return [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
    whole = page.get_by_test_id("stSlider").filter(has_text=control).first
    box, thumb = whole.bounding_box(), whole.get_by_role("slider").bounding_box()
    return [box["x"] + 8 + share * (box["width"] - 16), thumb["y"] + thumb["height"] / 2]


def laps(page: Page, step: str, control: str | None, shares: list[float]) -> list[float]:
    page.goto(f"/learn?step={step}")
    page.locator(".st-key-learn_lesson").get_by_text("Synthetic data").first.wait_for()
    settle(page)
    page.get_by_role("button", name="Cancel").wait_for(state="hidden")
    page.wait_for_timeout(1500)
    found = []
    for share in shares:
        before = page.url
        page.evaluate(STOPWATCH)
        page.mouse.click(*spot(page, control, share))
        found.append(page.evaluate("() => window.lap"))
        assert page.url != before, f"The click did not move the control of '{step}'."
    return found


if __name__ == "__main__":
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        browser = launch_chromium(playwright)
        with serve(COMMAND, folder) as address:
            page = browser.new_page(base_url=address, viewport={"width": 1280, "height": 720})
            page.set_default_timeout(120_000)
            times = {
                f"{step}: {control or 'an edge'}": laps(page, step, control, shares)
                for step, control, shares in MOVES
            }
    times["All"] = [lap for each in times.values() for lap in each]
    print_table(
        [
            {"Control": name, "Median ms": f"{median(each):.0f}", "Slowest ms": f"{max(each):.0f}"}
            for name, each in times.items()
        ]
    )
