"""A study's figures and methods in words."""

import pandas as pd

_METHODS = {
    "exact": "Exact search",
    "epsilon": "The talk's method",
    "search": "Plain search",
    "rl": "Trained agent",
    "generative": "Generator",
}


def method_name(method: str) -> str:
    return _METHODS.get(method, method)


def percent(share: float, places: int = 0) -> str:
    return "–" if pd.isna(share) else f"{share:.{places}%}"


def interval(low: float, high: float) -> str:
    return "–" if pd.isna(low) else f"{100 * low:.0f} to {high:.0%}"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
