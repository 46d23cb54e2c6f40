"""CF-GNNExplainer: Algorithm 1 of Lucic et al., AISTATS 2022, on a list of edges."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor
from torch_geometric.explain.algorithm.utils import set_masks

from cfx_core.budget import Budget
from cfx_core.errors import InputError
from cfx_core.graph.methods.method import Method, SettingRange, steps_within
from cfx_core.graph.models.gcn import GCN
from cfx_core.graph.question import ModelInput, Proposal, Question
from cfx_core.graph.result import Steps


def cf_gnn(
    question: Question,
    budget: Budget,
    *,
    beta: float = 0.1,
    lr: float = 0.1,
    momentum: float = 0.9,
    steps: int = 500,
    trace: bool = False,
) -> Proposal:
    """Learn a mask over the edges by gradient descent, and remove those that it drops.

    The loss is the prediction loss on the soft mask, for as long as the thresholded mask has not
    changed the class, plus `beta` times the soft number of edges removed.

    Args:
        question: What was asked.
        budget: The search stops early once it runs out.
        beta: The weight of the number of edges removed.
        lr: The learning rate.
        momentum: Nesterov momentum.
        steps: The most steps of descent.
        trace: Whether to take all steps, and record each one's mask and losses.

    Returns:
        The smallest set of removals that worked at any step, if one did.
    """
    if not (beta >= 0 and lr > 0 and 0 <= momentum < 1 and steps >= 1):
        raise InputError("CF-GNNExplainer needs beta ≥ 0, lr > 0, 0 ≤ momentum < 1 and steps ≥ 1.")
    inputs = question.model_input()
    if not len(inputs.edits):
        return Proposal()
    prediction_loss = _prediction_loss(question, inputs)
    parameters = torch.ones(len(inputs.edits), requires_grad=True)
    optimiser = torch.optim.SGD([parameters], lr=lr, momentum=momentum, nesterov=momentum > 0)
    removed, flipped = inputs.edits[:0], False
    best: list[np.ndarray] = []
    history = []
    for _ in steps_within(budget, steps):
        thresholded = inputs.edits[parameters.detach().numpy() < 0]
        if not np.array_equal(thresholded, removed):
            removed, flipped = thresholded, question.works(thresholded)
        if flipped and (not best or len(removed) < len(best[0])):
            best = [removed]
        # Nothing beats one edge, and without β or momentum nothing moves once the class has.
        settled = flipped and (len(removed) == 1 or beta == momentum == 0)
        if settled and not trace:
            break
        with torch.enable_grad():
            mask = parameters.sigmoid()
            distance = (1 - mask).sum()
            prediction = torch.zeros(()) if flipped else prediction_loss(mask)
            optimiser.zero_grad()
            (prediction + beta * distance).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 2.0)
        optimiser.step()
        if trace:
            history.append((mask.detach().numpy(), prediction.item(), distance.item(), flipped))
    columns = map(np.array, zip(*history, strict=True))
    return Proposal(best, steps=Steps(inputs.edits.tolist(), *columns) if history else None)


@contextmanager
def masking_messages() -> Iterator[None]:
    """Turn PyTorch Geometric's failed assertion in a masked pass into an `InputError`."""
    try:
        yield
    except AssertionError as error:
        raise InputError(
            "This method weighs one message for each edge, but the model's layers pass theirs "
            "along other edges, or only some at a time. Use the method 'exact'."
        ) from error


def _prediction_loss(question: Question, inputs: ModelInput) -> Callable[[Tensor], Tensor]:
    """The log-probability of the predicted class under a mask, or minus that of the target."""
    classifier = question.classifier
    weighs_edges = type(classifier.model) is GCN
    # Other models take the mask on their messages, which is state that threads must not share.
    model = classifier.model if weighs_edges else deepcopy(classifier.model)
    if not classifier.hops:
        raise InputError("CF-GNNExplainer needs a model made of PyTorch Geometric layers.")

    def loss(mask: Tensor) -> Tensor:
        weights = torch.cat([mask, torch.ones(1)])[inputs.edit_of_arc]
        if weighs_edges:
            weights = weights * inputs.edge_arguments.get("edge_weight", 1)
            output = model(inputs.x, inputs.edge_index, weights)
        else:
            set_masks(model, weights, inputs.edge_index, apply_sigmoid=False)
            with masking_messages():
                output = model(inputs.x, inputs.edge_index, **inputs.edge_arguments)
        chances = classifier.as_logits(output)[inputs.node].log_softmax(0)
        return chances[question.predicted] if question.target is None else -chances[question.target]

    return loss


CF_GNN = Method(
    name="cf-gnn",
    title="CF-GNNExplainer",
    summary="Learns by gradient descent which edges to remove (Lucic et al., 2022).",
    propose=cf_gnn,
    ranges={
        "beta": SettingRange("β, the price of a removal", 0.0, 10.0, 0.01),
        "lr": SettingRange("Learning rate", 0.01, 10.0, 0.05),
        "momentum": SettingRange("Momentum", 0.0, 0.99, 0.1),
        "steps": SettingRange("Steps", 1, 10_000, 100),
    },
)
