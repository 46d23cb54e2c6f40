"""The visitor's rules and settings, which are read here whether or not their tab is open."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property, partial
from math import isnan
from typing import Any

import pandas as pd
import streamlit as st

from cfx_core.errors import InputError
from cfx_core.tables.reader import TableFile
from cfx_core.tabular import (
    ADDITIVE_COSTS,
    LARGEST_NUMBER,
    TALK_COSTS,
    Bundle,
    Question,
    Rules,
    Schema,
    rules_table,
    suggest_schema,
)
from pages.parts.checks import (
    Check,
    as_json,
    dict_of,
    list_of,
    number,
    one_of,
    optional,
    yes_or_no,
)
from pages.parts.controls import Choice, Control
from pages.parts.links import Address
from pages.parts.memory import remembered
from pages.parts.record.sources import ModelSource

ANY_NUMBER = number(-LARGEST_NUMBER, LARGEST_NUMBER)
COST_WORDS = {
    "effort": "Effort: few and small changes",
    "l1": "Total size of the changes (l1)",
    "l2": "Straight-line distance (l2)",
    "count": "Number of changes",
}
TYPICALITY_WORDS = {
    0.0: "Any result",
    0.05: "Not in the oddest 5%",
    0.1: "Not in the oddest 10%",
    0.25: "Not in the oddest 25%",
    0.5: "In the more typical half",
}
_VIEWS = [
    "Alternatives",
    "Effort and probability",
    "The talk's method",
    "All methods",
    "Try your own values",
]
# How each column of the rules table is read from a link.
_CELL_CHECKS: dict[str, Check] = {
    "change": one_of([rules_table.FREELY, *rules_table.DIRECTIONS]),
    **dict.fromkeys(rules_table.NUMBER_COLUMNS, optional(ANY_NUMBER)),
    **dict.fromkeys(rules_table.LIST_COLUMNS, optional(list_of(str))),
    "formula": optional(str),
}
_BEFORE_LOCKING = "unlocked"  # beside a feature's edited cells: how it could change before its lock
_REDRAWS = "record_rules_redraws"


class Settings:
    """The controls for one source of data, and the bundle and the question that they make."""

    def __init__(self, source: ModelSource) -> None:
        self.source = source
        rules, schema = source.bundle.rules, source.bundle.schema
        control = partial(Control, "record", scope=source.name)
        choice = partial(Choice, "record", scope=source.name)
        suggested, typicality = self.suggestions, rules.min_typicality or 0.0
        views = list(_VIEWS)
        if not source.bundle.explainer.classes:
            views.remove("Effort and probability")

        self.groups: Control = control(
            "groups", list(schema.groups), list_of(one_of(suggested.groups))
        )
        self.categories: Control = control(
            "categories", list(schema.categories), list_of(one_of(suggested.categories))
        )
        self.cost = choice("cost", ADDITIVE_COSTS, Question.cost)
        self.max_changes: Control = control(
            "max_changes", rules.max_changes, optional(number(0, 10**6))
        )
        self.probability: Control = control("probability", None, optional(number(0, 100)))
        self.typicality = choice("typicality", sorted({*TYPICALITY_WORDS, typicality}), typicality)
        self.round_values: Control = control("round_values", rules.round_values, yes_or_no)
        self.time_limit = choice("time_limit", [2, 5, 10], int(Question.time_limit))
        self.view = choice("view", views)
        self.epsilon = choice("epsilon", [0.01, 0.05, 0.1, 0.5, 1.0], Question.epsilon)
        self.talks_cost = choice("talks_cost", ["The same as the exact search's", *TALK_COSTS])
        # The rules table's edited cells, by feature and column. The engine checks them, and the
        # link has each under a name of its own.
        self.rule_edits: Control = control(
            "rule_edits", {}, dict_of(dict_of(as_json)), in_link=False
        )

    def keep_in(self, address: Address) -> None:
        """Let every setting, and every cell of the rules table, follow the link and Reset."""
        for control in (
            self.groups,
            self.categories,
            self.cost,
            self.max_changes,
            self.probability,
            self.typicality,
            self.round_values,
            self.time_limit,
            self.view,
            self.epsilon,
            self.talks_cost,
        ):
            address.keep(control)
        usual, table = self.usual_rules_table.to_dict(), self.rules_table.to_dict()
        for column, check in _CELL_CHECKS.items():
            for name, cell in table[column].items():
                current, default = _none_if_empty(cell), _none_if_empty(usual[column][name])
                in_link = Control("record", f"{column}.{name}", default, check)
                if (value := address.resolve(in_link, current)) != current:
                    self.edit(name, column, value)
                    self.redraw_table()

    @cached_property
    def suggestions(self) -> Schema:
        """The columns that look like one-hot groups or like categories."""
        bundle = self.source.bundle
        found = remembered("record_suggestions", bundle, lambda: suggest_schema(bundle.features))
        categories = list(dict.fromkeys([*bundle.schema.categories, *found.categories]))
        return Schema(categories=categories, one_hot={**found.groups, **bundle.schema.groups})

    @property
    def grouped(self) -> Bundle:
        """The source's bundle with the accepted groups and categories. It sets the features."""
        bundle, suggested = self.source.bundle, self.suggestions
        groups = {n: columns for n, columns in suggested.groups.items() if n in self.groups.value}
        categories = [name for name in suggested.categories if name in self.categories.value]
        return _with_schema("record_grouped", bundle, one_hot=groups, categories=categories)

    @property
    def usual_rules_table(self) -> pd.DataFrame:
        bundle = self.grouped
        return rules_table.to_table(bundle.explainer.features, bundle.rules, bundle.schema)

    @property
    def rules_table(self) -> pd.DataFrame:
        table = self.usual_rules_table
        edits = self.rule_edits.value
        for name in table.index:
            for column, value in edits.get(str(name), {}).items():
                if column in table:
                    table.at[name, column] = value
        return table

    def edit(self, name: Hashable, column: str, value: Any) -> None:
        """Change one cell of the rules table."""
        edits = self.rule_edits.value
        row = edits.get(str(name), {}) | {column: as_json(value)}
        self.rule_edits.set(edits | {str(name): row})

    def set_locked(self, name: Hashable, is_locked: bool = True) -> None:
        """For buttons outside the table. Unlocking brings back the direction that it had."""
        if is_locked:
            self.edit(name, _BEFORE_LOCKING, self.rules_table.at[name, "change"])
        earlier = self.rule_edits.value.get(str(name), {}).get(_BEFORE_LOCKING, rules_table.FREELY)
        unlocked = rules_table.FREELY if earlier == "locked" else earlier
        self.edit(name, "change", "locked" if is_locked else unlocked)
        self.redraw_table()

    def reset_rules(self) -> None:
        """Undo every edit to the rules table."""
        self.rule_edits.reset()
        self.redraw_table()

    def load_rules(self, file: TableFile) -> None:
        """Replace the table of rules by the file's. If those make no sense, keep the old ones."""
        features, earlier = self.grouped.explainer.features, self.rule_edits.value
        blank = rules_table.to_table(features, Rules(), Schema())
        rows = blank.to_dict("index") | rules_table.read_rules(file, features).to_dict("index")
        self.rule_edits.set(as_json(rows))
        try:
            bundle = self.bundle()
            bundle.explainer.check_rules(bundle.rules)
        except InputError:
            self.rule_edits.set(earlier)
            raise
        self.redraw_table()

    @property
    def editor_key(self) -> str:
        """For the rules table's widgets, which start afresh under a new key."""
        return f"record_{self.source.name}_rules_{st.session_state.get(_REDRAWS, 0)}"

    def redraw_table(self) -> None:
        """Have the rules table's editor show edits that were made outside it."""
        st.session_state[_REDRAWS] = st.session_state.get(_REDRAWS, 0) + 1

    def bundle(self) -> Bundle:
        """The model under all of the visitor's rules. Raises if they make no sense."""
        grouped = self.grouped
        rules, schema = rules_table.from_table(self.rules_table, grouped.rules, grouped.schema)
        rules = replace(
            rules,
            max_changes=self.max_changes.value,
            round_values=self.round_values.value,
            min_typicality=self.typicality.value or None,
        )
        declared = _with_schema(
            "record_declared", grouped, ordered=schema.ordered, derived=schema.derived
        )
        return declared.with_rules(rules)

    def question(self, bundle: Bundle, target: Any) -> Question:
        percent = self.probability.value if bundle.explainer.classes else None
        return Question(
            target,
            cost=self.cost.value,
            rules=bundle.rules,
            min_probability=percent and percent / 100,
            time_limit=self.time_limit.value,
        )


def _with_schema(slot: str, bundle: Bundle, **parts: Any) -> Bundle:
    """Another schema means another explainer, so one is made only for a real change."""
    changed = {name: new for name, new in parts.items() if new or getattr(bundle.schema, name)}
    schema = replace(bundle.schema, **changed)
    return remembered(slot, (bundle, repr(schema)), lambda: bundle.with_schema(schema))


def _none_if_empty(cell: Any) -> Any:
    """The editor has several ways to say that a cell is empty."""
    return None if cell in ("", []) or (isinstance(cell, float) and isnan(cell)) else cell
