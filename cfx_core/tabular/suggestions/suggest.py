"""Proposes the rules and the schema that make answers sensible for a table."""

from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cfx_core.errors import InputError
from cfx_core.tabular.data.features import LARGEST_NUMBER, holds_categories
from cfx_core.tabular.data.frames import as_frame, with_plain_types
from cfx_core.tabular.data.schema import Schema, with_one_hot_groups
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.suggestions.amounts import FEWEST_ROWS, Amounts
from cfx_core.tabular.suggestions.bands import banded_columns
from cfx_core.tabular.suggestions.codes import special_codes
from cfx_core.tabular.suggestions.formulas import computed_columns
from cfx_core.tabular.suggestions.leaks import near_copies
from cfx_core.tabular.suggestions.pairs import ordered_pairs
from cfx_core.tabular.suggestions.personal import personal_traits
from cfx_core.tabular.suggestions.suggestion import Suggestion
from cfx_core.text import joined

_FEWEST_IN_A_LONG_TAIL, _RARE = 10, 0.01
_ALWAYS = "that holds in every training row"


class Suggested(NamedTuple):
    """Rules and a schema, and the suggestions that they are made of."""

    rules: Rules
    schema: Schema
    suggestions: tuple[Suggestion, ...]


def suggest_rules(
    features: pd.DataFrame,
    outcomes: Any = None,
    *,
    categories: Collection[Hashable] = (),
    closed: Collection[Hashable] = (),
) -> Suggested:
    """Propose rules and a schema from a table alone.

    Args:
        features: The training frame without its target.
        outcomes: The true outcome of each row. With them, near-copies of the outcome are locked.
        categories: Columns that the model takes as categories although they hold numbers.
        closed: Columns of text in which the model cannot take a value that it has never seen.

    Returns:
        The rules, the schema, and each suggestion in them, with its words, reason and `undo`.

    Example:
        >>> people = pd.DataFrame({"Sex": ["F", "M"], "account_age": [3, 8]})
        >>> rules, schema, suggestions = suggest_rules(people)
        >>> rules.locked, suggestions[0].reason
        (('Sex',), 'it is a personal trait')
    """
    features = with_plain_types(as_frame(features))
    if features.empty or features.columns.has_duplicates:
        raise InputError("The table needs rows, and a different name for each column.")
    if outcomes is not None and len(outcomes) != len(features):
        raise InputError("`outcomes` must have one value for each row of `features`.")
    schema = with_one_hot_groups(Schema(), features)
    columns = _with_groups_joined(features, schema)
    numbers = [
        name
        for name, column in columns.items()
        if column.dtype.kind in "iuf"
        and name not in categories
        and column.min() < column.max()
        and column.abs().max() <= LARGEST_NUMBER
    ]
    codes = {name: own for name in numbers if (own := special_codes(columns[name].to_numpy(float)))}
    uncoded = {name: columns[name].mask(columns[name].isin(own)) for name, own in codes.items()}
    traits = personal_traits(columns | uncoded)
    leaks = {} if outcomes is None else near_copies(columns, pd.Series(outcomes))
    bands = list(_bands(features))
    not_open = {*closed, *(each.feature for each in bands)}
    suggestions = (
        *_locks("personal", traits),
        *_locks("leak", {name: why for name, why in leaks.items() if name not in traits}),
        *_ties(features, numbers, codes, locked={*traits, *leaks}),
        *_codes(codes),
        *bands,
        *_long_tails(features, not_open),
    )
    rules, schema = Rules(), replace(schema, personal=list(traits))
    for each in suggestions:
        rules, schema = each.apply(rules, schema)
    return Suggested(rules, schema, suggestions)


def _with_groups_joined(features: pd.DataFrame, schema: Schema) -> dict[Hashable, pd.Series]:
    """Each feature's values. A one-hot group's are the names of its columns that are on."""
    columns = dict(features.items())
    for group, members in schema.groups.items():
        switches = np.column_stack([columns.pop(member).to_numpy(bool) for member in members])
        lit = np.where(switches.any(axis=1), switches.argmax(axis=1), -1)
        columns[group] = pd.Series(pd.Categorical.from_codes(lit, list(members)))
    return columns


def _locks(kind: str, reasons: Mapping[Hashable, str]) -> Iterator[Suggestion]:
    for name, reason in reasons.items():
        yield Suggestion(kind, name, f"{name} is locked", reason, {"locked": None})


def _ties(
    features: pd.DataFrame,
    numbers: list[Hashable],
    codes: Mapping[Hashable, list[float]],
    locked: set[Hashable],
) -> Iterator[Suggestion]:
    numbers = [name for name in numbers if "`" not in str(name)]  # no formula could name those
    if len(numbers) < 2 or len(features) < FEWEST_ROWS:
        return
    amounts = Amounts(features, numbers)
    names, computed = amounts.names, computed_columns(amounts, {*locked, *codes})
    for way in computed:
        name, words = names[way.column], f"{names[way.column]} = {way.formula}"
        settings: dict[str, Any] = {"derived": way.formula}
        if way.is_sum and not way.is_whole and features[name].min() >= 0:
            settings["ranges"], words = (0, None), f"{words}, and is never negative"
        yield Suggestion("formula", name, words, _ALWAYS, settings)
    for a, b in ordered_pairs(amounts, codes):
        is_implied = any(
            {a, b} <= {way.column, *way.parts} and (way.is_sum or way.column in (a, b))
            for way in computed
        )
        is_flag = min(features[names[at]].nunique() for at in (a, b)) <= 2
        if not (is_implied or is_flag or {names[a], names[b]} <= locked):
            words = f"{names[a]} is at most {names[b]}"
            yield Suggestion("at_most", names[a], words, _ALWAYS, {"at_most": names[b]})


def _codes(codes: Mapping[Hashable, list[float]]) -> Iterator[Suggestion]:
    for name, own in codes.items():
        listed = joined([f"{code:.15g}" for code in own], "or")
        words = f"in {name}, no answer changes to or from {listed}"
        reason = "that looks like a special code, apart from the real amounts"
        yield Suggestion("codes", name, words, reason, {"codes": own})


def _bands(features: pd.DataFrame) -> Iterator[Suggestion]:
    for name, bands in banded_columns(features).items():
        words = f"{name} is ordered, from {bands.in_order[0]} to {bands.in_order[-1]}"
        settings = {"ordered": bands.levels}
        if bands.others:
            settings["codes"] = bands.others
            words += f", and no answer changes to or from {bands.others[0]}"
        yield Suggestion("bands", name, words, "its values are bands of numbers", settings)


def _long_tails(features: pd.DataFrame, closed: set[Hashable]) -> Iterator[Suggestion]:
    for name, column in features.items():
        if name in closed or not holds_categories(column) or column.dtype == "category":
            continue
        counts = column.value_counts()
        if len(counts) >= _FEWEST_IN_A_LONG_TAIL and counts.min() <= max(1, _RARE * len(column)):
            words = f"{name} may have a value that the model has never seen"
            reason = f"some of its {len(counts):,} values are rare, so there are likely to be more"
            yield Suggestion("open_ended", name, words, reason, {"open_ended": None})
