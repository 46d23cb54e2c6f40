"""The visitor's rules and settings, which are read here whether or not their tab is open."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property, partial
from math import isnan
from typing import IO, Any
from urllib.parse import parse_qsl, urlencode

import pandas as pd
import streamlit as st

from cfx_core.errors import InputError
from cfx_core.export import to_csv_file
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
    as_text,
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
_SAME_COST = "The same as the exact search's"
# A file of rules starts with this line. Readers of tables skip it, as a title.
_SETTINGS_TITLE = "CFX settings: "
_SETTINGS_LINE = re.compile(rf"{_SETTINGS_TITLE}([\w%&=+.~-]*)".encode())
_BEFORE_LOCKING = "unlocked"  # beside a feature's edited cells: how it could change before its lock
_REDRAWS = "record_rules_redraws"


class Settings:
    """The controls for one source of data, and the bundle and the question that they make."""

    def __init__(self, source: ModelSource) -> None:
        self.source = source
        saved, rules, schema = source.bundle.question, source.bundle.rules, source.bundle.schema
        control = partial(Control, "record", scope=source.rules_scope)
        choice = partial(Choice, "record", scope=source.rules_scope)
        suggested, typicality = self.suggestions, rules.min_typicality or 0.0
        is_talks_cost = saved.cost not in ADDITIVE_COSTS
        percent = saved.min_probability and round(100 * saved.min_probability)
        views = list(_VIEWS)
        if not source.bundle.explainer.classes:
            views.remove("Effort and probability")

        self.groups: Control = control(
            "groups", list(schema.groups), list_of(one_of(suggested.groups)), scope=source.name
        )
        self.categories: Control = control(
            "categories",
            list(schema.categories),
            list_of(one_of(suggested.categories)),
            scope=source.name,
        )
        self.cost = choice("cost", ADDITIVE_COSTS, Question.cost if is_talks_cost else saved.cost)
        self.max_changes: Control = control(
            "max_changes", rules.max_changes, optional(number(0, 10**6))
        )
        self.probability: Control = control("probability", percent, optional(number(0, 100)))
        self.typicality = choice("typicality", sorted({*TYPICALITY_WORDS, typicality}), typicality)
        self.round_values: Control = control("round_values", rules.round_values, yes_or_no)
        self.time_limit = choice(
            "time_limit", sorted({2.0, 5.0, 10.0, saved.time_limit}), saved.time_limit
        )
        self.sturdy: Control = control("sturdy", saved.sturdy, yes_or_no)
        self.view = choice("view", views)
        self.epsilon = choice(
            "epsilon", sorted({0.01, 0.05, 0.1, 0.5, 1.0, saved.epsilon}), saved.epsilon
        )
        self.talks_cost = choice(
            "talks_cost", [_SAME_COST, *TALK_COSTS], saved.cost if is_talks_cost else _SAME_COST
        )
        # The rules table's edited cells, by feature and column. The engine checks them, and the
        # link has each under a name of its own.
        self.rule_edits: Control = control(
            "rule_edits", {}, dict_of(dict_of(as_json)), in_link=False
        )
        # The key of each proposed rule that the visitor has decided on -> whether it is in force.
        self.proposed: Control = control("proposed", {}, dict_of(yes_or_no), in_link=False)
        self.was_asked: Control = control("was_asked", False, yes_or_no, in_link=False)

    @property
    def beside_table(self) -> list[Control]:
        """Every setting that shapes the answer and is not in the rules table."""
        return [
            self.groups,
            self.categories,
            self.cost,
            self.max_changes,
            self.probability,
            self.typicality,
            self.round_values,
            self.time_limit,
            self.sturdy,
            self.epsilon,
            self.talks_cost,
        ]

    def keep_in(self, address: Address) -> None:
        """Let every setting, and every cell of the rules table, follow the link and Reset."""
        for control in (*self.beside_table, self.view, self.proposed):
            address.keep(control)
        usual, table = self.usual_rules_table, self.rules_table
        # Any other row is as usual, and a wide table has thousands of those.
        touched = {*self.rule_edits.value, *(each.partition(".")[2] for each in address.asked_for)}
        names = [name for name in table.index if str(name) in touched]
        for column, check in _CELL_CHECKS.items():
            for name in names:
                default = _none_if_empty(usual.at[name, column])
                address.resolve(
                    Control("record", f"{column}.{name}", default, check),
                    _none_if_empty(table.at[name, column]),
                    partial(self.set_cell, name, column),
                )

    @cached_property
    def suggestions(self) -> Schema:
        """The columns that look like one-hot groups or like categories."""
        bundle = self.source.bundle
        found = remembered("record_suggestions", bundle, lambda: suggest_schema(bundle.features))
        categories = list(dict.fromkeys([*bundle.schema.categories, *found.categories]))
        return Schema(categories=categories, one_hot={**found.groups, **bundle.schema.groups})

    @property
    def grouped(self) -> Bundle:
        """The source's bundle with the accepted proposals, groups and categories."""
        suggested, (_, schema) = self.suggestions, self._with_accepted_proposals()
        groups = {n: columns for n, columns in suggested.groups.items() if n in self.groups.value}
        categories = [name for name in suggested.categories if name in self.categories.value]
        bundle = self.source.bundle
        return _with_schema("record_grouped", bundle, schema, one_hot=groups, categories=categories)

    def _with_accepted_proposals(self) -> tuple[Rules, Schema]:
        bundle, decided = self.source.bundle, self.proposed.value
        rules, schema = bundle.rules, bundle.schema
        for each in bundle.suggestions:
            if each.key in decided:
                rules, schema = (each.apply if decided[each.key] else each.undo)(rules, schema)
        return rules, schema

    @property
    def usual_rules_table(self) -> pd.DataFrame:
        """The rules table before any edit. Do not change it in place."""
        bundle, (rules, _) = self.grouped, self._with_accepted_proposals()
        return remembered(
            "record_usual_rules",
            (bundle, repr(rules)),
            lambda: rules_table.to_table(bundle.explainer.features, rules, bundle.schema),
        )

    @property
    def rules_table(self) -> pd.DataFrame:
        table = self.usual_rules_table.copy()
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

    def set_cell(self, name: Hashable, column: str, value: Any) -> None:
        """`edit` from outside the table's editor."""
        self.edit(name, column, value)
        self.redraw_table()

    def set_locked(self, name: Hashable, is_locked: bool = True) -> None:
        """For buttons outside the table. Unlocking brings back the direction that it had."""
        if is_locked:
            self.edit(name, _BEFORE_LOCKING, self.rules_table.at[name, "change"])
        earlier = self.rule_edits.value.get(str(name), {}).get(_BEFORE_LOCKING, rules_table.FREELY)
        unlocked = rules_table.FREELY if earlier == "locked" else earlier
        self.set_cell(name, "change", "locked" if is_locked else unlocked)

    def set_proposed(self, proposal: Any, is_in_force: bool) -> None:
        """Put one of the bundle's `suggestions` in force or undo it, whatever the table says."""
        self.proposed.set(self.proposed.value | {proposal.key: is_in_force})
        change = proposal.apply if is_in_force else proposal.undo
        self._set_table(*change(self.rules(), self.bundle().schema))

    def relax_to(self, question: Question) -> None:
        """Set the controls so that they ask just this `question`, from `rules_to_relax`."""
        rules = question.rules
        self._set_table(rules, self.bundle().schema)
        self.max_changes.set(rules.max_changes)
        self.typicality.set(rules.min_typicality or 0.0)
        if not question.min_probability:
            self.probability.set(None)

    def _set_table(self, rules: Rules, schema: Schema) -> None:
        now = self.rules_table.to_dict()
        wanted = rules_table.to_table(self.grouped.explainer.features, rules, schema)
        for column, cells in wanted.to_dict().items():
            for name, cell in cells.items():
                if cell != _none_if_empty(now[column][name]):
                    self.edit(name, column, cell)
        self.redraw_table()

    def reset_rules(self) -> None:
        """Undo every edit to the rules table, and every setting beside it."""
        for control in (*self.beside_table, self.rule_edits, self.proposed):
            control.reset()
        self.redraw_table()

    def rules_file(self) -> Callable[[], bytes]:
        """What makes a CSV file of the rules and settings as they are now, for `load_rules`."""
        table = self.rules_table
        line = urlencode({control.name: as_text(control.value) for control in self.beside_table})

        def make() -> bytes:
            content = to_csv_file(rules_table.as_file_table(table)).removeprefix(BOM_UTF8)
            return BOM_UTF8 + f"{_SETTINGS_TITLE}{line}\r\n".encode() + content

        return make

    def load_rules(self, file: IO[bytes]) -> None:
        """Take the file's rules and any settings in it. If it makes no sense, take none."""
        controls = (*self.beside_table, self.rule_edits)
        earlier = [control.value for control in controls]
        try:
            self._load_settings(file.readline())
            file.seek(0)
            features = self.grouped.explainer.features
            blank = rules_table.to_table(features, Rules(), Schema())
            rows = blank.to_dict("index") | rules_table.read_rules(file, features).to_dict("index")
            self.rule_edits.set(as_json(rows))
            self.bundle().explainer.check_rules(self.rules())
        except InputError:
            for control, value in zip(controls, earlier, strict=True):
                control.set(value)
            raise
        self.redraw_table()

    def _load_settings(self, line: bytes) -> None:
        found = _SETTINGS_LINE.search(line)
        written = dict(parse_qsl(found[1].decode(), keep_blank_values=True)) if found else {}
        for control in self.beside_table:
            if (text := written.get(control.name)) is not None:
                try:
                    control.set(control.check(text))
                except ValueError:
                    raise InputError(
                        f"The file's setting {control.name}={text} does not fit this model."
                    ) from None

    @property
    def editor_key(self) -> str:
        """For the rules table's widgets, which start afresh under a new key."""
        return f"record_{self.source.name}_rules_{st.session_state.get(_REDRAWS, 0)}"

    def redraw_table(self) -> None:
        """Have the rules table's editor show edits that were made outside it."""
        st.session_state[_REDRAWS] = st.session_state.get(_REDRAWS, 0) + 1

    def bundle(self) -> Bundle:
        """The model under the visitor's schema. Raises if the rules table makes no sense.

        It stays the same object while only `rules` change, so that work can be cached by it.
        """
        grouped, (_, schema) = self.grouped, self._from_table()
        return _with_schema(
            "record_declared",
            grouped,
            grouped.schema,
            ordered=schema.ordered,
            derived=schema.derived,
        )

    def rules(self) -> Rules:
        """All of the visitor's rules. Raises if they make no sense."""
        rules, _ = self._from_table()
        return replace(
            rules,
            max_changes=self.max_changes.value,
            round_values=self.round_values.value,
            min_typicality=self.typicality.value or None,
        )

    def _from_table(self) -> tuple[Rules, Schema]:
        grouped, (rules, _) = self.grouped, self._with_accepted_proposals()
        return remembered(
            "record_from_table",
            (grouped, repr(rules), repr(self.rule_edits.value)),
            lambda: rules_table.from_table(self.rules_table, rules, grouped.schema),
        )

    def question(self, bundle: Bundle, target: Any) -> Question:
        """The settings as a question. Those that have no control are the source's own."""
        saved, percent = self.source.bundle.question, self.probability.value
        # A saved probability may be finer than the whole per cents of its control.
        is_as_saved = percent == self.probability.default
        least = saved.min_probability if is_as_saved else percent and percent / 100
        return replace(
            saved,
            target=target,
            method=None,
            alternatives=1,
            cost=self.cost.value,
            rules=self.rules(),
            min_probability=least if bundle.explainer.classes else None,
            time_limit=self.time_limit.value,
            sturdy=self.sturdy.value and not bundle.explainer.why_no_refits,
        )


def _with_schema(slot: str, bundle: Bundle, schema: Schema, **parts: Any) -> Bundle:
    """Another schema means another explainer, so one is made only for a real change."""
    changed = {name: new for name, new in parts.items() if new or getattr(schema, name)}
    schema = replace(schema, **changed)
    return remembered(slot, (bundle, repr(schema)), lambda: bundle.with_schema(schema))


def _none_if_empty(cell: Any) -> Any:
    """The editor has several ways to say that a cell is empty."""
    return None if cell in ("", []) or (isinstance(cell, float) and isnan(cell)) else cell
