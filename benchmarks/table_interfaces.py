"""Times the table features as users meet them: on the command line and in Chromium."""

import subprocess
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import pandas as pd
from playwright.sync_api import Page, sync_playwright

from benchmarks.driving import COMMAND, launch_chromium, serve, settle
from benchmarks.printing import milliseconds, print_table

TABLES = {"german": "credit_risk", "adult": "income"}
WANTED = {"german": "good", "adult": ">50K"}
SENTENCE = "[data-testid=stHeading] h3"

# Timed inside the page, from the click until the before/after table has other text.
REDRAW = """async button => {
  const text = () => document.querySelector('.cfx-table')?.textContent;
  const before = text(), started = performance.now();
  button.click();
  while (!text() || text() === before) await new Promise(requestAnimationFrame);
  return (performance.now() - started) / 1000;
}"""


def command_line(folder: Path, scratch: Path) -> dict[str, float]:
    def run(*arguments) -> float:
        started = perf_counter()
        subprocess.run([COMMAND, *arguments], check=True, capture_output=True)
        return perf_counter() - started

    seconds = {"`cfx --help`": median(run("--help") for _ in range(5))}
    for name, outcome in TABLES.items():
        table, records = folder / f"{name}.csv", scratch / "records.csv"
        pd.read_csv(table, nrows=100).to_csv(records, index=False)
        label = f"`cfx tweak --no-holds`: train on {name}, explain 100 rows"
        options = ["--target", outcome, "--want", WANTED[name], "--no-holds"]
        seconds[label] = run("tweak", "--train", table, *options, records)
    return seconds


def redraw(page: Page, field: str) -> float:
    step_up = page.get_by_test_id("stNumberInput").filter(has_text=field).first
    seconds = []
    for _ in range(15):
        settle(page)
        page.wait_for_timeout(300)
        seconds.append(step_up.get_by_test_id("stNumberInputStepUp").evaluate(REDRAW))
    return median(seconds)


def browser(folder: Path, scratch: Path) -> dict[str, float]:
    with sync_playwright() as playwright:
        page, started = launch_chromium(playwright).new_page(), perf_counter()
        with serve(COMMAND, scratch) as address:
            page.goto(f"{address}/record")
            page.locator(SENTENCE).wait_for()
            seconds = {"Launch to the first answer": perf_counter() - started}
            seconds["Patient: a changed value to the new answer"] = redraw(page, "age")
            for name in TABLES:
                page.goto(f"{address}/record?data=Your+own+data")
                box = page.locator(".st-key-record_table input[type=file]")
                box.wait_for(state="attached")
                started = perf_counter()
                box.set_input_files(folder / f"{name}.csv")
                if name == "adult":  # its classes do not say which is the good one
                    page.locator(".st-key-record_offer_1 button").first.click()
                page.get_by_role("table", name="Before and after").wait_for()
                seconds[f"{name}: upload, train and answer"] = perf_counter() - started
                seconds[f"{name}: the next row's answer"] = redraw(page, "Row")
    return seconds


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the public tables are")
    folder = parser.parse_args().folder.resolve()
    with TemporaryDirectory() as scratch:
        seconds = command_line(folder, Path(scratch)) | browser(folder, Path(scratch))
    print_table([{"What": name, "ms": milliseconds(value)} for name, value in seconds.items()])


if __name__ == "__main__":
    main()
