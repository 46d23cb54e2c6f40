"""Reads the Upworthy Research Archive: Matias, Munger, Aubin Le Quere and Ebersole, 2021."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from cfx_core.ads.wording.tokens import tidy
from cfx_core.errors import InputError, listing

FOLDS = 5
_TEST, _IMAGE = "clickability_test_id", "eyecatcher_id"
_COUNTS = [_TEST, _IMAGE, "headline", "impressions", "clicks"]
_PAIRS = [_TEST, _IMAGE, "headline_1", "headline_2", "higher_CTR"]
_FAULTY_WEEKS = ("2013-06-25", "2014-01-11")  # the archive's authors found the randomisation wrong


@dataclass(frozen=True, eq=False)
class Archive:
    """Tests of headlines. Each row has its `story`, and the `fold` that the whole story is in.

    Attributes:
        arms: A `headline` with its `clicks` and `impressions`. Those of a `group` shared a test
            and an image. `rate` is the log of the click rate.
        pairs: A `winner` and a `loser` that differed significantly in a `group`, without counts.
    """

    arms: pd.DataFrame
    pairs: pd.DataFrame

    def of_folds(self, folds: Iterable[int]) -> "Archive":
        """The stories that are in `folds`."""
        folds = list(folds)
        return Archive(*(t[t["fold"].isin(folds)] for t in (self.arms, self.pairs)))

    @property
    def headlines(self) -> pd.DataFrame:
        """Each `headline` once, with its `story`."""
        sides = [(self.arms, "headline"), (self.pairs, "winner"), (self.pairs, "loser")]
        parts = [pd.DataFrame({"headline": t[side], "story": t["story"]}) for t, side in sides]
        return pd.concat(parts).drop_duplicates("headline")


def read_archive(files: Iterable[Path]) -> Archive:
    """Read the archive's own CSV files of packages, and any files of winner pairs.

    A test that comes with counts is not taken again as pairs.
    """
    counts, pairs = [pd.DataFrame(columns=_COUNTS)], [pd.DataFrame(columns=_PAIRS)]
    for file in files:
        table = pd.read_csv(file, usecols=lambda name: name in {*_COUNTS, *_PAIRS}, dtype=str)
        kind, wanted = (pairs, _PAIRS) if "higher_CTR" in table else (counts, _COUNTS)
        if missing := [name for name in wanted if name not in table]:
            raise InputError(f"{file} is no file of the archive: it lacks {listing(missing)}.")
        kind.append(_sound(table[wanted].dropna()))
    arms, won = _arms(pd.concat(counts)), _winners(pd.concat(pairs))
    won = won[~won[_TEST].isin(arms[_TEST])]
    if arms.empty:
        raise InputError("The files hold no test of two headlines with clicks and impressions.")
    stories = _stories(arms, won)
    return Archive(*(_with_folds(table, stories) for table in (arms, won)))


def _sound(table: pd.DataFrame) -> pd.DataFrame:
    """A test's id starts with its Unix time, in eight hexadecimal digits."""
    times = pd.to_datetime([int(test[:8], 16) for test in table[_TEST]], unit="s").to_series()
    return table[~times.between(*_FAULTY_WEEKS).to_numpy()]


def _arms(table: pd.DataFrame) -> pd.DataFrame:
    table = table.astype({"clicks": int, "impressions": int}).query("impressions > 0")
    table = table.assign(headline=table["headline"].map(tidy), group=table[_TEST] + table[_IMAGE])
    arms = table.groupby(["group", _TEST, _IMAGE, "headline"], as_index=False).sum()
    arms = arms[arms.duplicated("group", keep=False)]
    return arms.assign(rate=np.log((arms["clicks"] + 0.5) / arms["impressions"]))


def _winners(table: pd.DataFrame) -> pd.DataFrame:
    first, second = table["headline_1"].map(tidy), table["headline_2"].map(tidy)
    first_won = table["higher_CTR"] == "1"
    pairs = table[[_TEST, _IMAGE]].assign(
        group=table[_TEST] + table[_IMAGE],
        winner=np.where(first_won, first, second),
        loser=np.where(first_won, second, first),
    )
    return pairs[pairs["winner"] != pairs["loser"]]


def _stories(arms: pd.DataFrame, pairs: pd.DataFrame) -> dict[str, str]:
    """Test -> the first test of its story. Tests that share a headline or an image are one."""
    graph = nx.Graph()
    for table, side in ((arms, "headline"), (pairs, "winner"), (pairs, "loser")):
        for test, image, headline in table[[_TEST, _IMAGE, side]].itertuples(index=False):
            letters = "".join(filter(str.isalnum, headline.lower()))
            graph.add_edges_from([(test, ("image", image)), (test, ("headline", letters))])
    parts = ([n for n in part if isinstance(n, str)] for part in nx.connected_components(graph))
    return {test: min(tests) for tests in parts for test in tests}


def _with_folds(table: pd.DataFrame, stories: dict[str, str]) -> pd.DataFrame:
    story = table[_TEST].map(stories)
    folds = [zlib.crc32(each.encode()) % FOLDS for each in story]
    return table.assign(story=story, fold=folds).reset_index(drop=True)
