"""A table's number columns, in the form that the searches for ties between them share."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

MOST_COLUMNS = 150  # products are sought among all triples of them
FEWEST_ROWS = 20
_SAMPLE_ROWS, _MOST_PLACES = 2000, 6


class Amounts:
    """The first `MOST_COLUMNS` of the number columns `names`.

    Attributes:
        names: Those columns.
        rows: Their values, with the rows in a random order, so that any run of them is a sample.
        sample: The first rows. Ties are sought in these, and then checked in all.
        places: The decimals that each column is rounded to, or None for long floats.
        rounding: How far rounding may have moved each column's values.
    """

    def __init__(self, features: pd.DataFrame, names: Sequence[Hashable]) -> None:
        self.names = list(names[:MOST_COLUMNS])
        order = np.random.default_rng(0).permutation(len(features))
        self.rows = np.empty((len(features), len(self.names)), order="F")
        for at, name in enumerate(self.names):
            self.rows[:, at] = features[name].to_numpy(float)[order]
        self.sample = self.rows[:_SAMPLE_ROWS]
        self.places = [
            _places(values, 1e-7 if features[name].dtype == np.float32 else 1e-12)
            for name, values in zip(self.names, self.sample.T, strict=True)
        ]
        self.rounding = np.array([0 if each is None else 0.5 / 10**each for each in self.places])


def shuffled(values: np.ndarray) -> np.ndarray:
    """A column of `Amounts` with each value moved to another row, which shows what chance does."""
    return np.roll(values, 1)


def _places(values: np.ndarray, precision: float) -> int | None:
    for places in range(_MOST_PLACES + 1):
        if np.allclose(values.round(places), values, rtol=precision, atol=0, equal_nan=True):
            return places
    return None
