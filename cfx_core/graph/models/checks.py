"""Refuses models and graphs that CFX cannot explain, with the reason."""

import torch
from torch_geometric.data import Data, HeteroData

from cfx_core.errors import InputError


def check_model_and_graph(model: torch.nn.Module, graph: Data) -> None:
    """Raise an `InputError` unless `model` and `graph` are of kinds that CFX can run."""
    if isinstance(graph, HeteroData):
        raise InputError(
            "CFX explains graphs with one type of node and edge, not a `HeteroData`. If the model "
            "can run on `graph.to_homogeneous()`, give that."
        )
    if not isinstance(graph, Data):
        raise InputError(
            f"The graph must be a PyTorch Geometric `Data`, not a `{type(graph).__name__}`."
        )
    if graph.x is None or graph.edge_index is None or not len(graph.x):
        raise InputError("The graph needs node features `x` and an `edge_index`.")
    if graph.edge_index.ndim != 2 or len(graph.edge_index) != 2:
        raise InputError(
            f"`edge_index` needs the shape (2, edges), not {(*graph.edge_index.shape,)}."
        )
    if isinstance(model, torch.jit.ScriptModule):
        raise InputError("Give the model as it was before torch.jit, whose layers CFX can see.")
    if any(map(torch.nn.parameter.is_lazy, model.parameters())):
        raise InputError("The model has never run, so its weights do not exist yet.")
