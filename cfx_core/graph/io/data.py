"""Builds CFX's graphs, which are PyTorch Geometric `Data` objects, and reads their attributes.

Beside `x`, `edge_index` and `y` (-1 where unknown) they may hold `node_ids`, `class_names`,
`train_mask`, `val_mask`, `test_mask`, `motif` (each node's planted motif, or -1), `synthetic`,
`node_columns` (the node list behind `x`), `node_order` (whether its rows are still as CFX saved
them), and `notes` on whatever was left out of the user's files.
"""

from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data

from cfx_core.graph.neighbourhood import decode, encode

SPLITS = ("train", "val", "test")
UNUSED = "unused"  # in a node list, the split of a node that is in none
PLAIN_FEATURES = 10  # as in the CF-GNNExplainer paper
TAGS_NOTE = "The nodes have no features, so each was given a tag of its own as its features."


def make_graph(size: int, pairs: np.ndarray, x: np.ndarray | None = None, **extras: Any) -> Data:
    """Build an undirected graph without loops or repeated edges.

    Args:
        size: The number of nodes.
        pairs: The edges' ends, of shape (2, edges).
        x: The features. Without them, every node gets the same ones.
        extras: Further attributes. Those that are None are left out.

    Returns:
        The graph, with each edge in both directions.
    """
    edges = decode(np.unique(encode(pairs[:, pairs[0] != pairs[1]], size)), size)
    features = np.ones((size, PLAIN_FEATURES)) if x is None else x
    arrays = {"x": features.astype(np.float32), "edge_index": np.hstack([edges, edges[::-1]])}
    return Data.from_dict(
        {
            name: torch.tensor(value) if isinstance(value, np.ndarray) else value
            for name, value in (arrays | extras).items()
            if value is not None
        }
    )


def has_features(graph: Data) -> bool:
    """Return whether the features of `graph` tell any two nodes apart."""
    return bool((graph.x != graph.x[0]).any())


def has_plain_features(graph: Data) -> bool:
    """Return whether `graph` has the features that `make_graph` gives where there are none."""
    return graph.x.shape[1] == PLAIN_FEATURES and bool((graph.x == 1).all())


def background_class(graph: Data) -> int | None:
    """Find the class of the nodes that are in no motif.

    Args:
        graph: One with a `motif` attribute, or without features, in which case it is the first
            class.

    Returns:
        The class's position, or None for any other graph.
    """
    if "motif" in graph and graph.y is not None and (graph.motif < 0).any():
        return int(graph.y[graph.motif < 0].mode().values)
    return None if has_features(graph) else 0
