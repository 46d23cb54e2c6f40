"""What a study is made of. Its suggestions hold the very words that raters see."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from cfx_core.errors import InputError

LONGEST_TITLE, LONGEST_NAME, LONGEST_COMMENT = 100, 60, 1000
# Control characters, and halves of an emoji: databases and spreadsheets refuse them.
_UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Verdict(StrEnum):
    HELPFUL = "helpful"
    NON_HELPFUL = "non_helpful"
    NEUTRAL = "neutral"  # non-helpful, but it would do no harm
    NON_ACTIONABLE = "non_actionable"

    @property
    def kind(self) -> "Verdict":
        """Which of the talk's three ratings this is."""
        return Verdict.NON_HELPFUL if self is Verdict.NEUTRAL else self

    @property
    def in_words(self) -> str:
        return self.replace("_", "-").capitalize()


class Advice(NamedTuple):
    feature: str
    label: str
    words: str
    how: str = ""  # the way to make the change, for an ad


class BeforeAfterRow(NamedTuple):
    """One line of the before/after table."""

    feature: str  # its label
    before: str
    after: str
    changed: str  # "yes", "follows" or ""


@dataclass(frozen=True)
class Suggestion:
    """All that a rater sees. It says nothing of the method, nor of its cost or probability."""

    title: str
    body: str
    advice: tuple[Advice, ...]
    table: tuple[BeforeAfterRow, ...]

    @property
    def in_words(self) -> str:
        return "; ".join(each.words for each in self.advice)


@dataclass(frozen=True)
class Item:
    suggestion: Suggestion
    row: int  # of the ad or record in its table, from 1
    methods: tuple[str, ...]  # all that made this same suggestion; none, for a first stage


@dataclass(frozen=True)
class Rating:
    verdict: Verdict
    blocked: tuple[str, ...] = ()  # the features whose change cannot be made
    comment: str = ""

    def checked(self, suggestion: Suggestion) -> "Rating":
        """This rating of `suggestion`, as it is stored."""
        blocked: tuple[str, ...] = ()
        if self.verdict is Verdict.NON_ACTIONABLE:
            blocked = tuple(a.feature for a in suggestion.advice if a.feature in self.blocked)
            if not blocked:
                raise InputError("Tick the change that cannot be made.")
        return Rating(self.verdict, blocked, tidy(self.comment, "A comment", LONGEST_COMMENT))


@dataclass(frozen=True)
class About:
    """How a study's suggestions were drawn."""

    subject: str  # "ad" or "record"
    goal: str  # the wanted outcome, in words
    is_synthetic: bool
    methods: list[str]
    asked: int  # ads or records that every method was asked about
    setup: dict[str, Any]  # what it takes to ask again: see `stored_model`


@dataclass(frozen=True)
class Draft:
    """A study that is ready to store. Items are numbered from 1, in this order."""

    about: About
    items: list[Item]
    records: dict[int, dict[str, Any]]  # by row
    model: bytes | None  # a .cfx file


@dataclass(frozen=True)
class Study:
    """What its owner knows of a study."""

    title: str
    rate_key: str
    results_key: str
    created: datetime
    is_closed: bool
    about: About


@dataclass(frozen=True)
class Invitation:
    """What a rater may know of a study."""

    title: str
    size: int
    is_closed: bool
    subject: str
    goal: str
    is_synthetic: bool


def tidy(text: str, what: str, longest: int) -> str:
    text = _UNSTORABLE.sub("", text).strip()
    if len(text) > longest:
        raise InputError(f"{what} can have {longest:,} characters, not {len(text):,}.")
    return text


def one_line(text: str, what: str, longest: int) -> str:
    if line := " ".join(tidy(text, what, longest).split()):
        return line
    raise InputError(f"{what} is needed.")
