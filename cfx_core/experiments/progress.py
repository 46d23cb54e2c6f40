"""One progress bar over several pieces of work."""

from cfx_core.jobs import part_of

__all__ = ["part_of"]
