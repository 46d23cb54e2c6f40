"""A model together with what is needed to explain it: its table, its schema and its rules."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import pandas as pd

from cfx_core.tabular.data.schema import Schema, with_one_hot_groups
from cfx_core.tabular.explainer import TabularExplainer
from cfx_core.tabular.models.files import ModelFile
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.suggestions.suggestion import Suggestion


@dataclass(frozen=True, eq=False)
class Bundle:
    model: Any
    table: pd.DataFrame
    outcome: Hashable | None  # the table's column of true outcomes, if it has one
    description: str
    left_out: dict[Hashable, str] = field(default_factory=dict)  # column -> why
    quality: dict[str, float] = field(default_factory=dict)  # on held-out rows
    trials: dict[str, float] = field(default_factory=dict)  # model -> cross-validated score
    schema: Schema = field(default_factory=Schema)
    rules: Rules = field(default_factory=Rules)
    target: Any = None  # the outcome that is usually wanted
    is_synthetic: bool = False
    model_file: ModelFile | None = field(default=None, repr=False)  # that the model came from
    settings: Mapping[str, Any] = field(default_factory=dict)  # the rest of `question`
    also_saved: tuple[Hashable, ...] = ()  # left-out columns that a saved file keeps all the same
    suggestions: tuple[Suggestion, ...] = ()  # what CFX proposed for `rules` and `schema`

    def __post_init__(self) -> None:
        if self.schema.one_hot is None:
            object.__setattr__(self, "schema", with_one_hot_groups(self.schema, self.features))

    @property
    def features(self) -> pd.DataFrame:
        unused = [name for name in (self.outcome, *self.left_out) if name is not None]
        return self.table.drop(columns=unused, errors="ignore")  # a saved file lacks some

    @property
    def outcomes(self) -> pd.Series | None:
        return None if self.outcome is None else self.table[self.outcome]

    @property
    def in_words(self) -> str:
        forms = {
            "accuracy": ".0%",
            "mean error": ",.0f" if self.quality.get("mean error", 0) >= 100 else ".3g",
        }
        figures = [
            f"{name} {value:{forms.get(name, '.2f')}}" for name, value in self.quality.items()
        ]
        held_out = f" On held-out rows: {', '.join(figures)}." if figures else ""
        return f"{self.description}.{held_out}"

    @property
    def question(self) -> Question:
        """What is usually asked of this model: its target, its rules and every other setting."""
        return Question(self.target, rules=self.rules, **self.settings)

    @cached_property
    def explainer(self) -> TabularExplainer:
        return TabularExplainer(
            self.model, self.features, self.schema, outcomes=self.outcomes, rules=self.rules
        )

    def with_rules(self, rules: Rules) -> "Bundle":
        """This bundle with other rules. Its explainer shares the set-up of this one's."""
        bundle = replace(self, rules=rules)
        vars(bundle)["explainer"] = self.explainer.with_default_rules(rules)
        return bundle

    def with_question(self, question: Question) -> "Bundle":
        """This bundle with `question` as its own, to be saved with it."""
        settings = {each.name: getattr(question, each.name) for each in fields(question)}
        target, rules = settings.pop("target"), settings.pop("rules")
        bundle = replace(self, target=target, rules=rules, settings=settings)
        vars(bundle)["explainer"] = self.explainer.with_default_rules(rules)
        return bundle

    def with_schema(self, schema: Schema) -> "Bundle":
        return self if schema == self.schema else replace(self, schema=schema)
