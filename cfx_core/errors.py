"""The error that users can put right, and the wording that its messages share."""

from collections.abc import Collection, Iterable
from typing import Any


class InputError(ValueError):
    """Something the user gave is unusable. The message names the cause and is fit to show."""


def listing(names: Iterable[Any], most: int = 12) -> str:
    """Quote `names` for a message, cutting a long list short."""
    quoted = [f"'{name}'" for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def require_choice(what: str, value: Any, choices: Collection[Any]) -> None:
    if value not in choices:
        raise InputError(f"Unknown {what} '{value}'. Choose from {listing(choices)}.")
