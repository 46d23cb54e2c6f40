"""Files for the tests of a team's report."""

import io

import numpy as np
import pandas as pd

from tests import bad_files


def as_file(table):
    if isinstance(table, pd.DataFrame):
        table = table.to_csv(index=False)
    return io.BytesIO(table.encode() if isinstance(table, str) else table)


def zipped(files):
    return bad_files.zipped(files).getvalue()


def ads_with_pages(count=120, pages=120):
    """The more images, the longer visitors stay."""
    random = np.random.default_rng(0)
    images = random.integers(2, 10, pages)
    own = np.arange(count) % pages
    table = pd.DataFrame(
        {
            "Headline": [f"Warm boots in {n} sizes" for n in range(count)],
            "Description": "Dry feet.",
            "Landing page": [f"{n:03}" for n in own],
            "Dwell time (s)": (20 * np.exp(0.2 * images[own] + random.normal(0, 0.1, count))) // 1,
        }
    )
    files = {
        f"{n:03}.html": "<p>Boots" + '<img src="%d.jpg">' * k % (*range(k),)
        for n, k in enumerate(images)
    }
    return table, files
