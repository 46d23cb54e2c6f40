"""Trains the talk's three models, or one that is not trees, on a user's table."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, tree
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import Pipeline

from cfx_core.errors import InputError, require_choice
from cfx_core.jobs import Progress, no_progress
from cfx_core.tabular.data.categories import with_booleans
from cfx_core.tabular.data.features import describe_features
from cfx_core.tabular.data.frames import as_frame, with_plain_types
from cfx_core.tabular.data.schema import Schema
from cfx_core.tabular.models.model import one_thread
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.suggestions.leaks import near_copies
from cfx_core.tabular.suggestions.suggest import suggest_rules
from cfx_core.tabular.training.bundle import Bundle
from cfx_core.tabular.training.encoding import as_labels, column_encoder, require_modest_size
from cfx_core.tabular.training.quality import hold_out, measure_quality
from cfx_core.tabular.training.screening import columns_of_no_use, find_column, predicts_a_number
from cfx_core.tabular.training.smooth_models import SMOOTH_KINDS, fit_smooth

KINDS = {
    "forest": "Random forest",
    "gbdt": "Gradient-boosted trees",
    "tree": "Decision tree",
    "best": "Best of the three, by cross-validation",
    **SMOOTH_KINDS,
}
_DEPTHS = {"tree": (6, 3, 10), "gbdt": (4, 2, 6), "forest": (10, 6, 16)}  # the default first
TREES, FOLDS = 100, 10
_MOST_ROWS_TO_COMPARE, _MOST_ROWS_PER_TREE = 5000, 50_000


@dataclass(frozen=True)
class _Recipe:
    """A kind of tree model with its depth, which is all that training chooses."""

    kind: str
    depth: int
    is_regression: bool

    def __str__(self) -> str:
        trees = "" if self.kind == "tree" else f"{TREES} trees, "
        return f"{KINDS[self.kind]} ({trees}depth {self.depth})"

    def fit(self, rows: np.ndarray, outcomes: np.ndarray, progress: Progress) -> Any:
        task = "Regressor" if self.is_regression else "Classifier"
        shared = {"max_depth": self.depth, "random_state": 0}
        if self.kind == "tree":
            return getattr(tree, f"DecisionTree{task}")(**shared).fit(rows, outcomes)
        if self.kind == "gbdt":
            leaf = int(np.clip(len(rows) // 20, 2, 20))
            model = getattr(ensemble, f"HistGradientBoosting{task}")(
                early_stopping=False, min_samples_leaf=leaf, **shared
            )
        else:
            share = 0.33 if self.is_regression else "sqrt"
            # Leaves of single rows would make advice out of noise.
            leaf = int(np.clip(len(rows) // 200, 1, 5))
            drawn = _MOST_ROWS_PER_TREE if len(rows) > _MOST_ROWS_PER_TREE else None
            model = getattr(ensemble, f"RandomForest{task}")(
                max_features=share,
                min_samples_leaf=leaf,
                max_samples=drawn,
                **shared,
            )
        stages = int(np.clip(rows.size // 20_000, 1, 5 if self.kind == "gbdt" else 25))
        size = "max_iter" if self.kind == "gbdt" else "n_estimators"
        for stage in range(stages):  # a few trees at a time, to show progress and be cancelled
            progress(stage / stages, f"Training: {self}")
            model.set_params(warm_start=True, **{size: TREES * (stage + 1) // stages})
            with one_thread():
                model.fit(rows, outcomes)
        return model


def train(
    table: pd.DataFrame,
    outcome: Hashable,
    kind: str = "forest",
    *,
    suggest: bool = True,
    as_number: bool = False,
    keep: Collection[Hashable] = (),
    progress: Progress = no_progress,
) -> Bundle:
    """Train on four fifths of `table`, and measure on the rest.

    Text columns are categories. Ids, dates, copies of the outcome, columns with one value or none,
    and rows with no outcome are left out.

    Args:
        table: A row for each past case.
        outcome: The column to predict.
        kind: "forest", "gbdt", "tree", or "best" to choose among them by 10-fold
            cross-validation; "logistic"; or, with no proofs, "svm" or "network".
        suggest: Give the bundle the rules and schema of `suggest_rules`, train on numeric bands in
            their order, and leave out near-copies of the outcome.
        as_number: Predict an amount even if the outcome has only a few whole values.
        keep: Columns to learn from although they would be left out.
        progress: Called with the share done and a description.

    Returns:
        The model, with its table, its quality, and what was left out and suggested.
    """
    require_choice("kind of model", kind, KINDS)
    table = with_booleans(with_plain_types(as_frame(table)))
    outcome = find_column(table, outcome)
    is_labelled = table[outcome].notna().to_numpy()
    is_regression = predicts_a_number(table[outcome][is_labelled], as_number)
    left_out = _left_out(table, outcome, keep, near_copies_too=suggest)
    features = table.drop(columns=[outcome, *left_out])
    if features.empty:
        message = f"The table has no column besides '{outcome}' that a model can learn from."
        if unused := [f"'{name}' ({reason})" for name, reason in list(left_out.items())[:5]]:
            message += f" Left out: {', '.join(unused)}."
        raise InputError(message)
    # Both refuse before the wait.
    require_modest_size(describe_features(features, Schema()), len(features))

    rules, schema, suggestions = (
        suggest_rules(features, table[outcome]) if suggest else (Rules(), Schema(), ())
    )

    # The encoder sees no outcomes, so it may see every row, and then knows every category.
    encoder = column_encoder(features, suggestions, scales=kind in SMOOTH_KINDS)
    rows = encoder.fit_transform(features)[is_labelled]
    outcomes = as_labels(table[outcome][is_labelled], is_regression)
    seen, held_out = hold_out(outcomes, is_regression)
    trials = {}
    if kind == "best":
        remedy = "Choose a kind of model instead."
        trials = cross_validate(rows[seen], outcomes[seen], is_regression, progress, remedy)
    if kind in SMOOTH_KINDS:
        model, description = fit_smooth(kind, rows[seen], outcomes[seen], is_regression, progress)
    else:
        if trials:
            recipe = max(trials, key=trials.__getitem__)
        else:
            recipe = _Recipe(kind, _DEPTHS[kind][0], is_regression)
        model, description = recipe.fit(rows[seen], outcomes[seen], progress), str(recipe)
    return Bundle(
        model=Pipeline([("columns", encoder), ("model", model)]),
        table=table,
        outcome=outcome,
        description=description,
        left_out=left_out,
        quality=measure_quality(model, rows[held_out], outcomes[held_out]),
        trials={str(each): score for each, score in trials.items()},
        schema=schema,
        rules=rules,
        suggestions=suggestions,
    )


def _left_out(
    table: pd.DataFrame, outcome: Hashable, keep: Collection[Hashable], near_copies_too: bool
) -> dict[Hashable, str]:
    kept = [find_column(table, name) for name in ([keep] if isinstance(keep, str) else keep)]
    features = table.drop(columns=[outcome, *kept])
    reasons = columns_of_no_use(features, table[outcome])
    if near_copies_too:
        others = {name: column for name, column in features.items() if name not in reasons}
        reasons |= near_copies(others, table[outcome])
    return reasons


def cross_validate(
    rows: np.ndarray,
    outcomes: np.ndarray,
    is_regression: bool,
    progress: Progress,
    remedy: str = "",
) -> dict[_Recipe, float]:
    """Score each kind of tree model at each depth.

    Args:
        rows: The encoded training rows, shuffled.
        outcomes: Their true outcomes.
        is_regression: Whether those are amounts rather than classes.
        progress: Called with the share done and a description.
        remedy: Ends the message if there are too few rows.

    Returns:
        Each recipe's mean AUC, or R² for an amount, over the folds.
    """
    rows, outcomes = rows[:_MOST_ROWS_TO_COMPARE], outcomes[:_MOST_ROWS_TO_COMPARE]
    rarest = len(rows) // 2 if is_regression else pd.Series(outcomes).value_counts().min()
    if rarest < FOLDS:
        raise InputError(
            f"Cross-validation in {FOLDS} folds needs more rows: at least {FOLDS} of each "
            f"outcome, besides those held out. {remedy}".rstrip()
        )
    folds = (KFold if is_regression else StratifiedKFold)(FOLDS).split(rows, outcomes)
    recipes = [_Recipe(kind, depth, is_regression) for kind in _DEPTHS for depth in _DEPTHS[kind]]
    scores = dict.fromkeys(recipes, 0.0)
    for done, ((seen, tested), recipe) in enumerate(product(folds, recipes)):
        share, fold = done / (FOLDS * len(recipes)), done // len(recipes) + 1
        progress(share, f"Fold {fold} of {FOLDS}: {recipe}")
        model = recipe.fit(rows[seen], outcomes[seen], no_progress)
        quality = measure_quality(model, rows[tested], outcomes[tested])
        scores[recipe] += quality["R²" if is_regression else "AUC"] / FOLDS
    return scores
