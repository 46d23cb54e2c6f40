"""Reads and writes weights.npz, which holds a GCN as plain arrays."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
import torch

from cfx_core import guards
from cfx_core.errors import InputError
from cfx_core.graph.models.gcn import GCN
from cfx_core.graph.models.signature import SIGNATURE_ARRAYS, Signature

_DAMAGED = "The weights are damaged, or are not an .npz file of numbers."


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
    with _open_arrays(file) as stored:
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
    """Return the names that a weights `file` keeps, or None if it holds only numbers."""
    with _open_arrays(file) as stored:
        return Signature.from_arrays(stored) if "names" in stored else None


@contextmanager
def _open_arrays(file: guards.File) -> Iterator[np.lib.npyio.NpzFile]:
    with guards.refuse_if_damaged(_DAMAGED):
        guards.check_zip(file, guards.UNZIPPED_GRAPH)
        with np.load(file, allow_pickle=False) as stored:
            yield stored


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
