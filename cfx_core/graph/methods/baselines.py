"""The four baselines of the CF-GNNExplainer paper. Each removes edges of the node's `Subgraph`."""

from contextlib import suppress
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor
from torch_geometric.explain import ExplainerConfig, GNNExplainer, ModelConfig

from cfx_core.budget import Budget
from cfx_core.errors import InputError
from cfx_core.graph.methods.cf_gnn import masking_messages
from cfx_core.graph.methods.method import Method, SettingRange, steps_within
from cfx_core.graph.question import Proposal, Question, subgraph


def random(question: Question, budget: Budget, *, tries: int = 500) -> Proposal:
    """RANDOM: remove each edge with probability one half.

    Args:
        question: What was asked.
        budget: The search stops early once it runs out.
        tries: How many random sets to try.

    Returns:
        The smallest set that worked, if any did.
    """
    edits = question.removable(subgraph(question.classifier, question.node).edits)
    generator = np.random.default_rng(question.seed)
    best: list[np.ndarray] = []
    for _ in steps_within(budget, tries):
        removed = edits[generator.random(len(edits)) < 0.5]
        if (not best or len(removed) < len(best[0])) and question.works(removed):
            best = [removed]
    return Proposal(best)


def keep_one_hop(question: Question, budget: Budget) -> Proposal:
    """1HOP: propose to keep only the edges among the `question`'s node and its neighbours."""
    return _ego_graph(question, remove_inside=False)


def remove_one_hop(question: Question, budget: Budget) -> Proposal:
    """RM-1HOP: propose to remove the edges among the `question`'s node and its neighbours."""
    return _ego_graph(question, remove_inside=True)


def _ego_graph(question: Question, *, remove_inside: bool) -> Proposal:
    part = subgraph(question.classifier, question.node)
    inside = (part.ring[part.edges] <= 1).all(axis=0)
    return Proposal([question.removable(part.edits[inside == remove_inside])])


def gnn_explainer(
    question: Question, budget: Budget, *, top_edges: int = 6, epochs: int = 100
) -> Proposal:
    """Remove the edges that GNNExplainer (Ying et al., 2019) finds most important.

    Args:
        question: What was asked.
        budget: The search stops early once it runs out.
        top_edges: How many edges to remove.
        epochs: For learning GNNExplainer's mask.

    Returns:
        Those removals, whether or not they work.
    """
    if top_edges < 1 or epochs < 1:
        raise InputError("GNNExplainer needs top_edges ≥ 1 and epochs ≥ 1.")
    if not question.classifier.hops:
        raise InputError("GNNExplainer needs a model made of PyTorch Geometric layers.")
    inputs = question.model_input()
    if not len(inputs.edits):
        return Proposal()
    algorithm = _SeededGNNExplainer(question, budget, epochs)
    with suppress(TimeoutError), masking_messages(), torch.enable_grad():
        target = torch.full([len(inputs.x)], question.predicted)
        model = deepcopy(question.classifier.model)  # GNNExplainer hangs its mask on the model
        algorithm._train(
            model,
            inputs.x,
            inputs.edge_index,
            target=target,
            index=inputs.node,
            **inputs.edge_arguments,
        )
    importance = algorithm._post_process_mask(algorithm.edge_mask, algorithm.hard_edge_mask)
    both_ways = np.bincount(inputs.edit_of_arc, importance, minlength=len(inputs.edits))
    top = np.argsort(-both_ways[: len(inputs.edits)], kind="stable")[:top_edges]
    return Proposal([inputs.edits[top]])


class _SeededGNNExplainer(GNNExplainer):
    """PyTorch Geometric's GNNExplainer, with its own random generator and a time limit."""

    def __init__(self, question: Question, budget: Budget, epochs: int) -> None:
        super().__init__(epochs)
        self.question = question
        self._epochs_left = steps_within(budget, epochs)
        self.connect(
            ExplainerConfig("model", edge_mask_type="object"),
            ModelConfig("multiclass_classification", "node", "raw"),
        )

    def _initialize_masks(self, x: Tensor, edge_index: Tensor) -> None:
        generator = torch.Generator().manual_seed(self.question.seed)
        spread = (2 / len(x)) ** 0.5
        self.edge_mask = torch.nn.Parameter(
            torch.randn(edge_index.shape[1], generator=generator) * spread
        )

    def _loss(self, y_hat: Tensor, y: Tensor) -> Tensor:
        if next(self._epochs_left, None) is None:
            raise TimeoutError
        logits = self.question.classifier.as_logits(y_hat.reshape(1, -1))
        return super()._loss(logits, y.reshape(1))


RANDOM = Method(
    name="random",
    title="Random",
    summary="Removes half the nearby edges at random, and keeps the best of 500 tries.",
    propose=random,
    uses_seed=True,
)
KEEP_ONE_HOP = Method(
    name="keep-1hop",
    title="Keep one hop",
    summary="Removes all nearby edges but those among the node and its neighbours.",
    propose=keep_one_hop,
)
REMOVE_ONE_HOP = Method(
    name="remove-1hop",
    title="Remove one hop",
    summary="Removes the edges among the node and its neighbours.",
    propose=remove_one_hop,
)
GNN_EXPLAINER = Method(
    name="gnnexplainer",
    title="GNNExplainer",
    summary="Removes the edges that GNNExplainer finds most important.",
    propose=gnn_explainer,
    ranges={"top_edges": SettingRange("Edges to remove", 1, 1000, 1)},
    uses_seed=True,
)
