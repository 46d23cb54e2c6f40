"""How well landing pages are read: `python -m benchmarks.landing_pages FOLDER`.

The folder holds pages.zip, and pages.csv.gz with each `page`, its `url` and its true `main_text`.
"""

import re
import sys
import zipfile
from collections import Counter
from pathlib import Path
from time import process_time
from typing import NamedTuple

import pandas as pd

from cfx_core.ads.landing.facts import PROMISE, page_facts
from cfx_core.ads.landing.reader import LandingPage, decode_page, read_page


class WordScores(NamedTuple):
    precision: float
    recall: float
    f1: float


def word_scores(found: str, true: str) -> WordScores:
    """Compare two texts as bags of lower-case words."""
    ours, theirs = (Counter(re.findall(r"\w+", text.lower())) for text in (found, true))
    shared = (ours & theirs).total()
    return WordScores(
        precision=shared / max(ours.total(), 1),
        recall=shared / max(theirs.total(), 1),
        f1=2 * shared / max(ours.total() + theirs.total(), 1),
    )


def breaks_promise(page: LandingPage, ad_text: str) -> bool:
    facts = page_facts(page, ad_text)
    return any((fact.topic, fact.verdict) == (PROMISE, "problem") for fact in facts)


def main(folder: Path) -> None:
    table = pd.read_csv(folder / "pages.csv.gz", index_col="page")
    pages, seconds = {}, []
    with zipfile.ZipFile(folder / "pages.zip") as archive:
        for name, address in table["url"].fillna("").items():
            data, started = archive.read(name), process_time()
            pages[name] = read_page(decode_page(data), address)
            seconds.append(process_time() - started)
    print(f"Read {len(pages)} pages: median {pd.Series(seconds).median():.3f} s of CPU")

    texts = table["main_text"].dropna()
    scores = pd.DataFrame(
        [word_scores(pages[name].main_text, text) for name, text in texts.items()], texts.index
    )
    scores["recall of all the text"] = [
        word_scores(pages[name].all_text, text).recall for name, text in texts.items()
    ]
    print(f"\nMeans over {len(scores)} pages with a true text\n{scores.mean().round(3)}")
    print(f"\nUnder half of the true text\n{scores[scores['recall'] < 0.5].round(2)}")

    verdicts = Counter(
        each
        for page in pages.values()
        for each in {(fact.topic, fact.verdict) for fact in page_facts(page)}
    )
    print(f"\nPages with each verdict\n{pd.Series(verdicts).sort_index()}")

    # The first line of a true text, mostly its headline, stands in for an ad.
    ads = [text.partition("\n")[0][:200] for text in texts]
    for whose, shift in (("its own", 0), ("another", len(ads) // 2)):
        shifted = ads[shift:] + ads[:shift]
        broken = sum(map(breaks_promise, [pages[name] for name in texts.index], shifted))
        print(f"Promise missing, with {whose} page's headline as the ad: {broken} of {len(ads)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
