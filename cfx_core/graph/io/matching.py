"""Matches a graph to a saved GCN by the names of classes, features and nodes, or refuses it."""

from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import cross_entropy
from torch_geometric.data import Data

from cfx_core.errors import InputError, listing
from cfx_core.graph.io.data import PLAIN_FEATURES, TAGS_NOTE, has_features, has_plain_features
from cfx_core.graph.io.files import graph_saved_with, has_saved_columns
from cfx_core.graph.io.names import match_ids
from cfx_core.graph.io.node_features import (
    NodeColumns,
    category_codes,
    feature_matrix,
    node_columns,
)
from cfx_core.graph.models.gcn import GCN
from cfx_core.graph.models.signature import Signature
from cfx_core.tables import match_columns

_FAIR_AGREEMENT = 0.4  # of a model that does not say how well it did on its own graph
_FURTHEST_MEAN = 3  # standard deviations from a feature's mean in training


def signature_of(graph: Data, logits: np.ndarray, *, has_tags: bool = False) -> Signature:
    """Describe the graph that a model was trained on.

    Args:
        graph: The graph, with the features that the model takes.
        logits: The model's output on it, of shape (nodes, classes).
        has_tags: Whether the features are tags that training made up.

    Returns:
        The model's signature.
    """
    columns = None if has_tags else node_columns(graph)
    if columns is not None:
        matrix_width = columns.matrix_width
    else:
        matrix_width = 0 if has_tags or has_plain_features(graph) else graph.x.shape[1]
    return Signature(
        label=graph.node_columns.label if "node_columns" in graph else None,
        classes=list(graph.get("class_names", range(logits.shape[1]))),
        features=columns.features if columns else [],
        matrix_width=matrix_width,
        nodes=list(graph.get("node_ids", range(graph.num_nodes))),
        tags=graph.x.numpy().astype(np.int8) if has_tags else None,
        agreement=agreement(logits, graph.y.numpy()),
    )


def agreement(logits: np.ndarray, y: np.ndarray) -> float:
    """Measure how far predictions agree with the known classes, as Cohen's kappa.

    Args:
        logits: The model's output, of shape (nodes, classes).
        y: Each node's class, or -1 if unknown.

    Returns:
        1 if all are predicted right, and 0 for guessing. NaN if fewer than two classes occur, since
        guessing then does as well as knowing.
    """
    predicted, y = logits.argmax(axis=1)[y >= 0], y[y >= 0]
    if len(np.unique(y)) < 2:
        return np.nan
    by_chance = (np.bincount(y, minlength=logits.shape[1]) / len(y))[predicted].mean()
    return float(((predicted == y).mean() - by_chance) / (1 - by_chance))


def match_graph(model: torch.nn.Module, graph: Data) -> Data:
    """Arrange a graph from files as a saved GCN expects it.

    Args:
        model: Any model. Only a GCN that CFX trained or loaded has anything to match.
        graph: Any graph. One built in Python, which has no `node_ids`, is taken as it is.

    Returns:
        The graph with the model's features and classes, in the model's order. `graph` itself is
        not changed.

    Raises:
        InputError: If the graph does not fit the model. The message names what is missing.
    """
    if not isinstance(model, GCN) or "node_ids" not in graph:
        return graph
    try:
        if model.signature is not None:
            return _match_by_name(model, model.signature, graph)
        if model.file is not None and node_columns(graph) is not None:
            return _check_without_names(model, model.file, graph)
        return graph
    except InputError as error:
        raise InputError(
            f"The saved model does not fit this graph. {error} Use the files that it was trained "
            "on, or train a new model."
        ) from error


