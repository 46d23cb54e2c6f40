"""The talk's model of ad quality: a forest that tells long dwell times from short ones."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from cfx_core.ads.catalogue import FEATURES, HISTORY
from cfx_core.errors import InputError
from cfx_core.jobs import Progress, no_progress
from cfx_core.tabular import (
    Bundle,
    Question,
    Rules,
    Schema,
    fit_in_stages,
    hold_out,
    measure_quality,
)

GOOD, POOR, OUTCOME = "high quality", "low quality", "quality"
AIM, MOST_CHANGES, FEWEST_ADS = 0.6, 3, 40
TREES, DEPTH = 1000, 16
_STAGES = 10
_MOST_ADS_PER_TREE = 2000  # bounds the forest's size, and so the time to find a plan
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
        if list(self.bundle.table) != [*_NO_FEATURES, *FEATURES, OUTCOME]:
            raise InputError("This saved model is not one of ads. Open it under “Tweak a record”.")
        if not self.bundle.also_saved:  # files of format 1 do not say
            object.__setattr__(self, "bundle", replace(self.bundle, also_saved=tuple(_NO_FEATURES)))
        self.bundle.explainer  # noqa: B018 - built now, while whoever waits sees progress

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


def fit_bundle(table: pd.DataFrame, progress: Progress = no_progress) -> Bundle:
    """Train the forest on four fifths of the ads, and test it on the rest.

    Args:
        table: A row for each ad, with its title, body, dwell time and features.
        progress: Called with the share done and a description.

    Returns:
        The forest with its table, schema and rules.
    """
    if len(table) < FEWEST_ADS:
        raise InputError(f"Training needs {FEWEST_ADS} ads with a dwell time, not {len(table)}.")
    outcomes = _split_at_median(table["dwell time"])
    features, (seen, held_out) = table[list(FEATURES)], hold_out(outcomes, False)
    forest = RandomForestClassifier(
        max_depth=DEPTH,
        min_samples_leaf=int(np.clip(len(seen) // 200, 1, 5)),
        max_samples=min(len(seen), _MOST_ADS_PER_TREE),
        random_state=0,
    )
    doing = f"Learning from {len(table):,} ads"
    fit_in_stages(
        forest,
        features.iloc[seen],
        outcomes[seen],
        TREES,
        _STAGES,
        lambda share: progress(share, doing),
    )
    return Bundle(
        forest,
        table[[*_NO_FEATURES, *FEATURES]].assign(**{OUTCOME: outcomes}),
        OUTCOME,
        f"Random forest ({TREES:,} trees, depth {DEPTH})",
        dict(_NO_FEATURES.items()),
        measure_quality(forest, features.iloc[held_out], outcomes[held_out]),
        schema=SCHEMA,
        rules=RULES,
        target=GOOD,
        also_saved=tuple(_NO_FEATURES),
    )


def _split_at_median(dwell_times: pd.Series) -> np.ndarray:
    """Ads that tie with the median go to whichever side keeps the halves more even."""
    median = dwell_times.median()
    is_good = min(dwell_times > median, dwell_times >= median, key=lambda up: abs(up.mean() - 0.5))
    if not 0.1 <= is_good.mean() <= 0.9:
        raise InputError("Nearly all the ads have the same dwell time, so none are better.")
    return np.where(is_good, GOOD, POOR)
