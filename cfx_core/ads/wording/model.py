"""The model of wording: a weight for each word, pair of words and level of a lever."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, lru_cache
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from cfx_core.ads.wording.english import is_english
from cfx_core.ads.wording.grammar import Grammar
from cfx_core.ads.wording.levers import LENGTH, LEVERS, Lever, measure
from cfx_core.ads.wording.padding import without_padding
from cfx_core.ads.wording.tokens import (
    END,
    START,
    TOKEN,
    pair_term,
    tidy,
    token_of,
    tokens,
    word_term,
    word_terms,
)
from cfx_core.locations import ASSETS

FILE = ASSETS / "ads" / "wording.json"
ORIGIN = (
    "The model learnt from randomised tests of news headlines (Upworthy, 2013 to 2015), and is "
    "untested on product ads."
)
LONGEST_TITLE = 200
_NOTABLE_GAIN = 0.08
_UNEXPLAINED = 0.04  # the variance in log rate between ads that more volume would not remove
_ADDRESS = re.compile(r"(?:\w+://|www\.)\S+")

Page = Mapping[str, float]
"""The values of a landing page's levers. One that is missing or NaN is unknown."""


def lift(difference: float) -> float:
    """A difference of scores as a share: 0.12 is 12% more."""
    return math.expm1(difference)


def signed(share: float) -> str:
    """Such as "+12%", "−3%" or "0%"."""
    return f"{share:+.0%}".replace("-", "−") if round(100 * share) else "0%"


def evidence_weight(events: pd.Series) -> pd.Series:
    """The inverse variance of the log of a rate that rests on this many clicks or other events."""
    return events / (1 + _UNEXPLAINED * events)


def lever_term(name: str, level: float) -> str:
    """The term for the lever `name` having reached `level`, such as "length>=45"."""
    return f"{name}>={level:g}"


def is_lever_term(term: str) -> bool:
    """Whether `term` is a lever's, rather than a word's or a pair's."""
    return ">=" in term