def _match_by_name(model: GCN, signature: Signature, graph: Data) -> Data:
    graph, columns = copy(graph), node_columns(graph)
    ids = _ids_as_text(graph.node_ids)
    rows = match_ids(pd.Series(ids), _ids_as_text(signature.nodes))
    new_nodes = ids[rows < 0]
    if signature.tags is not None and len(new_nodes):
        raise InputError(f"It knows its nodes by name, and {listing(new_nodes, 5)} are new to it.")
    if columns is not None:
        _take_columns(graph, columns, signature, rows)
    else:
        _rename_classes(graph, signature.classes)
    logits = _logits(model, graph)

    kappa = np.nan if graph.y is None else agreement(logits.numpy(), graph.y.numpy())
    if kappa < min(signature.agreement / 2, signature.agreement - 0.2):
        raise InputError(f"{_accuracy_in_words(logits, graph)}, far fewer than on its own graph.")
    if np.isnan(kappa) and not signature.features:
        _require_same_nodes(ids, _ids_as_text(signature.nodes))
    if not len(new_nodes):
        return graph
    note = f"The model was trained without {len(new_nodes):,} of these nodes."
    graph.notes = list(dict.fromkeys([*graph.get("notes", []), note]))
    return graph


def _require_same_nodes(ids: pd.Index, known: pd.Index) -> None:
    """Without classes or named features, only the nodes show that it is the model's graph."""
    rows = match_ids(pd.Series(ids), known)
    if (rows < 0).any():
        raise InputError(f"The nodes {listing(ids[rows < 0], 5)} are new to it.")
    if len(missing := known.delete(rows)):
        raise InputError(f"Its nodes {listing(missing, 5)} are missing.")


def _take_columns(
    graph: Data, columns: NodeColumns, signature: Signature, rows: np.ndarray
) -> None:
    """Give `graph` the model's features and classes. `rows` are its nodes among the model's."""
    names = [feature.name for feature in signature.features]
    table = match_columns(columns.table, [*names, *filter(None, [signature.label])])
    if missing := [name for name in names if name not in table]:
        raise InputError(f"The node list lacks its features {listing(missing)}.")
    label = signature.label if signature.label in table else None
    if label is None and columns.label in table and columns.label not in names:
        label = columns.label
    if label is not None and label != columns.label:
        _take_classes(graph, table[label], signature.classes)
    elif label is not None or columns.label is None:
        _rename_classes(graph, signature.classes)
    else:  # the column that was taken for the class is one of the model's features
        graph.y, graph.class_names = None, signature.classes

    x = feature_matrix(table, signature.features)
    if signature.tags is not None:
        x = signature.tags[rows]
    elif signature.matrix_width:
        if columns.matrix_width != signature.matrix_width:
            raise InputError(f"It needs features.npz, with {signature.matrix_width:,} features.")
        x = np.hstack([x, graph.x[:, -signature.matrix_width :]])
    elif not names:
        x = np.ones((len(table), PLAIN_FEATURES))
    graph.x = torch.tensor(x, dtype=torch.float32)

    notes = [f"The model's features are {listing(names, 10)}."] if names else []
    if gaps := [
        name for name, kinds, _ in signature.features if not kinds and table[name].isna().any()
    ]:
        notes.append(f"Empty cells get their column's mean from training in {listing(gaps)}.")
    if unused := [name for name in table if name not in [*names, label]]:
        notes.append(f"The model does not use {listing(unused)}.")
    if signature.tags is not None:
        notes.append(TAGS_NOTE)
    graph.notes = [note for note in graph.notes if note not in [*columns.notes, *notes]] + notes
    matrix_width = signature.matrix_width if signature.tags is None else x.shape[1]
    graph.node_columns = replace(
        columns,
        table=table,
        label=label,
        features=signature.features,
        notes=notes,
        matrix_width=matrix_width,
    )


def _take_classes(graph: Data, labels: pd.Series, classes: list) -> None:
    graph.y, graph.class_names = torch.tensor(category_codes(labels, classes)), classes


def _rename_classes(graph: Data, classes: list) -> None:
    """Number the classes that `graph` has as the model does."""
    if graph.y is not None and "class_names" in graph:
        labels = np.array([*graph.class_names, None], dtype=object)[graph.y]
        column = graph.node_columns.label if "node_columns" in graph else None
        _take_classes(graph, pd.Series(labels, name=column or "label"), classes)
    graph.class_names = classes


