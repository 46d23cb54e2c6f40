"""Which of an ad's offers and words its landing page bears out."""

import re
import unicodedata
from dataclasses import dataclass

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_AMOUNT = r"\d{1,9}(?:[.,]\d{1,3}){0,3}"
_CURRENCY = r"[$€£¥₹]|(?<![a-z])(?:usd|eur|gbp)(?![a-z])"
_SYMBOLS = {"usd": "$", "eur": "€", "gbp": "£", "percent": "%", "per cent": "%"}
_FIGURE = re.compile(
    rf"(?P<before>{_CURRENCY}) ?(?P<first>{_AMOUNT})"
    rf"|(?<![\d.,])(?P<second>{_AMOUNT}) ?(?P<after>%|percent|per cent|(?:{_CURRENCY})(?!\d))",
    re.IGNORECASE,
)
_FREE_THINGS = (  # each under its several names
    "shipping|delivery|ships|postage",
    "returns?",
    "trial|try",
    "quotes?|estimates?",
    "consult(?:ation)?s?",
    "demos?",
    "gifts?",
    "samples?",
)
_NEAR = r"[^\w\n]+(?:\w+[^\w\n]+){0,4}"
_WORD = re.compile(r"[^\W\d_]{3,}")
# What an ad says to get the click, and a page has no need to repeat.
_URGING = re.compile(
    "best|buy|click|discover|don|explore|great|just|learn|need|new|order|save|shop|start|today|try"
    "|visit|want"
)


@dataclass(frozen=True)
class Promise:
    """An ad's offers and key words, as the ad spells them, by whether the page has them."""

    offers_kept: list[str]
    offers_missing: list[str]
    words_kept: list[str]
    words_missing: list[str]


def compare(ad_text: str, page_text: str) -> Promise:
    """Look for the prices, percentages, free things and key words of an ad in a page's text."""
    ad, page = (unicodedata.normalize("NFKC", text) for text in (ad_text, page_text))
    offers, words = _figures(ad, page) | _free_things(ad, page), _key_words(ad, page)
    return Promise(
        offers_kept=[offer for offer, is_kept in offers.items() if is_kept],
        offers_missing=[offer for offer, is_kept in offers.items() if not is_kept],
        words_kept=[word for word, is_kept in words.items() if is_kept],
        words_missing=[word for word, is_kept in words.items() if not is_kept],
    )


def _figures(ad: str, page: str) -> dict[str, bool]:
    on_page = set(map(_value, _FIGURE.finditer(page)))
    return {figure[0]: _value(figure) in on_page for figure in _FIGURE.finditer(ad)}


def _value(figure: re.Match[str]) -> tuple[str, float]:
    """The same for "€1,200", "€1200.00" and "1.200,00 €"."""
    unit = (figure["before"] or figure["after"]).lower()
    without_thousands = re.sub(r"[.,](?=\d{3}|\d+[.,])", "", figure["first"] or figure["second"])
    return _SYMBOLS.get(unit, unit), float(without_thousands.replace(",", "."))


def _free_things(ad: str, page: str) -> dict[str, bool]:
    """An ad must say it directly, as in "free 30-day trial". A page may put it in any order."""
    found = {}
    for names in _FREE_THINGS:
        if offer := re.search(rf"(?<![\w-])free (?:[\w-]+ )?(?:{names})\b", ad, re.IGNORECASE):
            either_way = rf"\bfree{_NEAR}(?:{names})\b|\b(?:{names}){_NEAR}free\b"
            found[offer[0]] = bool(re.search(either_way, page, re.IGNORECASE))
    return found


def _key_words(ad: str, page: str) -> dict[str, bool]:
    from nltk.stem import PorterStemmer  # slow to import

    stem = PorterStemmer().stem
    spellings: dict[str, str] = {}
    for word in _WORD.findall(ad):
        if word.lower() not in ENGLISH_STOP_WORDS and not _URGING.fullmatch(word.lower()):
            spellings.setdefault(stem(word), word)
    # Words that only a style sets apart come out joined, as in "EditionComplete".
    parted = re.sub("(?<=[a-z])(?=[A-Z])", " ", page)
    page_words = {word[0].lower() for text in (page, parted) for word in _WORD.finditer(text)}
    # Stemming is slow, and a stem starts as its word does.
    starts = {each[:2] for each in spellings}
    on_page = {stem(word) for word in page_words if word[:2] in starts}
    return {word: each in on_page for each, word in spellings.items()}
