"""CFX: the smallest change that flips a model's prediction.

Public names load on first use, so that tables never wait for torch and `cfx --help` is instant.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "errors",
    "Status": "status",
    "read_table": "tables",
    "Rules": "tabular.rules",
    "Schema": "tabular.schema",
    "TabularExplainer": "tabular.explainer",
    "effort_curve": "tabular.advice",
    "evaluate": "tabular.advice",
    "explain_batch": "tabular.batch",
    "html_report": "tabular.report",
    "load_bundle": "tabular.saving",
    "load_model": "tabular.models.files",
    "rules_to_relax": "tabular.advice",
    "save_bundle": "tabular.saving",
    "suggest_schema": "tabular.schema",
    "train": "tabular.training",
    "workbook": "tabular.report",
    "working_values": "tabular.advice",
    "ad_features": "ads.features",
    "GraphExplainer": "graph.explainer",
    "load_gcn": "graph.gcn",
    "load_graph": "graph.files",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
