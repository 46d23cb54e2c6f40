"""One progress bar over several pieces of work."""

from cfx_core.jobs import Progress


def part_of(progress: Progress, start: float, end: float, name: str = "") -> Progress:
    """Give one piece of work its own stretch of a progress bar.

    Args:
        progress: The whole bar.
        start: The share of the bar at which the piece starts.
        end: The share at which it ends.
        name: Put before each of the piece's descriptions.

    Returns:
        The `Progress` for the piece, which runs from 0 to 1.
    """
    lead = name and f"{name}: "
    return lambda share, doing: progress(start + share * (end - start), lead + doing)
