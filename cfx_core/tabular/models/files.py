"""Loads model files without running anything in them, and without trusting their indices."""

import io
import json
import re
import zipfile
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from cfx_core.errors import InputError
from cfx_core.tabular.models.audit import audit, refusal, trusted_types
from cfx_core.tabular.models.boosters import library_of
from cfx_core.tabular.models.lightgbm_trees import read_lightgbm
from cfx_core.tabular.models.trees import require_few_trees
from cfx_core.tabular.models.xgboost_trees import read_xgboost, stop_at_best_round

MOST_BYTES = 1_000_000_000  # unzipped
File = str | Path | IO[bytes]

_PICKLE_STARTS = (b"\x80", b"\x78", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"ZF", b"ccopy_reg")
_HOW_TO_SAVE = (
    "In the Python that trained it, run skops.io.dump(model, 'model.skops') for scikit-learn, "
    "model.save_model('model.json') for XGBoost, or model.booster_.save_model('model.txt') for "
    "LightGBM, and use that file."
)


def read_bytes(source: File) -> bytes:
    if isinstance(source, str | Path):
        _require_modest(Path(source).stat().st_size, "The model file")
        return Path(source).read_bytes()
    data = source.read(MOST_BYTES + 1)
    _require_modest(len(data), "The model file")
    return data


def _require_modest(size: int, what: str) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{what} is over the limit of {MOST_BYTES // 10**6:,} MB.")


def open_zip(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    _require_modest(sum(entry.file_size for entry in archive.infolist()), "Unzipped, the file")
    return archive


def load_model(source: File) -> Any:
    """A model from a skops file, XGBoost's JSON or LightGBM's text. Pickles are refused."""
    data = read_bytes(source)
    if not data:
        raise InputError("The model file is empty.")
    if data.startswith(_PICKLE_STARTS):
        raise InputError(f"CFX opens no pickle, as a pickle can run any code. {_HOW_TO_SAVE}")
    start = data[:200].decode("utf-8-sig", errors="replace").lstrip()
    try:
        if start.startswith("PK"):
            return _load_skops(data)
        if re.match(r'\{\s*"', start):
            return _load_xgboost(data)
        if start.startswith("tree"):
            return _load_lightgbm(data)
    except InputError:
        raise
    except Exception as error:  # each library fails in its own ways on a damaged file
        raise InputError(f"The model file is damaged, or is no model. {_HOW_TO_SAVE}") from error
    raise InputError(f"This is no skops, XGBoost JSON or LightGBM text file. {_HOW_TO_SAVE}")


def dump_model(model: Any) -> bytes:
    """The form that `load_model` reads."""
    if library_of(model) is None:
        return _skops().dumps(model)
    if hasattr(model, "fit"):
        raise InputError("Give the model's Booster to save: get_booster() or booster_.")
    if library_of(model) == "xgboost":
        return bytes(model.save_raw("json"))
    return model.model_to_string().encode()


class _QuickZipFile(zipfile.ZipFile):
    def namelist(self) -> Any:
        return self.NameToInfo.keys()


@cache
def _skops() -> Any:
    """Slow to import, and seldom needed."""
    # It looks through a new list of the file's parts for each array that it saves, which for
    # 10,000 trees takes a minute.
    vars(import_module("skops.io._persist"))["ZipFile"] = _QuickZipFile
    return import_module("skops.io")


def _load_skops(data: bytes) -> Any:
    schema = open_zip(data).read("schema.json")
    require_few_trees(schema.count(b'"Tree"') + schema.count(b'"TreePredictor"'))
    del schema
    skops = _skops()
    try:
        model = skops.loads(data, trusted=list(trusted_types()))
    except skops.exceptions.UntrustedTypesFoundException:
        raise refusal(sorted({*skops.get_untrusted_types(data=data)} - trusted_types())) from None
    audit(model)
    return model


def _load_xgboost(data: bytes) -> Any:
    require_few_trees(data.count(b'"tree_param"'))
    saved = json.loads(data)
    read_xgboost(saved)
    if "scikit_learn" in saved["learner"]["attributes"]:  # saved by an estimator
        stop_at_best_round(saved)
    return _library("xgboost").Booster(
        {"nthread": 1}, model_file=bytearray(json.dumps(saved), "ascii")
    )


def _load_lightgbm(data: bytes) -> Any:
    require_few_trees(data.count(b"\nTree="))
    text = "\n".join(data.decode("utf-8-sig").splitlines()) + "\n"
    read_lightgbm(text)
    # LightGBM brings the process down if its byte counts are off, as after a change of line
    # endings, or if a training setting is damaged. Only the categories are of use here.
    trees, end, footer = re.sub(r"(?m)^tree_sizes=.*\n", "", text).partition("\nend of trees\n")
    declared = "".join(re.findall(r"\[categorical_feature: [\d,]+\]\n", footer))
    settings = declared and f"parameters:\n{declared}\nend of parameters\n"
    names = "".join(re.findall(r"pandas_categorical:.*\n", footer))
    return _library("lightgbm").Booster(model_str=f"{trees}{end}\n{settings}\n{names}")


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(f"This model needs {name}. Install it with: pip install {name}") from None
