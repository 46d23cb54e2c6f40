"""Which records or nodes an experiment uses, when it is not to use them all."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from cfx_core.errors import InputError

T = TypeVar("T")

SEED = 0


def sample(items: Sequence[T], most: int | None) -> list[T]:
    """In their own order. A larger sample holds every smaller one."""
    if most is not None and most < 1:
        raise InputError(f"A sample must hold at least 1, not {most}.")
    chosen = np.random.default_rng(SEED).permutation(len(items))[:most]
    return [items[at] for at in sorted(chosen)]
