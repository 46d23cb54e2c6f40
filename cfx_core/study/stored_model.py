"""What a study keeps so that its model can be asked again after a restart. No pickles."""

import io
import json
from dataclasses import asdict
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
    """The question, and as much of the schema as a table of rules shows."""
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
    """Only what the model reads: names and other extra columns stay out of the database."""
    records = population.bundle.explainer.matched(population.records.iloc[[row - 1]])
    own = records.loc[:, records.columns.isin(population.bundle.features.columns)]
    return _as_json(own.astype(object).iloc[0].to_dict())


def model_file(population: Population) -> bytes | None:
    """None for a built-in example, and for a model that a .cfx file cannot hold."""
    if population.example:
        return None
    file = io.BytesIO()
    try:
        save_bundle(population.bundle, file)
    except (ValueError, TypeError):  # CFX, Parquet and skops each refuse in their own way
        return None
    return file.getvalue() if file.tell() <= LARGEST_MODEL else None


def kept_question(about: About) -> Question:
    return Question.from_json(about.setup["question"])


def kept_bundle(about: About, file: bytes | None) -> Bundle:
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
        return None if odd is pd.NA else list(odd) if isinstance(odd, set | frozenset) else str(odd)

    return json.loads(json.dumps(value, default=plain))
