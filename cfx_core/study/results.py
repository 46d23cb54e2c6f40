"""The statistics of a study's ratings, as tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from cfx_core.study import statistics, talk
from cfx_core.study.content import Item, Rater, Study, Verdict, Vote
from cfx_core.study.store import Store

_INTERVAL = ["low", "high"]
_SYNTHETIC = "The model learnt from synthetic data."


@dataclass(frozen=True, eq=False)
class Results:
    """A study's items and votes, read at one moment, and the tables computed from them."""

    study: Study
    items: dict[int, Item]
    votes: list[Vote]  # those that count
    set_aside: list[Vote]
    raters: list[Rater]

    @classmethod
    def read(cls, store: Store, results_key: str) -> "Results":
        """Read from `store` the study that `results_key` opens."""
        votes = store.votes(results_key, with_set_aside=True)
        return cls(
            study=store.study(results_key),
            items=store.items(results_key),
            votes=[vote for vote in votes if not vote.rater.is_set_aside],
            set_aside=[vote for vote in votes if vote.rater.is_set_aside],
            raters=store.raters(results_key),
        )

    @property
    def raters_set_aside(self) -> list[Rater]:
        """The raters whose ratings are left out of every table."""
        return [rater for rater in self.raters if rater.is_set_aside]

    @cached_property
    def ratings(self) -> pd.DataFrame:
        """A row for each vote, in the form that the statistics use."""
        rows = [
            (v.item, self.items[v.item].row, v.rater.number, v.rating.verdict, v.rating.blocked)
            for v in self.votes
        ]
        table = pd.DataFrame(rows, columns=["item", "row", "rater", "verdict", "blocked"])
        kinds = [str(vote.rating.verdict.kind) for vote in self.votes]
        return table.assign(kind=kinds, helpful=table["verdict"] == Verdict.HELPFUL)

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Each kind of rating's share, with its interval and the talk's figure."""
        every = self.ratings
        non_helpful = every[every["kind"] == Verdict.NON_HELPFUL]
        is_neutral = non_helpful["verdict"] == Verdict.NEUTRAL
        lines = [
            ("Helpful", every["kind"] == Verdict.HELPFUL, talk.HELPFUL),
            ("Non-helpful", every["kind"] == Verdict.NON_HELPFUL, talk.NON_HELPFUL),
            ("Non-actionable", every["kind"] == Verdict.NON_ACTIONABLE, talk.NON_ACTIONABLE),
            ("Neutral, of the non-helpful", is_neutral, talk.NEUTRAL_AMONG_NON_HELPFUL),
        ]
        rows = [
            (name, hits.sum(), len(hits), *statistics.share(hits, every["row"][hits.index]), quoted)
            for name, hits, quoted in lines
        ]
        return pd.DataFrame(rows, columns=["rating", "count", "of", "share", *_INTERVAL, "talk"])

    @cached_property
    def agreement(self) -> pd.Series:
        """Item -> agreement, for the items that two or more rated."""
        return statistics.agreement_by_item(self.ratings)

    @cached_property
    def alpha(self) -> float:
        """Krippendorff's alpha: the raters' agreement beyond chance."""
        return statistics.krippendorff_alpha(self.ratings)

    @cached_property
    def features(self) -> pd.DataFrame:
        """For each feature, the helpful share of the ratings of suggestions that change it."""
        changing: dict[tuple[str, str], list[int]] = {}
        for number, item in self.items.items():
            for advice in item.suggestion.advice:
                changing.setdefault((advice.feature, advice.label), []).append(number)
        rows = []
        for (name, label), numbers in changing.items():
            if not (own := self._ratings_of(numbers)).empty:
                ticks = sum(name in blocked for blocked in own["blocked"])
                helpful = own["helpful"].sum()
                rows.append((name, label, *_helpfulness(own), len(own), helpful, ticks))
        counts = ["ratings", "helpful", "non_actionable"]
        table = pd.DataFrame(rows, columns=["feature", "label", "helpfulness", *_INTERVAL, *counts])
        return table.sort_values(["helpfulness", "ratings"], ascending=False, ignore_index=True)

    @cached_property
    def methods(self) -> pd.DataFrame:
        """For each method, how many rows it answered and the helpful share of their ratings."""
        rows = []
        for method in self.study.about.methods:
            made = self.made_by(method)
            own = self._ratings_of(made)
            sizes = [len(item.suggestion.advice) for item in made.values()]
            changes = np.mean(sizes) if sizes else np.nan
            asked = self.study.about.asked
            rows.append((method, asked, len(made), changes, len(own), *_helpfulness(own)))
        columns = ["method", "asked", "answered", "mean_changes", "ratings", "helpful"]
        return pd.DataFrame(rows, columns=[*columns, *_INTERVAL])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Two methods' helpful shares on the same ads, as judged by the same raters."""
        rows = []
        for first, second in combinations(self.study.about.methods, 2):
            one, other = (self._ratings_of(self.made_by(each)) for each in (first, second))
            both = one.merge(other, on=["row", "rater"])
            gains = both["helpful_x"].astype(float) - both["helpful_y"].astype(float)
            by_row = gains.groupby(both["row"]).mean()
            same = both.loc[both["item_x"] == both["item_y"], "row"].nunique()
            rows.append((first, second, len(by_row), same, *statistics.mean_difference(by_row)))
        columns = ["first", "second", "compared", "same_suggestion", "difference", *_INTERVAL]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def tallies(self) -> pd.DataFrame:
        """A row for each item, with the count of each verdict."""
        table = pd.DataFrame([self._described(number) for number in self.items], list(self.items))
        for verdict in Verdict:
            counts = self.ratings.loc[self.ratings["verdict"] == verdict, "item"].value_counts()
            table[str(verdict)] = counts.reindex(table.index, fill_value=0)
        return table.assign(agreement=self.agreement)

    @property
    def disputed(self) -> pd.DataFrame:
        """The items that raters differ on: least agreement first, then most ratings."""
        table = self.tallies[self.tallies["agreement"] < 1]
        sizes = table[[str(verdict) for verdict in Verdict]].sum(axis=1)
        return table.iloc[np.lexsort((-sizes, table["agreement"]))]

    @cached_property
    def log(self) -> pd.DataFrame:
        """A row for each rating, in words, for export."""
        described = {number: self._described(number) for number in self.items}
        return pd.DataFrame(described[vote.item] | self._said(vote) for vote in self.votes)

    def made_by(self, method: str) -> dict[int, Item]:
        """The items that `method` suggested, by their number."""
        return {number: item for number, item in self.items.items() if method in item.methods}

    def sheets(self) -> dict[str, pd.DataFrame]:
        """Every table that has rows, by its sheet's name, for export."""
        about = self.study.about
        facts = {
            "Study": self.study.title,
            "Made on": f"{self.study.created:%Y-%m-%d}",
            "Wanted outcome": about.goal,
            "Suggestions": len(self.items),
            "Raters": self.ratings["rater"].nunique(),
            "Ratings": len(self.votes),
            "Ratings set aside, and left out": len(self.set_aside),
            "Agreement": self.agreement.mean(),
            "Krippendorff's alpha": self.alpha,
            "Agreement in the talk's study": talk.AGREEMENT,
            "low, high": f"A {statistics.LEVEL:.0%} interval, for these raters",
            "talk": f"Quoted from Silvestri's talk, on {talk.ADS} of Yahoo's ads",
        }
        sheets = {
            "Summary": pd.DataFrame(facts.items(), columns=["fact", "value"]),
            "Shares": self.shares,
            "Features": self.features,
            "Methods": self.methods,
            "Method against method": self.pairs,
            "Suggestions": self.tallies,
            "Ratings": self.log,
        }
        note = {"cfx_note": _SYNTHETIC} if about.is_synthetic else {}
        return {name: table.assign(**note) for name, table in sheets.items() if not table.empty}

    def _ratings_of(self, numbers: Iterable[int]) -> pd.DataFrame:
        return self.ratings[self.ratings["item"].isin(list(numbers))]

    def _described(self, number: int) -> dict[str, object]:
        item = self.items[number]
        return {
            "item": number,
            "row": item.row,
            "title": item.suggestion.title,
            "text": item.suggestion.body,
            "suggestion": item.suggestion.in_words,
            "features": "; ".join(each.feature for each in item.suggestion.advice),
            "methods": ", ".join(item.methods),
        }

    def _said(self, vote: Vote) -> dict[str, object]:
        rating, advice = vote.rating, self.items[vote.item].suggestion.advice
        return {
            "rater": vote.rater.number,
            "name": vote.rater.name,
            "rating": rating.verdict.kind.in_words.lower(),
            "neutral": rating.verdict is Verdict.NEUTRAL,
            "cannot_be_done": "; ".join(a.words for a in advice if a.feature in rating.blocked),
            "comment": rating.comment,
            "rated_at": vote.time,
        }


def _helpfulness(ratings: pd.DataFrame) -> statistics.Estimate:
    return statistics.share(ratings["helpful"], ratings["row"])
