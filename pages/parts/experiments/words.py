"""Wording that the figures share."""

from cfx_core.text import percent


def share(part: float) -> str:
    """Nearly all is not rounded to 100%, nor nearly none to 0%."""
    return percent(part, line=round(part))
