"""Finds the words that only pad a headline: repeats, and good words that do not read on."""

import math
from collections.abc import Callable, Container, Iterator
from itertools import accumulate

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from cfx_core.ads.wording.grammar import Grammar
from cfx_core.ads.wording.tokens import NUMBER, START, TOKEN, pair_term, token_of

# Each word's sign of stuffing is the log odds from a logistic regression, which told real
# headlines from ads with good words thrown in. It rises if the word and the one before it both
# raise the score, and falls if they are common, fit each other, or are a known pair.
_FULL_GAIN = 0.06
_GAIN, _COMMON, _FIT, _KNOWN_PAIR, _ANY_WORD = 2.4, -0.9, -0.8, -1.3, -2.1
_AT_AN_END, _WITHIN, _WORD_LIST = 3.5, 10.0, 14.0  # what the signs of a run must add up to
_SHORTEST_RUN, _WORST_CLASH = 3, 1.6
_JUMBLE, _JUMBLED_END = 0.8, 3.3  # the mean clash of a whole title, and the sum of an end's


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
    matches = list(TOKEN.finditer(title))
    own = [token_of(match[0]) for match in matches]
    places = [at for at, token in enumerate(own) if token[0].isalnum()]
    words, befores = [own[at] for at in places], [own[at - 1] if at else START for at in places]
    fits = [grammar.fit_of(before, word) for before, word in zip(befores, words, strict=True)]
    lures = [
        _GAIN * min(max(gain(word) / _FULL_GAIN, -0.3), 1) + _COMMON * grammar.is_common(word)
        for word in words
    ]
    signs = [
        _ANY_WORD
        + lures[at]
        + (lures[at - 1] if at else 0)
        + _FIT * fits[at]
        + _KNOWN_PAIR * (pair_term(befores[at], word) in known)
        for at, word in enumerate(words)
    ]
    # Ads string nouns together as headlines never do, so only common words can be out of order.
    clashes = [
        min(-fit, _WORST_CLASH)
        if before != START and any(map(grammar.is_common, (before, word)))
        else 0.0
        for before, word, fit in zip(befores, words, fits, strict=True)
    ]

    run, total = _strongest_run(signs)
    lured = {*(run if total >= _WITHIN else ()), *_ends(signs, _AT_AN_END)}
    lured |= {at - 1 for at in lured if at and lures[at - 1] > _GAIN / 2}  # a run's first word
    stuffed = lured.union(_repeats(words))
    padding = stuffed.union(_ends(clashes, _JUMBLED_END))
    for at in sorted(padding, reverse=True):
        end = matches[places[at + 1]].start() if at + 1 < len(words) else len(title)
        title = title[: matches[places[at]].start()] + title[end:]
    is_jumble = len(words) > _SHORTEST_RUN and sum(clashes) > _JUMBLE * len(words)
    is_list = is_jumble or total >= _WORD_LIST or len(words) - len(stuffed) < min(len(words) / 4, 2)
    return title.strip(" ,") if padding else title, is_list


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
    best, most, start, total = range(0), -math.inf, 0, 0.0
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
