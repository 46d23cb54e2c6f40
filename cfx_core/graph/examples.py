"""The graphs that ship with CFX, each with a trained GCN."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
from torch_geometric.data import Data

from cfx_core.errors import require_choice
from cfx_core.graph.explainer import GraphExplainer
from cfx_core.graph.generators import RECIPES, generate
from cfx_core.graph.io.data import make_graph
from cfx_core.graph.io.files import WEIGHTS, load_graph
from cfx_core.graph.io.weights import load_gcn
from cfx_core.graph.layout import lay_out
from cfx_core.graph.training import Trained
from cfx_core.locations import ASSETS

_OPENING_TRIES, _SMALL_ANSWER = 8, 3


@dataclass(frozen=True)
class Example:
    """How the page presents a shipped graph."""

    title: str
    node: int  # to open on
    about: str


EXAMPLES = {
    "tree-cycles": Example(
        "Tree-Cycles",
        529,
        "Rings of six nodes hang from a tree. The model sees only the edges, and tells the nodes "
        "of a ring from those of the tree.",
    ),
    "tree-grid": Example(
        "Tree-Grid",
        550,
        "Grids of three by three nodes hang from a tree. The model sees only the edges, and tells "
        "the nodes of a grid from those of the tree.",
    ),
    "ba-shapes": Example(
        "BA-Shapes",
        303,
        "Houses of five nodes hang from a network with hubs. The model sees only the edges, and "
        "tells each node's place in a house.",
    ),
    "karate": Example(
        "Karate club",
        19,
        "Friendships in a club that split in two (Zachary, 1977, as shipped with NetworkX). The "
        "model tells which side each member joined: the instructor Mr. Hi's, or the officers'.",
    ),
}


def load_example(name: str) -> Trained:
    """Read a graph that ships with CFX.

    Args:
        name: One of `EXAMPLES`.

    Returns:
        The trained model and its graph.
    """
    require_choice("example", name, EXAMPLES)
    folder = ASSETS / "graphs" / name
    graph = load_graph(folder)
    graph.synthetic = name in RECIPES
    return Trained(load_gcn(folder / WEIGHTS), graph)


def fresh_example(
    name: str, *, base_nodes: int | None = None, motifs: int | None = None, seed: int = 0
) -> Data:
    """Make an example's graph anew, without a split or a model.

    Args:
        name: One of `EXAMPLES`.
        base_nodes: As for `generate`. The karate club ignores this and the other options.
        motifs: As for `generate`.
        seed: As for `generate`.

    Returns:
        The graph.
    """
    if name != "karate":
        return generate(name, base_nodes=base_nodes, motifs=motifs, seed=seed)
    club = nx.karate_club_graph()
    classes, y = np.unique([side for _, side in club.nodes(data="club")], return_inverse=True)
    return make_graph(len(club), np.array(club.edges).T, y=y, class_names=classes.tolist())


def telling_node(explainer: GraphExplainer) -> int:
    """Choose a node for a page to open on: rightly predicted, and with a small answer.

    Args:
        explainer: The model and its graph.

    Returns:
        The node's position.
    """
    graph, logits = explainer.graph, explainer.logits
    suits = np.diff(explainer.adjacency.starts) >= 2
    if graph.y is not None:
        suits &= logits.argmax(axis=1) == graph.y.numpy()
    if "motif" in graph:
        return int(np.argmax(suits & (graph.motif.numpy() >= 0)))
    margin = np.diff(np.sort(logits, axis=1)[:, -2:], axis=1).ravel()
    # A small margin, but not the smallest, unless only that gives a small answer.
    ranks = np.unique(np.linspace(0, suits.sum() // 10, _OPENING_TRIES, dtype=int))[::-1]
    sizes = {}
    for node in np.lexsort((margin, ~suits))[ranks].tolist():
        sizes[node] = explainer.explain(explainer.nodes[node], time_limit=0.2).after.size or np.inf
        if sizes[node] <= _SMALL_ANSWER:
            break
    return min(sizes, key=sizes.__getitem__)


def warm_up() -> None:
    """Compile every kernel, which numba then keeps on disk."""
    GraphExplainer(*load_example("karate"))
    lay_out(5, np.array(np.triu_indices(5, 1)))
