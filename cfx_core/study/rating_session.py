"""One rater's position in a study, and how rating, skipping and going back move it."""

from dataclasses import dataclass
from typing import Protocol

from cfx_core.study.content import Rating, Suggestion
from cfx_core.study.store import RaterProgress


class RatingStore(Protocol):
    """What a rater needs of a store. Both `Store` and the practice study provide it."""

    def progress_of(self, rater_key: str) -> RaterProgress: ...
    def view(self, rater_key: str, number: int) -> tuple[Suggestion, Rating | None]: ...
    def rate(self, rater_key: str, number: int, rating: Rating) -> None: ...


@dataclass
class RatingSession:
    """One rater's visit to a study. `key` is the key of their personal link."""

    store: RatingStore
    key: str
    number: int = 0  # of the item that is showing; one past the last at the end

    def resume(self, after: int = 0) -> None:
        """Go to the first unrated item after item number `after`, or else to the end."""
        progress = self.store.progress_of(self.key)
        end = progress.study.size + 1
        self.number = next((n for n in range(after + 1, end) if n not in progress.rated), end)

    def act(self, number: int, rating: Rating | None = None, step: int | None = None) -> None:
        """Store a rating, move to another item, or both.

        The caller names the item, so a request that arrives twice does no harm. If the rating
        cannot be stored, this raises and the position stays.

        Args:
            number: The item that the rater acted on.
            rating: Their rating of it, if any.
            step: How many items to move by. By default, to the next unrated one.
        """
        if rating is not None:
            self.store.rate(self.key, number, rating)
        if step is None:
            self.resume(after=number)
        else:
            self.number = max(number + step, 1)
