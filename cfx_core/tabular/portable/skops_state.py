"""Reads the attributes in a skops file without building any of its objects.

So it needs no particular scikit-learn. The result is for `portable_form`; it cannot predict.
"""

import io
import json
from functools import cache
from typing import Any
from zipfile import ZipFile

import numpy as np

from cfx_core import guards
from cfx_core.tabular.portable.values import read_array

_NUMPY_TYPES = {"float64": np.float64}  # the default of an encoder's `dtype`


class _Attributes:
    """Has an object's attributes and its class's name, and none of its methods."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)


def read_attributes(data: bytes, renamed: dict[str, str] | None = None) -> Any:
    """Read a skops file.

    Args:
        data: The file's bytes.
        renamed: A class's name in the file -> the name to give it.

    Returns:
        Its model, with every object in it replaced by one that only has its attributes.
    """
    archive = guards.open_zip(io.BytesIO(data), guards.UNZIPPED_MODEL)

    @cache
    def named(module: str, name: str) -> type:
        return type((renamed or {}).get(name, name), (_Attributes,), {"__module__": module})

    def read(node: dict[str, Any]) -> Any:
        content = node.get("content")
        match node["__loader__"]:
            case "JsonNode":
                return json.loads(node["content"])
            case "ListNode":
                return [read(each) for each in node["content"]]
            case "TupleNode":
                return tuple(read(each) for each in node["content"])
            case "DictNode":
                return {key: read(each) for key, each in node["content"].items()}
            case "NdArrayNode" if node["type"] == "json":
                return np.fromiter(map(read, node["content"]), object)
            case "NdArrayNode":
                return _array(archive, node)
            case "TypeNode" if node["__class__"] in _NUMPY_TYPES:
                return _NUMPY_TYPES[node["__class__"]]
            case "ObjectNode" | "TreeNode" if content and content["__loader__"] == "DictNode":
                holder = named(node["__module__"], node["__class__"])()
                vars(holder).update(read(content))
                return holder
        return _Attributes()  # such as a random generator, which no prediction needs

    return read(json.loads(archive.read("schema.json")))


def _array(archive: ZipFile, node: dict[str, Any]) -> Any:
    array = read_array(archive, node["file"])
    return array if array.ndim else array[()]
