"""Trial runs that show whether a user's model is of the kind that a proof assumes."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch_geometric.nn import MessagePassing


def same_scores(one: Tensor, other: Tensor) -> bool:
    """Equal but for rounding."""
    return torch.allclose(one, other, rtol=1e-4, atol=1e-4 * max(1.0, float(other.abs().mean())))


def looks_beyond_edges(
    model: torch.nn.Module, x: Tensor, edge_index: Tensor, output: Tensor
) -> bool:
    """Whether the `output` moves once a star that no edge leads to is set beside the graph.

    The star has larger features and a larger degree than any node, so it shifts whatever mean or
    maximum the model takes. Copies of the graph's own parts would often leave those as they are.
    """
    size = len(x)
    rays = torch.arange(1, int(edge_index.flatten().bincount(minlength=1).max()) + 3)
    star = torch.stack([rays, torch.zeros_like(rays)]) + size
    strangers = x[torch.arange(len(rays) + 1) % size]
    if x.is_floating_point():
        strangers[::2] *= 10
        strangers[1::2] *= -5
    try:
        beside = model(torch.cat([x, strangers]), torch.hstack([edge_index, star, star.flip(0)]))
    except (RuntimeError, IndexError, ValueError):
        return False  # this shows nothing, and each search still checks its own neighbourhood
    return not same_scores(beside[:size], output)


class EdgeWatch(TorchFunctionMode):
    """Notices whether a model reads `edge_index` outside its layers, as it must to get degrees."""

    def __init__(self, model: torch.nn.Module, edge_index: Tensor) -> None:
        super().__init__()
        self.is_read = False
        self._model, self._edge_index, self._depth = model, edge_index, 0

    def run(self, x: Tensor) -> Tensor:
        hooks = []
        for layer in self._model.modules():
            if isinstance(layer, MessagePassing):
                hooks += [
                    layer.register_forward_pre_hook(lambda *_: self._descend(1)),
                    layer.register_forward_hook(lambda *_: self._descend(-1)),
                ]
        with self:
            output = self._model(x, self._edge_index)
        for hook in hooks:
            hook.remove()
        return output

    def _descend(self, layers: int) -> None:
        self._depth += layers

    def __torch_function__(
        self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        kwargs = kwargs or {}
        for given in () if self._depth else (*args, *kwargs.values()):
            parts = given if isinstance(given, list | tuple) else [given]
            self.is_read |= any(part is self._edge_index for part in parts)
        return func(*args, **kwargs)
