"""Follows every tensor operation of one forward pass, to see how a model uses the edges.

Counting hops, cutting out a neighbourhood and merging twins are only right if the edges go to
message passing and nowhere else. So any other use counts, whatever its effect on this graph.
"""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch_geometric import nn

# These layers read `edge_index` themselves, but only to add loops, to count degrees, or to weigh
# the messages that one node gets.
_KNOWN_LAYERS = (
    *(nn.AGNNConv, nn.APPNP, nn.ARMAConv, nn.ChebConv, nn.ClusterGCNConv, nn.EGConv, nn.FAConv),
    *(nn.FeaStConv, nn.GATConv, nn.GATv2Conv, nn.GCN2Conv, nn.GCNConv, nn.GeneralConv, nn.LGConv),
    *(nn.MFConv, nn.MixHopConv, nn.PDNConv, nn.RGCNConv, nn.SGConv, nn.SimpleConv, nn.SSGConv),
    nn.TAGConv,
)
# With these, a layer's own `message` could send anything along the edges in the other direction.
_ARGUMENTS_WITH_SENDERS = {"edge_index", "edge_index_j", "adj_t"}
# Operations on edge values that treat each edge by itself, as an edge encoder's do.
_EDGE_BY_EDGE = {
    *("linear", "embedding", "dropout", "relu", "leaky_relu", "elu", "gelu", "silu", "softplus"),
    *("sigmoid", "tanh", "exp", "log", "log1p", "sqrt", "abs", "neg", "pow", "clamp"),
    *("add", "sub", "mul", "div", "to", "float", "double", "long", "clone", "contiguous"),
    *("view", "reshape", "flatten", "squeeze", "unsqueeze", "dim", "size"),
}


class EdgeWatch(TorchFunctionMode):
    """Sets `reads_edges` if a model uses the edges for anything but passing messages along them."""

    def __init__(self, edge_index: Tensor, edge_values: list[Tensor]) -> None:
        super().__init__()
        self.reads_edges = False
        self._edge_index = edge_index
        # By `id`. Holding the tensors keeps their ids from being used again.
        self._edges = {id(edge_index): edge_index}
        self._values = {id(values): values for values in edge_values}
        self._depth = 0  # how many steps of message passing are under way

    def run(self, model: torch.nn.Module, forward: Callable[[], Tensor]) -> Tensor:
        """Call `forward`, which runs `model` on the edges, under watch. Return its output."""
        hooks = []
        for layer in model.modules():
            if _is_known(layer):
                hooks += [
                    layer.register_forward_pre_hook(self._enter, with_kwargs=True),
                    layer.register_forward_hook(self._leave, prepend=True),
                ]
            elif isinstance(layer, nn.MessagePassing) and not _sees_senders(layer):
                hooks += [
                    layer.register_propagate_forward_pre_hook(self._enter),
                    layer.register_propagate_forward_hook(self._leave),
                ]
        with self:
            output = forward()
        for hook in hooks:
            hook.remove()
        return output

    def _enter(self, layer: torch.nn.Module, *inputs: Any) -> None:
        if not self._depth:
            self.reads_edges |= not any(each is self._edge_index for each in _tensors(inputs))
        self._depth += 1

    def _leave(self, layer: torch.nn.Module, inputs: Any, output: Any) -> None:
        self._depth -= 1
        # Beside the nodes' states, attention layers can return the edges.
        self._edges |= {id(extra): extra for extra in list(_tensors(output))[1:]}

    def __torch_function__(
        self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        result = func(*args, **kwargs or {})
        if self._depth or isinstance(result, torch.dtype | torch.device):
            return result
        given = {id(tensor) for tensor in _tensors((args, kwargs))}
        if given & self._edges.keys():
            self.reads_edges |= func.__name__ not in ("to", "long", "cpu", "contiguous")
            self._edges[id(result)] = result
        elif given & self._values.keys():
            self.reads_edges |= func.__name__.strip("_") not in _EDGE_BY_EDGE
            self._values[id(result)] = result
        return result


def _is_known(layer: torch.nn.Module) -> bool:
    # Without normalisation, ChebConv scales by the largest degree in the graph.
    return type(layer) in _KNOWN_LAYERS and getattr(layer, "normalization", "sym") is not None


def _sees_senders(layer: nn.MessagePassing) -> bool:
    steps = (layer.message, layer.aggregate, layer.update)
    return any(_ARGUMENTS_WITH_SENDERS & set(inspect.signature(step).parameters) for step in steps)


def _tensors(nested: Any) -> Iterator[Tensor]:
    if isinstance(nested, Tensor):
        yield nested
    elif isinstance(nested, list | tuple | dict):
        for part in nested.values() if isinstance(nested, dict) else nested:
            yield from _tensors(part)
