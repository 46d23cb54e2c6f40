"""How a job's result becomes bytes, and comes back. Never by pickle: a project may be uploaded."""

import gzip
import io
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from datetime import date, time
from enum import Enum
from functools import cache
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from cfx_core import guards
from cfx_core.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Codec(Generic[T]):
    """`load(dump(result))` is as good as `result`, in this release and in later ones."""

    dump: Callable[[T], bytes]
    load: Callable[[bytes], T]


def as_data(*classes: type) -> Codec[Any]:
    """A codec that writes gzipped JSON.

    Args:
        classes: The dataclasses, named tuples and enums that a result may hold, besides plain
            values, containers, dates, arrays, pandas objects and `InputError`s. Their names and
            their fields' names are stored, and no other class is ever made on loading.
    """
    known = {each.__name__: each for each in classes}

    def dump(result: Any) -> bytes:
        text = json.dumps(_written(result, known), separators=(",", ":"))
        return gzip.compress(text.encode(), compresslevel=3)

    def load(content: bytes) -> Any:
        with gzip.open(io.BytesIO(content)) as file:
            text = guards.read_bytes(file, guards.UNZIPPED_RESULT)  # type: ignore[arg-type]
        index_of = cache(lambda labels: pd.Index(labels, tupleize_cols=False))  # records share one
        return json.loads(text, object_hook=lambda tagged: _read(tagged, known, index_of))

    return Codec(dump, load)


def _written(value: Any, known: Mapping[str, type]) -> Any:
    """`value` in JSON's types. Each object has one key, which says what its list makes."""

    def tagged(tag: str, *parts: Any) -> dict[str, Any]:
        return {tag: [_written(part, known) for part in parts]}

    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if value is None or type(value) in (str, int, float, bool):
        return value
    if known.get(name := type(value).__name__) is type(value):
        return tagged("object", name, _arguments(value))
    match value:
        case list():
            return [_written(each, known) for each in value]
        case tuple():
            return tagged("tuple", *value)
        case set() | frozenset():
            return tagged("set", *value)
        case pd.Series():
            labels, kind = value.index.tolist(), str(value.dtype)
            return tagged("series", value.tolist(), labels, kind, value.name)
        case pd.DataFrame():
            columns = [(column.tolist(), str(column.dtype)) for _, column in value.items()]
            return tagged("table", columns, list(value), value.index.tolist(), value.attrs)
        case Mapping():
            return tagged("dict", list(value), list(value.values()))
        case np.ndarray():
            return tagged("array", value.tolist(), str(value.dtype))
        case InputError():
            return tagged("error", str(value))
        case date() | np.datetime64():
            return tagged("date", str(value))
        case time():
            return tagged("time", str(value))
        case _ if value is pd.NA:
            return tagged("missing")
    raise TypeError(f"Name {name} among the classes of `as_data`.")


def _arguments(value: Any) -> dict[str, Any]:
    if isinstance(value, Enum):
        return {"value": value.value}
    if is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in fields(value) if each.init}
    return value._asdict()


def _read(
    tagged: dict[str, list], known: Mapping[str, type], index_of: Callable[[tuple], pd.Index]
) -> Any:
    (tag_and_parts,) = tagged.items()
    match tag_and_parts:
        case "object", [name, arguments]:
            kind = known[name]
            return kind(arguments["value"]) if issubclass(kind, Enum) else kind(**arguments)
        case "tuple", parts:
            return tuple(parts)
        case "set", parts:
            return frozenset(parts)
        case "series", [values, labels, dtype, name]:
            return pd.Series(values, index_of(tuple(labels)), dtype, name)
        case "table", [columns, names, labels, attrs]:
            index = pd.Index(labels)
            table = pd.DataFrame(
                {at: pd.Series(cells, index, dtype) for at, (cells, dtype) in enumerate(columns)},
                index,
            ).set_axis(names, axis=1)
            table.attrs = attrs
            return table
        case "dict", [keys, values]:
            return dict(zip(keys, values, strict=True))
        case "array", [values, dtype]:
            return np.array(values, dtype)
        case "error", [message]:
            return InputError(message)
        case "date", [text]:
            return pd.Timestamp(text)
        case "time", [text]:
            return time.fromisoformat(text)
        case "missing", []:
            return pd.NA
    raise ValueError(tag_and_parts[0])
