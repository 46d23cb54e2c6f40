"""Small pieces of wording that the engine, the commands and the pages share."""

from collections.abc import Sequence


def percent(share: float, line: float = 0.5) -> str:
    """With as many decimals as it takes to show which side of `line` it is on."""
    places = next((n for n in range(4) if round(100 * share, n) != round(100 * line, n)), 0)
    return f"{share:.{places}%}"


def joined(parts: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
