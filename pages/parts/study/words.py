"""A study's figures in words."""

import pandas as pd


def percent(share: float, places: int = 0) -> str:
    return "–" if pd.isna(share) else f"{share:.{places}%}"


def interval(low: float, high: float) -> str:
    return "–" if pd.isna(low) else f"{100 * low:.0f} to {high:.0%}"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
