"""The graph convolutional network of the CF-GNNExplainer paper."""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.nn import GCNConv
from torch_geometric.utils import add_remaining_self_loops

from cfx_core.graph.models.signature import Signature

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
# PyTorch Geometric patches a layer's class on first use. Two threads doing so at once break
# GNNExplainer for good, and an import runs in only one.
with torch.random.fork_rng(devices=[]):
    GCNConv(1, 1)


class GCN(torch.nn.Module):
    """Graph convolutions with a ReLU between them, and a linear read-out of all their outputs.

    Args:
        widths: The number of features, and then each layer's size.
        classes: The number of classes.
    """

    layers: Any  # of GCNConv
    shift: Tensor | None  # taken from the features first, where training centred them
    signature: Signature | None = None  # the names of what it was trained on
    file: Path | None = None  # where it was loaded from: a full path, or an upload's name

    def __init__(self, widths: Sequence[int], classes: int) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(
            GCNConv(inputs, outputs, normalize=False) for inputs, outputs in pairwise(widths)
        )
        self.readout = torch.nn.Linear(sum(widths[1:]), classes)
        self.register_buffer("shift", None)

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        # Masks and weights need a list of edges. Otherwise a matrix is quicker on a large graph.
        """Return a row of logits for each row of `x`, given `edge_index` and any `edge_weight`."""
        if edge_weight is None and not self.layers[0].explain and edge_index.shape[1] > 20_000:
            return self.convolve(x, normalised_matrix(edge_index, len(x)))
        return self.convolve(x, *normalised(edge_index, edge_weight, len(x)))

    def convolve(self, x: Tensor, edges: Tensor, weights: Tensor | None = None) -> Tensor:
        """Return the logits for `x`, from `normalised` `edges` and `weights` or their matrix."""
        hidden = x if self.shift is None else x - self.shift
        outputs = []
        for depth, layer in enumerate(self.layers, 1):
            hidden = layer(hidden, edges, weights)
            hidden = hidden.relu() if depth < len(self.layers) else hidden
            outputs.append(hidden)
        return self.readout(torch.cat(outputs, dim=1))

    def arrays(self) -> dict[str, np.ndarray]:
        """The weights under their names in the file. They share memory with the model."""
        named = {"W_out": self.readout.weight.T, "b_out": self.readout.bias}
        for depth, layer in enumerate(self.layers, 1):
            named |= {f"W{depth}": layer.lin.weight.T, f"b{depth}": layer.bias}
        if self.shift is not None:
            named["shift"] = self.shift
        return {name: weights.detach().numpy() for name, weights in named.items()}


def normalised(edge_index: Tensor, weights: Tensor | None, size: int) -> tuple[Tensor, Tensor]:
    """Compute D^-½ (A + I) D^-½. As in CF-GNNExplainer, no gradient flows through D.

    Args:
        edge_index: The edges, of shape (2, edges).
        weights: One for each, or None for all 1.
        size: The number of nodes.

    Returns:
        The edges with a loop at each node, and their normalised weights.
    """
    weights = torch.ones(edge_index.shape[1]) if weights is None else weights
    edge_index, looped = add_remaining_self_loops(edge_index, weights, 1.0, size)
    source, target = edge_index
    scale = torch.zeros(size).index_add_(0, target, looped.detach()).rsqrt()
    return edge_index, scale[source] * scale[target] * looped


def normalised_matrix(edge_index: Tensor, size: int) -> Tensor:
    """Return the `normalised` `edge_index` of a graph with `size` nodes, as a sparse matrix."""
    edge_index, weights = normalised(edge_index, None, size)
    return torch.sparse_coo_tensor(
        edge_index.flip(0), weights, (size, size), check_invariants=False
    ).to_sparse_csr()
