"""Reads a graph and its model from files that were uploaded one by one."""

from typing import IO, NamedTuple

from cfx_core.errors import InputError
from cfx_core.graph.io.files import (
    FEATURES,
    WEIGHTS,
    ending_of,
    read_features,
    read_folder,
    read_tables,
    unzip,
)
from cfx_core.graph.io.from_tables import FeatureMatrix, GraphTables
from cfx_core.graph.io.networkx_files import FORMATS, read_graph_file
from cfx_core.graph.io.weights import load_gcn
from cfx_core.graph.models.gcn import GCN

WHOLE_GRAPH_TYPES = [*FORMATS, "zip"]  # endings of files that hold their own nodes


class GraphUploads(NamedTuple):
    """What the files hold. `build_graph` makes a graph of the tables and the features."""

    tables: GraphTables
    features: FeatureMatrix | None
    model: GCN | None


def is_whole_graph(name: str) -> bool:
    """Return whether the file called `name` holds its own nodes, and so needs no node list."""
    return ending_of(name) in WHOLE_GRAPH_TYPES


def read_uploads(
    edges: IO[bytes],
    nodes: IO[bytes] | None = None,
    weights: IO[bytes] | None = None,
    features: IO[bytes] | None = None,
) -> GraphUploads:
    """Read open files, each of which has a `name`.

    Args:
        edges: An edge list, or a whole graph.
        nodes: A node list.
        weights: A weights.npz. It replaces the one in a zipped folder.
        features: A features.npz. It replaces the one in a zipped folder.

    Returns:
        The files' contents.
    """
    if nodes and is_whole_graph(edges.name):
        raise InputError(f"{edges.name} holds its own nodes. Remove the node list.")
    ending = ending_of(edges.name)
    if ending == "zip":
        files = unzip(edges)
        tables = read_folder(files)
        weights, features = weights or files.get(WEIGHTS), features or files.get(FEATURES)
    elif ending in FORMATS:
        tables = read_graph_file(edges, ending)
    else:
        tables = read_tables(edges, nodes)
    return GraphUploads(
        tables,
        features=read_features(features) if features else None,
        model=load_gcn(weights) if weights else None,
    )
