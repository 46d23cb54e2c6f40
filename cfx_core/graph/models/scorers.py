"""Scorers compute one node's logits after edits, more cheaply than a pass over the whole graph."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Protocol

import numpy as np
import torch
from torch_geometric import nn

from cfx_core.errors import InputError
from cfx_core.graph.models import gcn_scorer
from cfx_core.graph.models.bounds.gcn import GcnBounds
from cfx_core.graph.models.classifier import Arcs, Classifier
from cfx_core.graph.models.gcn import GCN
from cfx_core.graph.neighbourhood import (
    NOTHING,
    Scope,
    adjacency,
    are_edges,
    ball,
    blank_slots,
    edges_of,
    next_moves,
)

_IGNORE_DEGREES = (nn.SAGEConv, nn.GATConv, nn.GATv2Conv, nn.GINConv, nn.GraphConv)
_BALL_WORK = 45_000


class Scorer(Protocol):
    """Computes one node's logits after edits. It serves one question, on one thread."""

    hops: int  # edits with an end this near to the node are the ones to try
    is_local: bool  # other edits provably change nothing
    has_twins: bool  # the outward edges of a node `hops` away matter only by their number

    def logits(self, edits: np.ndarray) -> tuple[np.ndarray, int]:
        """Return the node's logits after `edits`, and the work that took."""

    def logits_after_each(
        self, edits: np.ndarray, moves: np.ndarray, allowance: int
    ) -> tuple[np.ndarray, int]:
        """Try several further edits, one at a time.

        Args:
            edits: Those made so far.
            moves: The further edits.
            allowance: The work after which to stop.

        Returns:
            A row of logits for each of the first moves, and the work that took.
        """


