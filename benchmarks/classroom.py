"""A class at work: browser sessions that each act every 5 to 10 s on /record, /graph and /rate.

Those on /record each upload a table of their own, so that every action is saved in a project.
The browsers run on the same machine as the server, and compete with it for the cores.
"""

import asyncio
import random
import shutil
from argparse import ArgumentParser
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import psutil
from playwright.async_api import Error, Page, async_playwright

from benchmarks.driving import COMMAND, database_in, serve
from benchmarks.example_study import example_study
from benchmarks.printing import print_table
from cfx_core.projects.store import all_projects
from cfx_core.study.links import personal_link
from cfx_core.study.store import Store
from cfx_core.tabular import examples

_OWN_ROWS, _BUSY_ROWS = 1000, 50_000
TABLE_UPLOAD = ".st-key-record_table input[type=file]"
# For each page: the element to act on, the action (the `n`th), and what shows its answer.
PAGES = {
    "record": (
        "[data-testid=stNumberInputStepUp]",
        "element.click()",
        "document.querySelector('.cfx-table')?.textContent",
    ),
    "graph": (
        ".view:has(canvas)",
        """const { network } = element.view, ring = [530, 534, 533, 532, 531, 529];
        const { x, y } = network.canvasToDOM(network.getPosition(ring[n % ring.length]));
        const { box } = element.view, { left, top } = box.getBoundingClientRect();
        box.dispatchEvent(new MouseEvent('click', { clientX: left + x, clientY: top + y }))""",
        "element.view.component.data.focus",
    ),
    "rate": (
        ".ballot[aria-busy=false]",
        "dispatchEvent(new KeyboardEvent('keydown', { key: '1' }))",
        "element.dataset.number",
    ),
}
# Resolves with the seconds from the action until the page shows another answer.
LAP = """(element, n) => new Promise((resolve, reject) => {
  const read = () => ANSWER, before = read(), start = performance.now();
  const check = () => {
    if (read() && read() !== before) resolve((performance.now() - start) / 1000);
    else if (performance.now() - start > 30000) reject(new Error("no answer in 30 s"));
    else setTimeout(check, 25);
  };
  ACTION;
  check();
})"""


@dataclass
class Record:
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: list[str] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)


def patients(folder: str, rows: int, seed: int) -> Path:
    path = Path(folder) / f"patients-{rows}-{seed}.csv"
    examples.synthetic_patients(rows, seed=seed).to_csv(path, index=False)
    return path


async def act(page: Page, name: str, seed: int, until: float, record: Record) -> None:
    pauses, (selector, action, answer) = random.Random(seed), PAGES[name]
    lap = LAP.replace("ACTION", action).replace("ANSWER", answer)
    await asyncio.sleep(pauses.uniform(0, 7.5))
    for count in range(10**6):
        if (started := perf_counter()) > until:
            break
        try:
            record.seconds[name].append(await page.locator(selector).first.evaluate(lap, count))
        except Error as error:
            record.errors.append(f"{name}: {error.message.splitlines()[0]}")
        await asyncio.sleep(started + pauses.uniform(5, 10) - perf_counter())
    faults = page.locator("[data-testid=stException], [data-testid=stAlertContentError]")
    record.errors += await faults.all_inner_texts()


async def start_long_work(page: Page, table: Path) -> None:
    """Train on a large table, then explain it as a batch."""
    await page.locator(TABLE_UPLOAD).set_input_files(table)
    await page.get_by_role("tab", name="Batch").click()
    await page.locator(".st-key-record_batch input[type=file]").set_input_files(table)
    await page.get_by_role("button", name="Explain the file").click()


async def state_of_long_work(page: Page) -> str:
    """Its progress, its counts or its error: a class is quick beside work that never ran."""
    signs = "[data-testid=stProgress], [data-testid=stMetric], [data-testid=stAlertContentError]"
    return " ".join(" ".join(await page.locator(signs).all_inner_texts()).split())


def with_workers(server: psutil.Process) -> list[psutil.Process]:
    return [server, *server.children(recursive=True)]


