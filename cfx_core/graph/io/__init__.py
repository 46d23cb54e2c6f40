"""Reads and writes graphs and their saved models."""

from cfx_core import guards
from cfx_core.graph.io.data import background_class, has_features
from cfx_core.graph.io.files import folder_files, load_graph, load_saved_gcn
from cfx_core.graph.io.from_tables import GraphTables, build_graph
from cfx_core.graph.io.matching import match_graph
from cfx_core.graph.io.uploads import WHOLE_GRAPH_TYPES, is_whole_graph, read_uploads
from cfx_core.graph.io.weights import load_gcn

MOST_NODES, MOST_CLASSES = guards.NODES.most, guards.NODE_CLASSES.most

__all__ = [
    "MOST_CLASSES",
    "MOST_NODES",
    "WHOLE_GRAPH_TYPES",
    "GraphTables",
    "background_class",
    "build_graph",
    "folder_files",
    "has_features",
    "is_whole_graph",
    "load_gcn",
    "load_graph",
    "load_saved_gcn",
    "match_graph",
    "read_uploads",
]
