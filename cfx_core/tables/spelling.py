"""Decides when two spellings mean the same column or category, and which cells are empty."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import pandas as pd

from cfx_core.errors import InputError, listing
from cfx_core.export import restore_text

SPREADSHEET_ERRORS = frozenset(
    {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV", "#WERT!"}
)
UNREADABLE = "Unreadable: "  # starts a cell that holds what is wrong with it, in place of a value
# In lower case. These mean "no value" among numbers and dates; among words they are categories.
NO_VALUE = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "<na>", "null", "\\n", "none", "missing"}
    | {"?", ".", "-", "--", "–", "—"}
)
_YES_NO = {"y": "yes", "true": "yes", "n": "no", "false": "no"}
_WHOLE_WITH_DECIMALS = re.compile(r"(-?(?:0|[1-9]\d*))(?:\.0+|,00?)")
_LETTER_PAIRS = re.compile(r"(?:([a-z])[/|]?\1 ?)+")  # in lower case: aa, a/a, aabb
_COMMON = 0.05  # of the cells that are spelt alike
_PADDING = "\0\u200b\ufeff" + "".join(filter(str.isspace, map(chr, range(0x3001))))


def trim(cell: str) -> str:
    """A cell without its padding, or the apostrophes that kept it from running as a formula."""
    cell = unicodedata.normalize("NFC", cell).strip(_PADDING)  # macOS may store ü as u and ¨
    return restore_text(cell).strip(_PADDING) if "'" in cell else cell


def is_blank(cells: Iterable[str]) -> bool:
    """Whether a row's `cells` are all empty, or only a line of dashes."""
    return not "".join(cells).lstrip(_PADDING + "-–—")


def category_key(value: Any) -> str:
    """The form that all spellings of one category share.

    >>> [category_key(value) for value in (" New  York", 3.0, "3", "007", True, "Y")]
    ['new york', '3', '3', '007', 'yes', 'yes']
    """
    key = _fold(value)
    if whole := _WHOLE_WITH_DECIMALS.fullmatch(key):
        return whole[1]
    return _YES_NO.get(key, key)


def merge_spellings(texts: Sequence[str], counts: Iterable[int]) -> list[str]:
    """Replace each text by the most frequent spelling of its category, the first on a tie.

    Codes whose letter case is their meaning, such as AA, Aa and aa, stay apart.

    Args:
        texts: A column's distinct texts.
        counts: How many cells hold each.

    Returns:
        The spelling to use for each of `texts`.
    """
    keys = [category_key(text) for text in texts]
    if len(set(keys) - NO_VALUE - {"yes", "no"}) > 1:
        # Among other categories, such as compass points, "N" and "NO" are not answers.
        keys = [
            _fold(text) if key in ("yes", "no") else key
            for text, key in zip(texts, keys, strict=True)
        ]
    uses: Counter[tuple[str, str]] = Counter()
    for key, text, count in zip(keys, texts, counts, strict=True):
        uses[key, text] += count
    usual = dict(spelling for spelling, _ in reversed(uses.most_common()))
    codes = _case_sensitive_keys(uses) if len(usual) < len(uses) else set()
    return [text if key in codes else usual[key] for key, text in zip(keys, texts, strict=True)]


def _case_sensitive_keys(uses: Counter[tuple[str, str]]) -> set[str]:
    """The keys of codes that differ in case on purpose. `uses` counts each (key, spelling).

    Frequency alone cannot tell: two joined exports may have as much of Paris as of PARIS.
    """
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for (key, text), count in uses.items():
        if key not in NO_VALUE:
            spellings[key][text] = count
    genotypes = {key for key in spellings if _LETTER_PAIRS.fullmatch(key)}
    for key, counts in spellings.items():
        is_only_code = len(spellings) == 1 and len(key) <= 2 and key.isalpha() and key != "no"
        if key not in genotypes and not is_only_code:
            continue
        common = [text for text, count in counts.items() if count >= _COMMON * counts.total()]
        has_mixed_case = any(not text.islower() and not text.isupper() for text in counts)
        if len(common) > 1 and key in genotypes and has_mixed_case:
            return genotypes
        if is_only_code and sum(counts[text] > 1 for text in common) > 1:
            return {key}  # such as A and a: merged, the column would say nothing
    return set()


def name_key(name: Hashable) -> str:
    """A column's name without letter case, spaces and underscores."""
    return _fold(name).replace(" ", "").replace("_", "")


def name_words(name: Hashable) -> list[str]:
    """The words and numbers of a name, in lower case.

    >>> name_words("isFraud"), name_words("BMI_at-age18")
    (['is', 'fraud'], ['bmi', 'at', 'age', '18'])
    """
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", str(name))
    return re.findall(r"[^\W\d_]+|\d+", apart.lower())


def match_names(headers: Iterable[Hashable], names: Iterable[Hashable]) -> dict[Hashable, Hashable]:
    """Map each header that is another spelling of one of `names` to that name."""
    headers, names = dict.fromkeys(headers), dict.fromkeys(names)
    spellings = defaultdict(list)
    for header in headers:
        if header not in names:
            spellings[name_key(header)].append(header)
    renamed: dict[Hashable, Hashable] = {}
    for name in names:
        found = [] if name in headers else spellings[name_key(name)]
        if len(found) > 1:
            raise InputError(f"Columns {listing(found)} could each be '{name}'. Keep one of them.")
        for header in found:
            if renamed.setdefault(header, name) != name:
                raise InputError(
                    f"Column '{header}' could be '{renamed[header]}' or '{name}'. Spell it exactly."
                )
    return renamed


def match_columns(table: pd.DataFrame, names: Iterable[Hashable]) -> pd.DataFrame:
    """Match a table's columns to expected names.

    Args:
        table: The table.
        names: The expected names.

    Returns:
        The table with columns renamed that differ from a name only in letter case, spaces or
        underscores.
    """
    return table.rename(columns=match_names(table.columns, names))


def _fold(value: Any) -> str:
    return " ".join(unicodedata.normalize("NFC", str(value)).casefold().split())
