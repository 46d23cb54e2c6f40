"""Measures an ad's wording. Word lists and key terms stand in for Yahoo's own classifiers."""

import math
import re
import unicodedata
from collections import Counter

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from cfx_core.ads.wording.english import is_english
from cfx_core.ads.wording.model import shipped_model
from cfx_core.ads.wording.tokens import tidy, word_term

# A word that also names a product or an offer ("nude", "killer", "free") counts only in a phrase.
_LISTS = {
    "ADULT_SCORE": "adults only, erotic, escort service, fetish, get naked, hot single, kinky, "
    "naughty, nude photo, nude pic, porn, seductive, sex, sexy, topless, xxx",
    "HATE_SCORE": "disgusting, hate, idiot, kill yourself, killer deal, killer price, loser, "
    "moron, pathetic, scumbag, stupid, ugly",
    "SPAM_SCORE": "act now, amazing, best ever, buy now, click here, congratulations, easy money, "
    "fast cash, free cash, free gift, free money, guaranteed, hurry, incredible, last chance, "
    "limited time, miracle, no catch, once in a lifetime, one weird trick, shocking, "
    "unbelievable, win cash, you have won",
}
_SHOUTED_ALONE = ENGLISH_STOP_WORDS | {"best", "free", "hurry", "offer", "sale", "save", "today"}
_LISTED = {
    name: re.compile(rf"(?<![\w-])(?:{words.replace(', ', '|')})s?(?![\w-])", re.IGNORECASE)
    for name, words in _LISTS.items()
}
_WORD = re.compile(r"\w+(?:['’.,-]\w+)*")
_GRADED_CHARACTERS, _HIGHEST_GRADE = 20_000, 20
_SAMPLED_CHARACTERS = 2000  # tell a text's language
_PAGE_TERMS, _FEWEST_USES = 15, 3


def words(text: str) -> list[str]:
    """The words of `text`. "Don't", "1,000" and "one-off" are one word each."""
    return _WORD.findall(unicodedata.normalize("NFC", text))


def in_english(text: str) -> bool:
    """Whether the word lists and the reading grade, which are for English, apply to `text`."""
    return is_english(tidy(text[:_SAMPLED_CHARACTERS]), shipped_model().weights)


def listed_words(text: str) -> dict[str, list[str]]:
    """Feature -> the words and phrases of `text` that count towards it. Empty if not English."""
    if not in_english(text):
        return {}
    spaced = " ".join(text.split())
    listed = {name: each.findall(spaced) for name, each in _LISTED.items()}
    return listed | {"NUM_CAPITAL_WORDS": _shouted(words(text))}


def _shouted(own: list[str]) -> list[str]:
    """Words in capitals, if they stand together. One alone is mostly a name, such as IKEA."""
    known = shipped_model().weights
    is_loud = [
        word.isupper() and len(word) > 1 and word_term(word.lower()) in known for word in own
    ]
    shouted = []
    for at, word in enumerate(own):
        is_in_a_run = sum(is_loud[max(at - 1, 0) : at + 2]) > 1
        if is_loud[at] and len(word) > 3 and (is_in_a_run or word.lower() in _SHOUTED_ALONE):
            shouted.append(word)
    return shouted


def reading_grade(text: str) -> float:
    """The school grade needed to read `text`, from 0 to 20. NaN if it is not English.

    It is the Automated Readability Index. Scores that count syllables would download a dictionary.
    """
    if not in_english(text):
        return math.nan
    # A title, heading or list item ends a sentence, though it has no full stop.
    lines = (" ".join(line.split()) for line in text[:_GRADED_CHARACTERS].splitlines())
    prose = " ".join(f"{line}." if line[-1].isalnum() else line for line in lines if line)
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
