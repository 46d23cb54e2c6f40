"""CFX: the smallest change that flips a model's prediction.

Public names load on first use, so that tables never wait for torch and `cfx --help` is instant.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "errors",
    "Status": "status",
    "read_table": "tables",
    "Rules": "tabular",
    "Schema": "tabular",
    "TabularExplainer": "tabular",
    "compare_groups": "tabular",
    "deciding_traits": "tabular",
    "effort_curve": "tabular",
    "evaluate": "tabular",
    "explain_batch": "tabular",
    "features_in_use": "tabular",
    "html_report": "tabular.reporting.report",
    "load_bundle": "tabular",
    "load_model": "tabular",
    "printable_page": "tabular.reporting.report",
    "rules_to_relax": "tabular",
    "save_bundle": "tabular",
    "suggest_rules": "tabular",
    "suggest_schema": "tabular",
    "train": "tabular",
    "workbook": "tabular.reporting.report",
    "working_values": "tabular",
    "ad_features": "ads.features",
    "GraphExplainer": "graph.explainer",
    "load_gcn": "graph.io",
    "load_graph": "graph.io",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
