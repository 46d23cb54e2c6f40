"""Graphs on disk: a folder of tables, that folder zipped, one workbook, or one graph file."""

import io
from collections.abc import Hashable, Mapping
from os import PathLike
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import numpy as np
import pandas as pd
from scipy import sparse
from torch_geometric.data import Data

from cfx_core import guards
from cfx_core.errors import InputError
from cfx_core.export import to_csv_file
from cfx_core.graph.io.data import SPLITS, UNUSED, has_plain_features
from cfx_core.graph.io.edge_lists import read_edge_list
from cfx_core.graph.io.from_tables import (
    ID_COLUMNS,
    FeatureMatrix,
    GraphTables,
    build_graph,
    find_column,
    find_ends,
)
from cfx_core.graph.io.networkx_files import FORMATS, read_graph_file
from cfx_core.graph.io.node_features import feature_matrix, node_columns
from cfx_core.graph.io.weights import load_gcn, load_signature, save_gcn
from cfx_core.graph.models.gcn import GCN
from cfx_core.tables import read_table, reader_notes
from cfx_core.tables.reader import TABLE_TYPES, WORKBOOK_TYPES

File = str | PathLike | IO[bytes]
WEIGHTS = "weights.npz"
FEATURES = "features.npz"
_FOLDER_NAMES = {WEIGHTS, FEATURES} | {
    f"{name}.{ending}" for name in ("edges", "nodes") for ending in TABLE_TYPES
}


def load_graph(source: str | PathLike, *, label: Hashable | None = None) -> Data:
    """Read a graph from the user's files.

    Args:
        source: A folder with `edges.csv` and perhaps `nodes.csv` and `features.npz`; that folder
            as a .zip file; a workbook with the sheets `edges` and `nodes`; or a GraphML, GEXF or
            GML file.
        label: The nodes' class column. By default it is the one that the folder's model predicts,
            or else one called label, class or the like.

    Returns:
        The graph. Its `notes` say what was left out.
    """
    path = Path(source)
    if ending_of(path) in FORMATS and path.is_file():
        return build_graph(read_graph_file(path, ending_of(path)), label=label)
    if ending_of(path) in WORKBOOK_TYPES and path.is_file():
        return build_graph(read_tables(f"{path}#edges", f"{path}#nodes"), label=label)
    files = folder_contents(path)
    if find_list(files, "edges") is None:
        raise InputError(
            f"'{source}' is neither a folder with edges.csv, a zip of one, a workbook nor a "
            ".graphml, .gexf or .gml file."
        )
    tables = read_folder(files)
    if label is None and WEIGHTS in files:
        label = saved_label(files[WEIGHTS], tables)
    features = read_features(files[FEATURES]) if FEATURES in files else None
    return build_graph(tables, label=label, features=features)


def load_saved_gcn(source: str | PathLike) -> GCN | None:
    """Read the model that is saved with a graph.

    Args:
        source: As for `load_graph`.

    Returns:
        The GCN in the folder's or the zip file's weights.npz, or None if there is none.
    """
    weights = folder_contents(Path(source)).get(WEIGHTS)
    return load_gcn(weights) if weights else None


def ending_of(name: str | PathLike) -> str:
    """Return the ending of the file `name` in lower case, such as "gml" for `Club.GML`."""
    return Path(name).suffix.lower()[1:]


def folder_contents(path: Path) -> Mapping[str, File]:
    """Return the files in the folder or .zip file at `path`, by their names in lower case.

    Any other path has no files.
    """
    if ending_of(path) == "zip" and path.is_file():
        return unzip(path)
    return {file.name.lower(): file for file in path.iterdir()} if path.is_dir() else {}


def unzip(file: File) -> dict[str, IO[bytes]]:
    """Return the graph's files in a zip `file`, in memory, by their names in lower case."""
    files: dict[str, IO[bytes]] = {}
    with (
        guards.refuse_if_damaged("The zip file is damaged."),
        guards.open_zip(file, guards.UNZIPPED_GRAPH) as archive,
    ):
        for member in archive.namelist():
            name = Path(member).name.lower()
            if name in files:
                raise InputError(f"The zip file has more than one {name}. Zip one graph only.")
            if name in _FOLDER_NAMES:
                files[name] = content = io.BytesIO(archive.read(member))
                content.name = name
    return files