def _check_without_names(model: GCN, file: Path, graph: Data) -> Data:
    """For weights that hold no names: written by hand, or by a CFX that kept none."""
    graph = copy(graph)
    logits = _logits(model, graph)
    if (own := graph_saved_with(file)) is not None:
        _compare_with_own_lists(graph, own, logits.shape[1])
    if (
        graph.node_order == "changed"
        and graph.node_columns.matrix_width
        and has_saved_columns(graph)
    ):
        raise InputError(
            "The node list's rows are in another order than when it was saved, so they no longer "
            "line up with those of features.npz."
        )
    if model.shift is not None:
        _compare_means(graph, model.shift)
    if graph.y is None or "class_names" not in graph:
        return graph
    if len(graph.class_names) != logits.shape[1]:
        raise InputError(
            f"It has {logits.shape[1]} classes, but the nodes have {len(graph.class_names)}: "
            f"{listing(graph.class_names)}."
        )
    is_poor = agreement(logits.numpy(), graph.y.numpy()) < _FAIR_AGREEMENT
    if is_poor and not _may_be_weak_on_its_own_graph(logits, graph):
        raise InputError(
            f"{_accuracy_in_words(logits, graph)}. Perhaps features.npz is missing, or rows or "
            "columns are in another order than in training."
        )
    return graph


def _may_be_weak_on_its_own_graph(logits: torch.Tensor, graph: Data) -> bool:
    """Whether poor predictions may come from a weak model rather than from the wrong files.

    That is so if the lists are as CFX saved them, and the model's errors are not confident ones.
    """
    labelled = graph.y >= 0
    loss, loss_of_guessing = (
        cross_entropy(logits[labelled], graph.y[labelled]),
        np.log(logits.shape[1]),
    )
    return (
        graph.node_order == "saved" and has_features(graph) and bool(loss < loss_of_guessing + 0.1)
    )


def _compare_with_own_lists(graph: Data, own: Data, classes: int) -> None:
    """Take the classes' names from the model's `own` saved graph, and require the same features."""
    if len(own.get("class_names", [])) == classes:
        _rename_classes(graph, own.class_names)
    ids, known = _ids_as_text(graph.node_ids), _ids_as_text(own.node_ids)
    if graph.y is None:
        _require_same_nodes(ids, known)
    rows = match_ids(pd.Series(ids), known)
    if (rows >= 0).all() and has_features(own) and not torch.equal(own.x[rows], graph.x):
        raise InputError("It takes features by position, and they differ from its folder's.")


def _compare_means(graph: Data, means: torch.Tensor) -> None:
    """Refuse features far from their `means` in training, which are 0 for all but measurements."""
    if not has_features(graph):
        raise InputError("It was trained with features, which are missing. Add features.npz.")
    spread = graph.x.std(0) + 1e-4 * means.abs()
    is_far = (means != 0) & ((graph.x.mean(0) - means).abs() > _FURTHEST_MEAN * spread)
    if is_far.any():
        places = (is_far.nonzero().ravel() + 1).tolist()
        raise InputError(
            f"It takes features by position, and those at {listing(places, 5)} have values "
            "unlike those in training."
        )


def _logits(model: GCN, graph: Data) -> torch.Tensor:
    if graph.x.shape[1] != (inputs := model.layers[0].in_channels):
        found = f"{graph.x.shape[1]:,}" if has_features(graph) else "none. Add features.npz"
        raise InputError(f"It takes {inputs:,} features for each node, but the graph has {found}.")
    with torch.no_grad():
        return model(graph.x, graph.edge_index)


def _ids_as_text(ids: list) -> pd.Index:
    return pd.Index(list(map(str, ids)))


def _accuracy_in_words(logits: torch.Tensor, graph: Data) -> str:
    right = (logits.argmax(1) == graph.y)[graph.y >= 0]
    return f"It predicts only {right.float().mean():.0%} of the {len(right):,} labelled nodes right"
