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
_AMPLE_SECONDS = 600.0  # the paper's methods get all their steps


def measure(explainer: GraphExplainer, result: GraphResult) -> dict[str, Any]:
    """Measure one result as the paper does.

    Args:
        explainer: The one that gave the result.
        result: For one node and method.

    Returns:
        A row with the node, method, flipped, size, sparsity, accuracy, proven, impossible, seconds
        and timed_out. A metric that does not apply is NaN.
    """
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
        "impossible": result.status == Status.IMPOSSIBLE,
        "seconds": result.seconds,
        "timed_out": result.timed_out,
    }


def held_out_nodes(explainer: GraphExplainer) -> list[Hashable]:
    """Return the ids of the test nodes of the `explainer`'s graph, or of all if it marks none."""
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
    """Explain each node with each method.

    Args:
        explainer: The model and its graph.
        nodes: Their ids.
        methods: Their names. The exact search keeps its default time limit, and the others get time
            for all their steps.
        settings: For each method, options of `GraphExplainer.explain`.
        progress: Is told the share of the runs that are done.

    Returns:
        A row from `measure` for each method and node.
    """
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
        ample_time = {"time_limit": _AMPLE_SECONDS, "progress": report}
        options: dict[str, Any] = {} if METHODS[method].is_exact else ample_time
        options |= (settings or {}).get(method, {})
        rows.append(measure(explainer, explainer.explain(node, method=method, **options)))
    return pd.DataFrame(rows)


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Make the paper's table.

    Args:
        runs: From `run_methods`.

    Returns:
        A row of means for each method. Fidelity is the share of nodes whose class did not change.
    """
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
