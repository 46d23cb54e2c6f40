"""Turns a study's ratings into rules, and finds its suggestions again under those rules."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import pandas as pd

from cfx_core.jobs import Progress, no_progress
from cfx_core.study import headlines, stored_model
from cfx_core.study.content import Advice, Item
from cfx_core.study.population import advice_in
from cfx_core.study.results import Results
from cfx_core.study.store import Store
from cfx_core.tabular import Feature, Result, Rules, Schema, explain_batch, rules_table

LOCKING_SHARE = 0.1  # of a feature's ratings, so that one stray tick locks nothing
MOST_RETRIED = 30
_FACTOR_RANGE = (1.1, 5.0)  # by which one study may make a feature harder
_MOST_DIFFICULT = 1000.0


@dataclass(frozen=True)
class Retrial:
    """A suggestion that raters saw, and the advice for the same row under the new rules."""

    item: Item
    advice: tuple[Advice, ...]
    why_none: str = ""

    @property
    def is_same(self) -> bool:
        return [a.words for a in self.advice] == [a.words for a in self.item.suggestion.advice]


def features_to_lock(results: Results) -> list[str]:
    """The features that enough ratings in `results` marked as impossible to change."""
    table = results.features
    return list(table.loc[table["non_actionable"] / table["ratings"] >= LOCKING_SHARE, "feature"])


def harder(results: Results, locked: Collection[str]) -> dict[str, float]:
    """Find the features that were rated helpful less than half the time.

    Args:
        results: The study's results.
        locked: Features to leave out, because they will be locked.

    Returns:
        Feature -> a factor on its cost. The factor is the odds against helpful, with one rating
        added to each side so that a few ratings move it little.
    """
    table = results.features.set_index("feature")
    table = table[~table.index.isin(list(locked))]
    odds = (table["ratings"] - table["helpful"] + 1) / (table["helpful"] + 1)
    return odds[odds > 1].astype(float).clip(*_FACTOR_RANGE).round(1).to_dict()


def learnt_rules(results: Results, locked: Collection[str]) -> Rules:
    """Make rules from a study's ratings.

    Args:
        results: The study's results.
        locked: The features to lock.

    Returns:
        The study's own rules, with `locked` locked and the unhelpful features made harder.
    """
    rules = stored_model.kept_question(results.study.about).rules
    difficulty = {
        name: min(rules.difficulty.get(name, 1.0) * factor, _MOST_DIFFICULT)
        for name, factor in harder(results, locked).items()
    }
    return replace(
        rules,
        locked=list(dict.fromkeys([*rules.locked, *locked])),
        difficulty={**rules.difficulty, **difficulty},
    )


def rules_file(results: Results, rules: Rules) -> pd.DataFrame:
    """`rules` as the table that /record and `cfx tweak` read, for the features of `results`."""
    setup = results.study.about.setup
    features = [Feature(name, name) for name in setup["features"]]
    schema = Schema(ordered=setup["ordered"], derived=setup["derived"])
    return rules_table.as_file_table(rules_table.to_table(features, rules, schema))


def retried_method(results: Results) -> str:
    """The method of `results` that made the most suggestions."""
    return max(results.study.about.methods, key=lambda method: len(results.made_by(method)))


def retry(
    store: Store, results: Results, rules: Rules, progress: Progress = no_progress
) -> list[Retrial]:
    """Find the study's first `MOST_RETRIED` suggestions again, under new rules.

    Args:
        store: Where the study's model and records are stored.
        results: The study's results.
        rules: The new rules.
        progress: Called with the share done and a description.

    Returns:
        The old and the new advice for each of those suggestions.
    """
    about, method = results.study.about, retried_method(results)
    items = list(results.made_by(method).values())[:MOST_RETRIED]
    progress(0.0, "Opening the study's model")
    records, file = store.kept_model(results.study.results_key)
    if headlines.is_of_headlines(about):
        again = headlines.advise_again(about, file, [records[item.row] for item in items], rules)
        return [
            Retrial(item, advice, "" if advice else "No plan is left")
            for item, advice in zip(items, again, strict=True)
        ]
    explainer = stored_model.kept_bundle(about, file).explainer
    question = replace(
        stored_model.kept_question(about), method=method, rules=rules, alternatives=1
    )
    table = pd.DataFrame([records[item.row] for item in items], dtype=object)
    batch = explain_batch(explainer, table, n_jobs=1, progress=progress, **vars(question))
    retrials = []
    for item, result in zip(items, batch.results, strict=True):
        if not isinstance(result, Result):
            retrials.append(Retrial(item, (), str(result)))
        elif result.tweaks:
            retrials.append(Retrial(item, advice_in(result.tweaks[0], about.subject, {})))
        else:
            retrials.append(Retrial(item, (), result.status.in_words))
    return retrials


def feature_counts(retrials: list[Retrial]) -> pd.DataFrame:
    """For each feature's label, how many of `retrials` change it before and after."""
    before = [each.label for trial in retrials for each in trial.item.suggestion.advice]
    after = [each.label for trial in retrials for each in trial.advice]
    counts = {"before": pd.Series(before).value_counts(), "after": pd.Series(after).value_counts()}
    table = pd.DataFrame(counts).fillna(0).astype(int)
    return table.loc[table.max(axis=1).sort_values(ascending=False, kind="stable").index]
