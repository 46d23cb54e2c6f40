"""Trains a GCN on a graph's labelled nodes. Every choice is made on validation nodes."""

from copy import copy, deepcopy
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch_geometric.data import Data

from cfx_core.errors import InputError
from cfx_core.graph.io.data import SPLITS, TAGS_NOTE, has_features
from cfx_core.graph.io.matching import signature_of
from cfx_core.graph.models.gcn import GCN, normalised_matrix
from cfx_core.jobs import Progress, no_progress

_WIDTHS = (20, 20, 20)
EPOCHS = 1000
_PATIENCE = 150
_RESTARTS = 2
_LARGE = 100_000  # edges, counting both directions: a fifth of the epochs, and no restart
_GOOD_ACCURACY = 0.93  # no restart is tried beyond this
_TAG_WIDTH = 128


class Trained(NamedTuple):
    """A model and its graph, in the order that `GraphExplainer` takes them."""

    model: GCN
    graph: Data  # with the split, and the features, that the model was trained on


class _TrainingRun(NamedTuple):
    accuracy: float
    minus_loss: float
    model: GCN
    x: Tensor


def train_gcn(graph: Data, *, seed: int = 0, progress: Progress = no_progress) -> Trained:
    """Train the paper's 3-layer GCN. `graph` is not changed.

    A graph without a split gets one of 70, 10 and 20 per cent. Nodes without features look alike
    to a GCN, which suits classes that follow a node's surroundings but not communities. So there,
    giving each node a tag of its own is tried too.

    Args:
        graph: A graph with classes in `y`, and -1 where a node's is unknown.
        seed: Fixes the split, the tags and the first weights.
        progress: Is told the share of the work that is done.

    Returns:
        The model, and a copy of the graph with the split and the features that were used.
    """
    if graph.y is None or len(graph.y[graph.y >= 0].unique()) < 2:
        raise InputError(
            "Training needs nodes of two or more classes, in a column such as 'label'. "
            "If your column has another name, choose it as the label."
        )
    graph = _with_split(graph, seed)
    generator = torch.Generator().manual_seed(seed)
    edges = normalised_matrix(graph.edge_index, graph.num_nodes)
    tries_tags = not has_features(graph) and "motif" not in graph
    most = 1 + tries_tags + (_RESTARTS if graph.num_edges < _LARGE else 0)
    done = 0

    def fit(x: Tensor) -> _TrainingRun:
        nonlocal done
        done += 1
        return _fit(
            graph, x, edges, generator, lambda at, doing: progress((done - 1 + at) / most, doing)
        )

    best, has_tags = fit(graph.x.float()), False
    if tries_tags:
        tagged = fit(_tags(graph.num_nodes, generator))
        # Communities are the usual case, so tags win unless clearly worse on validation nodes.
        if (best.accuracy - tagged.accuracy) * max(int(graph.val_mask.sum()), 1) < 2.5:
            best, has_tags = tagged, True
            graph.notes = [*graph.get("notes", []), TAGS_NOTE]
    while best.accuracy < _GOOD_ACCURACY and done < most:
        best = max(best, fit(best.x), key=attrgetter("accuracy"))
    graph.x = best.x
    logits = best.model.convolve(graph.x, edges).detach().numpy()
    best.model.signature = signature_of(graph, logits, has_tags=has_tags)
    return Trained(best.model.eval(), graph)


def accuracy(
    logits: np.ndarray, graph: Data, split: str | None = "test"
) -> tuple[float, int] | None:
    """Score a model's predictions against the nodes' classes.

    Args:
        logits: The model's output, of shape (nodes, classes).
        graph: The graph.
        split: "train", "val" or "test", or None for all labelled nodes.

    Returns:
        The share of those nodes that are predicted right, and their number. None if there are none.
    """
    if graph.y is None or (split and f"{split}_mask" not in graph):
        return None
    if "class_names" in graph and len(graph.class_names) != logits.shape[1]:
        return None  # there is no telling which of the model's classes is which
    nodes = (graph.y >= 0).numpy()
    if split:
        nodes &= graph[f"{split}_mask"].numpy()
    right = logits[nodes].argmax(axis=1) == graph.y.numpy()[nodes]
    return (float(right.mean()), len(right)) if len(right) else None


