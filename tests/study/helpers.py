"""Small studies for the tests, made without a model."""

from itertools import count

from cfx_core.study.content import (
    About,
    Advice,
    BeforeAfterRow,
    Draft,
    Item,
    Rating,
    Suggestion,
    Verdict,
)
from cfx_core.study.rating_session import Given, Move, Request

HELPFUL, NON_HELPFUL = Rating(Verdict.HELPFUL), Rating(Verdict.NON_HELPFUL)
NEUTRAL = Rating(Verdict.NEUTRAL)
MARKUP = '<img src=x onerror="window.hacked=1"> **b** [a](b) :red[c]'
FORMULA = '=HYPERLINK("x","y")'
_SEQUENCE = count(1)


def request(number, rating=None, step=None):
    """What a browser sends when a rater acts on item `number`."""
    sequence = next(_SEQUENCE)
    ratings = [Given(number, rating, sequence)] if rating else []
    return Request(str(sequence), ratings, Move(number, step))


def blocked(*features):
    return Rating(Verdict.NON_ACTIONABLE, features)


def item(row, features=("links", "images"), methods=("exact",), title=None, body="Its text"):
    advice = tuple(Advice(name, name.title(), f"Cut {name} from 9 to {row}") for name in features)
    table = (
        *(BeforeAfterRow(each.label, "9", str(row), "yes") for each in advice),
        BeforeAfterRow("Age", "3", "3", ""),
    )
    return Item(Suggestion(title or f"Ad {row}", body, advice, table), row, methods)


def draft(items=3):
    items = [item(row) for row in range(1, items + 1)] if isinstance(items, int) else items
    methods = list(dict.fromkeys(method for each in items for method in each.methods))
    about = About("ad", "“good”", True, methods, len({each.row for each in items}), {})
    return Draft(about, items, {}, None)


def rate_all(store, study, name, ratings):
    """A new rater gives these ratings to items 1, 2... None skips one."""
    key = store.join(study.rate_key, name)
    for number, rating in enumerate(ratings, 1):
        if rating:
            store.rate(key, number, rating)
    return key
