"""One thing that CFX assumes about a table, and how to put it in force or undo it."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from typing import Any, TypeVar

from cfx_core.tabular.data.schema import Schema
from cfx_core.tabular.question.rules import Rules

T = TypeVar("T", Rules, Schema)


@dataclass(frozen=True)
class Suggestion:
    """An assumption about one feature.

    Attributes:
        kind: "personal", "leak", "formula", "at_most", "codes", "bands" or "open_ended".
        feature: The column or one-hot group that it is about.
        words: What it does, such as "sex is locked".
        reason: Why, such as "it is a personal trait".
        settings: Field of `Rules` or `Schema` -> the feature's entry there. That is None in a plain
            list of features, and the larger feature in `at_most`.
    """

    kind: str
    feature: Hashable
    words: str
    reason: str
    settings: Mapping[str, Any]

    @property
    def key(self) -> str:
        """Text that names this suggestion alone, and is the same each time it is made."""
        larger = f":{self.settings['at_most']}" if "at_most" in self.settings else ""
        return f"{self.kind}:{self.feature}{larger}"

    def apply(self, rules: Rules, schema: Schema) -> tuple[Rules, Schema]:
        """`rules` and `schema` with this suggestion in force."""
        rules, schema = self._edited(rules, add=True), self._edited(schema, add=True)
        return rules, replace(schema, derived=_parts_first(schema.derived))

    def undo(self, rules: Rules, schema: Schema) -> tuple[Rules, Schema]:
        """`rules` and `schema` without this suggestion, and otherwise as they were."""
        return self._edited(rules, add=False), self._edited(schema, add=False)

    def is_in(self, rules: Rules, schema: Schema) -> bool:
        """Whether this suggestion is in force in `rules` and `schema`."""
        field = next(iter(self.settings))
        return self._entry(field) in getattr(rules if hasattr(rules, field) else schema, field)

    def _entry(self, field: str) -> Hashable:
        return (self.feature, self.settings[field]) if field == "at_most" else self.feature

    def _edited(self, holder: T, *, add: bool) -> T:
        for field, value in self.settings.items():
            if not hasattr(holder, field):
                continue
            entry = self._entry(field)
            entries: Any = getattr(holder, field)
            if add == (entry in entries):
                continue
            edited: Any
            if isinstance(entries, Mapping):
                others = {name: own for name, own in entries.items() if name != entry}
                edited = others | {entry: value} if add else others
            else:
                edited = [*entries, entry] if add else [each for each in entries if each != entry]
            holder = replace(holder, **{field: edited})
        return holder


def _parts_first(derived: Mapping[Hashable, Any]) -> Mapping[Hashable, Any]:
    """Formulas are computed in order, so each must come after those that it uses."""
    if not all(isinstance(formula, str) for formula in derived.values()):
        return derived
    uses = {}
    for name, formula in derived.items():
        named = {each.strip("`") for each in re.findall(r"`[^`]*`|\b[^\W\d]\w*\b(?!\()", formula)}
        uses[name] = [other for other in derived if str(other) in named]
    return {name: derived[name] for name in TopologicalSorter(uses).static_order()}
