"""A bundle as one `.cfx` file: a zip of its model, its table and its settings."""

import io
import json
import zipfile
from dataclasses import asdict, fields
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from pyarrow import parquet

from cfx_core import guards
from cfx_core.errors import InputError
from cfx_core.tabular.data.schema import Schema
from cfx_core.tabular.models.files import ModelFile, dump_model, load_model
from cfx_core.tabular.question.question import target_from_json
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.training.bundle import Bundle

FORMAT = 1
_SETTINGS, _MODEL, _TABLE = "cfx.json", "model", "table.parquet"


def save_bundle(bundle: Bundle, file: str | Path | IO[bytes]) -> None:
    """The file holds the training table too: share it only with those who may see that."""
    if not all(isinstance(name, str) for name in bundle.table):
        raise InputError("A model can be saved only if its columns' names are text.")
    if not all(isinstance(formula, str) for formula in bundle.schema.derived.values()):
        raise InputError("A derived feature can be saved only as a formula, not as a function.")
    for name, column in bundle.table.select_dtypes("category").items():
        if isinstance(column.cat.categories, pd.IntervalIndex):
            raise InputError(f"To save this model, give the bands of '{name}' `labels=` in pd.cut.")
    settings = {each.name: getattr(bundle, each.name) for each in fields(bundle)}
    model, original = settings.pop("model"), settings.pop("model_file")
    content = original.content if original and original.holds(model) else dump_model(model)
    table = settings.pop("table").to_parquet()
    settings |= {"format": FORMAT, "schema": asdict(bundle.schema), "rules": asdict(bundle.rules)}
    text = json.dumps(settings, indent=1, default=_plain)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_SETTINGS, text)
        archive.writestr(_MODEL, content)
        archive.writestr(_TABLE, table)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else list(value)


def is_bundle(data: bytes) -> bool:
    return data.startswith(b"PK") and _SETTINGS.encode() in data[:100]


def load_bundle(source: guards.File) -> Bundle:
    with guards.refuse_if_damaged("This is no saved CFX model, or it is damaged."):
        data = guards.read_bytes(source, guards.MODEL_FILE)
        archive = guards.open_zip(io.BytesIO(data), guards.UNZIPPED_MODEL)
        settings = json.loads(archive.read(_SETTINGS))
        if settings.pop("format") > FORMAT:
            raise InputError("This file was saved by a newer CFX. Upgrade to open it.")
        settings["rules"] = Rules.from_json(settings["rules"])
        settings["schema"] = Schema(**settings["schema"])
        settings["target"] = target_from_json(settings["target"])
        content = archive.read(_MODEL)
        model, table = load_model(io.BytesIO(content)), _read_table(archive.read(_TABLE))
        return Bundle(model, table, **settings, model_file=ModelFile.of(model, content))


def _read_table(data: bytes) -> pd.DataFrame:
    shape = parquet.read_metadata(io.BytesIO(data))
    guards.CELLS.check(shape.num_rows * shape.num_columns)
    return pd.read_parquet(io.BytesIO(data))
