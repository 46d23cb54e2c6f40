"""A model's output as logits, whether it returns those, probabilities or log-probabilities."""

import math

import torch
from torch import Tensor

from cfx_core.errors import InputError, require_choice

_LEAST_PROBABILITY = 1e-30


def kind_of_output(output: Tensor, stated: str | None) -> str:
    """Tell logits from probabilities and log-probabilities.

    Args:
        output: The model's, with a row for each node.
        stated: The user's `returns`, which `output` must fit, or None to go by its values.

    Returns:
        "raw", "probs" or "log_probs".
    """
    rows = output.reshape(len(output), -1)
    within_0_and_1 = bool(rows.min() >= 0 and rows.max() <= 1)
    if stated is None:
        sums_to_one = rows.shape[1] == 1 or bool(((rows.sum(1) - 1).abs() < 1e-4).all())
        return "probs" if sums_to_one and within_0_and_1 else "raw"
    require_choice("kind of output", stated, ("raw", "probs", "log_probs"))
    # Several columns of log-probabilities are read as logits are, so any numbers will do.
    if (stated == "probs" and not within_0_and_1) or (
        stated == "log_probs" and rows.shape[1] == 1 and rows.max() > 0
    ):
        raise InputError(
            f"The model's output runs from {rows.min():.3g} to {rows.max():.3g}, so it cannot be "
            f"'{stated}'. Logits are 'raw'."
        )
    return stated


def as_logits(output: Tensor, kind: str) -> Tensor:
    """Convert a model's output to logits.

    Args:
        output: A row for each node. A single column is about the second of two classes.
        kind: From `kind_of_output`.

    Returns:
        A column for each class, of which a softmax gives the probabilities.
    """
    output = output.reshape(len(output), -1)
    is_single = output.shape[1] == 1
    if kind == "raw":
        return torch.cat([output * 0, output], 1) if is_single else output
    # In 32 bits, a logarithm could make a tie of two probabilities that the model tells apart.
    output = output.double()
    if kind == "log_probs" and not is_single:
        return output.clamp_min(math.log(_LEAST_PROBABILITY))
    output = output.exp() if kind == "log_probs" else output
    output = torch.cat([1 - output, output], 1) if is_single else output
    return output.clamp_min(_LEAST_PROBABILITY).log()
