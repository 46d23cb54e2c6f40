"""Writes nested values to a zip as JSON and .npy arrays, and reads them back with their types.

What JSON lacks, such as a tuple, is an object whose key "$" names the type.
"""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, time
from typing import Any, get_args, get_type_hints
from zipfile import ZipFile

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from cfx_core.errors import InputError

NEWER_FILE = "This file was saved by a newer CFX. Upgrade to open it."
_MADE_FROM: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "set": set,
    "dict": dict,
    "float": float,
    "missing": lambda _: pd.NA,
    "interval": lambda parts: pd.Interval(*parts),
    "timestamp": pd.Timestamp,
    "timedelta": pd.Timedelta,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "objects": lambda items: np.fromiter(items, object, len(items)),
}


def write_values(archive: ZipFile, name: str, values: Any) -> None:
    """Add `values` to `archive` as the JSON file `name`, with a file for each array in them."""
    arrays: dict[str, np.ndarray] = {}

    def add_array(array: np.ndarray) -> str:
        arrays[member := f"{name.removesuffix('.json')}/{len(arrays)}.npy"] = array
        return member

    archive.writestr(name, json.dumps(_encoded(values, add_array), allow_nan=False))
    for member, array in arrays.items():
        with archive.open(member, "w") as file:
            np.save(file, array, allow_pickle=False)


def read_values(archive: ZipFile, name: str, types: Mapping[str, Any] | None = None) -> Any:
    """Read the dict that `write_values` wrote.

    Args:
        archive: The open zip.
        name: The JSON file in it.
        types: Key -> its annotation, for keys that hold dataclasses. A file never names a class.

    Returns:
        The dict. A field that a stored dataclass lacks has its default.
    """
    return _decoded_fields(json.loads(archive.read(name)), types or {}, archive)


def read_array(archive: ZipFile, member: str) -> np.ndarray:
    """The array in the .npy file `member`. One that needs unpickling is refused."""
    with archive.open(member) as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def _encoded(value: Any, add_array: Callable[[np.ndarray], str]) -> Any:
    def tagged(kind: str, content: Any) -> dict[str, Any]:
        return {"$": kind, "value": _encoded(content, add_array)}

    match value:
        case np.generic():
            return _encoded(value.item(), add_array)
        case float() if not math.isfinite(value):
            return tagged("float", str(value))
        case None | str() | int() | float():
            return value
        case np.ndarray() if value.dtype == object:
            return tagged("objects", list(value))
        case np.ndarray():
            return tagged("array", add_array(value))
        case Mapping() if all(isinstance(key, str) and key != "$" for key in value):
            return {key: _encoded(each, add_array) for key, each in value.items()}
        case Mapping():
            return tagged("dict", [list(pair) for pair in value.items()])
        case tuple():
            return tagged("tuple", list(value))
        case set() | frozenset():
            return tagged("set", list(value))
        case pd.Interval():
            return tagged("interval", [value.left, value.right, value.closed])
        case pd.Timedelta():
            return tagged("timedelta", value.isoformat())
        case date() if type(value) is not date:
            return tagged("timestamp", value.isoformat())
        case date() | time():
            return tagged(type(value).__name__, value.isoformat())
    if value is pd.NA:
        return tagged("missing", None)
    if is_dataclass(value):
        stored = [each.name for each in fields(value) if each.init]
        return tagged("fields", {name: getattr(value, name) for name in stored})
    if is_list_like(value):
        return [_encoded(each, add_array) for each in value]
    raise InputError(f"A {type(value).__name__} cannot be saved with a model.")


def _decoded(stored: Any, annotation: Any, archive: ZipFile) -> Any:
    if isinstance(stored, list):
        return [_decoded(each, annotation, archive) for each in stored]
    if not isinstance(stored, dict):
        return stored
    if "$" not in stored:
        return {key: _decoded(each, annotation, archive) for key, each in stored.items()}
    kind, content = stored["$"], stored["value"]
    if kind == "array":
        return read_array(archive, content)
    if kind == "fields":
        make = _dataclass_in(annotation)
        if make is None or not {*content} <= {each.name for each in fields(make)}:
            raise InputError(NEWER_FILE)  # to drop a rule would be to give another answer
        return make(**_decoded_fields(content, get_type_hints(make), archive))
    return _MADE_FROM[kind](_decoded(content, annotation, archive))


def _decoded_fields(stored: dict[str, Any], types: Mapping[str, Any], archive: ZipFile) -> Any:
    return {name: _decoded(each, types.get(name), archive) for name, each in stored.items()}


def _dataclass_in(annotation: Any) -> Any:
    """The dataclass that an annotation such as `list[Rules] | None` mentions, or None."""
    if is_dataclass(annotation):
        return annotation
    return next(filter(None, map(_dataclass_in, get_args(annotation))), None)
