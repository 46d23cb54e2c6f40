"""A study to practise on. Its ads and suggestions are made up, and it stores nothing."""

from cfx_core.study.content import (
    Advice,
    BeforeAfterRow,
    Invitation,
    RaterProgress,
    Rating,
    Suggestion,
)


def _made_up(title: str, body: str, *changes: tuple[str, str, str, str]) -> Suggestion:
    """Each change is (label, before, after, advice)."""
    advice = tuple(Advice(label, label, words) for label, _, _, words in changes)
    return Suggestion(
        title, body, advice, tuple(BeforeAfterRow(*each[:3], "yes") for each in changes)
    )


_SUGGESTIONS = [
    _made_up(
        "Burst pipe? A plumber within the hour",
        "Day and night, with no call-out fee. Ring us and we are on our way.",
        ("Tap-to-call button", "No", "Yes", "Add a tap-to-call button"),
        ("Links", "42", "30", "Cut links from 42 to 30"),
    ),
    _made_up(
        "Walking boots that last ten winters",
        "Stitched by hand and resoled for free. See the new range.",
        ("Images", "11", "12", "Raise images from 11 to 12"),
    ),
    _made_up(
        "Compare car insurance in two minutes",
        "One form, forty quotes. By law, we must ask you to tick six declarations.",
        ("Checkboxes", "6", "1", "Cut checkboxes from 6 to 1"),
        ("Fits a phone's screen", "No", "Yes", "Make the page fit a phone's screen"),
    ),
    _made_up(
        "This week's recipe box",
        "Five dinners, each ready in half an hour. Choose yours from the photos.",
        ("Images", "9", "0", "Cut images from 9 to 0"),
        ("Words on the page", "320", "1400", "Lengthen the page from 320 to 1400 words"),
    ),
]


class Practice:
    """A `RatingStore` for the practice study, which keeps one visitor's ratings in memory."""

    def __init__(self) -> None:
        self._ratings: dict[int, Rating] = {}

    def progress_of(self, rater_key: str) -> RaterProgress:
        study = Invitation(
            title="Practice study",
            size=len(_SUGGESTIONS),
            is_closed=False,
            subject="ad",
            goal="",
            is_synthetic=False,
        )
        return RaterProgress(study, "", set(self._ratings))

    def view(self, rater_key: str, number: int) -> tuple[Suggestion, Rating | None]:
        return _SUGGESTIONS[number - 1], self._ratings.get(number)

    def rate(self, rater_key: str, number: int, rating: Rating, sequence: int = 0) -> None:
        self._ratings[number] = rating.checked(_SUGGESTIONS[number - 1])
