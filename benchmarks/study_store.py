"""30 raters at once, 100 ratings each, with no pause; then their results.

It runs on a temporary SQLite file, or on the database whose URL is given.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.driving import database_in
from benchmarks.example_study import example_study
from benchmarks.printing import milliseconds, print_table
from cfx_core.export import to_excel
from cfx_core.study.content import (
    Rating,
    Verdict,
)
from cfx_core.study.results import Results
from cfx_core.study.store import Store

RATERS, ITEMS = 30, 100
RATINGS = [Rating(each) for each in (Verdict.HELPFUL, Verdict.NEUTRAL, Verdict.NON_HELPFUL)]


def measure(store: Store) -> dict[str, object]:
    study = store.create("Benchmark", example_study())

    def rate(seed: int) -> list[float]:
        key, random, waits = store.join(study.rate_key, str(seed)), Random(seed), []
        for number in range(1, ITEMS + 1):
            start = perf_counter()
            store.rate(key, number, random.choice(RATINGS))
            waits.append(perf_counter() - start)
        return waits

    start = perf_counter()
    with ThreadPoolExecutor(RATERS) as pool:
        waits = [wait for own in pool.map(rate, range(RATERS)) for wait in own]
    seconds = perf_counter() - start
    to_excel(Results.read(store, study.results_key).sheets())  # imports what it needs
    start = perf_counter()
    results = Results.read(store, study.results_key)
    results.sheets()
    results_seconds = perf_counter() - start
    store.delete(study.results_key)
    return {
        "Stored": f"{len(results.votes):,} of {len(waits):,}",
        "Ratings a second": round(len(waits) / seconds),
        "Median wait (ms)": milliseconds(median(waits)),
        "Longest wait (ms)": milliseconds(max(waits)),
        "All results (ms)": milliseconds(results_seconds),
    }


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        store = Store(sys.argv[1] if sys.argv[1:] else database_in(folder))
        print_table([measure(store)])
        store.database.close()
