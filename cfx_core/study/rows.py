"""A study's parts as rows of the tables in `schema` (`of_...`), and back again (`as_...`).

Times are stored in UTC, to the second and without a zone.
"""

import json
import secrets
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from cfx_core.study.content import (
    LONGEST_TITLE,
    About,
    Draft,
    Invitation,
    Item,
    Past,
    Rater,
    Rating,
    Study,
    Suggestion,
    Verdict,
    Vote,
    one_line,
)


def new_key() -> str:
    """A secret for a link. It has no "-" or "_", which mail and chat programs cut or restyle."""
    return secrets.token_hex(16)


def now() -> datetime:
    """The time, as it is stored."""
    return _naive(datetime.now(UTC))


def of_study(title: str, draft: Draft, browser: str | None, past: Past) -> dict[str, Any]:
    """A row of `studies`, with new keys."""
    return {
        "browser": browser,
        "closed_at": now() if past.is_closed else None,
        "title": one_line(title, "A title", LONGEST_TITLE),
        "rate_key": new_key(),
        "results_key": new_key(),
        "about": json.dumps(asdict(draft.about)),
        "size": len(draft.items),
        "created_at": _naive(past.created),
    }


def as_study(row: Any) -> Study:
    """A row of `studies`, as its owner sees it."""
    return Study(
        title=row.title,
        rate_key=row.rate_key,
        results_key=row.results_key,
        created=_utc(row.created_at),
        is_closed=row.closed_at is not None,
        about=About(**json.loads(row.about)),
    )


def as_invitation(row: Any) -> Invitation:
    """A row of `studies`, as a rater sees it."""
    study = as_study(row)
    return Invitation(
        title=study.title,
        size=row.size,
        is_closed=study.is_closed,
        subject=study.about.subject,
        goal=study.about.goal,
        is_synthetic=study.about.is_synthetic,
    )


def of_item(number: int, item: Item) -> dict[str, Any]:
    """A row of `items`, but for its study."""
    return {
        "number": number,
        "source_row": item.row,
        "methods": json.dumps(item.methods),
        "suggestion": json.dumps(asdict(item.suggestion)),
    }


def as_item(row: Any) -> Item:
    """A row of `items`, as the owner sees it."""
    return Item(as_suggestion(row), row.source_row, tuple(json.loads(row.methods)))


def as_suggestion(row: Any) -> Suggestion:
    """A row of `items`, as a rater sees it."""
    return Suggestion.from_json(json.loads(row.suggestion))


def of_rater(rater: Rater) -> dict[str, Any]:
    """A row of `raters` with a new key, but for its study."""
    return {
        "rater_key": new_key(),
        "name": rater.name,
        "joined_at": _naive(rater.joined),
        "set_aside_at": now() if rater.is_set_aside else None,
    }


def as_rater(row: Any, number: int) -> Rater:
    """A row of `raters`, for the one who joined in the place `number`."""
    return Rater(number, row.name, row.rater_key, _utc(row.joined_at), bool(row.set_aside_at))


def of_rating(rater_id: int, number: int, rating: Rating, time: datetime) -> dict[str, Any]:
    """A row of `ratings`, for the item `number`."""
    return {
        "rater_id": rater_id,
        "item_number": number,
        "verdict": str(rating.verdict),
        "blocked": json.dumps(rating.blocked),
        "comment": rating.comment,
        "rated_at": _naive(time),
    }


def as_rating(row: Any) -> Rating:
    """What a row of `ratings` says."""
    return Rating(Verdict(row.verdict), tuple(json.loads(row.blocked)), row.comment)


def as_vote(row: Any, rater: Rater) -> Vote:
    """A row of `ratings`, with the `rater` who gave it."""
    return Vote(row.item_number, rater, as_rating(row), _utc(row.rated_at))


def _naive(time: datetime) -> datetime:
    return time.replace(tzinfo=None, microsecond=0)


def _utc(stored: datetime) -> datetime:
    return stored.replace(tzinfo=UTC)
