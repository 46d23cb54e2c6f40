"""Small pieces of wording that the engine, the commands and the pages share."""

from collections.abc import Sequence


def percent(share: float, line: float = 0.5) -> str:
    """`share` as a percentage, with enough decimals to show which side of `line` it is on."""
    places = next((n for n in range(4) if round(100 * share, n) != round(100 * line, n)), 0)
    return f"{share:.{places}%}"


def counted(count: int, noun: str) -> str:
    """A `count` with its `noun`: "1 record", "2,000 records"."""
    return f"{count:,} {noun if count == 1 else noun + 's'}"


def joined(parts: Sequence[str], word: str = "and") -> str:
    """The `parts` as a list in a sentence, with `word` before the last: "a, b and c"."""
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def capital(text: str) -> str:
    """`text` with a capital first letter. Unlike `str.capitalize`, it leaves the rest alone."""
    return text[:1].upper() + text[1:]
