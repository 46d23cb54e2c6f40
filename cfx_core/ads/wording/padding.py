"""Finds the words that only pad a headline: repeats, and good words that do not read on."""

from collections.abc import Callable, Container, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from cfx_core.ads.wording.grammar import Grammar
from cfx_core.ads.wording.tokens import NUMBER, START, TOKEN, pair_term, token_of

# Each word gives a sign of stuffing, and a run of words is padding if its signs add up to enough.
# The numbers were chosen to catch words that were tacked onto ads, and few real headlines.
_FULL_GAIN = 0.06
_LURES_AT_AN_END, _LURES_WITHIN, _LIST_OF_LURES = 4.0, 12.0, 14.0
_CLASHES_AT_AN_END, _JUMBLE, _WORST_CLASH = 2.0, 0.8, 1.6
_SHORTEST_RUN = 3


class _Word(NamedTuple):
    token: str
    start: int  # in the title
    gain: float  # as a share of `_FULL_GAIN`, from -0.3 to 1
    fit: float  # with the word or mark before it
    is_known_pair: bool  # likewise
    is_common: bool

    @property
    def lure(self) -> float:
        """High for a rare word that raises the score."""
        return 2.4 * self.gain - 0.9 * self.is_common

    @property
    def clash(self) -> float:
        """Above 0 for a word that seems thrown in, whatever the word before it gains."""
        return max(self.gain, 0) - self.fit - self.is_known_pair - 0.8


def without_padding(
    title: str, known: Container[str], grammar: Grammar, gain: Callable[[str], float]
) -> tuple[str, bool]:
    """Take the padding out of a tidy `title`.

    Args:
        title: The headline.
        known: The model's terms, among which are the pairs of words that headlines have used.
        grammar: Says how well one word follows another.
        gain: What a word adds to a score.

    Returns:
        What is left, and whether the title is a mere list of words.
    """
    words = list(_words(title, known, grammar, gain))
    lures = [0.0, *(word.lure for word in words)]
    signs = [
        before + word.lure - 0.8 * word.fit - 1.3 * word.is_known_pair - 2.1
        for before, word in zip(lures, words, strict=False)
    ]
    run, total = _strongest_run(signs)
    lured = {*(run if total >= _LURES_WITHIN else ()), *_ends(signs, _LURES_AT_AN_END)}
    lured |= {at - 1 for at in lured if at and words[at - 1].gain > 0.5}  # a run's first word
    stuffed = lured.union(_repeats([word.token for word in words]))
    padding = stuffed.union(_ends([word.clash for word in words], _CLASHES_AT_AN_END))

    ends = [*(word.start for word in words[1:]), len(title)]
    for at in sorted(padding, reverse=True):
        title = title[: words[at].start] + title[ends[at] :]
    is_little_left = len(words) - len(stuffed) < min(len(words) / 4, 2)
    is_list = total >= _LIST_OF_LURES or is_little_left or _is_jumbled(words)
    return title.strip(" ,") if padding else title, is_list


def _words(
    title: str, known: Container[str], grammar: Grammar, gain: Callable[[str], float]
) -> Iterator[_Word]:
    before = START
    for match in TOKEN.finditer(title):
        token = token_of(match[0])
        if token[0].isalnum():
            yield _Word(
                token,
                match.start(),
                gain=min(max(gain(token) / _FULL_GAIN, -0.3), 1),
                fit=0.0 if before == START else grammar.fit_of(before, token),  # ads open anyhow
                is_known_pair=pair_term(before, token) in known,
                is_common=grammar.is_common(token),
            )
        before = token


def _is_jumbled(words: list[_Word]) -> bool:
    """Ads string nouns together as headlines never do, so only common words can be out of order."""
    clashes = [
        min(-word.fit, _WORST_CLASH)
        for before, word in pairwise(words)
        if before.is_common or word.is_common
    ]
    return len(words) > _SHORTEST_RUN and sum(clashes) > _JUMBLE * len(words)


def _repeats(words: list[str]) -> Iterator[int]:
    """The positions of second uses. Small words and numbers count only in a repeated pair."""
    pairs = list(zip([START, *words], words, strict=False))
    for at, word in enumerate(words):
        if word in words[:at]:
            is_small = word in ENGLISH_STOP_WORDS or word == NUMBER
            in_pair = any(pairs[n] in pairs[:n] for n in (at, at + 1) if n < len(pairs))
            if not is_small or in_pair or word == words[at - 1]:
                yield at


def _strongest_run(signs: list[float]) -> tuple[range, float]:
    """The neighbouring positions with the largest sum of `signs`, and that sum."""
    best, most, start, total = range(0), 0.0, 0, 0.0
    for at, sign in enumerate(signs):
        start, total = (at, sign) if total <= 0 else (start, total + sign)
        if total > most:
            best, most = range(start, at + 1), total
    return best, most


def _ends(signs: list[float], enough: float) -> Iterator[int]:
    """The positions at the start and at the end whose `signs` add up to `enough`."""
    for positions in (range(len(signs)), range(len(signs))[::-1]):
        sums = list(accumulate(signs[at] for at in positions))[_SHORTEST_RUN - 1 :]
        if sums and max(sums) >= enough:
            yield from positions[: _SHORTEST_RUN + sums.index(max(sums))]
