"""A study's figures in words."""

import pandas as pd


def percent_or_dash(share: float, places: int = 0) -> str:
    """`share` as a percentage with so many decimal `places`, or a dash if it is unknown."""
    return "–" if pd.isna(share) else f"{share:.{places}%}"


def interval(low: float, high: float) -> str:
    """Such as “40 to 65%”, or a dash if it is unknown."""
    return "–" if pd.isna(low) else f"{100 * low:.0f} to {high:.0%}"
