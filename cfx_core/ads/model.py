"""The talk's model of ad quality: a forest that tells long dwell times from short ones."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from cfx_core.ads.catalogue import FEATURES, HISTORY
from cfx_core.errors import InputError
from cfx_core.tabular import Bundle, Question, Rules, Schema, hold_out, measure_quality

GOOD, POOR, OUTCOME = "high quality", "low quality", "quality"
AIM, MOST_CHANGES = 0.6, 3
TREES, DEPTH = 1000, 16
_FEWEST_IN_A_LEAF = 5  # leaves of single ads would make advice out of noise
_NO_FEATURES = {"title": "text", "body": "text", "dwell time": "the outcome is made from it"}

SCHEMA = Schema(
    labels={name: each.label for name, each in FEATURES.items()},
    derived={name: each.formula for name, each in FEATURES.items() if each.formula},
    one_hot={},
)
RULES = Rules(
    locked=HISTORY,
    increase_only=[name for name, each in FEATURES.items() if each.more and not each.less],
    decrease_only=[name for name, each in FEATURES.items() if each.less and not each.more],
    steps={name: each.step for name, each in FEATURES.items() if each.step != 1},
    difficulty={name: each.difficulty for name, each in FEATURES.items() if each.difficulty != 1},
    max_changes=MOST_CHANGES,
)


@dataclass(frozen=True, eq=False)
class AdModel:
    """A bundle that was trained on ads, and the question to ask it."""

    bundle: Bundle

    def __post_init__(self) -> None:
        if not self.bundle.also_saved:  # files of format 1 do not say
            object.__setattr__(self, "bundle", replace(self.bundle, also_saved=tuple(_NO_FEATURES)))
        # Asking for the classes also builds the explainer, while whoever waits sees progress.
        has_the_columns = list(self.bundle.table) == [*_NO_FEATURES, *FEATURES, OUTCOME]
        if not has_the_columns or GOOD not in self.bundle.explainer.classes:
            raise InputError("This saved model is not one of ads. Open it under “Tweak a record”.")

    @property
    def ads(self) -> pd.DataFrame:
        """The titles and texts of the training ads."""
        return self.bundle.table[["title", "body"]]

    @property
    def origin(self) -> str:
        """A sentence on what the model was trained on."""
        kind = "synthetic ads" if self.bundle.is_synthetic else "of your own ads"
        return f"The model learnt from {len(self.ads):,} {kind}."

    @property
    def meaning(self) -> str:
        """A sentence on what its predicted quality means."""
        median = self.bundle.table["dwell time"].median()
        return (
            "Quality is the model's chance that visitors stay on the page longer than they do for "
            f"the typical ad ({median:,.0f} seconds)."
        )

    def question(self, rules: Rules | None = None, aim: float = AIM) -> Question:
        """Make the question to ask about an ad.

        Args:
            rules: The rules, by default the model's own. An ad's history is locked in any case.
            aim: The probability of high quality to reach.

        Returns:
            The question.
        """
        rules = rules or self.bundle.rules
        rules = replace(rules, locked=list(dict.fromkeys([*HISTORY, *rules.locked])))
        return Question(GOOD, rules=rules, min_probability=aim)


def fit_bundle(table: pd.DataFrame) -> Bundle:
    """Train the forest on four fifths of the ads, and test it on the rest.

    Args:
        table: A row for each ad, with its title, body, dwell time and features.

    Returns:
        The forest with its table, schema and rules.
    """
    outcomes = np.where(table["dwell time"] > table["dwell time"].median(), GOOD, POOR)
    features = table[list(FEATURES)]
    seen, held_out = hold_out(outcomes, is_regression=False)
    forest = RandomForestClassifier(
        TREES, max_depth=DEPTH, min_samples_leaf=_FEWEST_IN_A_LEAF, random_state=0
    )
    forest.fit(features.iloc[seen], outcomes[seen])
    return Bundle(
        model=forest,
        table=table[[*_NO_FEATURES, *FEATURES]].assign(**{OUTCOME: outcomes}),
        outcome=OUTCOME,
        description=f"Random forest ({TREES:,} trees, depth {DEPTH})",
        left_out=dict(_NO_FEATURES.items()),
        quality=measure_quality(forest, features.iloc[held_out], outcomes[held_out]),
        schema=SCHEMA,
        rules=RULES,
        target=GOOD,
        also_saved=tuple(_NO_FEATURES),
    )
