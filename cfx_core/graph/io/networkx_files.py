"""Reads GraphML, GEXF and GML files, through NetworkX, as an edge list and a node list."""

import io
import re
from collections.abc import Iterable
from os import PathLike
from typing import IO, Any
from xml.etree.ElementTree import fromstring

import networkx as nx
import numpy as np
import pandas as pd

from cfx_core import guards
from cfx_core.errors import InputError, listing
from cfx_core.graph.io.from_tables import GraphTables
from cfx_core.tables.columns import Kind
from cfx_core.tables.reader import decoded, read_cells

FORMATS = {"graphml": "GraphML", "gexf": "GEXF", "gml": "GML"}  # by the file's ending


def read_graph_file(file: str | PathLike | IO[bytes], ending: str) -> GraphTables:
    """Read a file that holds both nodes and edges.

    Args:
        file: A path or an open binary file.
        ending: One of `FORMATS`.

    Returns:
        The edges and the nodes, with their attributes as columns.
    """
    title = FORMATS[ending]
    content = guards.read_bytes(file, guards.GRAPH_FILE, kind=title)
    try:
        graph = _parse_gml(content) if ending == "gml" else _parse_xml(content, ending)
    except Exception as error:  # NetworkX trusts what it reads, and so fails in many ways
        raise InputError(f"The file is not {title} that can be read: {error}") from error
    if not graph:
        raise InputError(f"The {title} file has no nodes.")
    return _as_tables(graph)


def _parse_xml(content: bytes, ending: str) -> nx.Graph:
    graph = (nx.read_gexf if ending == "gexf" else nx.read_graphml)(io.BytesIO(content))
    listed = {node.get("id") for node in fromstring(content).iterfind(".//{*}node")}
    if unmatched := [node for node in graph if node not in listed]:
        raise InputError(f"An edge leads to {listing(unmatched, 5)}, which is not among the nodes.")
    return graph


def _parse_gml(content: bytes) -> nx.Graph:
    """The nodes go by their labels if each has its own, and else by their numbers."""
    # Published files often list an edge twice, which NetworkX allows only in a multigraph.
    text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", decoded(content), count=1)
    graph = nx.parse_gml(text.splitlines(), label=None)
    labels = {node: str(label) for node, label in graph.nodes(data="label", default="")}
    if len(set(labels.values()) - {""}) < len(graph):
        return nx.relabel_nodes(graph, str)
    for attributes in graph.nodes.values():
        del attributes["label"]
    return nx.relabel_nodes(graph, labels)


def _as_tables(graph: nx.Graph) -> GraphTables:
    defaults = graph.graph.get("node_default", {})
    nodes = _table(
        {"id": node} | defaults | row | {"id": node} for node, row in graph.nodes.items()
    )
    ends = (({"source": u, "target": v}, row) for u, v, row in graph.edges(data=True))
    edges = _table(pair | row | pair for pair, row in ends)
    if edges.empty:
        edges = pd.DataFrame(columns=["source", "target"], dtype="str")
    # GEXF's "viz" and GML's "graphics" hold a node's colour, place and size.
    nested = [name for name in nodes if nodes[name].dtype == object and _is_nested(nodes[name])]
    notes = [f"Drawing settings and lists are not features: {listing(nested)}."] if nested else []
    return GraphTables(
        edges.drop(columns="id", errors="ignore"), _as_if_typed(nodes.drop(columns=nested)), notes
    )


def _table(rows: Iterable[dict]) -> pd.DataFrame:
    return pd.DataFrame(list(rows)).replace("", np.nan)


def _is_nested(values: Iterable[Any]) -> bool:
    return any(isinstance(value, dict | list | tuple) for value in values)


def _as_if_typed(nodes: pd.DataFrame) -> pd.DataFrame:
    """Text attributes are read as a node list's cells are: "12" is a number, "RED" is "Red"."""
    attributes = nodes.iloc[:, 1:]
    mixed = [name for name in attributes if "mixed" in pd.api.types.infer_dtype(attributes[name])]
    texts = attributes.astype(dict.fromkeys(mixed, "str")).select_dtypes("str")
    cells = texts.fillna("").set_axis(nodes.index + 1)
    return pd.DataFrame(dict(nodes.items()) | read_cells(cells, lambda _: Kind.UNKNOWN, ","))
