"""Takes in a model that was trained elsewhere, with the table that it was trained on."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from cfx_core.errors import InputError
from cfx_core.tabular.data.categories import with_booleans
from cfx_core.tabular.data.features import ANOTHER, holds_categories
from cfx_core.tabular.data.schema import Schema, with_one_hot_groups
from cfx_core.tabular.models.files import ModelFile
from cfx_core.tabular.models.libraries.boosters import library_of
from cfx_core.tabular.models.libraries.catboost_models import is_catboost
from cfx_core.tabular.models.model import Model, first_calls
from cfx_core.tabular.models.readings import (
    accuracy_in_words,
    in_models_spellings,
    in_models_units,
    settle_xgboost,
)
from cfx_core.tabular.models.wrappers import input_width
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.suggestions.suggest import Suggested, suggest_rules
from cfx_core.tabular.training.bundle import Bundle
from cfx_core.tabular.training.screening import columns_to_leave_out, find_column


def adopt(
    estimator: Any,
    table: pd.DataFrame,
    outcome: Hashable | None = None,
    *,
    suggest: bool = True,
    model_file: bytes | None = None,
) -> Bundle:
    """Bundle a model from a file with a table from a file, once the two are seen to fit.

    Args:
        estimator: A model from `load_model`.
        table: Its training table, from `read_table`.
        outcome: The table's column of true outcomes, if it has one.
        suggest: Give the bundle the rules and schema of `suggest_rules`.
        model_file: The bytes that `estimator` was loaded from. They make saving quicker.

    Returns:
        A bundle whose table is in the model's units, and whose description gives its accuracy.
    """
    table, outcome = with_booleans(table), None if outcome is None else find_column(table, outcome)
    features = table if outcome is None else table.drop(columns=[outcome])
    outcomes = None if outcome is None else table[outcome]
    # A model that knows no column names takes them by position, so ids must not be among them.
    left_out = columns_to_leave_out(features)
    if features.shape[1] - len(left_out) != input_width(estimator):
        left_out = {}
    model = Model(estimator, features.drop(columns=list(left_out)))
    library = "catboost" if is_catboost(estimator) else library_of(estimator) or "scikit-learn"
    description = f"Your own {library} model"
    with first_calls():
        settle_xgboost(model, table, outcomes)
        table = in_models_units(model, in_models_spellings(model, table), outcomes)
        if outcomes is not None:
            description += f". On this table: {accuracy_in_words(model, table, outcomes)}"
    if suggest:
        rules, schema, suggestions = _suggested_for(model, table, outcomes)
    else:
        rules, suggestions = Rules(), ()
        schema = with_one_hot_groups(Schema(), table[model.columns.names])
    original = ModelFile.of(estimator, model_file)
    return Bundle(
        estimator,
        table,
        outcome,
        description,
        left_out,
        schema=schema,
        rules=rules,
        model_file=original,
        suggestions=suggestions,
    )


def _suggested_for(model: Model, table: pd.DataFrame, outcomes: pd.Series | None) -> Suggested:
    features = model.columns.respelt(table)
    closed = [
        name
        for name, column in features.items()
        if holds_categories(column) and not _takes_new_values(model, features, name)
    ]
    return suggest_rules(features, outcomes, categories=model.columns.categories, closed=closed)


def _takes_new_values(model: Model, features: pd.DataFrame, name: Hashable) -> bool:
    record = features.head(1).copy()
    record[name] = ANOTHER
    try:
        return model.predict(record)[0].is_defined
    except InputError:
        return False
