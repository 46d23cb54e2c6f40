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
    """What `train` gives, and what a `.cfx` file holds. The fields' names are stored in that file.

    Attributes:
        model: The fitted model.
        table: Its training table, with the outcome and any columns that were left out.
        outcome: The table's column of true outcomes, if it has one.
        description: The kind of model, in words.
        left_out: Column -> why the model does not use it.
        quality: Measures such as "accuracy", on held-out rows.
        trials: Each model that was tried -> its cross-validated score.
        schema, rules: What is known about the features, and what may change.
        target: The outcome that is usually wanted.
        is_synthetic: Whether the table is made up.
        model_file: The file that an outside model came from.
        settings: The other settings of `question`.
        also_saved: Left-out columns that a saved file keeps all the same.
        suggestions: What CFX proposed for `rules` and `schema`.
    """

    model: Any
    table: pd.DataFrame
    outcome: Hashable | None
    description: str
    left_out: dict[Hashable, str] = field(default_factory=dict)
    quality: dict[str, float] = field(default_factory=dict)
    trials: dict[str, float] = field(default_factory=dict)
    schema: Schema = field(default_factory=Schema)
    rules: Rules = field(default_factory=Rules)
    target: Any = None
    is_synthetic: bool = False
    model_file: ModelFile | None = field(default=None, repr=False)
    settings: Mapping[str, Any] = field(default_factory=dict)
    also_saved: tuple[Hashable, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()

    def __post_init__(self) -> None:
        if self.schema.one_hot is None:
            object.__setattr__(self, "schema", with_one_hot_groups(self.schema, self.features))

    @property
    def features(self) -> pd.DataFrame:
        """The table's columns that the model learnt from."""
        unused = [name for name in (self.outcome, *self.left_out) if name is not None]
        return self.table.drop(columns=unused, errors="ignore")  # a saved file lacks some

    @property
    def outcomes(self) -> pd.Series | None:
        return None if self.outcome is None else self.table[self.outcome]

    @property
    def in_words(self) -> str:
        """The description, and the quality on held-out rows."""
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
        return self._sharing_set_up(rules=rules)

    def with_question(self, question: Question) -> "Bundle":
        """This bundle with `question` as its own, to be saved with it."""
        settings = {each.name: getattr(question, each.name) for each in fields(question)}
        target, rules = settings.pop("target"), settings.pop("rules")
        return self._sharing_set_up(target=target, rules=rules, settings=settings)

    def with_schema(self, schema: Schema) -> "Bundle":
        """This bundle with another schema, for which its explainer is set up anew."""
        return self if schema == self.schema else replace(self, schema=schema)

    def _sharing_set_up(self, **changes: Any) -> "Bundle":
        bundle = replace(self, **changes)
        vars(bundle)["explainer"] = self.explainer.with_default_rules(bundle.rules)
        return bundle