def find_list(files: Mapping[str, File], name: str) -> File | None:
    """Return the table called `name` among a folder's `files`, whatever its ending, or None."""
    return next(filter(None, (files.get(f"{name}.{ending}") for ending in TABLE_TYPES)), None)


def graph_saved_with(weights: Path) -> Data | None:
    """Return the graph beside the `weights` file, or None unless CFX saved that folder."""
    if not weights.is_absolute() or weights.name.lower() != WEIGHTS:
        return None
    try:
        graph = load_graph(weights.parent)
    except InputError:
        return None
    return graph if has_saved_columns(graph) else None


def has_saved_columns(graph: Data) -> bool:
    """Return whether `graph` has just the columns that CFX saves for a model without names."""
    return "train_mask" in graph and list(graph.node_columns.table) == ["label"]


def saved_label(weights: File, tables: GraphTables) -> Hashable | None:
    """Return the node column in `tables` that the model in `weights` predicts, or None."""
    try:
        signature = load_signature(weights)
    except InputError:  # the lists can still be trained on
        return None
    if signature is None or signature.label is None:
        return None
    return find_column(tables.nodes.iloc[:, 1:], [signature.label])


def read_folder(files: Mapping[str, File]) -> GraphTables:
    """Return the edge list and the node list among a folder's `files`."""
    edges = find_list(files, "edges")
    if edges is None:
        raise InputError("There is no edges.csv among the files.")
    return read_tables(edges, find_list(files, "nodes"))


def read_tables(edge_file: File, node_file: File | None) -> GraphTables:
    """Read an edge list and a node list, also if each was given for the other.

    Args:
        edge_file: The edge list.
        node_file: The node list. Without one, the nodes are those that the edges name.

    Returns:
        The two tables, with their ids first and as text.
    """
    if node_file is None:
        edges, notes = _read_edges(edge_file, pd.Index([]))
        ids = pd.Series(edges.iloc[:, :2].to_numpy().ravel(), name="id", dtype="str")
        return GraphTables(edges, ids.dropna().drop_duplicates().to_frame(), notes)
    try:
        tables = _read_lists(edge_file, node_file)
    except InputError:
        if swapped := _read_swapped(edge_file, node_file):
            return swapped
        raise
    return tables if tables.fit_together else _read_swapped(edge_file, node_file) or tables


def _read_swapped(edge_file: File, node_file: File) -> GraphTables | None:
    """The lists the other way round, if they fit together so or their column names say so."""
    try:
        tables = _read_lists(node_file, edge_file)
    except InputError:
        return None
    has_usual_names = find_ends(tables.edges) and find_column(tables.nodes, ID_COLUMNS)
    if not (tables.fit_together or has_usual_names):
        return None
    note = "The edge list and the node list were swapped, so each is read as the other."
    return tables._replace(notes=[note, *tables.notes])


def _read_lists(edge_file: File, node_file: File) -> GraphTables:
    nodes = _read_nodes(node_file)
    texts = nodes.select_dtypes("str")
    names = [texts[name] for name in texts.columns[1:] if texts[name].is_unique]
    ids = pd.Index(pd.concat([nodes.iloc[:, 0], *names]).dropna().unique())
    edges, notes = _read_edges(edge_file, ids)
    return GraphTables(edges, nodes, notes + reader_notes(nodes)).keyed_as_the_edges_are()


def _read_edges(file: File, node_ids: pd.Index) -> tuple[pd.DataFrame, list[str]]:
    try:
        return read_edge_list(file, node_ids)
    except InputError as error:
        raise InputError(f"The edge list: {error}") from error


def _read_nodes(file: File) -> pd.DataFrame:
    """The table with its id first, as text: a column with a usual name, or else its first."""
    try:
        table = read_table(file, text_columns=ID_COLUMNS)
        id_column = find_column(table, ID_COLUMNS)
        if id_column is None:
            id_column = table.columns[0]
            table = read_table(file, text_columns=[id_column])
    except InputError as error:
        raise InputError(f"The node list: {error}") from error
    row_numbers = "row" if table.columns[0] == "row" else None  # as pandas and R save them
    return table[[id_column, *(name for name in table if name not in (id_column, row_numbers))]]


