"""Writes progress and notes to standard error, so that they stay out of a command's output."""

import sys

_CLEAR_LINE = "\x1b[2K"


def show_progress(share: float, doing: str) -> None:
    """Show the `share` done and what the command is `doing`, if stderr is a terminal."""
    if sys.stderr.isatty():
        print(f"{_CLEAR_LINE}{doing[:60]} ({share:.0%})", end="\r", file=sys.stderr)


def note(text: str) -> None:
    """Print `text` on a line of its own, over any progress line."""
    print(_CLEAR_LINE * sys.stderr.isatty() + text, file=sys.stderr, flush=True)
