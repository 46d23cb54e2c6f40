"""Loads model files without running anything in them, and without trusting their indices."""

import io
import json
import re
import warnings
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import joblib
import sklearn

from cfx_core import guards
from cfx_core.errors import InputError
from cfx_core.tabular.models.audit import audit, refusal, trusted_types, try_each_part
from cfx_core.tabular.models.libraries.boosters import library_of
from cfx_core.tabular.models.libraries.catboost_file import CatBoostFile
from cfx_core.tabular.models.libraries.catboost_models import is_catboost, json_form
from cfx_core.tabular.models.libraries.lightgbm_trees import read_lightgbm
from cfx_core.tabular.models.libraries.xgboost_trees import read_xgboost, stop_at_best_round
from cfx_core.tabular.models.trees import require_few_trees
from cfx_core.tabular.portable.models import portable_form, rebuild
from cfx_core.tabular.portable.skops_state import read_attributes

_PICKLE_STARTS = (b"\x80", b"\x78", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"ZF", b"ccopy_reg")
_SKLEARN_VERSION = re.compile(rb'"_sklearn_version": *{[^{}]*?"content": *"\\"([\w.]{1,20})')
_HOW_TO_SAVE = (
    "In the Python that trained it, run skops.io.dump(model, 'model.skops') for scikit-learn, "
    "model.save_model('model.json') for XGBoost, model.save_model('model.json', format='json') "
    "for CatBoost, or model.booster_.save_model('model.txt') for LightGBM, and use that file."
)


def load_model(source: guards.File) -> Any:
    """A model from skops, XGBoost's or CatBoost's JSON, or LightGBM's text. Never a pickle."""
    data = guards.read_bytes(source, guards.MODEL_FILE)
    if not data:
        raise InputError("The model file is empty.")
    if data.startswith(_PICKLE_STARTS):
        raise InputError(f"CFX opens no pickle, as a pickle can run any code. {_HOW_TO_SAVE}")
    start = data[:200].decode("utf-8-sig", errors="replace").lstrip()
    with guards.refuse_if_damaged(f"The model file is damaged, or is no model. {_HOW_TO_SAVE}"):
        if start.startswith("PK"):
            return _load_skops(data)
        if re.match(r'\{\s*"', start):
            return _load_catboost(data) if b'"features_info"' in data else _load_xgboost(data)
        if start.startswith("tree"):
            return _load_lightgbm(data)
    raise InputError(f"This is no skops, JSON or LightGBM text file. {_HOW_TO_SAVE}")


def dump_model(model: Any) -> bytes:
    """The form that `load_model` reads."""
    if is_catboost(model):
        return json.dumps(json_form(model)).encode()
    if library_of(model) is None:
        return import_module("skops.io").dumps(model)
    if hasattr(model, "fit"):
        raise InputError("Give the model's Booster to save: get_booster() or booster_.")
    if library_of(model) == "xgboost":
        return bytes(model.save_raw("json"))
    return model.model_to_string().encode()


@dataclass(frozen=True)
class ModelFile:
    """The file that a model came from, kept because skops is slow to write many trees again.

    Attributes:
        content: The file's bytes.
        checksum: Of the model as it was read, to tell if it has since been replaced or refitted.
    """

    content: bytes
    checksum: str

    @classmethod
    def of(cls, model: Any, content: bytes | None) -> Self | None:
        """Keep the `content` that `model` was read from. None for a booster: those save quickly."""
        is_booster = library_of(model) or is_catboost(model)
        return cls(content, joblib.hash(model)) if content and not is_booster else None

    def holds(self, model: Any) -> bool:
        """Whether `model` is still the one in this file."""
        return joblib.hash(model) == self.checksum


def _load_skops(data: bytes) -> Any:
    schema = guards.open_zip(io.BytesIO(data), guards.UNZIPPED_MODEL).read("schema.json")
    require_few_trees(schema.count(b'"Tree"') + schema.count(b'"TreePredictor"'))
    found = _SKLEARN_VERSION.search(schema)
    del schema
    saved_by = found[1].decode() if found else sklearn.__version__
    if saved_by.split(".")[:2] == sklearn.__version__.split(".")[:2]:
        return _build_skops(data)
    return _load_other_version(data, saved_by)


def _load_other_version(data: bytes, saved_by: str) -> Any:
    """The model as it is if it works so, or else rebuilt from its arrays if it is a common one."""
    reason = ""
    try:
        with warnings.catch_warnings(action="ignore"):
            model = _build_skops(data)
            try_each_part(model)
        return model
    except InputError as error:
        reason = f" {error}"
    except Exception:  # what a change of scikit-learn's insides breaks cannot be foreseen
        pass
    versions = (
        f"This model was saved by scikit-learn {saved_by}, and does not open in the "
        f"{sklearn.__version__} that CFX has here. Train it again with {sklearn.__version__}, or "
        "use cfx.TabularExplainer in the Python that trained it."
    )
    with guards.refuse_if_damaged(versions + reason):
        return rebuild(portable_form(read_attributes(data)))


def _build_skops(data: bytes) -> Any:
    skops = import_module("skops.io")  # slow to import, and seldom needed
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


def _load_catboost(data: bytes) -> Any:
    require_few_trees(data.count(b'"leaf_values"'))
    _library("catboost")
    return CatBoostFile(json.loads(data))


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
