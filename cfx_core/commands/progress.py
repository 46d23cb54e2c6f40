"""Progress and notes on the terminal, apart from a command's output."""

import sys

_CLEAR_LINE = "\x1b[2K"


def show_progress(share: float, doing: str) -> None:
    if sys.stderr.isatty():
        print(f"{_CLEAR_LINE}{doing[:60]} ({share:.0%})", end="\r", file=sys.stderr)


def note(text: str) -> None:
    print(_CLEAR_LINE * sys.stderr.isatty() + text, file=sys.stderr, flush=True)
