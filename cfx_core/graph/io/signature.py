"""What a trained model keeps of its graph, so that it can be matched to files by name."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch_geometric.data import Data

from cfx_core.graph.io.data import has_plain_features
from cfx_core.graph.io.node_features import Feature, node_columns

SIGNATURE_ARRAYS = ("names", "tags")  # in weights.npz


@dataclass(frozen=True, eq=False)
class Signature:
    """The names of a model's classes, features and nodes."""

    label: str | None  # the class column
    classes: list[Any]  # in the order of the model's outputs
    features: list[Feature]  # the model's first inputs
    matrix_width: int  # its further inputs, which have no names and come from features.npz
    nodes: list[Any]
    tags: np.ndarray | None  # a row for each node, if training made up the features
    agreement: float  # of its predictions with the classes: see `agreement`

    def arrays(self) -> dict[str, np.ndarray]:
        """The signature as arrays for an .npz file. The names are JSON, as bytes."""
        names = {field: value for field, value in vars(self).items() if field != "tags"}
        arrays = {"names": np.frombuffer(json.dumps(names, default=str).encode(), np.uint8)}
        return arrays if self.tags is None else arrays | {"tags": self.tags}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Signature":
        """Read what `arrays` gave."""
        names = json.loads(arrays["names"].tobytes())
        nodes = list(names["nodes"])
        return cls(
            label=names["label"],
            classes=list(names["classes"]),
            features=[Feature(*feature) for feature in names["features"]],
            matrix_width=int(names["matrix_width"]),
            nodes=nodes,
            tags=arrays["tags"].reshape(len(nodes), -1) if "tags" in arrays else None,
            agreement=float(names["agreement"]),
        )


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
    """Cohen's kappa on the labelled nodes: 1 if all are predicted right, 0 for guessing.

    It is NaN if they have fewer than two classes, as then guessing cannot be told from knowing.
    """
    predicted, y = logits.argmax(axis=1)[y >= 0], y[y >= 0]
    if len(np.unique(y)) < 2:
        return np.nan
    by_chance = (np.bincount(y, minlength=logits.shape[1]) / len(y))[predicted].mean()
    return float(((predicted == y).mean() - by_chance) / (1 - by_chance))
