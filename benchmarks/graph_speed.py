"""The exact search on the CF-GNNExplainer authors' graphs, on Cora, and with other models."""

from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import torch
from torch_geometric.nn import models

import cfx_core as cfx
from benchmarks.printing import milliseconds, print_table
from cfx_core.graph.metrics import held_out_nodes, run_methods
from cfx_core.graph.training import accuracy, train_gcn

PAPER_GRAPHS = ("tree_cycles", "tree_grid", "ba_shapes")
ADDING = {"exact": {"allow_additions": True}}


def pass_seconds(model, graph) -> float:
    """The median time of one forward pass over the whole graph."""
    seconds = []
    with torch.no_grad():
        for _ in range(31):
            start = perf_counter()
            model(graph.x, graph.edge_index)
            seconds.append(perf_counter() - start)
    return float(np.median(seconds))


def figures(runs: pd.DataFrame) -> dict[str, object]:
    return {
        "Flipped": f"{runs.flipped.sum()} of {len(runs)}",
        "Mean size": f"{runs['size'].mean():.3f}",
        "Proven": runs.proven.sum(),
        "Proven impossible": runs.impossible.sum(),
        "Median ms": milliseconds(runs.seconds.median()),
        "Slowest ms": milliseconds(runs.seconds.max()),
    }


def paper_graphs(folder: Path) -> None:
    removing, adding = [], []
    for name in PAPER_GRAPHS:
        model, graph = cfx.load_gcn(folder / name / "weights.npz"), cfx.load_graph(folder / name)
        explainer, nodes = cfx.GraphExplainer(model, graph), np.flatnonzero(graph.test_mask)
        runs = run_methods(explainer, nodes, ["exact"])
        passes = runs.seconds.median() / pass_seconds(model, graph)
        search = np.median([explainer.explain(node).search_seconds for node in nodes])
        known = pd.read_csv(folder / name / "smallest_known.csv")["size"]
        removing.append(
            {"Graph": name, **figures(runs)}
            | {"Median in passes": f"{passes:.1f}", "Median search ms": f"{search * 1000:.2f}"}
            | {"Edges over the smallest known": dict(Counter((runs["size"] - known).astype(int)))}
        )
        predicted = explainer.logits.argmax(axis=1)
        in_motifs = [node for node in nodes if predicted[node] == graph.y[node] > 0]
        runs = run_methods(explainer, in_motifs, ["exact"], settings=ADDING)
        adding.append({"Graph": name, **figures(runs)})
    print_table(removing)
    print_table(adding)


def cora(folder: Path) -> None:
    start = perf_counter()
    model, graph = train_gcn(cfx.load_graph(folder / "cora"))
    explainer = cfx.GraphExplainer(model, graph)
    share, _ = accuracy(explainer.logits, graph)
    print(f"Cora: read and trained in {perf_counter() - start:.1f} s, test accuracy {share:.3f}\n")
    tested = held_out_nodes(explainer)
    drawn = np.random.default_rng(0).choice(tested, 100, replace=False)
    cases = [
        ("first 100, with additions", tested[:100], ADDING),
        ("100 at random, with additions", drawn, ADDING),
        ("100 at random, removals only", drawn, None),
    ]
    print_table(
        [
            {"Test nodes": name, **figures(run_methods(explainer, nodes, ["exact"], settings=how))}
            for name, nodes, how in cases
        ]
    )


def other_models(folder: Path) -> None:
    """PyTorch Geometric's own two-layer models, trained briefly on Cora."""
    graph, rows = cfx.load_graph(folder / "cora"), []
    nodes = np.random.default_rng(0).choice(np.flatnonzero(graph.test_mask), 20, replace=False)
    for family in (models.GCN, models.GraphSAGE, models.GAT, models.GIN):
        torch.manual_seed(0)
        model = family(graph.num_features, 16, 2, len(graph.class_names))
        optimiser = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)
        for _ in range(60):
            optimiser.zero_grad()
            logits = model(graph.x, graph.edge_index)[graph.train_mask]
            torch.nn.functional.cross_entropy(logits, graph.y[graph.train_mask]).backward()
            optimiser.step()
        explainer = cfx.GraphExplainer(model, graph)
        for changes, settings in (("removals", None), ("with additions", ADDING)):
            runs = run_methods(explainer, nodes, ["exact"], settings=settings)
            rows.append({"Model": family.__name__, "Changes": changes, **figures(runs)})
    print_table(rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (paper_graphs, cora, other_models)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"holds {', '.join(PAPER_GRAPHS)} and cora")
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    torch.set_num_threads(1)
    for part in [parts[options.only]] if options.only else parts.values():
        part(options.folder)
