"""The search's time and memory as a synthetic graph grows around the same neighbourhoods."""

import tracemalloc
from time import perf_counter

import numpy as np
import torch

import cfx_core as cfx
from benchmarks.printing import milliseconds, print_table
from cfx_core.graph.examples import load_example
from cfx_core.graph.generators import RECIPES, generate


def search_peak_bytes(explainer, node, **options) -> int:
    """The most memory, numba's included, that was in use while the search last reported."""
    peaks = [0]
    tracemalloc.start()
    explainer.explain(
        node, progress=lambda *_: peaks.append(tracemalloc.get_traced_memory()[1]), **options
    )
    tracemalloc.stop()
    return peaks[-1]


def row(kind: str, size: int) -> dict[str, object]:
    """The shipped model sees only shapes, so it works on a graph of any size."""
    motifs = size // 2 // len(RECIPES[kind].motif)
    graph = generate(kind, base_nodes=size - motifs * len(RECIPES[kind].motif), motifs=motifs)
    start = perf_counter()
    explainer = cfx.GraphExplainer(load_example(kind).model, graph)
    setting_up = perf_counter() - start
    nodes = np.random.default_rng(0).choice(np.flatnonzero(graph.motif >= 0), 21)
    results = [explainer.explain(node) for node in nodes]
    adding = [explainer.explain(node, allow_additions=True) for node in nodes]
    degrees = graph.edge_index[0].bincount()
    hub = explainer.explain(degrees.argmax())
    return {
        "Graph": kind,
        "Nodes": f"{size:,}",
        "Set-up ms": milliseconds(setting_up),
        "Search ms": milliseconds(np.median([result.search_seconds for result in results])),
        "With additions": milliseconds(np.median([result.search_seconds for result in adding])),
        "Search MB": f"{np.median([search_peak_bytes(explainer, n) for n in nodes[:5]]) / 1e6:.2f}",
        "Check ms": milliseconds(np.median([r.seconds - r.search_seconds for r in results])),
        "Largest hub": f"{degrees.max()} edges: {hub.status}, {hub.after.size} removed, "
        f"{milliseconds(hub.seconds)} ms",
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    sizes = (1000, 10_000, 100_000)
    print_table([row(kind, size) for kind in ("tree-cycles", "ba-shapes") for size in sizes])
