"""Builds a graph from a table of edges and a table of nodes, as users write them."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from torch_geometric.data import Data

from cfx_core import guards
from cfx_core.errors import InputError, listing
from cfx_core.graph.io.data import SPLITS, UNUSED, make_graph
from cfx_core.graph.io.names import match_ids
from cfx_core.graph.io.node_features import (
    NodeColumns,
    choose_features,
    drawing_columns,
    feature_matrix,
)
from cfx_core.tables import match_columns

END_COLUMNS = (("source", "target"), ("from", "to"), ("src", "dst"), ("node1", "node2"), ("u", "v"))
ID_COLUMNS = ("id", "node", "node_id", "name")
_LABEL_COLUMNS = ("class", "label", "y", "target", "group", "category", "community", "club")
_SPLIT_SPELLINGS = {"training": "train", "testing": "test"} | dict.fromkeys(
    ["valid", "validation", "dev"], "val"
)


class FeatureMatrix(NamedTuple):
    """The contents of features.npz."""

    values: np.ndarray  # (nodes, features)
    node_ids: pd.Index | None = None  # of the rows; without, they are in the node list's order


class GraphTables(NamedTuple):
    """An edge list and a node list, as read from any kind of file."""

    edges: pd.DataFrame  # the first two columns are the ends, as text
    nodes: pd.DataFrame  # the first column is the id, as text
    notes: Sequence[str] = ()  # on how the files were read

    @property
    def fit_together(self) -> bool:
        """Whether each node is listed once, and each edge joins two of them."""
        ids = self.nodes.iloc[:, 0]
        return ids.is_unique and self._ends_found_in(ids) == 1

    def keyed_as_the_edges_are(self) -> "GraphTables":
        """Return the tables with the node column that the edges refer to as the id.

        For example, the edges may give each node's `name` although the node list also has an `id`.
        """
        ids = self.nodes.iloc[:, 0]
        names = [name for name in self.nodes.columns[1:] if self._could_be_id(name)]
        if not names or (found := self._ends_found_in(ids)) == 1:
            return self
        shares = {name: self._ends_found_in(self.nodes[name]) for name in names}
        best = max(shares, key=shares.__getitem__)
        if shares[best] <= max(found, 0.5):
            return self
        nodes = self.nodes[[best, *self.nodes.columns[1:].drop(best)]]
        note = f"The edges name the nodes by '{best}', so '{ids.name}' is left out."
        return GraphTables(self.edges, nodes, [*self.notes, note])

    def _could_be_id(self, name: Hashable) -> bool:
        column = self.nodes[name]
        return column.dtype == "str" and column.nunique() > len(column) / 2

    def _ends_found_in(self, column: pd.Series) -> float:
        """The share of the nodes in the edge list that `column` has."""
        ends = pd.concat([self.edges.iloc[:, 0], self.edges.iloc[:, 1]]).dropna().drop_duplicates()
        return float((match_ids(ends, pd.Index(column.dropna().unique())) >= 0).mean())

    @property
    def label_choices(self) -> list[Hashable]:
        """The columns that could be the class, the likeliest first."""
        named = [name for wanted in _LABEL_COLUMNS if (name := find_column(self.nodes, [wanted]))]
        others = self.nodes.columns[1:].drop(drawing_columns(self.nodes.iloc[:, 1:]))
        few = [name for name in others if self._has_few_values(name)]
        return sorted(few, key=lambda name: named.index(name) if name in named else len(named))

    def _has_few_values(self, name: Hashable) -> bool:
        is_reserved = name in (
            find_column(self.nodes, ["split"]),
            find_column(self.nodes, ["motif"]),
        )
        distinct = self.nodes[name].nunique()
        return not is_reserved and 1 < distinct <= min(
            guards.NODE_CLASSES.most, len(self.nodes) - 1
        )


def find_column(table: pd.DataFrame, names: Iterable[Hashable]) -> Hashable | None:
    """Return the first of `names` that `table` has, as the table spells it, or None."""
    for name in names:
        renamed = list(match_columns(table.iloc[:0], [name]).columns)
        if name in renamed:
            return table.columns[renamed.index(name)]
    return None


def find_ends(table: pd.DataFrame) -> list[Hashable] | None:
    """Return the two columns of `table` with names such as source and target, or None."""
    pairs = ([find_column(table, [name]) for name in pair] for pair in END_COLUMNS)
    return next((list(pair) for pair in pairs if None not in pair), None)


def build_graph(
    tables: GraphTables, *, label: Hashable | None = None, features: FeatureMatrix | None = None
) -> Data:
    """Make a graph of an edge list and a node list.

    Args:
        tables: The two lists.
        label: The class column. By default it is one called label, class or the like.
        features: More features, which follow those of the node list.

    Returns:
        The graph, with the extras that `cfx_core.graph.io.data` describes.
    """
    edges, nodes, notes = tables.edges, tables.nodes, list(tables.notes)
    guards.NODES.check(len(nodes))
    guards.EDGES.check(len(edges))
    ids = _node_ids(nodes.iloc[:, 0])
    # Numbered nodes go in order, so that with ids 0, 1, 2... a node's id is its row in `x`.
    order = np.argsort(ids) if ids.dtype.kind == "i" else np.arange(len(ids))
    nodes = nodes.iloc[order]
    pairs = _positions(edges, pd.Index(nodes.iloc[:, 0]), notes)

    label = _label_column(tables, label)
    split, motif = find_column(nodes, ["split"]), find_column(nodes, ["motif"])
    extras: dict[str, Any] = {"node_ids": ids[order].tolist()}
    rows_have_ids = features is not None and features.node_ids is not None
    extras["node_order"] = "saved" if rows_have_ids else _node_order(order[pairs], len(nodes))
    if label is not None:
        y, classes = pd.factorize(nodes[label].convert_dtypes(), sort=True)
        guards.NODE_CLASSES.check(len(classes), column=label)
        extras |= {"y": y, "class_names": classes.tolist()}
    if split is not None:
        extras |= _masks(nodes[split], notes)
    if motif is not None:
        extras["motif"] = pd.factorize(nodes[motif].replace(-1, np.nan))[0]

    notes += _edge_notes(edges, pairs, len(nodes))
    reserved = [name for name in (nodes.columns[0], split, motif) if name not in (None, label)]
    table = nodes.drop(columns=reserved).reset_index(drop=True)
    label_name = None if label is None else str(label)
    named, feature_notes = choose_features(table, label_name)
    x = feature_matrix(table, named)
    matrix_width = 0
    if features is not None:
        x = np.hstack([x, _rows_of(features, tables.nodes.iloc[:, 0])[order]])
        matrix_width = features.values.shape[1]
    extras["node_columns"] = NodeColumns(table, label_name, named, feature_notes, matrix_width)
    return make_graph(
        len(nodes), pairs, x if x.size else None, notes=notes + feature_notes, **extras
    )


def _node_order(rows: np.ndarray, size: int) -> str:
    """Whether the node list is in its "saved" order, that order was "changed", or it is "unknown".

    CFX saves edges node by node, each leading to a later node, so the edge list keeps a trace of
    the node list's order. `rows` are the edges' ends as rows of the node list.
    """
    source, target = rows
    if (source < target).all() and (np.diff(source * size + target) > 0).all():
        return "saved"
    turn = np.full(size, size)
    sources = pd.unique(source)
    turn[sources] = np.arange(len(sources))
    goes_node_by_node = (np.diff(turn[source]) >= 0).all() and (turn[source] < turn[target]).all()
    return "changed" if goes_node_by_node and (np.diff(sources) < 0).any() else "unknown"


def _rows_of(features: FeatureMatrix, ids: pd.Series) -> np.ndarray:
    """The matrix with a row for each of `ids`."""
    values, node_ids = features
    if node_ids is None:
        if len(values) != len(ids):
            raise InputError(f"There are {len(ids):,} nodes but {len(values):,} rows of features.")
        return values
    rows = match_ids(ids, node_ids)
    if (rows < 0).any():
        raise InputError(f"features.npz has no row for the nodes {listing(ids[rows < 0], 5)}.")
    return values[rows]


def _node_ids(column: pd.Series) -> np.ndarray:
    if column.isna().any():
        raise InputError(f"A node has no id in the column '{column.name}'.")
    if len(repeated := column[column.duplicated()].unique()):
        raise InputError(f"The node list has more than one row for {listing(repeated, 5)}.")
    whole = column.str.replace(r"\.0$", "", regex=True)  # as pandas saves a column with a gap
    are_numbers = whole.str.fullmatch(r"0|-?[1-9][0-9]{0,14}").all() and whole.is_unique
    return whole.to_numpy(np.int64) if are_numbers else column.to_numpy(object)


def _positions(edges: pd.DataFrame, ids: pd.Index, notes: list[str]) -> np.ndarray:
    ends = edges.iloc[:, :2]
    if len(open_ended := ends[ends.isna().any(axis=1)]):
        raise InputError(f"An edge has only one end: {listing(open_ended.iloc[0].dropna())}.")
    pairs = np.array([ids.get_indexer(ends[name]) for name in ends.columns], np.int64)
    if len(unmatched := pd.Series(ends.to_numpy().T[pairs < 0])):
        matched = match_ids(unmatched, ids)
        if (matched < 0).any():
            raise InputError(
                f"The edge list names {listing(unmatched[matched < 0].unique(), 5)}, which the "
                f"node list's column '{ids.name}' does not have."
            )
        pairs[pairs < 0] = matched
        notes.append(f"Ids are matched loosely, such as '{unmatched[0]}' to '{ids[matched[0]]}'.")
    return pairs


def _label_column(tables: GraphTables, wanted: Hashable | None) -> Hashable | None:
    others = tables.nodes.iloc[:0, 1:]
    if wanted is None:
        others = others.drop(columns=drawing_columns(tables.nodes.iloc[:, 1:]))
        usual = find_column(others[tables.label_choices], _LABEL_COLUMNS)
        # Gephi and yEd keep each node's display name under "label".
        classes = [
            name for name in others if tables.nodes[name].nunique() < max(len(tables.nodes), 3)
        ]
        return usual or find_column(others[classes], _LABEL_COLUMNS)
    if (label := find_column(others, [wanted])) is None:
        raise InputError(f"The nodes have no column '{wanted}', only {listing(tables.nodes)}.")
    return label


def _masks(column: pd.Series, notes: list[str]) -> dict[str, np.ndarray]:
    split = column.astype("str").str.lower().replace(_SPLIT_SPELLINGS)
    if not split.isin(SPLITS).any():
        raise InputError(f"The column '{column.name}' should hold {listing(SPLITS)}. Or rename it.")
    if len(others := column[split.notna() & ~split.isin([*SPLITS, UNUSED])]):
        notes.append(
            f"Nodes with {listing(others.unique(), 5)} under '{column.name}' are used for neither "
            f"training nor testing ({len(others):,})."
        )
    return {f"{name}_mask": (split == name).to_numpy() for name in SPLITS}


def _edge_notes(edges: pd.DataFrame, pairs: np.ndarray, size: int) -> list[str]:
    notes = []
    if loops := np.count_nonzero(pairs[0] == pairs[1]):
        notes.append(f"Edges from a node to itself are left out ({loops:,}).")
    if repeats := len(edges) - len(np.unique(pairs.min(axis=0) * size + pairs.max(axis=0))):
        notes.append(f"Edges have no direction, and those listed again count once ({repeats:,}).")
    if edges.shape[1] > 2:
        notes.append(f"Edges count the same, whatever their {listing(edges.columns[2:])}.")
    return notes
