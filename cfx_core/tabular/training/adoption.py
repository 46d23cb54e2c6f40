"""Takes in a model that was trained elsewhere, with the table that it was trained on."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from cfx_core.tabular.data.categories import with_booleans
from cfx_core.tabular.data.schema import Schema, with_one_hot_groups
from cfx_core.tabular.models.boosters import library_of
from cfx_core.tabular.models.files import ModelFile
from cfx_core.tabular.models.model import Model, first_calls
from cfx_core.tabular.models.readings import accuracy_in_words, in_models_units, settle_xgboost
from cfx_core.tabular.models.wrappers import input_width
from cfx_core.tabular.training.bundle import Bundle
from cfx_core.tabular.training.screening import columns_to_leave_out, find_column


def adopt(
    estimator: Any,
    table: pd.DataFrame,
    outcome: Hashable | None = None,
    *,
    model_file: bytes | None = None,
) -> Bundle:
    """Bundle a model from a file with a table from a file, once the two are seen to fit.

    Args:
        estimator: A model from `load_model`.
        table: Its training table, from `read_table`.
        outcome: The table's column of true outcomes, if it has one.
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
    description = f"Your own {library_of(estimator) or 'scikit-learn'} model"
    with first_calls():
        settle_xgboost(model, table, outcomes)
        table = in_models_units(model, table, outcomes)
        if outcomes is not None:
            description += f". On this table: {accuracy_in_words(model, table, outcomes)}"
    schema = with_one_hot_groups(Schema(), table[model.columns.names])
    original = ModelFile.of(estimator, model_file)
    return Bundle(
        estimator, table, outcome, description, left_out, schema=schema, model_file=original
    )
