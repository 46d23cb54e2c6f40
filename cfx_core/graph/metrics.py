"""The CF-GNNExplainer paper's four metrics, and its table."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cfx_core.errors import require_choice
from cfx_core.graph.explainer import GraphExplainer
from cfx_core.graph.io.data import background_class
from cfx_core.graph.methods import METHODS
from cfx_core.graph.result import GraphResult
from cfx_core.jobs import Progress, no_progress
from cfx_core.status import Status

Settings = Mapping[str, Mapping[str, Any]]  # for each method, options of `explain`

# The authors' code gives the distance term no gradient, which is the same as β = 0.
PAPER_SETTINGS: Mapping[str, Settings] = {
    "tree-cycles": {"cf-gnn": {"beta": 0, "momentum": 0}, "gnnexplainer": {"top_edges": 6}},
    "tree-grid": {"cf-gnn": {"beta": 0, "momentum": 0}, "gnnexplainer": {"top_edges": 8}},
    "ba-shapes": {"cf-gnn": {"beta": 0, "momentum": 0.9}, "gnnexplainer": {"top_edges": 6}},
}
_UNHURRIED = 600.0  # the paper's methods get all their steps


def measure(explainer: GraphExplainer, result: GraphResult) -> dict[str, Any]:
    """One node's part in the metrics, which are NaN where they do not apply."""
    node = explainer.nodes.position(result.node)
    size = sparsity = accuracy = np.nan
    if result.answers:
        size = result.after.size
        sparsity = 1 - size / max(len(explainer.subgraph(node).edits), size)
        ends = {explainer.nodes.position(end) for _, edge in result.after.changes for end in edge}
        background = background_class(explainer.graph)
        in_motif = explainer.logits[[node, *ends - {node}]].argmax(axis=1) != background
        if background is not None and in_motif[0]:
            accuracy = in_motif[1:].mean()
    return {
        "node": result.node,
        "method": result.method,
        "flipped": bool(result.answers),
        "size": size,
        "sparsity": sparsity,
        "accuracy": accuracy,
        "proven": result.status == Status.OPTIMAL,
        "seconds": result.seconds,
    }


def held_out_nodes(explainer: GraphExplainer) -> list[Hashable]:
    """The graph's test nodes, or all its nodes if it marks none."""
    mask = explainer.graph.get("test_mask", None)
    if mask is None or not mask.any():
        return list(explainer.nodes.all)
    return [explainer.nodes[position] for position in np.flatnonzero(mask).tolist()]


def run_methods(
    explainer: GraphExplainer,
    nodes: Sequence[Hashable],
    methods: Iterable[str] = METHODS,
    *,
    settings: Settings | None = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """`measure` each method on each node. The exact search keeps its default time limit."""
    methods = list(methods)
    for method in methods:
        require_choice("method", method, METHODS)
    runs = [(method, node) for method in methods for node in nodes]
    rows: list[dict[str, Any]] = []

    def report(share: float, doing: str) -> None:
        method, node = runs[len(rows)]
        progress(len(rows) / len(runs), f"{method}: node {node}")

    for method, node in runs:
        report(0.0, "")
        # Reporting can pause a job, which must not use up the exact search's short time.
        unhurried = {"time_limit": _UNHURRIED, "progress": report}
        options: dict[str, Any] = {} if METHODS[method].is_exact else unhurried
        options |= (settings or {}).get(method, {})
        rows.append(measure(explainer, explainer.explain(node, method=method, **options)))
    return pd.DataFrame(rows)


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """The paper's table from `run_methods`. Fidelity is the share of nodes left unflipped."""
    table = runs.groupby("method", sort=False).agg(
        nodes=("node", "size"),
        fidelity=("flipped", lambda flipped: 1 - flipped.mean()),
        size=("size", "mean"),
        sparsity=("sparsity", "mean"),
        accuracy=("accuracy", "mean"),
        proven=("proven", "mean"),
        median_seconds=("seconds", "median"),
    )
    return table.reset_index()
