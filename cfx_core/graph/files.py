"""Graphs on disk: a folder of tables, one workbook, or one GraphML file."""

import io
from collections.abc import Hashable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import fromstring

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from torch_geometric.data import Data

from cfx_core.errors import InputError, listing
from cfx_core.export import to_csv_file
from cfx_core.graph import limits
from cfx_core.graph.columns import END_COLUMNS, ID_COLUMNS, GraphTables, build_graph, find_column
from cfx_core.graph.data import PLAIN_FEATURES, SPLITS, UNUSED
from cfx_core.graph.gcn import GCN, save_gcn
from cfx_core.tables import read_table
from cfx_core.tables.columns import Kind
from cfx_core.tables.reader import TABLE_TYPES, WORKBOOK_TYPES, read_cells

File = str | PathLike | IO[bytes]
WEIGHTS = "weights.npz"
_FEATURES = "features.npz"


def load_graph(source: str | PathLike, *, label: Hashable | None = None) -> Data:
    """Read a folder with `edges.csv` and perhaps `nodes.csv` and `features.npz`, or a GraphML file.

    A workbook with the sheets `edges` and `nodes` stands for a folder.
    `label` names the nodes' class column, if it is not called label, class or the like.
    """
    path = Path(source)
    if path.suffix.lower() == ".graphml" and path.is_file():
        return build_graph(read_graphml(path), label=label)
    if path.suffix.lower()[1:] in WORKBOOK_TYPES and path.is_file():
        return build_graph(read_tables(f"{path}#edges", f"{path}#nodes"), label=label)
    files = {file.name.lower(): file for file in path.iterdir()} if path.is_dir() else {}
    edges, nodes = (
        next(filter(None, (files.get(f"{name}.{ending}") for ending in TABLE_TYPES)), None)
        for name in ("edges", "nodes")
    )
    if edges is None:
        raise InputError(
            f"'{source}' is neither a folder with edges.csv, a workbook nor a .graphml file."
        )
    features = read_features(files[_FEATURES]) if _FEATURES in files else None
    return build_graph(read_tables(edges, nodes), label=label, features=features)


def read_tables(edge_file: File, node_file: File | None) -> GraphTables:
    """Without a node list, the nodes are those that the edges name."""
    edges = _with_ids_first("edge list", edge_file, END_COLUMNS)
    if node_file is not None:
        return GraphTables(
            edges, _with_ids_first("node list", node_file, [[n] for n in ID_COLUMNS])
        )
    ids = pd.Series(edges.iloc[:, :2].to_numpy().ravel(), name="id", dtype="str")
    return GraphTables(edges, ids.dropna().drop_duplicates().to_frame())


def _with_ids_first(what: str, file: File, usual: Sequence[Sequence[str]]) -> pd.DataFrame:
    """The table with its id columns first, as text: a `usual` group of names, else its first."""
    try:
        table = read_table(file, text_columns=[name for names in usual for name in names])
        groups = ([find_column(table, [name]) for name in names] for names in usual)
        ids = next((names for names in groups if None not in names), None)
        if ids is None:
            # pandas and R put row numbers first.
            ids = [name for name in table if name != "row" or len(usual[0]) == 1][: len(usual[0])]
            if len(ids) < len(usual[0]):
                raise InputError(
                    "It needs two columns, such as source and target, with commas or tabs between."
                )
            table = read_table(file, text_columns=ids)
    except InputError as error:
        raise InputError(f"The {what}: {error}") from error
    return table[ids + [name for name in table if name not in [*ids, "row"]]]


def read_graphml(file: File) -> GraphTables:
    with Path(file).open("rb") if isinstance(file, str | PathLike) else file as opened:
        content = opened.read(limits.GRAPHML_BYTES + 1)
    if len(content) > limits.GRAPHML_BYTES:
        raise InputError(f"GraphML can be up to {limits.GRAPHML_BYTES >> 20} MB. Use CSV files.")
    try:
        graph = nx.read_graphml(io.BytesIO(content))
        listed = {node.get("id") for node in fromstring(content).iterfind(".//{*}node")}
    except Exception as error:  # NetworkX trusts what it reads, and so fails in many ways
        raise InputError(f"The file is not GraphML that can be read: {error}") from error
    if not listed:
        raise InputError("The GraphML file has no nodes.")
    if strays := [node for node in graph if node not in listed]:
        raise InputError(f"An edge leads to {listing(strays, 5)}, which is not among the nodes.")
    defaults = graph.graph.get("node_default", {})
    nodes = _table(
        {"id": node} | defaults | row | {"id": node} for node, row in graph.nodes.items()
    )
    ends = (({"source": u, "target": v}, row) for u, v, row in graph.edges(data=True))
    edges = _table(pair | row | pair for pair, row in ends)
    if edges.empty:
        edges = pd.DataFrame(columns=["source", "target"], dtype="str")
    return GraphTables(edges.drop(columns="id", errors="ignore"), _as_if_typed(nodes))


def _table(rows: Iterable[dict]) -> pd.DataFrame:
    return pd.DataFrame(list(rows)).replace("", np.nan)


def _as_if_typed(nodes: pd.DataFrame) -> pd.DataFrame:
    """Text attributes are read as a node list's cells are: "12" is a number, "RED" is "Red"."""
    texts = nodes.iloc[:, 1:].select_dtypes("str").fillna("").set_axis(nodes.index + 1)
    return pd.DataFrame(dict(nodes.items()) | read_cells(texts, lambda _: Kind.UNKNOWN, ","))


def read_features(file: File) -> np.ndarray:
    """A sparse matrix as `scipy.sparse.save_npz` writes it, with a row for each node."""
    with limits.small_archive(
        file, "The features are not a sparse matrix of numbers in .npz form."
    ):
        matrix = sparse.load_npz(file)
        if hasattr(matrix, "check_format"):
            matrix.check_format()  # an index out of range would crash the process
        rows, columns = matrix.shape
        limits.require_at_most(limits.FEATURE_VALUES, rows * columns, "feature values")
        return np.asarray_chkfinite(matrix.astype(np.float32).toarray())


def folder_files(graph: Data, model: GCN) -> dict[str, bytes]:
    """The files, by name, of a folder that `load_graph` and `load_gcn` read back."""
    ids = np.array(graph.get("node_ids", range(graph.num_nodes)), dtype=object)
    source, target = graph.edge_index[:, graph.edge_index[0] < graph.edge_index[1]].numpy()
    nodes = pd.DataFrame({"id": ids})
    if graph.y is not None:
        nodes["label"] = np.array([*graph.class_names, None], dtype=object)[graph.y]
    if "train_mask" in graph:
        masks = [graph[f"{name}_mask"].numpy() for name in SPLITS]
        nodes["split"] = np.select(masks, SPLITS, UNUSED)
    if "motif" in graph:
        nodes["motif"] = graph.motif.numpy()
    weights, features = io.BytesIO(), io.BytesIO()
    save_gcn(model, weights)
    files = {
        "edges.csv": to_csv_file(pd.DataFrame({"source": ids[source], "target": ids[target]})),
        "nodes.csv": to_csv_file(nodes),
        WEIGHTS: weights.getvalue(),
    }
    if not graph.x.equal(graph.x.new_ones(len(ids), PLAIN_FEATURES)):
        sparse.save_npz(features, sparse.csr_array(graph.x.numpy()))
        files[_FEATURES] = features.getvalue()
    return files
