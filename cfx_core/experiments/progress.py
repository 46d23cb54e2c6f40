"""One progress bar over several pieces of work."""

from cfx_core.jobs import Progress


def part_of(progress: Progress, start: float, end: float, name: str = "") -> Progress:
    """The progress of a piece that fills the bar from `start` to `end`."""
    lead = name and f"{name}: "
    return lambda share, doing: progress(start + share * (end - start), lead + doing)
