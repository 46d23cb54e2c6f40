"""The talk's graph experiment: every method on a graph's test nodes."""

from cfx_core.experiments.report import Report, versions
from cfx_core.experiments.sampling import SEED, sample
from cfx_core.graph.explainer import GraphExplainer
from cfx_core.graph.metrics import Settings, held_out_nodes, run_methods, summarise
from cfx_core.graph.training import accuracy
from cfx_core.jobs import Progress, no_progress

_EXACT: Settings = {"exact": {"time_limit": 2.0}}


def run_graph(
    explainer: GraphExplainer,
    *,
    settings: Settings | None = None,
    most_nodes: int | None = None,
    progress: Progress = no_progress,
) -> Report:
    """Run every graph method on the test nodes.

    Args:
        explainer: The graph and its model.
        settings: Method -> its settings, where they differ from the defaults.
        most_nodes: How many test nodes to sample. By default, all.
        progress: Called with the share done and a description.

    Returns:
        A report with the tables "nodes", a row for each method and node, and "methods", the paper's
        table.
    """
    tested = held_out_nodes(explainer)
    nodes, settings = sample(tested, most_nodes), {**_EXACT, **(settings or {})}
    runs = run_methods(explainer, nodes, settings=settings, progress=progress)
    graph = explainer.graph
    quality = accuracy(explainer.logits, graph)
    return Report(
        {
            "synthetic data": bool(graph.get("synthetic", False)),
            "nodes": graph.num_nodes,
            "edges": graph.num_edges // 2,
            "test accuracy": quality and round(quality[0], 4),
            "test nodes": len(tested),
            "explained": len(nodes),
            "seed": SEED,
            "methods": settings,
            "versions": versions("torch", "torch-geometric"),
        },
        # Timings are dropped, so that a second run writes identical files.
        {
            "methods": summarise(runs).drop(columns="median_seconds"),
            "nodes": runs.drop(columns="seconds"),
        },
    )
