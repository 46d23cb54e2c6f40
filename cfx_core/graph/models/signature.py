"""What a trained model keeps of its graph, so that it can be matched to files by name."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

SIGNATURE_ARRAYS = ("names", "tags")  # in weights.npz


class FeatureColumn(NamedTuple):
    """A column of numbers, which is one column of `x`, or of categories, which is one for each."""

    name: str
    categories: list[str] | None
    mean: float = 0.0  # stands in for an empty number


@dataclass(frozen=True, eq=False)
class Signature:
    """The names of a model's classes, features and nodes."""

    label: str | None  # the class column
    classes: list[Any]  # in the order of the model's outputs
    features: list[FeatureColumn]  # the model's first inputs
    matrix_width: int  # its further inputs, which have no names and come from features.npz
    nodes: list[Any]
    tags: np.ndarray | None  # a row for each node, if training made up the features
    agreement: float  # Cohen's kappa between its predictions and the classes, in training

    def arrays(self) -> dict[str, np.ndarray]:
        """The signature as arrays for an .npz file. The names are JSON, as bytes."""
        names = {field: value for field, value in vars(self).items() if field != "tags"}
        arrays = {"names": np.frombuffer(json.dumps(names, default=str).encode(), np.uint8)}
        return arrays if self.tags is None else arrays | {"tags": self.tags}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Signature":
        """Return the signature that `Signature.arrays` turned into these `arrays`."""
        names = json.loads(arrays["names"].tobytes())
        nodes = list(names["nodes"])
        return cls(
            label=names["label"],
            classes=list(names["classes"]),
            features=[FeatureColumn(*feature) for feature in names["features"]],
            matrix_width=int(names["matrix_width"]),
            nodes=nodes,
            tags=arrays["tags"].reshape(len(nodes), -1) if "tags" in arrays else None,
            agreement=float(names["agreement"]),
        )