class WholeGraphScorer(Scorer):
    """For models that may use the graph in any way: each set of edits gets a pass of its own."""

    is_local = has_twins = False

    def __init__(self, classifier: Classifier, node: int) -> None:
        self.hops = classifier.size
        self._classifier, self._node = classifier, node

    def logits(self, edits: np.ndarray) -> tuple[np.ndarray, int]:
        return self._classifier.logits_after(self._node, edits), self._classifier.pass_work

    def logits_after_each(
        self, edits: np.ndarray, moves: np.ndarray, allowance: int
    ) -> tuple[np.ndarray, int]:
        moves = moves[: 1 + allowance // self._classifier.pass_work]
        rows = [self.logits(np.setxor1d(edits, [move]))[0] for move in moves]
        return np.array(rows), len(rows) * self._classifier.pass_work


class SubgraphScorer(Scorer):
    """Runs the model once on many edited copies of the node's neighbourhood, side by side."""

    is_local = True

    def __init__(self, classifier: Classifier, node: int, hops: int) -> None:
        self.hops = hops
        self.has_twins = classifier.is_simple and hops == classifier.hops
        self._classifier, self._node = classifier, node
        self._slots = blank_slots(classifier.graph)

    def logits(self, edits: np.ndarray) -> tuple[np.ndarray, int]:
        rows, work = self._run([(self._node, edits)], 0)
        return rows[0], work

    def logits_after_each(
        self, edits: np.ndarray, moves: np.ndarray, allowance: int
    ) -> tuple[np.ndarray, int]:
        made = set(edits.tolist())
        cases = ((self._node, np.fromiter(made ^ {move}, np.int64)) for move in moves)
        return self._run(cases, allowance)

    def agrees_with_whole_graph(self) -> bool:
        """Return whether this scorer gives the model's own logits on the unchanged graph.

        It tries the node beside two others, which also catches a model that mixes a batch's rows.
        """
        nodes = [self._node, self._classifier.size // 2, self._classifier.size - 1]
        with suppress(InputError):  # as from a model with weights for each node
            local, _ = self._run([(node, NOTHING) for node in nodes], np.inf)
            errors = abs(local - self._classifier.logits[nodes]).max(axis=1)
            return bool((errors <= list(map(self._classifier.tie_tolerance, nodes))).all())
        return False

    def _run(
        self, cases: Iterable[tuple[int, np.ndarray]], allowance: float
    ) -> tuple[np.ndarray, int]:
        classifier = self._classifier
        nodes, edge_indices, origins, firsts = [], [], [], [0]
        work = 0
        for node, edits in cases:
            around = ball(classifier.graph, edits, node, NOTHING, self.hops, self._slots)
            nodes.append(around.nodes)
            arcs = classifier.arcs_among(around.nodes, edges_of(around))
            edge_indices.append(arcs.edge_index + firsts[-1])
            origins.append(arcs.origins)
            firsts.append(firsts[-1] + len(around.nodes))
            work += classifier.work(len(around.nodes), arcs.edge_index.shape[1]) + _BALL_WORK
            if work > allowance:
                break
        arcs = Arcs(np.hstack(edge_indices), np.concatenate(origins))
        logits = classifier.run(np.concatenate(nodes), arcs)
        return logits[firsts[:-1]], work + classifier.call_work


def weights_for_gcn_scorer(classifier: Classifier) -> gcn_scorer.Weights | None:
    """Prepare the quickest scorer, which is for CFX's GCN on a graph without edge values.

    Args:
        classifier: The model and its graph.

    Returns:
        The weights for a `GcnScorer`, or None if it would not give the model's logits.
    """
    model = classifier.model
    if type(model) is not GCN or not classifier.is_simple or classifier.x.dtype != torch.float32:
        return None
    weights = gcn_scorer.prepare(model, classifier.x)
    for node in (0, classifier.size // 2, classifier.size - 1):
        logits, _ = gcn_scorer.GcnScorer(weights, classifier.graph, node).logits(NOTHING)
        if abs(logits - classifier.logits[node]).max() > classifier.tie_tolerance(node):
            return None
    return weights


def load_kernels(weights: gcn_scorer.Weights | None) -> None:
    """Call each numba kernel once, so that compiling or loading it uses up no time limit.

    Args:
        weights: From `weights_for_gcn_scorer`. Without them, the GCN's kernels are not needed.
    """
    pair = adjacency(np.array([[0], [1]]), 2)
    edit, slots = np.array([1]), blank_slots(pair)
    next_moves(pair, NOTHING, Scope(0, 0, NOTHING, NOTHING, False, NOTHING), -1, 1, slots)
    ball(pair, NOTHING, 0, NOTHING, 0, slots)
    are_edges(pair, NOTHING, edit)
    if weights is not None and len(weights.inputs) > 1:
        scorer = gcn_scorer.GcnScorer(weights, pair, 0)
        scorer.logits(NOTHING)
        scorer.logits_after_each(NOTHING, edit, 1)
        GcnBounds(weights, pair, 0, np.eye(weights.classes), slots).gains(NOTHING, edit, 1, 1)


def choose_scorer(classifier: Classifier, weights: gcn_scorer.Weights | None, node: int) -> Scorer:
    """Choose how to try edits for one node.

    Args:
        classifier: The model and its graph.
        weights: From `weights_for_gcn_scorer`.
        node: The node's position.

    Returns:
        The quickest scorer that reproduces the model's own output.
    """
    if weights is not None:
        return gcn_scorer.GcnScorer(weights, classifier.graph, node)
    if not classifier.is_local:
        return WholeGraphScorer(classifier, node)
    layers = [part for part in classifier.model.modules() if isinstance(part, nn.MessagePassing)]
    reaches = [classifier.hops]
    if all(type(layer) in _IGNORE_DEGREES for layer in layers):
        reaches.insert(0, classifier.hops - 1)
    for hops in reaches:
        scorer = SubgraphScorer(classifier, node, hops)
        if scorer.agrees_with_whole_graph():
            return scorer
    return WholeGraphScorer(classifier, node)
