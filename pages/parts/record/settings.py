"""The visitor's rules and settings, which are read here whether or not their tab is open."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import streamlit as st

from cfx_core.errors import InputError
from cfx_core.tables.reader import TableFile as File
from cfx_core.tabular import Bundle, Question, Rules, Schema, rules_table, suggest_schema
from pages.parts.memory import remembered
from pages.parts.record.sources import Source


@dataclass(frozen=True)
class Settings:
    """Everything here lives in the session, under the source's own keys."""

    source: Source

    def get(self, name: str) -> Any:
        return st.session_state.get(self.source.key(name), self.default(name))

    def default(self, name: str) -> Any:
        rules, schema = self.source.bundle.rules, self.source.bundle.schema
        return {
            "cost": Question.cost,
            "time_limit": int(Question.time_limit),
            "probability": None,
            "max_changes": rules.max_changes,
            "round_values": rules.round_values,
            "typicality": rules.min_typicality or 0.0,
            "groups": list(schema.groups),
            "categories": list(schema.categories),
            "view": "Alternatives",
            "epsilon": Question.epsilon,
            "talks_cost": "The same as the exact search's",
            "rules_version": 0,
        }[name]

    def clearable(self, name: str, start: Any) -> dict[str, Any]:
        """Arguments for a number field that can be emptied: its own default must be empty."""
        st.session_state.setdefault(self.source.key(name), start)
        return {"value": None, **self.widget(name)}

    def widget(self, name: str) -> dict[str, Any]:
        """The arguments that tie a widget to a setting."""
        return {"key": self.source.key(name), "persist_state": "session"}

    @property
    def suggestions(self) -> Schema:
        bundle = self.source.bundle
        found = remembered("record_suggestions", bundle, lambda: suggest_schema(bundle.features))
        categories = list(dict.fromkeys([*bundle.schema.categories, *found.categories]))
        return Schema(categories=categories, one_hot={**found.groups, **bundle.schema.groups})

    @property
    def grouped(self) -> Bundle:
        """The source's bundle with the accepted groups and categories. It sets the features."""
        bundle, suggested = self.source.bundle, self.suggestions
        groups = {n: columns for n, columns in suggested.groups.items() if n in self.get("groups")}
        categories = [name for name in suggested.categories if name in self.get("categories")]
        return _with_schema("record_grouped", bundle, one_hot=groups, categories=categories)

    @property
    def usual_rules_table(self) -> pd.DataFrame:
        bundle = self.grouped
        return rules_table.to_table(bundle.explainer.features, bundle.rules, bundle.schema)

    @property
    def rules_table(self) -> pd.DataFrame:
        table = self.usual_rules_table
        for (name, column), value in self._edits.items():
            if name in table.index and column in table:
                table.at[name, column] = value
        return table

    @property
    def _edits(self) -> dict[tuple[Hashable, str], Any]:
        return st.session_state.setdefault(self.source.key("edits"), {})

    def edit(self, name: Hashable, column: str, value: Any) -> None:
        self._edits[name, column] = value

    def copy_of_edits(self) -> dict[tuple[Hashable, str], Any]:
        return dict(self._edits)

    def restore_edits(self, edits: dict[tuple[Hashable, str], Any]) -> None:
        st.session_state[self.source.key("edits")] = dict(edits)

    def set_locked(self, name: Hashable, is_locked: bool = True) -> None:
        """For controls outside the table. Unlocking brings back the direction that it had."""
        if is_locked:
            self.edit(name, "unlocked", self.rules_table.at[name, "change"])
        earlier = self._edits.get((name, "unlocked"), rules_table.FREELY)
        unlocked = rules_table.FREELY if earlier == "locked" else earlier
        self.edit(name, "change", "locked" if is_locked else unlocked)
        self.redraw_table()

    def reset_rules(self) -> None:
        self._edits.clear()
        self.redraw_table()

    def load_rules(self, file: File) -> None:
        """Replace the table of rules by the file's. If those make no sense, keep the old ones."""
        features, earlier = self.grouped.explainer.features, self.copy_of_edits()
        blank = rules_table.to_table(features, Rules(), Schema())
        rows = blank.to_dict("index") | rules_table.read_rules(file, features).to_dict("index")
        self.restore_edits(
            {(name, column): cell for name, row in rows.items() for column, cell in row.items()}
        )
        try:
            bundle = self.bundle()
            bundle.explainer.check_rules(bundle.rules)
        except InputError:
            self.restore_edits(earlier)
            raise
        self.redraw_table()

    def redraw_table(self) -> None:
        st.session_state[self.source.key("rules_version")] = self.get("rules_version") + 1

    def bundle(self) -> Bundle:
        """The model under all of the visitor's rules. Raises if they make no sense."""
        grouped = self.grouped
        rules, schema = rules_table.from_table(self.rules_table, grouped.rules, grouped.schema)
        rules = replace(
            rules,
            max_changes=self.get("max_changes"),
            round_values=self.get("round_values"),
            min_typicality=self.get("typicality") or None,
        )
        declared = _with_schema(
            "record_declared", grouped, ordered=schema.ordered, derived=schema.derived
        )
        return declared.with_rules(rules)

    def question(self, bundle: Bundle, target: Any) -> Question:
        percent = self.get("probability") if bundle.explainer.classes else None
        return Question(
            target,
            cost=self.get("cost"),
            rules=bundle.rules,
            min_probability=percent and percent / 100,
            time_limit=self.get("time_limit"),
        )


def _with_schema(slot: str, bundle: Bundle, **parts: Any) -> Bundle:
    """Another schema means another explainer, so one is made only for a real change."""
    changed = {name: new for name, new in parts.items() if new or getattr(bundle.schema, name)}
    schema = replace(bundle.schema, **changed)
    return remembered(slot, (bundle, repr(schema)), lambda: bundle.with_schema(schema))
