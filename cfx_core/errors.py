"""The error for bad input, and helpers that word its messages."""

from collections.abc import Collection, Iterable
from typing import Any


class InputError(ValueError):
    """Something the user gave is unusable. The message names the cause and is fit to show."""


def listing(names: Iterable[Any], most: int = 12) -> str:
    """Quote `names` for a message. Beyond the first `most`, only their number is given."""
    quoted = [f"'{name}'" for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def require_choice(what: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a `value` that is not among `choices`. `what` names it in the message."""
    if value not in choices:
        raise InputError(f"Unknown {what} '{value}'. Choose from {listing(choices)}.")