def read_features(file: File) -> FeatureMatrix:
    """Read features.npz.

    Args:
        file: A sparse matrix as `scipy.sparse.save_npz` writes it, with a row for each node.

    Returns:
        The dense matrix, and its rows' ids if the file has them.
    """
    with guards.refuse_if_damaged("The features are not a sparse matrix of numbers in .npz form."):
        guards.check_zip(file, guards.UNZIPPED_GRAPH)
        matrix = sparse.load_npz(file)
        if hasattr(matrix, "check_format"):
            matrix.check_format()  # an index out of range would crash the process
        rows, columns = matrix.shape
        guards.FEATURE_VALUES.check(rows * columns)
        values = np.asarray_chkfinite(matrix.astype(np.float32).toarray())
        if hasattr(file, "seek"):
            file.seek(0)
        with np.load(file, allow_pickle=False) as stored:
            if "node_ids" not in stored:
                return FeatureMatrix(values)
            ids = stored["node_ids"].tobytes().decode().split("\0")
        if not len(ids) == len(set(ids)) == rows:
            raise InputError("The features' `node_ids` do not name each row once.")
        return FeatureMatrix(values, pd.Index(ids))


def folder_files(graph: Data, model: GCN) -> dict[str, bytes]:
    """Write a graph and its model.

    Args:
        graph: The graph, with the features that the model takes.
        model: The GCN.

    Returns:
        The files, by name, of a folder that `load_graph` and `load_gcn` read back.
    """
    ids = np.array(graph.get("node_ids", range(graph.num_nodes)), dtype=object)
    source, target = graph.edge_index[:, graph.edge_index[0] < graph.edge_index[1]].numpy()
    named, unnamed = _split_features(graph, model)
    weights = io.BytesIO()
    save_gcn(model, weights)
    files = {
        "edges.csv": to_csv_file(pd.DataFrame({"source": ids[source], "target": ids[target]})),
        "nodes.csv": to_csv_file(_node_list(graph, model, ids, named)),
        WEIGHTS: weights.getvalue(),
    }
    if unnamed.size:
        files[FEATURES] = _features_file(unnamed, ids)
    return files


def _split_features(graph: Data, model: GCN) -> tuple[pd.DataFrame, np.ndarray]:
    """The features that go into the node list, and those that go into features.npz."""
    x, no_columns = graph.x.numpy(), pd.DataFrame(index=range(graph.num_nodes))
    columns = node_columns(graph)
    # A model without names takes features by position, which only a matrix is sure to keep.
    if columns is not None and columns.features and model.signature is not None:
        names = {feature.name for feature in columns.features}
        width = feature_matrix(columns.table[:0], columns.features).shape[1]
        return columns.table[[name for name in columns.table if name in names]], x[:, width:]
    return no_columns, x[:, :0] if has_plain_features(graph) else x


def _node_list(graph: Data, model: GCN, ids: np.ndarray, features: pd.DataFrame) -> pd.DataFrame:
    nodes = pd.DataFrame({"id": ids})
    if graph.y is not None:
        label = model.signature.label if model.signature else None
        nodes[label or "label"] = np.array([*graph.class_names, None], dtype=object)[graph.y]
    if "train_mask" in graph:
        masks = [graph[f"{name}_mask"].numpy() for name in SPLITS]
        nodes["split"] = np.select(masks, SPLITS, UNUSED)
    if "motif" in graph:
        nodes["motif"] = graph.motif.numpy()
    return pd.concat([nodes, features], axis=1)


def _features_file(values: np.ndarray, ids: np.ndarray) -> bytes:
    """SciPy's file with one more array, the rows' ids, so that the node list may be sorted."""
    file = io.BytesIO()
    sparse.save_npz(file, sparse.csr_array(values))
    with ZipFile(file, "a") as archive, archive.open("node_ids.npy", "w") as member:
        np.save(member, np.frombuffer("\0".join(map(str, ids)).encode(), np.uint8))
    return file.getvalue()
