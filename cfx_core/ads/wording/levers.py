"""Levers: the readable features of an ad, which are all that a plan may ask to change."""

import re
from dataclasses import dataclass
from functools import cached_property

LENGTH = "length"


@dataclass(frozen=True)
class Lever:
    """A feature with a few levels, and the words that ask for more or less of it.

    Attributes:
        label: What it measures.
        more, less: A plan's step, which may name the `{value}` to reach and the value `{now}`.
            No plan moves a lever in a direction that has no words.
        how: A hint on adding more of it, or on changing it if it counts no words.
        levels: A value counts as its nearest level. Plans move only to a level.
        reach: The most levels that a plan may move it.
        pattern: For a lever of wording, the words that switch it on.
        room: About how many characters it takes to switch it on.
        difficulty: A factor on the effort of moving it.
        needs_english: Whether its pattern means nothing in other languages.
    """

    label: str
    more: str = ""
    less: str = ""
    how: str = ""
    levels: tuple[float, ...] = (0, 1)
    reach: int = 1
    pattern: str = ""
    room: int = 0
    difficulty: float = 1.0
    needs_english: bool = False

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.IGNORECASE)

    def found_in(self, title: str) -> list[str]:
        """The words of a tidy `title` that switch this lever on."""
        return [match[0] for match in self.regex.finditer(title)] if self.pattern else []

    def level_of(self, value: float) -> int:
        """The position of the level that is nearest to `value`."""
        distances = [abs(level - value) for level in self.levels]
        return distances.index(min(distances))


def _words(
    label: str, pattern: str, more: str, less: str, how: str, room: int, difficulty: float = 1.0
) -> Lever:
    whole_words = rf"\b(?:{pattern})\b"
    return Lever(
        label,
        more,
        less,
        how,
        pattern=whole_words,
        room=room,
        difficulty=difficulty,
        needs_english=True,
    )


# Each suits a product. "He" and "she" won more clicks than any of these, and are left to the
# words' own weights, as are prices: nobody can be advised to drop theirs.
LEVERS = {
    LENGTH: Lever(
        "length in characters",
        more="Lengthen it to about {value} characters",
        less="Shorten it to about {value} characters",
        how="Each word should carry a concrete detail.",
        levels=(30, 45, 60, 75, 90),
        reach=2,
        difficulty=1.5,
    ),
    "number": Lever(
        "a number",
        more="Add a number",
        less="Take out the number",
        how="In digits: how many, how fast or how long.",
        pattern=r"\d+(?:[.,]\d+)*",
        room=3,
        difficulty=0.8,
    ),
    "question": Lever(
        "a question",
        more="Ask it as a question",
        less="Turn the question into a statement",
        how="End with a question mark.",
        pattern=r"\?",
        room=1,
        difficulty=0.7,
    ),
    "exclamation": Lever(
        "an exclamation mark",
        more="End with an exclamation mark",
        less="Drop the exclamation mark",
        pattern="!",
        room=1,
        difficulty=0.4,
    ),
    "colon": Lever(
        "a colon",
        more="Lead with a label and a colon",
        less="Make it one phrase, with no colon",
        pattern=r":(?!\d|//)",
        room=6,
        difficulty=0.7,
    ),
    "pointing": _words(
        "“this” or “these”",
        "this|these",
        "Point at the product with “this” or “these”",
        "Name the thing instead of pointing at it",
        "Write as if the reader could see it.",
        room=5,
        difficulty=0.8,
    ),
    "reader": _words(
        "“you” or “your”",
        "you(?:rs?|rself)?",
        "Speak to the reader with “you” or “your”",
        "Leave the reader out of it",
        "Say what they get.",
        room=4,
    ),
    "seller": _words(
        "“we” or “our”",
        "we|our|(?-i:[Uu]s)|let's",
        "Speak as “we”",
        "Talk about the product, not about yourselves",
        "Use “we” or “our”.",
        room=4,
    ),
    "people": _words(
        "who it is for",
        "people|(?:wo)?m[ae]n|children|famil(?:y|ies)|(?:parent|m[ou]m|dad|kid|guy|girl|boy|teen|"
        "student|teacher|doctor|nurse|worker|customer|(?:home)?owner|driver|runner|hiker|walker|"
        "cook|chef|gardener|travell?er|shopper|senior|beginner|expert|friend|fan)s?",
        "Name the people who use it",
        "Leave out who it is for",
        "With a word such as “parents”, “owners”, “students” or “people”.",
        room=8,
    ),
    "looking": _words(
        "something to see",
        "see|looks?|watch(?= (?:how|what|this|these|it|the|an?)\\b)|"
        "(?:photo|picture|pic|image|video)s?",
        "Promise something to see",
        "Drop the promise of something to see",
        "With “see”, “look”, “photos” or “video”, if the page shows it.",
        room=4,
        difficulty=1.8,
    ),
    "reason": _words(
        "a reason to find out",
        "here's|(?:reason|secret|trick)s?|truth",
        "Promise an explanation",
        "Give the explanation instead of promising it",
        "With “here's”, “reason” or “trick”, if the page gives one.",
        room=7,
        difficulty=1.5,
    ),
    "moment": _words(
        "a moment",
        "when|after|before",
        "Tie it to a moment",
        "Leave out the moment",
        "Say “when”, “before” or “after” what it matters.",
        room=16,
        difficulty=1.3,
    ),
    "time": _words(
        "a span of time",
        "(?:second|minute|hour|day|week)s?",
        "Say how long it takes or lasts",
        "Leave out the span of time",
        "In seconds, minutes, hours, days or weeks.",
        room=10,
        difficulty=1.2,
    ),
    "superlative": _words(
        "a superlative",
        "best|most|worst|least|(?:bigg|great|easi|fast|simpl|cheap|small|larg|cool|funni|hard|"
        "strong|smart|light|warm|quick|saf|low|soft|quiet)est",
        "Say what it is best at",
        "Drop the superlative",
        "With a word such as “best”, “most” or “easiest”, if you can back it up.",
        room=6,
        difficulty=1.5,
    ),
    "praise": _words(
        "general praise",
        "amazing|awesome|incredible|great|beautiful|wonderful|perfect|fantastic|inspiring",
        "",
        "Swap the praise for a fact",
        "",
        room=0,
    ),
    "opening": _words(
        "an opening “Why”, “How” or “What”",
        "^(?:why|how|what)",
        "Open with “Why”, “How” or “What”",
        "Open with the subject itself",
        "",
        room=4,
    ),
}


def measure(name: str, lever: Lever, title: str) -> float:
    """The value of the `lever` of wording called `name`, for a tidy `title`."""
    return len(title) if name == LENGTH else float(bool(lever.regex.search(title)))
