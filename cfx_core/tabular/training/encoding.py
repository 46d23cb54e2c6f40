"""Turns a table's columns into the numbers that a model is trained on."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from cfx_core.errors import InputError
from cfx_core.tabular.data.features import Feature, holds_categories
from cfx_core.tabular.suggestions.suggestion import Suggestion

MOST_VALUES = 200_000_000
_MOST_SWITCHES = 50  # a column's rarer categories share one 0/1 column


def require_modest_size(features: list[Feature], rows: int) -> None:
    """Refuse a table of these `features` and `rows` that would be too large once encoded."""
    width = sum(min(len(each.categories), _MOST_SWITCHES) or 1 for each in features)
    if rows * width > MOST_VALUES:
        raise InputError(
            f"With a column for each category, the table has {rows * width:,} values; the limit "
            f"is {MOST_VALUES:,}. Use fewer rows, or fewer columns of categories."
        )


def column_encoder(
    features: pd.DataFrame, suggestions: Iterable[Suggestion] = (), scales: bool = False
) -> ColumnTransformer:
    """Make an encoder: suggested bands become their ranks, and other categories 0/1 columns.

    Args:
        features: The training table, without its outcome.
        suggestions: What was proposed for it.
        scales: Also standardise the numbers and fill their empty cells, which trees do not need.

    Returns:
        The encoder, not yet fitted.
    """
    bands = {
        features.columns.get_loc(each.feature): each.settings["ordered"]
        for each in suggestions
        if each.kind == "bands"
    }
    text = [
        at
        for at, name in enumerate(features)
        if holds_categories(features[name]) and at not in bands
    ]
    switches = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=_MOST_SWITCHES, sparse_output=False
    )
    numbers = make_pipeline(SimpleImputer(), StandardScaler()) if scales else "passthrough"
    steps = [("categories", switches, text)]
    if bands:
        ranks = OrdinalEncoder(  # an empty cell comes before the lowest band
            categories=list(bands.values()), handle_unknown="use_encoded_value", unknown_value=-1
        )
        steps.append(
            ("bands", make_pipeline(ranks, StandardScaler()) if scales else ranks, list(bands))
        )
    return ColumnTransformer(steps, remainder=numbers)


def as_labels(outcomes: pd.Series, is_regression: bool) -> np.ndarray:
    """Classes that are whole numbers stay whole, even where an empty cell made them floats."""
    return outcomes.to_numpy(None if is_regression or holds_categories(outcomes) else int)
