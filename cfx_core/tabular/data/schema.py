"""What a table's columns mean, where their types do not say."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.tabular.data.frames import as_frame, with_plain_types

_MOST_CODES = 12
_ROWS_BEYOND_CHANCE = 20


@dataclass(frozen=True)
class Schema:
    """Declarations about a table's columns. Every field is optional.

    Attributes:
        labels: Column or group -> the words to show for it.
        categories: Columns that are categories although they hold numbers.
        ordered: Column -> its categories, lowest first. These can take "only up" and "only down".
        one_hot: Group name -> its 0/1 columns, of which one is on. The group is one feature.
            By default the clear groups are found; with ``{}`` there are none.
        derived: Column -> how it is computed from the others: a formula such as
            ``"debt / income"``, or a function of a DataFrame. It follows them, and costs nothing.
        codes: Column -> numbers in it that are no amounts, such as 999 for "never", or levels
            of an ordered column that have no rank, such as "unknown". A record that has one keeps
            it, and no answer moves to one.
        open_ended: Columns of text whose categories are not all known, as with a long tail of rare
            ones. A new one is passed to the model, where elsewhere it is an error.
        may_be_empty: Columns that a record may leave empty although no training row does.
        personal: Features that are personal traits, such as sex or age.
    """

    labels: Mapping[Hashable, str] = field(default_factory=dict)
    categories: Sequence[Hashable] = ()
    ordered: Mapping[Hashable, Sequence[Any]] = field(default_factory=dict)
    one_hot: Mapping[str, Sequence[Hashable]] | None = None
    derived: Mapping[Hashable, str | Callable[[pd.DataFrame], Any]] = field(default_factory=dict)
    codes: Mapping[Hashable, Sequence[Any]] = field(default_factory=dict)
    open_ended: Sequence[Hashable] = ()
    may_be_empty: Sequence[Hashable] = ()
    personal: Sequence[Hashable] = ()

    def __post_init__(self) -> None:
        for kind in ("categories", "open_ended", "may_be_empty", "personal"):
            if isinstance(getattr(self, kind), str):
                object.__setattr__(self, kind, [getattr(self, kind)])

    @property
    def groups(self) -> Mapping[str, Sequence[Hashable]]:
        """The one-hot groups declared so far."""
        return self.one_hot or {}


def suggest_schema(features: pd.DataFrame) -> Schema:
    """Guess at what a table's columns mean.

    Args:
        features: The training frame without its target.

    Returns:
        The one-hot groups and the integer-coded categories that it seems to hold.
    """
    features = with_plain_types(as_frame(features))
    numbers = features.select_dtypes("number")
    codes = [name for name, column in numbers.items() if _coded(column)]
    return with_one_hot_groups(Schema(categories=codes), features)


def with_one_hot_groups(schema: Schema, features: pd.DataFrame) -> Schema:
    """`schema` with the clear groups among its undeclared columns, unless it has its own say.

    Without its group, an answer could give someone two homes, or none.
    """
    if schema.one_hot is not None:
        return schema
    declared = {*schema.categories, *schema.ordered, *schema.derived}
    names = [
        name for name, column in features.items() if name not in declared and _is_switch(column)
    ]
    switches = pd.DataFrame({name: features[name].to_numpy(bool) for name in names})
    groups = _named_alike(switches, features.columns)
    ungrouped = switches.drop(columns=[name for members in groups.values() for name in members])
    for members in _side_by_side(ungrouped):
        groups[" / ".join(map(str, members))] = members
    return replace(schema, one_hot=groups)


def _is_switch(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf" and bool(
        np.isin(column.to_numpy(float, na_value=np.nan), [0, 1]).all()
    )


def _coded(column: pd.Series) -> bool:
    values = column.dropna().unique()
    return 2 < len(values) <= min(_MOST_CODES, len(column) / 5) and bool((values % 1 == 0).all())


def _named_alike(switches: pd.DataFrame, columns: pd.Index) -> dict[str, list[Hashable]]:
    """Columns that share the start of their name and are never on together, widest set first."""
    by_start = defaultdict(list)
    for name in switches:
        for separator in re.finditer(r"[_=:. -]", str(name)):
            by_start[str(name)[: separator.start()]].append(name)
    groups: dict[str, list[Hashable]] = {}
    taken: set[Hashable] = set()
    for start, members in sorted(by_start.items(), key=lambda item: (-len(item[1]), -len(item[0]))):
        usable = start and start not in columns and len(members) > 1 and taken.isdisjoint(members)
        if usable and _exclude_each_other(switches[members]):
            groups[start] = members
            taken.update(members)
    return groups


def _side_by_side(switches: pd.DataFrame) -> Iterator[list[Hashable]]:
    """Runs of neighbouring columns of which every row has exactly one on, whatever their names."""
    cells, first = switches.to_numpy(bool), 0
    while first < switches.shape[1] and len(switches) >= _ROWS_BEYOND_CHANCE:
        lit, last = cells[:, first].copy(), first
        while last + 1 < cells.shape[1] and not lit.all() and not (lit & cells[:, last + 1]).any():
            last += 1
            lit |= cells[:, last]
        is_group = lit.all() and cells[:, first : last + 1].any(axis=0).sum() > 1
        if is_group:
            yield list(switches.columns[first : last + 1])
        first = last + 1 if is_group else first + 1


def _exclude_each_other(switches: pd.DataFrame) -> bool:
    """Never two on at once, and not by chance: one is always on, or chance would have met often."""
    lit, shares = switches.sum(axis=1), switches.mean()
    chance_meetings = len(switches) * (shares.sum() ** 2 - (shares**2).sum()) / 2
    return bool(lit.max() == 1 and (lit.min() == 1 or chance_meetings >= 5))
