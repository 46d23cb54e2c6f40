"""What real product and service pages are like, as quantiles of their counts.

`python -m cfx_core.ads.landing.real_pages PAGES.zip` fits them again, from a zip of HTML files.
"""

import argparse
import json
import zipfile
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import pandas as pd

from cfx_core.ads.landing.features import page_counts
from cfx_core.ads.landing.reader import LandingPage, decode_page, read_page
from cfx_core.locations import ASSETS

FILE = ASSETS / "ads" / "real-pages.json"
TAIL = 0.02  # the share of real pages, at each end, that counts as far from the rest
CREDIT = (
    "Real pages are the product and service pages of WCXB, the Web Content Extraction Benchmark "
    "(Murrough Foley, 2026, CC BY 4.0)."
)


class UsualRange(NamedTuple):
    """A count's quantiles at `TAIL`, one half and 1 - `TAIL`, and how many pages gave them."""

    low: int
    median: int
    high: int
    pages: int


@cache
def usual_ranges() -> dict[str, UsualRange]:
    """Return the shipped range of each count."""
    stored = json.loads(FILE.read_text("utf-8"))["ranges"]
    return {name: UsualRange(**numbers) for name, numbers in stored.items()}


def fit_ranges(pages: Iterable[LandingPage]) -> dict[str, UsualRange]:
    """Return the range of each count over the `pages` that have text, where it is known."""
    table = pd.DataFrame([page_counts(page) for page in pages if page.main_text])
    # The benchmark has stripped many of its pages of every script.
    table["NUM_SCRIPTS"] = table["NUM_SCRIPTS"].where(table["NUM_SCRIPTS"] > 0)
    counts = table.filter(regex="^NUM_|_COUNT$|_LENGTH$")
    quantiles = counts.quantile([TAIL, 0.5, 1 - TAIL]).round()
    return {
        name: UsualRange._make(map(int, [*quantiles[name], counts[name].count()]))
        for name in counts
    }


def main() -> None:
    """Fit the ranges on the zip that the command line names, and store them in `FILE`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", help="a zip of the benchmark's product and service pages")
    with zipfile.ZipFile(parser.parse_args().pages) as archive:
        names = [name for name in archive.namelist() if name.endswith(".html")]
        ranges = fit_ranges(read_page(decode_page(archive.read(name))) for name in names)
    stored = {"credit": CREDIT, "ranges": {name: each._asdict() for name, each in ranges.items()}}
    FILE.write_text(json.dumps(stored, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
