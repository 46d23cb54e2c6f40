"""The one form that every library's trees are read into."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

from cfx_core.errors import InputError

MOST_TREES, MOST_NODES = 50_000, 20_000_000
LINK_STEPS = 8  # more roundings than any link makes
DAMAGED_TREE = "The model is damaged: one of its trees is not whole."

CategoryCodes = dict[int, list[Any] | None]
"""Model column -> its categories in the order of their codes; None where values are their own."""


class UnreadableModelError(InputError):
    """The model is not a sum of decision trees over its columns."""


class Link(Enum):
    """How the summed leaf values become what the model predicts."""

    IDENTITY = auto()
    SOFTMAX = auto()
    SIGMOID = auto()
    EXP = auto()
    MEDIAN = auto()  # no sum: each leaf holds (prediction, weight), and the median wins

    def apply(self, sums: np.ndarray) -> np.ndarray:
        if self is Link.SOFTMAX:
            return softmax(sums, axis=1)
        return expit(sums) if self is Link.SIGMOID else np.exp(sums) if self is Link.EXP else sums

    def invert(self, value: float) -> float:
        """The sum that gives `value`; infinite where the link never gets there."""
        with np.errstate(divide="ignore"):
            if self is Link.EXP:
                return float(np.log(max(value, 0.0)))
            return value if self is Link.IDENTITY else float(logit(np.clip(value, 0.0, 1.0)))


@dataclass
class Tree:
    """Arrays by node, the root first. A leaf has a negative `left`."""

    left: np.ndarray
    right: np.ndarray
    column: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    value: np.ndarray  # nodes × outputs
    left_codes: dict[Any, np.ndarray] = field(default_factory=dict)  # splits on categories
    zero_is_missing: np.ndarray | None = None


@dataclass
class Ensemble:
    """Trees whose leaf values, added to `base`, give one sum for each class (or for a regressor).

    A value goes left when it is at most the threshold, once rounded to 32 bits if `float32`.
    """

    trees: Sequence[Tree]
    base: np.ndarray
    link: Link
    float32: bool
    sums_in_32_bits: bool = False
    counts_votes: bool = False  # it adds up its trees' probabilities, and only then divides
    decision_scale: float = 1.0  # its `decision_function` is the sums times this
    # Given the table's own column for each model column, since files keep too little of the names.
    category_codes: Callable[[Mapping[int, pd.Series]], CategoryCodes] = lambda columns: {}

    def __post_init__(self) -> None:
        require_few_trees(len(self.trees))

    @property
    def has_one_score(self) -> bool:
        """Whether all that it says follows from one sum, or from the difference of two."""
        if len(self.base) == 1:
            return self.link is not Link.MEDIAN
        return len(self.base) == 2 and self.link in (Link.IDENTITY, Link.SOFTMAX)

    def times(self, factor: float) -> "Ensemble":
        """The same trees with every sum multiplied by `factor`."""
        trees = [replace(tree, value=tree.value * factor) for tree in self.trees]
        return replace(self, trees=trees, base=self.base * factor, counts_votes=False)


def require_few_trees(count: int) -> None:
    if count > MOST_TREES:
        raise InputError(f"The model has {count:,} trees; the limit is {MOST_TREES:,}.")


def in_output(values: np.ndarray, output: int, sums: int, is_classifier: bool) -> np.ndarray:
    """A boosted tree's values under their own output. Two classes share one: it is the second's."""
    if is_classifier and sums == 1:
        output, sums = 1, 2
    table = np.zeros((len(values), sums))
    table[:, output] = values
    return table


def base_outputs(base: Any, is_classifier: bool) -> np.ndarray:
    base = np.ravel(base).astype(float)
    return np.array([0.0, base[0]]) if is_classifier and len(base) == 1 else base


def codes_in_bitset(words: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little"))


def check_structure(left: np.ndarray, right: np.ndarray, column: np.ndarray, width: int) -> None:
    """Libraries follow these indices unchecked, so a damaged file would crash or hang them."""
    splits = np.flatnonzero(left != -1)
    children = np.concatenate([left[splits], right[splits]])
    is_tree = (
        len(left) > 0
        and ((children > 0) & (children < len(left))).all()
        and np.bincount(children, minlength=1).max() <= 1
        and ((column[splits] >= 0) & (column[splits] < width)).all()
    )
    if not is_tree:
        raise InputError(DAMAGED_TREE)
