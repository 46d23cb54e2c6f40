"""The names that users know nodes and classes by."""

import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

from cfx_core.errors import InputError, listing


class Names:
    """Finds a name's position, also from its text: 7 and "7" are the same node."""

    def __init__(self, what: str, names: Sequence[Hashable]) -> None:
        self.what, self.all = what, names

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {str(name): position for position, name in enumerate(self.all)}

    def __contains__(self, name: Any) -> bool:
        return _text(name) in self._positions

    def position(self, name: Any) -> int:
        if name not in self:
            known = listing(self.all[:8]) + (" and more" if len(self.all) > 8 else "")
            raise InputError(f"There is no {self.what} '{name}'. This graph has {known}.")
        return self._positions[_text(name)]

    def __getitem__(self, position: int) -> Hashable:
        return self.all[position]


def _text(name: Any) -> str:
    is_one_number = hasattr(name, "item") and math.prod(name.shape) == 1  # numpy's or torch's
    return str(name.item() if is_one_number else name)
