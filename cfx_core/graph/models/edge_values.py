"""Edge weights and edge features: which of a graph's the model takes, and as which argument."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric import nn
from torch_geometric.data import Data
from torch_geometric.nn.models.basic_gnn import BasicGNN

from cfx_core.errors import InputError, listing
from cfx_core.graph.models.gcn import GCN

_STANDARD_NAMES = ("edge_weight", "edge_attr")
_UNNAMED = "*args"
# A graph with as many nodes as edges would pass these off as edge values.
_OTHER_ATTRIBUTES = ("x", "y", "edge_index", "pos", "batch", "motif", "node_ids")
_OTHER_ARGUMENTS = (
    *("size", "batch", "batch_size", "lambda_max", "return_attention_weights"),
    *("num_sampled_nodes_per_hop", "num_sampled_edges_per_hop"),
)


@dataclass(frozen=True)
class EdgeValues:
    """One attribute of the graph that the model takes, such as `edge_weight`."""

    name: str  # in the graph
    argument: str  # of the model's `forward`
    table: Tensor  # a row for each column of `edge_index`, and a last one for a new edge
    knows_new_edge: bool  # if not, the last row only holds the place

    def rows(self, rows: np.ndarray) -> Tensor:
        """Return the values of these `rows`: columns of `edge_index`, or -1 for a new edge."""
        return self.table[torch.from_numpy(rows)]

    def as_type(self, dtype: torch.dtype) -> "EdgeValues":
        """Return the same values as numbers of this `dtype`."""
        return replace(self, table=self.table.to(dtype))


def choose_edge_values(
    model: torch.nn.Module, graph: Data, stated: Mapping[str, Any] | None
) -> list[EdgeValues]:
    """Decide which edge attributes go to the model.

    Args:
        model: The arguments of its `forward` show what it can take.
        graph: Holds the attributes.
        stated: Each attribute that the model uses, with its value on a new edge or None. Without
            this, PyTorch Geometric's standard names are used, and any doubt is an `InputError`.

    Returns:
        The attributes, each with the argument that takes it.
    """
    parameters = _parameters(model)
    free = [name for name in parameters if _could_be_edge_values(model, parameters[name])]
    if stated is None:
        stated = dict.fromkeys(_evident_names(model, graph, [parameters[name] for name in free]))
    if not isinstance(stated, Mapping):
        raise InputError(
            "`edge_values` maps each edge attribute that the model uses to its value on a new "
            'edge, as in edge_values={"weight": 1.0}.'
        )
    free = [argument for argument in free if argument not in stated]
    chosen = []
    for name, on_new_edge in stated.items():
        if name not in parameters and not free:
            raise InputError(f"The model's `forward` has no argument to take '{name}'.")
        argument = name if name in parameters else free.pop(0)
        if argument == _UNNAMED:
            raise InputError(f"CFX passes '{name}' by keyword, so `forward` needs a name for it.")
        chosen.append(_read(graph, name, argument, on_new_edge))
    return chosen


def require_values_for_new_edges(edge_values: list[EdgeValues]) -> None:
    """Raise an `InputError` unless each of `edge_values` has a value for a new edge."""
    if not all(values.knows_new_edge for values in edge_values):
        example = ", ".join(f'"{values.name}": 1.0' for values in edge_values)
        raise InputError(
            f"The model takes {listing(values.name for values in edge_values)}, so say what a "
            f"new edge gets: make the explainer with, for example, edge_values={{{example}}}."
        )


def _parameters(model: torch.nn.Module) -> dict[str, inspect.Parameter]:
    """Those of `forward` after `x` and `edge_index`. `**kwargs` stands for the standard names."""
    listed = list(inspect.signature(model.forward).parameters.values())
    named = [each for each in listed if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    parameters = {each.name: each for each in named[2:]}
    kinds = {each.kind for each in listed}
    if inspect.Parameter.VAR_KEYWORD in kinds:
        for name in _STANDARD_NAMES:
            optional = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
            parameters.setdefault(name, optional)
    elif inspect.Parameter.VAR_POSITIONAL in kinds:
        parameters[_UNNAMED] = inspect.Parameter("args", inspect.Parameter.VAR_POSITIONAL)
    return parameters


def _could_be_edge_values(model: torch.nn.Module, parameter: inspect.Parameter) -> bool:
    if parameter.name in _OTHER_ARGUMENTS or isinstance(parameter.default, bool | str):
        return False
    # PyTorch Geometric's own models list both standard names, even where their layers ignore them.
    if not getattr(model, f"supports_{parameter.name}", True):
        return False
    layer = model.convs[0] if isinstance(model, BasicGNN) else model
    return type(layer) not in (nn.GATConv, nn.GATv2Conv) or layer.edge_dim is not None


def _evident_names(
    model: torch.nn.Module, graph: Data, parameters: list[inspect.Parameter]
) -> list[str]:
    """The attributes that the model clearly takes. Any other that it could take is an error."""
    held = _edge_attributes(graph)
    # CFX trains its own GCN without weights, so there even the standard name is in doubt.
    standard = [name for name in _STANDARD_NAMES if name in held and type(model) is not GCN]
    evident = [each.name for each in parameters if each.name in standard]
    free = [each for each in parameters if each.name not in evident]
    doubtful = [name for name in held if name not in evident]
    if not (free and doubtful):
        return evident
    if len(doubtful) == 1 and doubtful[0] in standard and free[0].default is free[0].empty:
        return evident + doubtful  # the model cannot run without
    used = ", ".join(f'"{name}": 1.0' for name in [*evident, doubtful[0]])
    unused = ", ".join(f'"{name}": 1.0' for name in evident)
    raise InputError(
        f"The graph's edges have {listing(doubtful)}, which the model could take as "
        f"`{free[0].name}`. If it uses '{doubtful[0]}', pass edge_values={{{used}}}, where 1.0 is "
        f"what a new edge gets. If not, pass edge_values={{{unused}}}."
    )


def _edge_attributes(graph: Data) -> list[str]:
    return [
        name
        for name, values in graph
        if isinstance(values, Tensor | np.ndarray)
        and (name in _STANDARD_NAMES or values.shape[:1] == graph.edge_index.shape[1:])
        and name not in _OTHER_ATTRIBUTES
        and not name.endswith("_mask")
    ]


def _read(graph: Data, name: str, argument: str, on_new_edge: Any) -> EdgeValues:
    if name not in graph:
        held = listing(_edge_attributes(graph)) or "none"
        raise InputError(f"The graph has no edge attribute '{name}'. It has {held}.")
    edges = graph.edge_index.shape[1]
    try:
        values = torch.as_tensor(graph[name]).detach().cpu()
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The graph's '{name}' must hold numbers.") from error
    if values.shape[:1] != (edges,):
        raise InputError(
            f"The graph's '{name}' needs a row for each of the {edges:,} columns of `edge_index`, "
            f"but has the shape {(*values.shape,)}."
        )
    if on_new_edge is None and edges and bool((values == values[0]).all()):
        on_new_edge = values[0]
    new_row = _new_row(name, 0 if on_new_edge is None else on_new_edge, values)
    table = torch.cat([values.to(new_row.dtype), new_row])
    return EdgeValues(name, argument, table, knows_new_edge=on_new_edge is not None)


def _new_row(name: str, value: Any, values: Tensor) -> Tensor:
    """`value` as one more row of `values`, in their type unless that would cut off a fraction."""
    try:
        row = torch.as_tensor(value, dtype=torch.float64).cpu().expand(1, *values.shape[1:])
    except (TypeError, ValueError, RuntimeError):
        row = torch.tensor(torch.nan)
    if not row.isfinite().all():
        several = f" or {values.shape[1:].numel():,} numbers" if values.ndim > 1 else ""
        raise InputError(f"A new edge's '{name}' must be a number{several}, not {value!r}.")
    fits = values.is_floating_point() or bool((row.to(values.dtype) == row).all())
    return row.to(values.dtype if fits else torch.float32)
