"""What every method is given, a `Question`, and what it hands back, a `Proposal`."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from cfx_core.graph.models.classifier import Classifier
from cfx_core.graph.models.scorers import Scorer
from cfx_core.graph.neighbourhood import encode, induced
from cfx_core.graph.result import Steps


class Subgraph(NamedTuple):
    """The paper's subgraph: all edges among the nodes within one hop more than the model's layers.

    Its nodes are counted from 0, nearest first.
    """

    nodes: np.ndarray  # each one's position in the whole graph
    ring: np.ndarray  # each one's distance in hops
    edges: np.ndarray  # (2, edges)
    edits: np.ndarray  # the edit that removes each edge


def subgraph(classifier: Classifier, node: int) -> Subgraph:
    """Return the paper's subgraph around the `node` at this position in `classifier`'s graph."""
    around, edges = induced(classifier.graph, node, (classifier.hops or 2) + 1)
    size = edges.max(initial=0) + 1
    edits = encode(around.nodes[edges], classifier.size)
    return Subgraph(around.nodes[:size], around.ring[:size], edges, edits)


class ModelInput(NamedTuple):
    """A subgraph as the model takes it, for the methods that learn a mask."""

    x: torch.Tensor
    edge_index: torch.Tensor
    edge_arguments: dict[str, torch.Tensor]  # weights or features, by the model's names for them
    node: int
    edits: np.ndarray  # the edges that may be removed
    edit_of_arc: torch.Tensor  # each arc's place in `edits`, or len(edits) if it has to stay


@dataclass(frozen=True)
class Question:
    """The user's settings for one node, by position, and the model to try edits on."""

    classifier: Classifier
    scorer: Scorer
    node: int
    predicted: int
    target: int | None  # None: any class but the predicted one
    protected: np.ndarray  # edits, sorted
    far_partners: np.ndarray | None  # distant nodes worth a new edge; None: no new edges at all
    alternatives: int
    seed: int

    @property
    def allows_additions(self) -> bool:
        """Whether an edit may add an edge."""
        return self.far_partners is not None

    def margins(self, logits: np.ndarray) -> np.ndarray:
        """Measure the signed distance past the decision line.

        Args:
            logits: The node's, as one row or as a row for each set of edits.

        Returns:
            For each row, the gap in logits by which it reaches the goal. Negative if it does not.
        """
        own = self.predicted if self.target is None else self.target
        others = np.array(logits.T, order="C")  # numpy is slow at the maximum of short rows
        others[own] = -np.inf
        margin = logits[..., own] - others.max(axis=0)
        return -margin if self.target is None else margin

    def gaps(self) -> np.ndarray:
        """Return the matrix that turns logits into gaps, of shape (classes - 1, classes).

        The margin is the largest of the gaps or, with a target, the smallest.
        """
        own = self.predicted if self.target is None else self.target
        unit = np.eye(self.classifier.logits.shape[1])
        gaps = np.delete(unit, own, axis=0) - unit[own]
        return gaps if self.target is None else -gaps

    def is_met(self, logits: np.ndarray) -> bool:
        """Return whether the node's `logits` give the class that was asked for."""
        if np.isnan(logits).any():  # as from a model that divides by a degree of 0
            return False
        winner = logits.argmax()
        return bool(winner != self.predicted if self.target is None else winner == self.target)

    def works(self, edits: np.ndarray) -> bool:
        """Return whether `edits` reach the goal. Near a tie, the whole graph is run to decide."""
        logits, _ = self.scorer.logits(edits)
        if abs(self.margins(logits)) <= self.classifier.tie_tolerance(self.node):
            logits = self.classifier.logits_after(self.node, edits)
        return self.is_met(logits)

    def removable(self, edits: np.ndarray) -> np.ndarray:
        """Return those of `edits` that are not protected."""
        return edits[~np.isin(edits, self.protected)]

    def model_input(self) -> ModelInput:
        """The paper's subgraph, or the whole graph for a model that may look beyond it."""
        classifier, part = self.classifier, subgraph(self.classifier, self.node)
        if self.scorer.is_local:
            nodes, arcs, node = part.nodes, classifier.arcs_among(part.nodes, part.edges), 0
        else:
            nodes, arcs, node = np.arange(classifier.size), classifier.arcs, self.node
        edits = np.sort(self.removable(part.edits))
        codes = encode(nodes[arcs.edge_index], classifier.size)
        edit_of_arc = np.where(np.isin(codes, edits), np.searchsorted(edits, codes), len(edits))
        return ModelInput(
            x=classifier.x[torch.from_numpy(nodes)],
            edge_index=torch.from_numpy(arcs.edge_index),
            edge_arguments=classifier.edge_arguments(arcs),
            node=node,
            edits=edits,
            edit_of_arc=torch.from_numpy(edit_of_arc),
        )


@dataclass(frozen=True)
class Proposal:
    """What a method hands back. `verify` checks it with the model before anyone sees it."""

    edit_sets: list[np.ndarray] = field(default_factory=list)  # equally small, best first
    lower_bound: int | None = 1  # nothing smaller works; None: nothing works at all
    steps: Steps | None = None
