"""A bundle as one `.cfx` file: a zip of its model, its table and its settings.

docs/architecture.md describes the format.
"""

import io
import json
from dataclasses import fields
from pathlib import Path
from typing import IO, Any, get_type_hints
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from pandas.api.types import infer_dtype

from cfx_core import guards
from cfx_core.errors import InputError
from cfx_core.tabular.data.schema import Schema
from cfx_core.tabular.models.files import ModelFile, dump_model, load_model
from cfx_core.tabular.portable.models import portable_form, rebuild
from cfx_core.tabular.portable.skops_state import read_attributes
from cfx_core.tabular.portable.stand_ins import NotPortableError
from cfx_core.tabular.portable.table import read_cells, read_stored_table, write_table
from cfx_core.tabular.portable.values import NEWER_FILE, read_values, write_values
from cfx_core.tabular.question.question import Question, target_from_json
from cfx_core.tabular.question.rules import Rules
from cfx_core.tabular.training.bundle import Bundle
from cfx_core.whole_files import write_whole

FORMAT = 2
_SETTINGS, _PORTABLE_MODEL, _OUTSIDE_MODEL = "cfx.json", "model.json", "model"
_TRAINED_IN_FORMAT_1 = (  # how the descriptions began
    *("Random forest (", "Gradient-boosted trees (", "Decision tree ("),
    *("Logistic regression", "Linear regression"),
    *("Support vector machine (", "Small neural network ("),
)


def save_bundle(bundle: Bundle, file: str | Path | IO[bytes]) -> None:
    """Save a model with its table, schema, rules and the other settings of its question.

    The file holds the training table, but for the left-out columns: share it only with those who
    may see that.

    Args:
        bundle: What to save.
        file: A path, which is written whole or not at all, or an open file.
    """
    if not all(isinstance(formula, str) for formula in bundle.schema.derived.values()):
        raise InputError("A derived feature can be saved only as a formula, not as a function.")
    apart = ("model", "model_file", "table")
    settings = {
        each.name: getattr(bundle, each.name)
        for each in fields(bundle)
        if each.init and each.name not in apart
    }
    unused = [name for name in bundle.left_out if name not in bundle.also_saved]
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        write_values(archive, _SETTINGS, {"format": FORMAT, **settings})
        _write_model(archive, bundle)
        write_table(archive, bundle.table.drop(columns=unused, errors="ignore"))
    if hasattr(file, "write"):
        file.write(content.getvalue())
    else:
        write_whole(file, content.getvalue())


def is_bundle(data: bytes) -> bool:
    """Whether `data` starts as a `.cfx` file does."""
    return data.startswith(b"PK") and _SETTINGS.encode() in data[:100]


def load_bundle(source: guards.File) -> Bundle:
    """Open a `.cfx` file of this or any earlier release. Nothing in it is run.

    Args:
        source: A path or an open file.

    Returns:
        The bundle that was saved.
    """
    with guards.refuse_if_damaged("This is no saved CFX model, or it is damaged."):
        data = guards.read_bytes(source, guards.MODEL_FILE)
        archive = guards.open_zip(io.BytesIO(data), guards.UNZIPPED_MODEL)
        stored = json.loads(archive.read(_SETTINGS))
        if (version := stored.pop("format")) == 1:
            return _read_format_1(archive, stored)
        is_known = {*stored} <= _names(Bundle) and {*stored.get("settings", ())} <= _names(Question)
        if version > FORMAT or not is_known:
            raise InputError(NEWER_FILE)
        settings = read_values(archive, _SETTINGS, get_type_hints(Bundle))
        del settings["format"]
        return Bundle(table=read_stored_table(archive), **_read_model(archive), **settings)


def _names(kind: type) -> set[str]:
    return {each.name for each in fields(kind)}


def _write_model(archive: ZipFile, bundle: Bundle) -> None:
    if bundle.model_file and bundle.model_file.holds(bundle.model):
        archive.writestr(_OUTSIDE_MODEL, bundle.model_file.content)
        return
    try:
        form = portable_form(bundle.model)
    except NotPortableError:
        archive.writestr(_OUTSIDE_MODEL, dump_model(bundle.model))
    else:
        write_values(archive, _PORTABLE_MODEL, form)


def _read_model(archive: ZipFile) -> dict[str, Any]:
    if _PORTABLE_MODEL in archive.namelist():
        return {"model": rebuild(read_values(archive, _PORTABLE_MODEL))}
    content = archive.read(_OUTSIDE_MODEL)
    model = load_model(io.BytesIO(content))
    return {"model": model, "model_file": ModelFile.of(model, content)}


def _read_format_1(archive: ZipFile, settings: dict[str, Any]) -> Bundle:
    """Format 1 had untyped JSON, bare Parquet, and a skops file for the models that CFX trained."""
    settings["rules"] = Rules.from_json(settings["rules"])
    settings["schema"] = Schema(**settings["schema"])
    settings["target"] = target_from_json(settings["target"])
    model = _trained_model_of_format_1(archive, settings["description"]) or _read_model(archive)
    table = read_cells(archive)
    for name, column in table.items():
        if column.dtype == object and infer_dtype(column) == "boolean":
            table[name] = column.where(column.notna(), np.nan)  # Parquet made None of its gaps
    return Bundle(table=table, **model, **settings)


def _trained_model_of_format_1(archive: ZipFile, description: str) -> dict[str, Any] | None:
    content = archive.read(_OUTSIDE_MODEL)
    if not (description.startswith(_TRAINED_IN_FORMAT_1) and content.startswith(b"PK")):
        return None
    networks = {"MLPClassifier": "NetworkClassifier", "MLPRegressor": "NetworkRegressor"}
    try:
        return {"model": rebuild(portable_form(read_attributes(content, networks)))}
    except NotPortableError:  # its model was replaced in Python
        return None
