"""The graph convolutional network of the CF-GNNExplainer paper, and its weights file."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.nn import GCNConv
from torch_geometric.utils import add_remaining_self_loops

from cfx_core.errors import InputError
from cfx_core.graph.io.signature import SIGNATURE_ARRAYS, Signature
from cfx_core.graph.io.size_limits import small_archive

_DAMAGED = "The weights are damaged, or are not an .npz file of numbers."

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
# PyTorch Geometric patches a layer's class on first use. Two threads doing so at once break
# GNNExplainer for good, and an import runs in only one.
with torch.random.fork_rng(devices=[]):
    GCNConv(1, 1)


class GCN(torch.nn.Module):
    """Graph convolutions with a ReLU between them, and a linear read-out of all their outputs.

    `widths` holds the number of features and then each layer's size. `forward` returns logits.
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
        if edge_weight is None and not self.layers[0].explain and edge_index.shape[1] > 20_000:
            return self.convolve(x, normalised_matrix(edge_index, len(x)))
        return self.convolve(x, *normalised(edge_index, edge_weight, len(x)))

    def convolve(self, x: Tensor, edges: Tensor, weights: Tensor | None = None) -> Tensor:
        """The logits, given the `normalised` edges as a list or as a sparse matrix."""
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
    """The entries of D^-½ (A + I) D^-½. As in CF-GNNExplainer, no gradient flows through D."""
    weights = torch.ones(edge_index.shape[1]) if weights is None else weights
    edge_index, looped = add_remaining_self_loops(edge_index, weights, 1.0, size)
    source, target = edge_index
    scale = torch.zeros(size).index_add_(0, target, looped.detach()).rsqrt()
    return edge_index, scale[source] * scale[target] * looped


def normalised_matrix(edge_index: Tensor, size: int) -> Tensor:
    """The `normalised` edges of a graph with `size` nodes, as a sparse matrix."""
    edge_index, weights = normalised(edge_index, None, size)
    return torch.sparse_coo_tensor(
        edge_index.flip(0), weights, (size, size), check_invariants=False
    ).to_sparse_csr()


def save_gcn(model: GCN, file: str | PathLike | IO[bytes]) -> None:
    """Write the weights of `model`, and its signature if it has one, to an .npz `file`."""
    names = model.signature.arrays() if model.signature else {}
    np.savez_compressed(file, allow_pickle=False, **model.arrays(), **names)


def load_gcn(file: str | PathLike | IO[bytes]) -> GCN:
    """Read a GCN of any depth and widths from an .npz file of plain arrays.

    Args:
        file: A path or an open binary file. It holds `W1`, `b1`, `W2`, `b2`, ... `W_out` and
            `b_out`, with matrices as inputs x outputs, and perhaps the model's signature.

    Returns:
        The model, in evaluation mode.
    """
    with small_archive(file, _DAMAGED), np.load(file, allow_pickle=False) as stored:
        numbers = set(stored.files) - set(SIGNATURE_ARRAYS)
        arrays = {name: stored[name].astype(np.float32) for name in numbers}
    model, signature = _model_shaped_like(arrays), load_signature(file)
    if signature and len(signature.classes) != model.readout.out_features:
        raise InputError(_DAMAGED)
    model.signature = signature
    if isinstance(file, str | PathLike):
        model.file = Path(file).absolute()
    else:
        model.file = Path(Path(str(getattr(file, "name", ""))).name)
    for name, weights in model.arrays().items():
        _require_shape(arrays, name, weights.shape)
        if not np.isfinite(arrays[name]).all():
            raise InputError(f"The weights' array '{name}' holds values that are not numbers.")
        weights[...] = arrays[name]
    return model.eval()


def load_signature(file: str | PathLike | IO[bytes]) -> Signature | None:
    """The names that a weights `file` keeps, or None if it holds only numbers."""
    with small_archive(file, _DAMAGED), np.load(file, allow_pickle=False) as stored:
        return Signature.from_arrays(stored) if "names" in stored else None


def _require_shape(arrays: Mapping[str, np.ndarray], name: str, shape: tuple[int, ...]) -> None:
    if name not in arrays or arrays[name].shape != shape:
        raise InputError(f"The weights need an array '{name}' of shape {shape}.")


def _model_shaped_like(arrays: Mapping[str, np.ndarray]) -> GCN:
    matrices = {name: array for name, array in arrays.items() if array.ndim == 2 and array.size}
    if not {"W1", "W_out"} <= matrices.keys():
        raise InputError("The weights need the matrices 'W1' and 'W_out'.")
    # Shapes that do not chain could ask for far more memory than the file holds.
    widths = [len(matrices["W1"])]
    while (name := f"W{len(widths)}") in matrices:
        _require_shape(arrays, name, (widths[-1], matrices[name].shape[1]))
        widths.append(matrices[name].shape[1])
    classes = matrices["W_out"].shape[1]
    _require_shape(arrays, "W_out", (sum(widths[1:]), classes))
    model = GCN(widths, classes)
    if "shift" in arrays:
        model.shift = torch.zeros(widths[0])
    return model
