"""A headline as words and punctuation, and the names of the model's terms for them."""

import re
import unicodedata
from itertools import pairwise

NUMBER = "0"  # stands for every number
START, END = "^", "$"
TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+(?:'[^\W\d_]+)*|\.\.\.|[?!:.,\"*(|–—]|(?<= )-")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def tidy(title: str) -> str:
    """`title` with one spelling for spaces and quotation marks, and no unseen characters."""
    text = " ".join(unicodedata.normalize("NFKC", title).translate(_STRAIGHT_QUOTES).split())
    return text if text.isprintable() else "".join(filter(str.isprintable, text))


def token_of(written: str) -> str:
    """The model's name for one word, number or mark."""
    return NUMBER if written[0].isdigit() else written.lower()


def tokens(title: str) -> list[str]:
    """The words, numbers and marks of a tidy `title`, in order."""
    return [token_of(written) for written in TOKEN.findall(title)]


def word_term(token: str) -> str:
    """The term for one `token`."""
    return f"word:{token}"


def pair_term(first: str, second: str) -> str:
    """The term for two tokens in a row."""
    return f"pair:{first} {second}"


def word_terms(title: str) -> dict[str, float]:
    """Each word and pair of neighbours in a tidy `title`. A second use adds nothing."""
    own = tokens(title)
    pairs = [pair_term(*pair) for pair in pairwise([START, *own, END])]
    return dict.fromkeys([*map(word_term, own), *pairs], 1.0)
