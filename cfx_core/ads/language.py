"""Measures an ad's wording. Word lists and key terms stand in for Yahoo's own classifiers."""

import re
import unicodedata
from collections import Counter

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_LISTS = {
    "ADULT_SCORE": "adults only, erotic, escort, fetish, hookup, kinky, naked, naughty, "
    "nude, porn, seductive, sex, sexy, steamy, stripper, topless, xxx",
    "HATE_SCORE": "brutal, destroy, disgusting, hate, idiot, kill, killer, loser, moron, murder, "
    "pathetic, scum, slaughter, stupid, sucker, ugly, violent",
    "SPAM_SCORE": "act now, amazing, best ever, buy now, cash, click here, congratulations, free, "
    "guaranteed, hurry, incredible, instant, last chance, limited time, miracle, no catch, "
    "once in a lifetime, one weird trick, secret, shocking, unbelievable, urgent, winner",
}
_LISTED = {
    name: re.compile(rf"(?<![\w-])(?:{words.replace(', ', '|')})s?(?![\w-])", re.IGNORECASE)
    for name, words in _LISTS.items()
}
_WORD = re.compile(r"\w+(?:['’.,-]\w+)*")
_GRADED_CHARACTERS, _HIGHEST_GRADE = 20_000, 20
_PAGE_TERMS, _FEWEST_USES = 15, 3


def words(text: str) -> list[str]:
    """The words of `text`. "Don't", "1,000" and "one-off" are one word each."""
    return _WORD.findall(unicodedata.normalize("NFC", text))


def listed_words(text: str) -> dict[str, list[str]]:
    """Feature -> the words and phrases of `text` that count towards it."""
    spaced = " ".join(text.split())
    shouted = [word for word in words(text) if len(word) > 3 and word.isalpha() and word.isupper()]
    return {name: each.findall(spaced) for name, each in _LISTED.items()} | {
        "NUM_CAPITAL_WORDS": shouted
    }


def reading_grade(text: str) -> int:
    """The school grade needed to read `text`, from 0 to 20.

    It is the Automated Readability Index. Scores that count syllables would download a dictionary.
    """
    # A title, heading or list item ends a sentence, though it has no full stop.
    lines = (" ".join(line.split()) for line in text[:_GRADED_CHARACTERS].splitlines())
    prose = " ".join(line + "." * line[-1].isalnum() for line in lines if line)
    from textstat import textstat  # slow to import, and the record page never needs it

    return min(max(round(textstat.automated_readability_index(prose)), 0), _HIGHEST_GRADE)


def key_terms(ad: str, page: str) -> dict[str, list[str]]:
    """Compare the meaningful words of an ad and its page.

    Args:
        ad: The ad's title and text.
        page: The page's main text.

    Returns:
        Feature -> its terms: those in both, those only in the ad, and the page's most common ones
        that the ad lacks.
    """
    in_ad, on_page = _terms(ad), _terms(page)
    commonest = sorted(on_page, key=lambda term: -len(on_page[term]))[:_PAGE_TERMS]
    repeated = [term for term in commonest if len(on_page[term]) >= _FEWEST_USES]
    return {
        "NUM_CONCEPTS_SHARED": [uses[0] for term, uses in in_ad.items() if term in on_page],
        "NUM_CONCEPTS_AD_ONLY": [uses[0] for term, uses in in_ad.items() if term not in on_page],
        "NUM_CONCEPTS_PAGE_ONLY": [on_page[term][0] for term in repeated if term not in in_ad],
    }


def _terms(text: str) -> dict[str, list[str]]:
    """Term -> each occurrence of it. A term is a word without a final s, and no stop word."""
    terms: dict[str, list[str]] = {}
    for word, count in Counter(words(text.lower())).items():
        if len(word) > 2 and word.isalpha() and word not in ENGLISH_STOP_WORDS:
            terms.setdefault(word.removesuffix("s"), []).extend([word] * count)
    return terms
