"""Time limits counted in units of work, so that the same question gets the same answer."""

import numpy as np

# A unit is about one step down a tree. A laptop core does roughly twice this many in a second;
# on a slower or busier one, the alarm ends the search instead.
UNITS_PER_SECOND = 90_000_000


class Meter:
    """An allowance of work, which may be a part of a larger one."""

    def __init__(self, units: float, alarm: np.ndarray, whole: "Meter | None" = None) -> None:
        self._units, self.alarm, self._whole = int(min(units, 1e18)), alarm, whole

    @property
    def left(self) -> int:
        if self.alarm[0]:
            return 0
        return max(self._units if self._whole is None else min(self._units, self._whole.left), 0)

    def spend(self, units: float) -> None:
        self._units -= int(units)
        if self._whole is not None:
            self._whole.spend(units)

    def part(self, units: float) -> "Meter":
        return Meter(units, self.alarm, self)
