"""Synthetic graphs with planted motifs, after Ying et al., "GNNExplainer", NeurIPS 2019."""

from collections.abc import Callable
from dataclasses import dataclass

import networkx as nx
import numpy as np
from torch_geometric.data import Data

from cfx_core import guards
from cfx_core.errors import InputError, require_choice
from cfx_core.graph.io.data import make_graph
from cfx_core.graph.neighbourhood import decode, encode

FEWEST_BASE_NODES = 7


def _binary_tree(size: int, seed: int) -> nx.Graph:
    return nx.full_rary_tree(2, size)


def _scale_free(size: int, seed: int) -> nx.Graph:
    return nx.barabasi_albert_graph(size, 5, seed)


@dataclass(frozen=True)
class Recipe:
    """How to make one kind of synthetic graph."""

    base: Callable[[int, int], nx.Graph]
    base_class: str
    motif: nx.Graph  # its node 0 is tied to the base
    motif_classes: tuple[str, ...]
    base_nodes: int  # this and the rest give the sizes in the CF-GNNExplainer paper
    motifs: int
    noise: float  # random extra edges, as a share of the others


_GRID = nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 3))
_HOUSE = nx.Graph([(0, 1), (1, 2), (2, 3), (3, 0), (0, 4), (1, 4)])
_FLOORS = ("House middle", "House middle", "House bottom", "House bottom", "House roof")
RECIPES = {
    "tree-cycles": Recipe(_binary_tree, "Tree", nx.cycle_graph(6), ("Cycle",) * 6, 511, 60, 0.043),
    "tree-grid": Recipe(_binary_tree, "Tree", _GRID, ("Grid",) * 9, 511, 80, 0.1),
    "ba-shapes": Recipe(_scale_free, "Base", _HOUSE, _FLOORS, 300, 80, 0.01),
}


def generate(
    kind: str, *, base_nodes: int | None = None, motifs: int | None = None, seed: int = 0
) -> Data:
    """A base graph with motifs tied to it by one edge each, and some random edges.

    A node's class is its place in a motif, or the base. The default sizes are the paper's.

    Args:
        kind: One of `RECIPES`.
        base_nodes: The size of the base graph.
        motifs: How many motifs to plant.
        seed: Fixes every random choice.

    Returns:
        The graph, with `y`, `class_names` and `motif`.
    """
    require_choice("kind of graph", kind, RECIPES)
    recipe = RECIPES[kind]
    base_nodes = recipe.base_nodes if base_nodes is None else base_nodes
    motifs = recipe.motifs if motifs is None else motifs
    if base_nodes < FEWEST_BASE_NODES or motifs < 1 or seed < 0:
        raise InputError(
            f"A graph needs at least {FEWEST_BASE_NODES} base nodes, one motif and a seed from 0."
        )
    size = base_nodes + motifs * len(recipe.motif)
    guards.NODES.check(size)

    generator = np.random.default_rng(seed)
    firsts = np.arange(base_nodes, size, len(recipe.motif))
    anchors = generator.choice(base_nodes, motifs, replace=motifs > base_nodes)
    planted = (firsts[:, None, None] + np.array(recipe.motif.edges)).reshape(-1, 2)
    pairs = np.hstack(
        [np.array(recipe.base(base_nodes, seed).edges).T, planted.T, [anchors, firsts]]
    )
    pairs = np.hstack([pairs, _noise(pairs, round(recipe.noise * pairs.shape[1]), size, generator)])

    labels = [recipe.base_class] * base_nodes + list(recipe.motif_classes) * motifs
    classes, y = np.unique(labels, return_inverse=True)
    motif = np.maximum((np.arange(size) - base_nodes) // len(recipe.motif), -1)
    return make_graph(size, pairs, y=y, class_names=classes.tolist(), motif=motif, synthetic=True)


def _noise(pairs: np.ndarray, count: int, size: int, generator: np.random.Generator) -> np.ndarray:
    """Up to `count` random edges that are not among `pairs`."""
    drawn = generator.integers(size, size=(2, 2 * count + 10))
    codes = encode(drawn[:, drawn[0] != drawn[1]], size)
    return decode(generator.permutation(np.setdiff1d(codes, encode(pairs, size)))[:count], size)
