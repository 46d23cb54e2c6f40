"""The lessons on graphs: rings of hops, the talk's three matrices, and a mask as it is learnt."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TypeVar

import networkx as nx
import numpy as np
import pandas as pd

from cfx_core.graph.explainer import GraphExplainer
from cfx_core.graph.methods import CF_GNN, METHODS
from cfx_core.graph.result import Edge, GraphResult, Steps
from cfx_core.jobs import Progress, no_progress

T = TypeVar("T")

ITERATIONS = 100
BETAS = [0.0, 0.05, 0.1, 0.25, 0.5, 1.0, 2.0]
_AMPLE_SECONDS = 60  # these answers are cached for everyone, so none may be cut short


@dataclass(frozen=True)
class Rings:
    """The nodes that a model's layers reach from one node, nearest first, and their edges."""

    hops: dict[int, int]
    edges: list[tuple[int, int]]

    def matrices(self, hops: int, cut: list[Edge]) -> dict[str, pd.DataFrame]:
        """A, P and P ⊙ A over the nodes within `hops`."""
        nodes = [node for node, away in self.hops.items() if away <= hops]

        def matrix(edges: list) -> pd.DataFrame:
            return nx.to_pandas_adjacency(nx.Graph(edges), dtype=int).reindex(
                index=nodes, columns=nodes, fill_value=0
            )

        joined, kept = matrix(self.edges), 1 - matrix(cut)
        return {"A": joined, "P": kept, "P ⊙ A": kept * joined}

    def places(self) -> dict[int, tuple[float, float]]:
        """Each node's place: its radius is its hops, and nodes of one branch share a sector."""
        centre = next(iter(self.hops))
        tree = nx.bfs_tree(nx.Graph(self.edges), centre)
        tips = [node for node in nx.dfs_preorder_nodes(tree, centre) if not tree.out_degree(node)]
        places = {}
        for node, away in self.hops.items():
            below = nx.descendants(tree, node) | {node}
            turn = np.mean([at for at, tip in enumerate(tips) if tip in below]) / len(tips)
            places[node] = away * np.cos(2 * np.pi * turn), away * np.sin(2 * np.pi * turn)
        return places


def rings(explainer: GraphExplainer, node: int) -> Rings:
    """The nodes and edges within the model's reach of `node`."""
    part = explainer.subgraph(node)
    is_reached = part.ring <= explainer.hops
    ends = np.sort(part.nodes[part.edges[:, is_reached[part.edges].all(axis=0)]], axis=0)
    hops = zip(part.nodes[is_reached].tolist(), part.ring[is_reached].tolist(), strict=True)
    return Rings(dict(hops), sorted(zip(*ends.tolist(), strict=True)))


@lru_cache(32)
def learn_mask(explainer: GraphExplainer, node: int, beta: float) -> GraphResult:
    """CF-GNNExplainer with every step kept."""
    return explainer.explain(
        node, method=CF_GNN.name, beta=beta, steps=ITERATIONS, trace=True, time_limit=_AMPLE_SECONDS
    )


def smallest_flip(steps: Steps, until: int) -> tuple[int, int] | None:
    """The fewest cuts that flipped the node up to iteration `until`, and when they first did."""
    cuts = (steps.mask < 0.5).sum(axis=1)
    flips = np.flatnonzero(steps.flipped[: until + 1]).tolist()
    return min(((int(cuts[at]), at) for at in flips), default=None)


def every_beta(
    explainer: GraphExplainer, node: int, progress: Progress = no_progress
) -> dict[float, GraphResult]:
    """CF-GNNExplainer's run on `node` for each of `BETAS`."""
    return _for_each(BETAS, partial(learn_mask, explainer, node), progress, "Learning the masks")


def every_method(
    explainer: GraphExplainer, node: int, progress: Progress = no_progress
) -> dict[str, GraphResult]:
    """Each method's result on `node`, by the method's name."""
    return _for_each(METHODS, partial(explain, explainer, node), progress, "Asking every method")


def _for_each(
    settings: Collection[T], solve: Callable[[T], GraphResult], progress: Progress, doing: str
) -> dict[T, GraphResult]:
    results = {}
    for done, setting in enumerate(settings):
        progress(done / len(settings), doing)
        results[setting] = solve(setting)
    return results


@lru_cache(32)
def explain(explainer: GraphExplainer, node: int, method: str) -> GraphResult:
    """One method's result on `node`, cached for all visitors."""
    return explainer.explain(node, method=method, time_limit=_AMPLE_SECONDS)
