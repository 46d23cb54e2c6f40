"""The types that make up a study. A suggestion holds the exact text that raters see.

Stored studies depend on the field names of `About` and `Suggestion`, and on the field order of
`Advice` and `BeforeAfterRow`. A new field needs a default, since stored studies lack it.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from cfx_core.errors import InputError

LONGEST_TITLE, LONGEST_NAME, LONGEST_COMMENT = 100, 60, 1000
# Control characters and lone surrogates: databases and spreadsheets refuse them.
_UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Verdict(StrEnum):
    """A rater's judgement of a suggestion."""

    HELPFUL = "helpful"
    NON_HELPFUL = "non_helpful"
    NEUTRAL = "neutral"  # non-helpful, but it would do no harm
    NON_ACTIONABLE = "non_actionable"

    @property
    def kind(self) -> "Verdict":
        """The verdict as one of the talk's three ratings, in which neutral is non-helpful."""
        return Verdict.NON_HELPFUL if self is Verdict.NEUTRAL else self

    @property
    def in_words(self) -> str:
        return self.replace("_", "-").capitalize()


class Advice(NamedTuple):
    """One change of a suggestion: the feature's name and label, and the advice as a sentence."""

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
    address: str = ""  # of an ad's landing page
    page: tuple[str, ...] = ()  # what was found there, or a made-up page's text

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Suggestion":
        """The suggestion whose fields were stored as the JSON values `stored`."""
        advice = tuple(Advice(*each) for each in stored["advice"])
        table = tuple(BeforeAfterRow(*each) for each in stored["table"])
        page = tuple(stored.get("page", ()))
        fields: dict[str, Any] = stored | {"advice": advice, "table": table, "page": page}
        return cls(**fields)

    @property
    def in_words(self) -> str:
        return "; ".join(each.words for each in self.advice)


@dataclass(frozen=True)
class Item:
    """A suggestion to rate, with where it came from. Raters see only the suggestion."""

    suggestion: Suggestion
    row: int  # of the ad or record in its table, from 1
    methods: tuple[str, ...]  # those that made it; none for an own ad's first stage


@dataclass(frozen=True)
class Rating:
    """One rater's judgement of one suggestion."""

    verdict: Verdict
    blocked: tuple[str, ...] = ()  # the features whose change cannot be made
    comment: str = ""

    @classmethod
    def from_json(cls, sent: dict[str, Any]) -> "Rating":
        """The rating whose fields are the JSON values `sent`."""
        return cls(Verdict(sent["verdict"]), tuple(sent["blocked"]), sent["comment"])

    def checked(self, suggestion: Suggestion) -> "Rating":
        """Check this rating and clean it for storing.

        Args:
            suggestion: The suggestion that was rated.

        Returns:
            The rating with a cleaned comment, and with only blocked features that the suggestion
            changes.
        """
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
    setup: dict[str, Any]  # the question and schema: see `stored_model.setup`


@dataclass(frozen=True)
class Draft:
    """A study that is ready to store. Items are numbered from 1, in this order."""

    about: About
    items: list[Item]
    records: dict[int, dict[str, Any]]  # by row
    model: bytes | None  # a .cfx file, or a team's model of wording as JSON


@dataclass(frozen=True)
class Study:
    """A stored study as its owner sees it, with the secret keys of its two links."""

    title: str
    rate_key: str
    results_key: str
    created: datetime
    is_closed: bool
    about: About


@dataclass(frozen=True)
class Invitation:
    """A study as a rater sees it: without its keys or its methods."""

    title: str
    size: int
    is_closed: bool
    subject: str
    goal: str
    is_synthetic: bool


@dataclass(frozen=True)
class RaterProgress:
    """Which items of a study one rater has rated."""

    study: Invitation
    name: str
    rated: set[int]  # items' numbers
    last_sequence: int = 0  # the highest among their ratings: see `Store.rate`


@dataclass(frozen=True)
class Rater:
    """Someone who has joined a study. `key` is the key of their personal link."""

    number: int  # from 1, in order of joining; tells apart raters of the same name
    name: str
    key: str
    joined: datetime
    is_set_aside: bool  # their ratings are kept, but count nowhere

    @property
    def label(self) -> str:
        return f"{self.name} (#{self.number})"


@dataclass(frozen=True)
class Vote:
    """A stored rating, with its item's number, its rater and its time."""

    item: int
    rater: Rater
    rating: Rating
    time: datetime


@dataclass(frozen=True)
class Past:
    """When a study was made, and all that its raters have done since."""

    created: datetime
    is_closed: bool
    raters: list[Rater]
    votes: list[Vote]


def tidy(text: str, what: str, longest: int) -> str:
    """Clean typed text for storing, and refuse it if it is too long.

    Args:
        text: What the user typed.
        what: Its name in a message, such as "A comment".
        longest: The most characters allowed.

    Returns:
        The text without control characters and outer spaces.
    """
    text = _UNSTORABLE.sub("", text).strip()
    if len(text) > longest:
        raise InputError(f"{what} can have {longest:,} characters, not {len(text):,}.")
    return text


def one_line(text: str, what: str, longest: int) -> str:
    """Like `tidy`, for a required field of one line: runs of white space become one space."""
    if line := " ".join(tidy(text, what, longest).split()):
        return line
    raise InputError(f"{what} is needed.")
