"""One rater's position in a study, and how rating, skipping and going back move it."""

from dataclasses import dataclass, field
from secrets import token_hex
from typing import Any, NamedTuple, Protocol

from cfx_core.errors import InputError
from cfx_core.storage.database import StorageError
from cfx_core.study.content import RaterProgress, Rating, Suggestion
from cfx_core.study.store import StudyClosed


class RatingStore(Protocol):
    """What a rater needs of a store. Both `Store` and the practice study provide it."""

    def progress_of(self, rater_key: str) -> RaterProgress: ...
    def view(self, rater_key: str, number: int) -> tuple[Suggestion, Rating | None]: ...
    def rate(self, rater_key: str, number: int, rating: Rating, sequence: int = 0) -> None: ...


class Given(NamedTuple):
    """A rating as the browser keeps it until it is stored."""

    number: int  # of its item
    rating: Rating
    sequence: int  # see `Store.rate`


class Move(NamedTuple):
    """Where a rater wants to go. It names its start, so making it twice does no harm."""

    start: int  # an item's number
    step: int | None = None  # by default, on to the next unrated item


@dataclass(frozen=True)
class Request:
    """What a browser sends, again and again until it is answered."""

    id: str
    ratings: list[Given]
    move: Move | None  # None where ratings are left from an earlier visit

    @classmethod
    def from_json(cls, sent: dict[str, Any]) -> "Request":
        """The request whose fields are the JSON values `sent`."""
        ratings = [
            Given(int(each["number"]), Rating.from_json(each["rating"]), int(each["sequence"]))
            for each in sent["ratings"]
        ]
        return cls(sent["id"], ratings, Move(**sent["move"]) if sent["move"] else None)


@dataclass
class RatingSession:
    """One rater's visit to a study. `key` is the key of their personal link."""

    store: RatingStore
    key: str
    number: int = 0  # of the item that is showing; one past the last at the end
    answered: str = ""  # the id of the last request that need not be sent again
    problem: str = ""  # what went wrong with the last request, in words
    id: str = field(default_factory=lambda: token_hex(8))

    def resume(self, after: int = 0) -> None:
        """Go to the first unrated item after item number `after`, or else to the end."""
        progress = self.store.progress_of(self.key)
        end = progress.study.size + 1
        self.number = next((n for n in range(after + 1, end) if n not in progress.rated), end)

    def receive(self, request: Request) -> None:
        """Store the ratings of `request`, and then make its move.

        While the database is down or the study is closed, the request stays unanswered, so the
        browser keeps it. The position stays too.
        """
        try:
            refusals = [refusal for given in request.ratings if (refusal := self._store(given))]
            if not refusals:
                self._move(request)
        except StudyClosed:
            self.problem = ""  # the page says so anyway
        except InputError as error:
            self.problem = str(error)
        else:
            self.answered, self.problem = request.id, " ".join(refusals)

    def _store(self, given: Given) -> str | None:
        """Store `given`, or say why it never can be."""
        try:
            self.store.rate(self.key, *given)
        except (StorageError, StudyClosed):
            raise
        except InputError as error:
            return f"Your rating of suggestion {given.number:,} was not saved. {error}"
        return None

    def _move(self, request: Request) -> None:
        move = request.move
        if move is None:
            if self.number in [given.number for given in request.ratings]:
                self.resume(after=self.number)
        elif move.step is None:
            self.resume(after=move.start)
        else:
            self.number = max(move.start + move.step, 1)
