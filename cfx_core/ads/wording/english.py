"""Tells English from other languages and from filler, in as few as two words."""

import re
from collections.abc import Container

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from cfx_core.ads.wording.tokens import tokens, word_term

_LEAST_ENGLISH = 0.5  # of the words; the rest may be names
_PLACE = re.compile(r"\b(?:Los|Las|La|Le|El|Des|De|Del) (?=[A-Z])")  # as in Los Angeles
_ENDING = re.compile(r"(?:'\w+|s|es|ed|ing|ly|er|ers|est|able|less|proof|wear)$")
# Small words of the languages that share English's letters, and of printers' filler. The
# vocabulary has many of them, from names and titles.
_FOREIGN_WORDS = """
aan ab af al alla alle als amet att auf aus aux av avec bei beste ce ces che con da dans das de dei
del della dem den der des deze di dla dolor du een ein eine el en es est et ett für för gli het
hier ihr ihre il im ipsum ist je jetzt la las le les lo lorem los mas med mehr mejor mit na neue
nicht nos notre nous nu och og om op para pas por pour que qui se seu si sie sont sua sur sus te
til tu tus um un una und une untuk uw voor vos votre vous von wir yang zu zum zur
"""
_FOREIGN = frozenset(_FOREIGN_WORDS.split())


def is_english(title: str, known: Container[str]) -> bool:
    """Whether enough words of a tidy `title` are among the `known` terms, and few are foreign."""
    words = [token for token in tokens(_PLACE.sub("", title)) if token[0].isalpha()]
    english = [word for word in words if word not in _FOREIGN and _is_known(word, known)]
    foreign = sum(word in _FOREIGN for word in words)
    small = sum(word in ENGLISH_STOP_WORDS and len(word) > 2 for word in english)
    # Letters are counted too, because a language without spaces makes a sentence one word.
    letters = "".join(words)
    is_latin = sum(letter < "ɐ" for letter in letters) >= 0.9 * len(letters)
    is_mostly_known = len(english) + small >= _LEAST_ENGLISH * len(words)
    return is_latin and is_mostly_known and foreign <= len(english) / 4 + small


def _is_known(word: str, known: Container[str]) -> bool:
    stem = _ENDING.sub("", word)
    stems = (
        (stem, f"{stem}e", re.sub(r"(.)\1$", r"\1", stem)) if stem != word and len(stem) > 2 else ()
    )
    return any(word_term(each) in known for each in (word, *stems))