def megabytes(server: psutil.Process) -> float:
    """Of the server and all its processes. A library that several share counts in each."""
    total = 0
    for process in with_workers(server):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 2**20


def core_seconds(server: psutil.Process) -> np.ndarray:
    """The time on a core so far: the server's, and its workers', those that have ended included."""
    own, *workers = (process.cpu_times() for process in with_workers(server))
    ended = own.children_user + own.children_system
    return np.array([own.user + own.system, ended + sum(w.user + w.system for w in workers)])


async def watch_memory(server: psutil.Process, until: float, record: Record) -> None:
    while perf_counter() < until:
        record.megabytes.append(megabytes(server))
        await asyncio.sleep(1)


async def run_class(site: str, links: list[str], seconds: float, busy: bool, folder: str) -> Record:
    server = psutil.Process().children()[0]
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))

        async def arrive(address: str, ready: str, table: Path | None = None) -> Page:
            page = await browser.new_page(viewport={"width": 1280, "height": 720})
            page.set_default_timeout(180_000)
            await page.goto(address)
            if table:
                await page.locator(TABLE_UPLOAD).set_input_files(table)
            await page.locator(ready).first.wait_for()
            return page

        names = [list(PAGES)[at % len(PAGES)] for at in range(len(links))]
        own_data, arrivals = f"{site}/record?data=Your+own+data", []
        for seed, (name, link) in enumerate(zip(names, links, strict=True)):
            address = {"record": own_data, "graph": f"{site}/graph", "rate": link}[name]
            table = patients(folder, _OWN_ROWS, seed) if name == "record" else None
            arrivals.append(arrive(address, PAGES[name][0], table))
        pages = await asyncio.gather(*arrivals)  # all at once, on a server that has just started
        others = []
        if busy:
            busy_page = await arrive(own_data, "h1")
            others = [start_long_work(busy_page, patients(folder, _BUSY_ROWS, 0))]
        for _ in range(120):  # the browsers go on loading scripts after the answers show
            if await asyncio.to_thread(psutil.cpu_percent, 1) < 25:
                break
        record, until, used = Record(), perf_counter() + seconds, core_seconds(server)
        await asyncio.gather(
            *(act(page, names[at], at, until, record) for at, page in enumerate(pages)),
            watch_memory(server, until, record),
            *others,
        )
        own, workers = (core_seconds(server) - used) / seconds
        print(f"The server used {own:.0%} of a core, and its workers {workers:.0%}.")
        if busy:
            print(f"The long work at the end: {await state_of_long_work(busy_page)}")
    return record


def report(record: Record) -> None:
    print(f"Errors: {len(record.errors)}", *record.errors[:10], sep="\n")
    every = {**record.seconds, "all": [lap for laps in record.seconds.values() for lap in laps]}
    print_table(
        [
            {"Page": name, "Actions": len(laps)}
            | {f"p{at}, s": f"{np.percentile(laps, at):.2f}" for at in (50, 95, 100)}
            for name, laps in every.items()
        ]
    )
    sixths = [f"{part.mean():.0f}" for part in np.array_split(record.megabytes, 6)]
    print(f"Memory of the server and its workers in each sixth of the run, MB: {', '.join(sixths)}")
    print(f"At its peak, MB: {max(record.megabytes):.0f}")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--busy", action="store_true", help="one more trains and runs a batch")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        store = Store(database_in(folder))
        study = store.create("Class", example_study())
        with serve(COMMAND, folder) as site:
            raters = [store.join(study.rate_key, f"Rater {n}") for n in range(options.visitors)]
            links = [personal_link(site, rater) for rater in raters]
            record = asyncio.run(run_class(site, links, options.seconds, options.busy, folder))
        print(f"Projects saved: {len(all_projects(store.database))}")
        store.database.close()
        log = (Path(folder) / "server.log").read_text()
    record.errors += ["A traceback in the server's log"] * log.count("Traceback")
    report(record)


if __name__ == "__main__":
    main()