def _with_split(graph: Data, seed: int) -> Data:
    graph, labelled = copy(graph), graph.y >= 0
    nobody = torch.zeros_like(labelled)
    train, val, test = (graph.get(f"{name}_mask", nobody) & labelled for name in SPLITS)
    if not train.any():
        train = labelled & ~val & ~test
        if not test.any():
            test = _share_of_each_class(graph.y, train, 1 / 5, seed)
            train &= ~test
    if not train.any():
        raise InputError("The split leaves no labelled node to train on.")
    if not val.any():
        val = _share_of_each_class(graph.y, train, 1 / 8, seed)
    graph.train_mask, graph.val_mask, graph.test_mask = train & ~val, val, test
    return graph


def _share_of_each_class(y: Tensor, among: Tensor, share: float, seed: int) -> Tensor:
    generator, chosen = np.random.default_rng(seed), torch.zeros_like(among)
    for label in y[among].unique():
        nodes = generator.permutation(np.flatnonzero(among & (y == label)))
        chosen[nodes[: round(share * len(nodes))]] = True
    return chosen


def _tags(size: int, generator: torch.Generator) -> Tensor:
    if size <= _TAG_WIDTH:
        return torch.eye(size)
    return torch.randint(2, (size, _TAG_WIDTH), generator=generator) * 2.0 - 1


def _fit(
    graph: Data, x: Tensor, edges: Tensor, generator: torch.Generator, progress: Progress
) -> _TrainingRun:
    """One run from a random start, keeping the epoch that does best on the validation nodes."""
    model = GCN([x.shape[1], *_WIDTHS], len(graph.get("class_names", range(graph.y.max() + 1))))
    for parameter in model.parameters():
        bound = (6 / sum(parameter.shape)) ** 0.5 if parameter.ndim > 1 else 0.2
        torch.nn.init.uniform_(parameter, -bound, bound, generator=generator)
    # Measurements are standardised. Flags, and features that all nodes share, stay as they are.
    is_plain = bool((x == x[0]).all())
    is_measurement = ((x != 0) & (x.abs() != 1)).any(0) & (not is_plain)
    shift = x.mean(0) * is_measurement
    scale = torch.where(is_measurement & (x.std(0) > 0), x.std(0), 1)
    standard = (x - shift) / scale

    if is_plain:
        _centre_layers(model, standard, edges)
    decay = 0.0001 if is_plain else 0.001
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=decay, fused=True)
    train = graph.train_mask
    val = graph.val_mask if graph.val_mask.any() else train
    best, last_gain = _TrainingRun(0, -np.inf, model, x), 0
    epochs = EPOCHS if graph.num_edges < _LARGE else EPOCHS // 5
    for epoch in range(epochs):
        logits = model.convolve(standard, edges)
        val_logits = logits.detach()[val]
        right = (val_logits.argmax(1) == graph.y[val]).float().mean().item()
        score = right, -cross_entropy(val_logits, graph.y[val]).item()
        if score > (best.accuracy, best.minus_loss):
            best, last_gain = _TrainingRun(*score, deepcopy(model), x), epoch
        if epoch - last_gain > _PATIENCE:
            break
        progress(epoch / epochs, f"Training: {best.accuracy:.0%} of validation nodes right")
        optimiser.zero_grad()
        # Smoothing keeps probabilities off 0 and 1, where no edit would be seen to move them.
        cross_entropy(logits[train], graph.y[train], label_smoothing=0.1).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        optimiser.step()
    best.model.layers[0].lin.weight.data /= scale
    best.model.shift = shift if is_measurement.any() else None
    return best


@torch.no_grad()
def _centre_layers(model: GCN, x: Tensor, edges: Tensor) -> None:
    """Start each unit with mean 0 and spread 1 over the nodes.

    Without features, nodes differ so little that training otherwise often never tells them apart.
    """
    for layer in model.layers:
        layer.bias.zero_()
        output = layer(x, edges)
        spread = output.std(0).clamp_min(0.01)
        layer.lin.weight /= spread[:, None]
        layer.bias -= output.mean(0) / spread
        x = layer(x, edges).relu()
