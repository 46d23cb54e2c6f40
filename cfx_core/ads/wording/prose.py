"""Tells English prose from other text, and finds the words that only pad a headline."""

import re
from collections.abc import Callable, Container, Iterator

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from cfx_core.ads.wording.tokens import NUMBER, TOKEN, pair_term, token_of, tokens, word_term

LONGEST_TITLE = 200
NOT_ENGLISH = "It does not read as English, which is all that the model knows."
NO_SENTENCE = "It reads as a list of words, not as a phrase or a sentence."

_LEAST_ENGLISH = 0.6  # of the words; the rest may be names
_LOOSE_RUN, _WORD_LIST = 3, 6
_ENDING = re.compile(r"(?:'\w+|s|es|e?d|ing|ly|e?r|ers|e?st|able|less|proof|wear)$")
# Small words of the languages that share English's letters, and of printers' filler. The
# vocabulary has many of them, from names and titles.
_FOREIGN = frozenset(
    [
        "aan",
        "ab",
        "af",
        "al",
        "alla",
        "alle",
        "als",
        "amet",
        "att",
        "auf",
        "aus",
        "aux",
        "av",
        "avec",
        "bei",
        "beste",
        "ce",
        "ces",
        "che",
        "con",
        "da",
        "dan",
        "dans",
        "das",
        "de",
        "dei",
        "del",
        "della",
        "dem",
        "den",
        "der",
        "des",
        "deze",
        "di",
        "dla",
        "dolor",
        "du",
        "een",
        "ein",
        "eine",
        "el",
        "en",
        "es",
        "est",
        "et",
        "ett",
        "für",
        "för",
        "gli",
        "het",
        "hier",
        "ihr",
        "ihre",
        "il",
        "im",
        "ipsum",
        "ist",
        "je",
        "jetzt",
        "la",
        "las",
        "le",
        "les",
        "lo",
        "lorem",
        "los",
        "mas",
        "med",
        "mehr",
        "mejor",
        "met",
        "mit",
        "na",
        "neue",
        "nicht",
        "nos",
        "notre",
        "nous",
        "nu",
        "och",
        "og",
        "om",
        "op",
        "para",
        "pas",
        "per",
        "por",
        "pour",
        "que",
        "qui",
        "se",
        "seu",
        "si",
        "sie",
        "sin",
        "son",
        "sont",
        "sua",
        "sur",
        "sus",
        "te",
        "til",
        "tu",
        "tus",
        "um",
        "un",
        "una",
        "und",
        "une",
        "untuk",
        "uw",
        "van",
        "voor",
        "vos",
        "votre",
        "vous",
        "von",
        "wir",
        "yang",
        "zu",
        "zum",
        "zur",
    ]
) - {"met", "per", "sin", "son", "van"}


def is_english(title: str, known: Container[str]) -> bool:
    """Whether most words of a tidy `title` are among the `known` terms, and few are foreign."""
    words = [token for token in tokens(title) if token[0].isalpha()]
    foreign = sum(word in _FOREIGN for word in words)
    english = [word for word in words if word not in _FOREIGN and _is_known(word, known)]
    small = sum(word in ENGLISH_STOP_WORDS and len(word) > 1 for word in english)
    # Among English small words, unknown ones are names. Letters are counted too, because a
    # language without spaces makes a whole sentence one word.
    share = _LEAST_ENGLISH if foreign or not small else _LEAST_ENGLISH / 1.5
    letters = "".join(words)
    is_latin = sum(letter < "ɐ" for letter in letters) >= 0.9 * len(letters)
    return is_latin and foreign <= len(english) / 3 + small and len(english) >= share * len(words)


def _is_known(word: str, known: Container[str]) -> bool:
    stem = _ENDING.sub("", word)
    stems = (stem, f"{stem}e", stem[:-1]) if stem != word and len(stem) > 3 else ()
    return any(word_term(each) in known for each in (word, *stems))


def without_padding(
    title: str, known: Container[str], is_bait: Callable[[str], bool]
) -> tuple[str, bool]:
    """A tidy `title` without repeated words and loose runs of bait.

    Args:
        title: The headline.
        known: The model's terms. Two words read on from each other if their pair is one.
        is_bait: Whether someone who was after a high score might throw a word in.

    Returns:
        What is left, and whether the title is a mere list of words.
    """
    matches = [match for match in TOKEN.finditer(title) if match[0][0].isalnum()]
    words = [token_of(match[0]) for match in matches]
    repeats = set(_repeats(words))
    is_loose = [
        at in repeats
        or (is_bait(word) and pair_term(words[at - 1] if at else "^", word) not in known)
        for at, word in enumerate(words)
    ]
    runs = list(_runs(is_loose))
    padding = repeats.union(*(run for run, _ in runs))
    for at in sorted(padding, reverse=True):
        end = matches[at + 1].start() if at + 1 < len(matches) else len(title)
        title = title[: matches[at].start()] + title[end:]
    is_list = any(excess >= _WORD_LIST for _, excess in runs) or len(words) - len(padding) < 2
    return title.strip(" ,") if padding else title, is_list


def _repeats(words: list[str]) -> Iterator[int]:
    """The positions of second uses. Small words and numbers count only in a repeated pair."""
    pairs = list(zip(["^", *words], words, strict=False))
    for at, word in enumerate(words):
        is_small = word in ENGLISH_STOP_WORDS or word == NUMBER
        is_in_repeated_pair = any(pairs[n] in pairs[:n] for n in (at, at + 1) if n < len(pairs))
        if word in words[:at] and (not is_small or is_in_repeated_pair or word == words[at - 1]):
            yield at


def _runs(is_loose: list[bool]) -> Iterator[tuple[range, int]]:
    """Stretches in which loose words outnumber the others by three or more, and by how many."""
    start = end = excess = most = 0
    for at, loose in enumerate([*is_loose, *[False] * len(is_loose)]):
        if not excess:
            start = at
        excess = max(excess + (1 if loose else -1), 0)
        if excess > most:
            most, end = excess, at + 1
        if not excess:
            if most >= _LOOSE_RUN:
                # A word or two after it, at the end, are the list’s too, joined by chance.
                yield range(start, len(is_loose) if len(is_loose) - end <= 2 else end), most
            most = 0
