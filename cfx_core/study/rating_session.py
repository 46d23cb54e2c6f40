"""A rater's way through a study: which item is showing, and what a rating or a step does to it."""

from dataclasses import dataclass
from typing import Protocol

from cfx_core.study.content import Rating, Suggestion
from cfx_core.study.store import RaterProgress


class RatingStore(Protocol):
    """The store, or the practice study that stands in for it."""

    def progress_of(self, rater_key: str) -> RaterProgress: ...
    def view(self, rater_key: str, number: int) -> tuple[Suggestion, Rating | None]: ...
    def rate(self, rater_key: str, number: int, rating: Rating) -> None: ...


@dataclass
class RatingSession:
    store: RatingStore
    key: str
    number: int = 0  # of the item that is showing; one past the last at the end

    def resume(self, after: int = 0) -> None:
        """Go to the first item after this one that has no rating, or else to the end."""
        progress = self.store.progress_of(self.key)
        end = progress.study.size + 1
        self.number = next((n for n in range(after + 1, end) if n not in progress.rated), end)

    def act(self, number: int, rating: Rating | None = None, step: int | None = None) -> None:
        """Rate item `number`, then take `step` from it, or go on to the next without a rating.

        The item is named, not assumed, so a request that comes twice changes nothing more. If the
        rating cannot be stored, this raises and the item stays.
        """
        if rating is not None:
            self.store.rate(self.key, number, rating)
        if step is None:
            self.resume(after=number)
        else:
            self.number = max(number + step, 1)
