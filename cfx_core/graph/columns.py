"""From a table of edges and a table of nodes, as users write them, to a graph."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from torch_geometric.data import Data

from cfx_core.errors import InputError, listing
from cfx_core.graph import limits
from cfx_core.graph.data import SPLITS, UNUSED, make_graph
from cfx_core.tables import category_key, is_date_column, match_columns
from cfx_core.tables.numbers import readings

END_COLUMNS = (("source", "target"), ("from", "to"), ("src", "dst"), ("node1", "node2"), ("u", "v"))
ID_COLUMNS = ("id", "node", "node_id", "name")
_LABEL_COLUMNS = ("class", "label", "y", "target", "group", "category", "community", "club")
_SPLIT_SPELLINGS = {"training": "train", "testing": "test"} | dict.fromkeys(
    ["valid", "validation", "dev"], "val"
)
_MOST_CATEGORIES = 50


class GraphTables(NamedTuple):
    edges: pd.DataFrame  # the first two columns are the ends, as text
    nodes: pd.DataFrame  # the first column is the id, as text

    @property
    def label_choices(self) -> list[Hashable]:
        """The columns that could be the class, the likeliest first."""
        named = [name for wanted in _LABEL_COLUMNS if (name := find_column(self.nodes, [wanted]))]
        few = [name for name in self.nodes.columns[1:] if self._has_few_values(name)]
        return sorted(few, key=lambda name: named.index(name) if name in named else len(named))

    def _has_few_values(self, name: Hashable) -> bool:
        is_reserved = name in (
            find_column(self.nodes, ["split"]),
            find_column(self.nodes, ["motif"]),
        )
        distinct = self.nodes[name].nunique()
        return not is_reserved and 1 < distinct <= min(limits.CLASSES, len(self.nodes) - 1)


def find_column(table: pd.DataFrame, names: Iterable[Hashable]) -> Hashable | None:
    """The table's own spelling of the first of `names` that it has."""
    for name in names:
        renamed = list(match_columns(table.iloc[:0], [name]).columns)
        if name in renamed:
            return table.columns[renamed.index(name)]
    return None


def build_graph(
    tables: GraphTables, *, label: Hashable | None = None, features: np.ndarray | None = None
) -> Data:
    """`label` names the class column. `features` has a row for each row of the node table."""
    edges, nodes = tables
    limits.require_at_most(limits.NODES, len(nodes), "nodes")
    limits.require_at_most(limits.EDGES, len(edges), "edges")
    if features is not None and len(features) != len(nodes):
        raise InputError(f"There are {len(nodes):,} nodes but {len(features):,} rows of features.")
    ids = _node_ids(nodes.iloc[:, 0])
    # Numbered nodes go in order, so that with ids 0, 1, 2... a node's id is its row in `x`.
    order = np.argsort(ids) if ids.dtype.kind == "i" else np.arange(len(ids))
    nodes = nodes.iloc[order]
    notes: list[str] = []
    pairs = _positions(edges, pd.Index(nodes.iloc[:, 0]), notes)

    label = _label_column(tables, label)
    split, motif = find_column(nodes, ["split"]), find_column(nodes, ["motif"])
    extras: dict[str, Any] = {"node_ids": ids[order].tolist()}
    if label is not None:
        y, classes = pd.factorize(nodes[label].convert_dtypes(), sort=True)
        limits.require_at_most(limits.CLASSES, len(classes), f"classes in the column '{label}'")
        extras |= {"y": y, "class_names": classes.tolist()}
    if split is not None:
        extras |= _masks(nodes[split], notes)
    if motif is not None:
        extras["motif"] = pd.factorize(nodes[motif].replace(-1, np.nan))[0]

    notes += _edge_notes(edges, pairs, len(nodes))
    used = [nodes.columns[0], label, split, motif]
    x = _features(nodes.drop(columns=[name for name in used if name is not None]), notes)
    if features is not None:
        x = features[order] if x is None else np.hstack([x, features[order]])
    return make_graph(len(nodes), pairs, x, notes=notes, **extras)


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
    if ends.columns.astype(str).isin(ids).all():
        raise InputError(
            "The edge list starts with an edge. Put the names source, target above it."
        )
    if len(open_ended := ends[ends.isna().any(axis=1)]):
        raise InputError(f"An edge has only one end: {listing(open_ended.iloc[0].dropna())}.")
    pairs = np.array([ids.get_indexer(ends[name]) for name in ends.columns], np.int64)
    if len(strays := pd.Series(ends.to_numpy().T[pairs < 0])):
        matched = strays.map(_match_loosely(strays.unique(), ids))
        if matched.isna().any():
            raise InputError(
                f"The edge list names {listing(strays[matched.isna()].unique(), 5)}, which the "
                f"node list's column '{ids.name}' does not have."
            )
        pairs[pairs < 0] = matched
        notes.append(f"Ids are matched loosely, such as '{strays[0]}' to '{ids[matched[0]]}'.")
    return pairs


def _match_loosely(strays: Iterable[str], ids: pd.Index) -> dict[str, int]:
    """Spreadsheets respell ids: 1001 as 1001.0 or 1,001, Ada as ADA. Only a sole match counts."""
    spelt = defaultdict(set)
    for position, text in enumerate(ids):
        for key in _loose_keys(text):
            spelt[key].add(position)
    found = {stray: set().union(*(spelt[key] for key in _loose_keys(stray))) for stray in strays}
    return {stray: min(positions) for stray, positions in found.items() if len(positions) == 1}


def _loose_keys(text: str) -> set[str]:
    numbers = [] if len(text) > 15 else [each for each in readings(text) if not math.isnan(each)]
    return set(map(category_key, numbers)) or {category_key(text)}


def _label_column(tables: GraphTables, wanted: Hashable | None) -> Hashable | None:
    others = tables.nodes.iloc[:0, 1:]
    if wanted is None:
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


def _features(table: pd.DataFrame, notes: list[str]) -> np.ndarray | None:
    """Numbers as they are, and a column for each category. Adds to `notes`."""
    words = table.select_dtypes(exclude="number")
    most = min(_MOST_CATEGORIES, max(len(table) // 2, 2))
    unusable = [
        name
        for name, column in table.items()
        if (name in words and column.nunique() > most)
        or column.isna().all()
        or is_date_column(column)
    ]
    if unusable:
        notes.append(f"Names, dates and empty columns are not features: {listing(unusable)}.")
    table = table.drop(columns=unusable)
    if table.columns.empty:
        return None
    numbers = table.select_dtypes("number")
    if gaps := [name for name in numbers if numbers[name].isna().any()]:
        notes.append(f"Empty cells get their column's mean in {listing(gaps)}.")
    width = numbers.shape[1] + int(table.drop(columns=numbers.columns).nunique().sum())
    limits.require_at_most(limits.FEATURE_VALUES, width * len(table), "feature values")
    features = pd.get_dummies(table.fillna(numbers.mean()))
    if huge := [name for name in numbers if not numbers[name].abs().max() < 1e18]:
        raise InputError(f"The numbers in {listing(huge)} are too large to be features.")
    notes.append(f"The features are {listing(table.columns, 10)}.")
    return features.to_numpy(np.float32)
