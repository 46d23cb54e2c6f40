"""A repeatable random sample of an experiment's records or nodes."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from cfx_core.errors import InputError

T = TypeVar("T")

SEED = 0


def sample(items: Sequence[T], most: int | None) -> list[T]:
    """Draw a seeded sample. A larger sample contains every smaller one.

    Args:
        items: What to draw from.
        most: The sample's largest size, or None for all.

    Returns:
        The chosen items, in their original order.
    """
    if most is not None and most < 1:
        raise InputError(f"A sample must hold at least 1, not {most}.")
    chosen = np.random.default_rng(SEED).permutation(len(items))[:most]
    return [items[at] for at in sorted(chosen)]
