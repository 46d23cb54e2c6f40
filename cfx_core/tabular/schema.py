"""What a table's columns mean, where their types do not say."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

_MOST_CODES = 12


@dataclass(frozen=True)
class Schema:
    """Declarations about a table's columns. Every field is optional.

    Attributes:
        labels: Column or group -> the words to show for it.
        categories: Columns that are categories although they hold numbers.
        ordered: Column -> its categories, lowest first. These can take "only up" and "only down".
        one_hot: Group name -> its 0/1 columns, of which one is on. The group is one feature.
        derived: Column -> how it is computed from the others: a formula such as
            ``"debt / income"``, or a function of a DataFrame. It follows them, and costs nothing.
    """

    labels: Mapping[Hashable, str] = field(default_factory=dict)
    categories: Sequence[Hashable] = ()
    ordered: Mapping[Hashable, Sequence[Any]] = field(default_factory=dict)
    one_hot: Mapping[str, Sequence[Hashable]] = field(default_factory=dict)
    derived: Mapping[Hashable, str | Callable[[pd.DataFrame], Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if isinstance(self.categories, str):
            object.__setattr__(self, "categories", [self.categories])


def suggest_schema(features: pd.DataFrame) -> Schema:
    """The one-hot groups and integer-coded categories that `features` seems to hold."""
    numbers = features.select_dtypes(["number", "bool"])
    switches = [name for name, column in numbers.items() if column.isin([0, 1]).all()]
    codes = [name for name, column in numbers.items() if name not in switches and _coded(column)]
    return Schema(categories=codes, one_hot=_exclusive_groups(numbers[switches]))


def _coded(column: pd.Series) -> bool:
    values = column.dropna().unique()
    return 2 < len(values) <= min(_MOST_CODES, len(column) / 5) and bool((values % 1 == 0).all())


def _exclusive_groups(switches: pd.DataFrame) -> dict[str, list[Hashable]]:
    """Columns that share the start of their name and are never on together, widest set first."""
    by_start = defaultdict(list)
    for name in switches:
        for separator in re.finditer(r"[_=:. -]", str(name)):
            by_start[str(name)[: separator.start()]].append(name)
    groups: dict[str, list[Hashable]] = {}
    taken: set[Hashable] = set()
    for start, members in sorted(by_start.items(), key=lambda item: (-len(item[1]), -len(item[0]))):
        usable = start and start not in switches and len(members) > 1 and taken.isdisjoint(members)
        if usable and _exclude_each_other(switches[members]):
            groups[start] = members
            taken.update(members)
    return groups


def _exclude_each_other(switches: pd.DataFrame) -> bool:
    """Never two on at once, and not by chance: one is always on, or chance would have met often."""
    lit, shares = switches.sum(axis=1), switches.mean()
    chance_meetings = len(switches) * (shares.sum() ** 2 - (shares**2).sum()) / 2
    return bool(lit.max() == 1 and (lit.min() == 1 or chance_meetings >= 5))
