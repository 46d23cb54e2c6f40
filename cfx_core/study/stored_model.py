"""The model, question and records that a study stores, so that it can be re-run. No pickles."""

import io
import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.ads.example import example_model
from cfx_core.errors import InputError
from cfx_core.study.content import About
from cfx_core.study.population import EXAMPLE_ADS, Population
from cfx_core.tabular import Bundle, Question, load_bundle, save_bundle

LARGEST_MODEL = 100_000_000  # bytes


def setup(population: Population) -> dict[str, Any]:
    """The question of `population`, and the schema that a rules table needs, as JSON values."""
    schema = population.bundle.schema
    return _as_json(
        {
            "example": population.example,
            "question": asdict(population.question),
            "features": [str(feature.name) for feature in population.bundle.explainer.features],
            "ordered": schema.ordered,
            "derived": {name: how for name, how in schema.derived.items() if isinstance(how, str)},
        }
    )


def plain_record(population: Population, row: int) -> dict[str, Any]:
    """One record as JSON values, for storing.

    Args:
        population: What the study is drawn from.
        row: The record's row, from 1.

    Returns:
        Only the model's features, so that names and other columns stay out of the database.
    """
    records = population.bundle.explainer.matched(population.records.iloc[[row - 1]])
    own = records.loc[:, records.columns.isin(population.bundle.features.columns)]
    return _as_json(own.astype(object).iloc[0].to_dict())


def model_file(population: Population) -> bytes | None:
    """The model of `population` as a .cfx file with no left-out column, for storing.

    Returns:
        None for a built-in example, and for a model that is too large or cannot be saved.
    """
    if population.example:
        return None
    file = io.BytesIO()
    try:
        save_bundle(replace(population.bundle, also_saved=()), file)
    except (ValueError, TypeError):  # CFX, Parquet and skops each refuse in their own way
        return None
    return file.getvalue() if file.tell() <= LARGEST_MODEL else None


def kept_question(about: About) -> Question:
    """The question that was stored in a study's `about`."""
    return Question.from_json(about.setup["question"])


def kept_bundle(about: About, file: bytes | None) -> Bundle:
    """Open a study's model.

    Args:
        about: The study's description, which may name a built-in example.
        file: Its stored .cfx file, if it has one.

    Returns:
        The model with its table. An `InputError` says so if the model was not stored.
    """
    if about.setup["example"] == EXAMPLE_ADS:
        return example_model().bundle
    if file is None:
        raise InputError(
            "This study's model was too large to keep, or of a kind that cannot be saved, so it "
            "cannot be asked again here. You can still download the rules."
        )
    return load_bundle(io.BytesIO(file))


def _as_json(value: Any) -> Any:
    def plain(odd: Any) -> Any:
        if isinstance(odd, np.generic | np.ndarray):
            return odd.tolist()
        if isinstance(odd, set | frozenset):
            return list(odd)
        return None if odd is pd.NA else str(odd)

    return json.loads(json.dumps(value, default=plain))
