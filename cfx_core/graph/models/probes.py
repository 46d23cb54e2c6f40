"""Trial runs that show how a user's model behaves: how far it looks, and how much it rounds."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing

# What a model raises when its input does not suit it.
MODEL_ERRORS = (RuntimeError, TypeError, IndexError, ValueError, AssertionError)


def same_scores(one: Tensor, other: Tensor) -> bool:
    """Return whether `one` output equals the `other`, but for rounding."""
    scale = max(1.0, float(other.nan_to_num(0, 0, 0).abs().mean()))
    return one.shape == other.shape and torch.allclose(
        one.to(other), other, rtol=1e-4, atol=1e-4 * scale
    )


def count_messages(
    model: torch.nn.Module, forward: Callable[[], Tensor]
) -> tuple[Tensor, int, int]:
    """Count the message passing in one forward pass.

    Args:
        model: The model to watch.
        forward: Runs it.

    Returns:
        The output, how many times messages were passed, and the sum of their widths.
    """
    rounds: list[None] = []
    widths: list[int] = []
    hooks = []
    for layer in model.modules():
        if isinstance(layer, MessagePassing):
            hooks += [
                layer.register_propagate_forward_pre_hook(lambda *_: rounds.append(None)),
                layer.register_message_forward_hook(
                    lambda _, __, messages: widths.append(messages.shape[1:].numel())
                ),
            ]
    try:
        return forward(), len(rounds), sum(widths)
    finally:
        for hook in hooks:
            hook.remove()


def looks_beyond_edges(
    model: torch.nn.Module, x: Tensor, edge_index: Tensor, values: dict[str, Tensor], output: Tensor
) -> bool:
    """Test whether a node's output depends on nodes that no path leads to.

    An unconnected star is put beside the graph. It has larger features, edge values and degree than
    the graph, so it shifts any mean or maximum that the model takes over all nodes.

    Args:
        model: The model to test.
        x: The graph's features.
        edge_index: Its edges.
        values: Its edge values, by the model's argument names.
        output: The model's output without the star.

    Returns:
        Whether the output changed, or the model failed to run.
    """
    size = len(x)
    rays = torch.arange(1, int(edge_index.flatten().bincount(minlength=1).max()) + 3)
    star = torch.stack([rays, torch.zeros_like(rays)]) + size
    try:
        beside = model(
            _with_outliers(x, len(rays) + 1, factors=(10, -5)),
            torch.hstack([edge_index, star, star.flip(0)]),
            **{
                argument: _with_outliers(rows, 2 * len(rays), factors=(100, 0.01))
                for argument, rows in values.items()
            },
        )
    except MODEL_ERRORS:
        return True  # it is tied to this graph, as by a weight for each node
    return not same_scores(beside[:size], output)


def _with_outliers(rows: Tensor, count: int, factors: tuple[float, float]) -> Tensor:
    outliers = rows[torch.arange(count) % len(rows)]
    if rows.is_floating_point():
        outliers[::2] *= factors[0]
        outliers[1::2] *= factors[1]
    return torch.cat([rows, outliers])


def with_last_digits_changed(model: torch.nn.Module) -> torch.nn.Module:
    """Return a copy of `model` whose every weight is off by one rounding step, up or down.

    Its output differs from the model's by about as much as the order of the model's sums matters.
    That can be far more than the last digit of the output, where large terms cancel.
    """
    copy, generator = deepcopy(model), torch.Generator().manual_seed(0)
    for weights in copy.parameters():
        if weights.is_floating_point() and weights.layout == torch.strided:
            signs = torch.randint(2, weights.shape, generator=generator) * 2 - 1
            weights.data = weights + weights.nan_to_num() * signs * torch.finfo(weights.dtype).eps
    return copy
