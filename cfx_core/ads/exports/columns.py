"""What each column of a report holds, guessed from the names that ad platforms use."""

import re
from collections.abc import Iterable, Mapping, Sequence

from cfx_core.tables.spelling import name_key

Columns = Mapping[str, Sequence[str]]
"""A role -> the names of the columns that have it."""

# Each role's headers, the likeliest first, as `_key` spells them.
_HEADERS = {
    "title": (
        r"(ad)?(title|headline|heading)(part)?\d*",
        r"(long|short)headline\d*|linktitle|creativetitle",
        r"item(name)?|content",
    ),
    "text": (r"(ad|body|primary)?(text|body|copy)\d*", r"(link)?description(line)?\d*"),
    "campaign": (r"campaign(name)?", r"campaignid"),
    "group": (r"(ad(group|set)|group|test|experiment)(name)?", r"(ad(group|set)|group|test)id"),
    "address": (r"(ad)?finalurls?", r"(website|destination|landingpage|item)?url|link|address"),
    "page": (r"(landing|html)?(page(file)?|file)(name)?",),
    "impressions": (r"impr(essions?)?", r"(visible|viewable)impr(essions)?"),
    "clicks": (r"linkclicks", r"clicks?", r"outboundclicks|visits|sessions"),
    "click rate": (r"ctr|click(through)?rate",),
    "conversions": (r"conv(ersions?)?", r"(website)?(purchases|leads)|actions|allconv(ersions)?"),
    "dwell time": (r"(median|mean|average|avg)?(dwell(time)?|timeon(page|site)|sessionduration)",),
}
ROLES = tuple(_HEADERS)
TEXT_ROLES = ("title", "text", "campaign", "group", "address", "page")
NUMBER_ROLES = tuple(role for role in ROLES if role not in TEXT_ROLES)
SEVERAL = ("title", "text")
"""The roles that several columns can have, as in a responsive ad."""


def guess_columns(headers: Iterable[str]) -> dict[str, list[str]]:
    """Guess what each column holds from its header.

    Args:
        headers: The names of a report's columns. A lone column is taken to hold titles.

    Returns:
        Each of `ROLES` -> its columns, which may be none.
    """
    keys = {header: _key(header) for header in headers}
    columns = {}
    for role, patterns in _HEADERS.items():
        matches = ([name for name in keys if re.fullmatch(each, keys[name])] for each in patterns)
        found = next(filter(None, matches), [])
        columns[role] = found if role in SEVERAL else found[:1]
    if len(keys) == 1 and not any(columns.values()):
        columns["title"] = list(keys)
    return columns


def _key(header: str) -> str:
    """A header without its punctuation, and without a unit or remark in brackets."""
    return re.sub(r"\(.*\)|\[.*\]|[-.%:]", "", name_key(header))