@dataclass(frozen=True, eq=False)
class WordingModel:
    """Scores are logs of the click rate, so only their differences mean anything.

    Attributes:
        weights: Term -> its part of a score.
        effects: A lever's term -> what ads gained by it, whichever words they used. Plans are
            made from these, because CFX does not know the words that the writer will choose.
        grammar: Tells a sentence from a list of good words.
        error: The standard deviation of a true difference around the predicted one.
        levers: Those of wording, and any of the landing page.
        origin: Where the numbers come from, and their limits.
        outcome: What a higher score brings more of.
        english_only: Whether to decline other languages.
    """

    weights: Mapping[str, float]
    effects: Mapping[str, float]
    grammar: Grammar = field(default_factory=Grammar)
    error: float = 0.0
    levers: Mapping[str, Lever] = field(default_factory=lambda: LEVERS)
    origin: str = ORIGIN
    outcome: str = "clicks"
    english_only: bool = True

    def why_declined(self, title: str) -> str:
        """A sentence that says why `title` gets no score, or "" if it gets one."""
        return self._read(tidy(title))[1]

    def score(
        self, titles: Iterable[str], pages: Sequence[Page | None] | None = None
    ) -> np.ndarray:
        """The score of each title, with its page if given. NaN where it is declined."""
        titles = list(titles)
        pages = [None] * len(titles) if pages is None else pages
        return np.array([self._score(tidy(t), page) for t, page in zip(titles, pages, strict=True)])

    def padding(self, title: str) -> list[str]:
        """The words that would have raised the score much, had they not seemed mere padding."""
        title = tidy(title)
        kept = self._read(title)[0]
        if self._gain_of_padding(title, kept) < _NOTABLE_GAIN:
            return []
        words = Counter(TOKEN.findall(title)) - Counter(TOKEN.findall(kept))
        return [word for word in words if word[0].isalnum()]

    def values(self, title: str, page: Page | None = None) -> dict[str, float]:
        """Lever -> its value, for each lever that is known."""
        title, page = tidy(title), page or {}
        values = {}
        for name, lever in self.levers.items():
            is_of_wording = bool(lever.pattern) or name == LENGTH
            values[name] = (
                measure(name, lever, title) if is_of_wording else page.get(name, math.nan)
            )
        return {name: value for name, value in values.items() if not math.isnan(value)}

    def levels(self, title: str, page: Page | None = None) -> dict[str, int]:
        """Lever -> the position of its level, for each lever that is known."""
        values = self.values(title, page)
        return {name: self.levers[name].level_of(value) for name, value in values.items()}

    def lever_terms(self, title: str, page: Page | None = None) -> dict[str, float]:
        """A term for each level above the lowest that a lever has reached."""
        return {
            lever_term(name, level): 1.0
            for name, reached in self.levels(title, page).items()
            for level in self.levers[name].levels[1 : reached + 1]
        }

    def terms(self, title: str, page: Page | None = None) -> dict[str, float]:
        """The ad's row in a regression: its levers' terms, its words and its pairs of words."""
        return self.lever_terms(title, page) | word_terms(tidy(title))

    def effect(self, name: str, level: int) -> float:
        """What a lever brings at the position `level`, against its lowest."""
        reached = self.levers[name].levels[1 : level + 1]
        return sum(self.effects.get(lever_term(name, each), 0.0) for each in reached)

    def word_effects(self, title: str) -> dict[str, float]:
        """Each word or mark as written -> its weight, with its share of pairs and levers."""
        title = tidy(title)
        own = tokens(title)
        effects = {token: self.weights.get(word_term(token), 0.0) for token in own}
        shared = [
            (pair_term(*pair), list(pair)) for pair in dict.fromkeys(pairwise([START, *own, END]))
        ]
        for name, lever in self.levers.items():
            shared.append((lever_term(name, 1), tokens(" ".join(lever.found_in(title)))))
        for term, owners in shared:
            present = [owner for owner in owners if owner in effects]
            for owner in present:
                effects[owner] += self.weights.get(term, 0.0) / len(present)
        written = {token_of(each): each for each in reversed(TOKEN.findall(title))}
        return {written[token]: effect for token, effect in effects.items()}

    def adjusted(
        self,
        weights: Mapping[str, float],
        *,
        trust: float = 1.0,
        levers: Mapping[str, Lever] | None = None,
        origin: str | None = None,
        outcome: str | None = None,
        english_only: bool = True,
    ) -> Self:
        """This model, corrected by a team's own results.

        Args:
            weights: Term -> what to add to it, in scores and in plans.
            trust: A factor on this model's own numbers. With 0 the team starts from nothing.
            levers: Further levers, whose values come with each page.
            origin, outcome: The new model's, if they differ.
            english_only: If false, no language is declined, and English words are no levers.

        Returns:
            A new model.
        """

        def added(own: Mapping[str, float], more: Mapping[str, float]) -> dict[str, float]:
            scaled = {term: trust * weight for term, weight in own.items()}
            return scaled | {term: scaled.get(term, 0.0) + float(more[term]) for term in more}

        kept = {
            name: lever
            for name, lever in self.levers.items()
            if english_only or not lever.needs_english
        }
        of_levers = {term: weight for term, weight in weights.items() if is_lever_term(term)}
        return replace(
            self,
            weights=added(self.weights, weights),
            effects=added(self.effects, of_levers),
            levers={**kept, **(levers or {})},
            origin=origin or self.origin,
            outcome=outcome or self.outcome,
            english_only=english_only,
        )

    def to_json(self) -> str:
        """The whole model as text, which `from_json` reads."""
        levers = {name: asdict(lever) for name, lever in self.levers.items()}
        return json.dumps(vars(self) | {"levers": levers, "grammar": asdict(self.grammar)})

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The model that `to_json` or the fitting command wrote."""
        stored = json.loads(text)
        stored.pop("credit", None)
        stored["grammar"] = Grammar(**stored["grammar"])
        if "levers" in stored:
            # Patterns are code, so they come from CFX and never from a file.
            stored["levers"] = {
                name: LEVERS.get(name)
                or Lever(**own | {"levels": (*own["levels"],), "pattern": ""})
                for name, own in stored["levers"].items()
            }
        return cls(**stored)

    def _read(self, title: str) -> tuple[str, str]:
        """A tidy `title` without its padding, and why it is declined, if it is."""
        if len(title) > LONGEST_TITLE:
            return title, f"It has over {LONGEST_TITLE} characters, too many for a title."
        words = sum(token[0].isalpha() for token in tokens(_ADDRESS.sub("", title)))
        if not words:
            return title, "It has no words."
        if not self.english_only:
            return title, ""
        if words == 1 and title.isascii():
            return title, "One word is too little to judge."
        if not is_english(title, self.weights):
            return title, "It does not read as English, which is all that the model knows."
        kept, is_list = without_padding(title, self.weights, self.grammar, self._gain)
        if is_list:
            return kept, "It reads as a list of words, not as a phrase or a sentence."
        return kept, ""

    def _gain(self, word: str) -> float:
        terms = (word_term(word), *_levers_switched_on(word))
        return sum(self.weights.get(term, 0.0) for term in terms)

    def _score(self, title: str, page: Page | None) -> float:
        kept, why_not = self._read(title)
        if why_not:
            return math.nan
        total = sum(self.weights.get(term, 0.0) for term in self.terms(title, page))
        return total - self._gain_of_padding(title, kept)

    def _gain_of_padding(self, title: str, kept: str) -> float:
        """What helps in `title` and is not in `kept`. So padding can cost, but never earns."""
        if kept == title:
            return 0.0
        own = self.terms(kept)
        return sum(max(self.weights.get(t, 0.0), 0) for t in self.terms(title) if t not in own)


@lru_cache(maxsize=20_000)
def _levers_switched_on(word: str) -> list[str]:
    """Their terms, for `word` in the middle of a title."""
    return [lever_term(name, 1) for name, lever in LEVERS.items() if lever.found_in(f" {word}")]


@cache
def shipped_model() -> WordingModel:
    """The model of the Upworthy archive. `python -m cfx_core.ads.wording` fits it."""
    return WordingModel.from_json(FILE.read_text("utf-8"))
