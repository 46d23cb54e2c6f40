"""`GraphExplainer`: runs any graph method for a node, in the user's own names."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from numbers import Real
from time import monotonic
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data

from cfx_core.budget import Budget
from cfx_core.errors import InputError, require_choice
from cfx_core.graph.io.matching import match_graph
from cfx_core.graph.io.names import Names
from cfx_core.graph.methods import EXACT, METHODS, Method
from cfx_core.graph.methods.partners import choose_far_partners
from cfx_core.graph.models.checks import check_model_and_graph
from cfx_core.graph.models.classifier import WORK_PER_SECOND, Classifier
from cfx_core.graph.models.edge_values import choose_edge_values, require_values_for_new_edges
from cfx_core.graph.models.gcn import GCN
from cfx_core.graph.models.scorers import (
    Scorer,
    choose_scorer,
    load_kernels,
    weights_for_gcn_scorer,
)
from cfx_core.graph.neighbourhood import NOTHING, are_edges, decode, encode
from cfx_core.graph.question import Proposal, Question, Subgraph, subgraph
from cfx_core.graph.result import Edge, GraphResult, Outcome
from cfx_core.graph.verify import GraphVerdict, verify
from cfx_core.jobs import Progress, no_progress
from cfx_core.status import Status

MOST_ALTERNATIVES = 1000


class GraphExplainer:
    """Finds the fewest edges to change so that a node classifier predicts another class.

    An explainer keeps nothing from a question, so threads can share one.

    Args:
        model: Any PyTorch Geometric node classifier that runs as `model(x, edge_index)`, with or
            without edge weights and features. It is copied as it is now.
        graph: Has `x` and `edge_index`, and may have `y`, `node_ids` and `class_names`. One read
            from files is matched by name to a GCN that CFX trained.
        returns: "raw", "probs" or "log_probs". By default it is read from the output.
        edge_values: The graph's edge attributes that the model uses, each with the value that a
            new edge gets, as in `{"weight": 1.0}`; `{}` for none. By default `edge_weight` and
            `edge_attr` go to a model that takes them, and any doubt is an `InputError`.

    Attributes:
        graph: The graph as the model takes it.
        model: The explainer's own copy of the model.
        nodes: The nodes' ids. A node's position is its row in `graph.x`.
        classes: The classes' names. A class's position is its column in `logits`.
        logits: The model's output on the unchanged graph, of shape (nodes, classes).
        hops: How many times the model passes messages.
        size: The number of nodes.
        adjacency: Each node's neighbours, by position.
        notes: For the user, on what was left out of their files.
    """

    def __init__(
        self,
        model: torch.nn.Module,
        graph: Data,
        *,
        returns: str | None = None,
        edge_values: Mapping[str, Any] | None = None,
    ) -> None:
        check_model_and_graph(model, graph)
        graph = match_graph(model, graph)
        if isinstance(model, GCN) and graph.x.shape[-1] != model.layers[0].in_channels:
            raise InputError(
                f"The model takes {model.layers[0].in_channels:,} features for each node, "
                f"but the graph has {graph.x.shape[-1]:,}."
            )
        self.graph = graph
        chosen = choose_edge_values(model, graph, edge_values)
        self._classifier = classifier = Classifier(model, graph, chosen, returns)
        self.model, self.logits, self.hops = classifier.model, classifier.logits, classifier.hops
        self.size, self.adjacency = classifier.size, classifier.graph
        self.nodes = Names("node", graph.get("node_ids", range(classifier.size)))
        classes = range(classifier.logits.shape[1])
        named = graph.get("class_names", classes)
        self.classes = Names("class", named if len(named) == len(classes) else classes)
        self.notes: list[str] = list(graph.get("notes", []))
        if len(named) != len(classes):
            self.notes.append(
                f"The model has {len(classes)} classes but the data has {len(named)}, "
                "so the model's classes go by their numbers."
            )
        self._gcn_weights = weights_for_gcn_scorer(classifier)
        load_kernels(self._gcn_weights)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        load_kernels(self._gcn_weights)  # this may be another process

    def explain(
        self,
        node: Hashable,
        *,
        method: str = EXACT.name,
        target: Hashable | None = None,
        allow_additions: bool = False,
        protected: Iterable[Edge] | None = None,
        alternatives: int = 1,
        time_limit: float = 2.0,
        seed: int = 0,
        progress: Progress = no_progress,
        **settings: Any,
    ) -> GraphResult:
        """Find the fewest changes after which the model predicts another class for a node.

        Args:
            node: The node's id.
            method: One of `cfx_core.graph.methods.METHODS`.
            target: The class to reach. By default, any class but the predicted one.
            allow_additions: Whether edges may be added as well as removed.
            protected: Pairs of nodes that stay as they are, joined or not.
            alternatives: The most equally small answers to list.
            time_limit: In seconds.
            seed: For the methods that make random choices.
            progress: Is told how far the search has got, and may raise to cancel it.
            settings: The method's own, such as `beta` for "cf-gnn".

        Returns:
            The answers, each checked with the model on the whole graph, and their status.
        """
        started = monotonic()
        require_choice("method", method, METHODS)
        chosen = METHODS[method]
        _check_options(chosen, settings, allow_additions, alternatives, time_limit, seed)
        if allow_additions:
            require_values_for_new_edges(self._classifier.edge_values)
        search_budget, check_budget = self._budgets(time_limit, progress)
        position = self.nodes.position(node)
        logits = self.logits[position]
        question = Question(
            classifier=self._classifier,
            scorer=self.scorer(position),
            node=position,
            predicted=int(logits.argmax()),
            target=None if target is None else self.classes.position(target),
            protected=self._edits(() if protected is None else protected),
            far_partners=self._far_partners if allow_additions else None,
            alternatives=alternatives,
            seed=seed,
        )
        propose = partial(chosen.propose, budget=search_budget, **settings)
        is_already_met = question.is_met(logits)
        proposal = Proposal() if is_already_met else propose(question)
        search_seconds = monotonic() - started
        if is_already_met:
            verdict = GraphVerdict(Status.ALREADY_MET, confirmed=[], lower_bound=0)
        else:
            verdict = verify(question, proposal, check_budget, propose if chosen.is_exact else None)
        steps = proposal.steps
        return GraphResult(
            node=self.nodes[position],
            method=method,
            status=verdict.status,
            label=self.label(position),
            before=self._outcome(NOTHING, logits),
            answers=[self._outcome(*confirmed) for confirmed in verdict.confirmed],
            lower_bound=verdict.lower_bound,
            seconds=monotonic() - started,
            search_seconds=search_seconds,
            steps=steps and replace(steps, edges=self._edges(steps.edges)),
            timed_out=search_budget.timed_out or check_budget.timed_out,
        )

    def what_if(self, node: Hashable, toggled: Iterable[Edge]) -> Outcome:
        """Ask the model about changes of your own.

        Args:
            node: The node's id.
            toggled: Pairs of node ids. Each edge is removed if it is there, and added if not.

        Returns:
            The changes, and what the model then predicts for the node.
        """
        edits = self._edits(toggled)
        return self._outcome(edits, self._classifier.logits_after(self.nodes.position(node), edits))

    def edge_index_after(self, outcome: Outcome) -> torch.Tensor:
        """Return the whole graph's `edge_index` with the changes of `outcome` made."""
        arcs = self._classifier.edited(self._edits(outcome.removed + outcome.added))
        return torch.from_numpy(arcs.edge_index)

    def edge_values_after(self, outcome: Outcome) -> dict[str, torch.Tensor]:
        """Return each edge attribute that the model uses, with the changes of `outcome` made.

        The attributes go by their names in the graph, and are in the order of `edge_index_after`.
        """
        arcs = self._classifier.edited(self._edits(outcome.removed + outcome.added))
        return {values.name: values.rows(arcs.origins) for values in self._classifier.edge_values}

    def label(self, position: int) -> Hashable | None:
        """Return the class that the data gives the node at this `position`, or None if unknown."""
        labels = self.graph.y
        if labels is None or labels.numel() != self.size:
            return None
        if not (label := labels.flatten()[position]) >= 0:  # unknown: -1 or NaN
            return None
        name = self.graph.class_names[int(label)] if "class_names" in self.graph else int(label)
        return name if name in self.classes else None

    def subgraph(self, position: int) -> Subgraph:
        """Return the nodes and edges that the paper's methods work on, around this `position`."""
        return subgraph(self._classifier, position)

    def scorer(self, position: int) -> Scorer:
        """Return the quickest way to try edits for the node at this `position`."""
        return choose_scorer(self._classifier, self._gcn_weights, position)

    def _budgets(self, time_limit: float, progress: Progress) -> tuple[Budget, Budget]:
        """One for the search, and one for the check. Each leaves time for a last pass."""
        last_pass = min(self._classifier.pass_seconds * 1.5, time_limit / 2)
        search = Budget(time_limit * WORK_PER_SECOND, time_limit * 0.95 - last_pass, progress)
        return search, Budget(seconds=time_limit - last_pass)

    @cached_property
    def _far_partners(self) -> np.ndarray:
        return choose_far_partners(self.adjacency, self.logits)

    def _edits(self, edges: Iterable[Edge]) -> np.ndarray:
        pairs = []
        for edge in edges:
            # Text of two letters would pass for a pair.
            if isinstance(edge, str) or not hasattr(edge, "__len__") or len(edge) != 2:
                raise InputError("Give edges as a list of pairs of nodes, such as [(0, 1)].")
            one, other = map(self.nodes.position, edge)
            if one != other:
                pairs.append((one, other))
        return np.unique(encode(np.array(pairs).T, self.size)) if pairs else NOTHING

    def _edges(self, edits: Any) -> list[Edge]:
        pairs = decode(edits, self.size).T.tolist()
        return [(self.nodes[one], self.nodes[other]) for one, other in pairs]

    def _outcome(self, edits: np.ndarray, logits: np.ndarray) -> Outcome:
        edits = np.sort(edits)
        removes = are_edges(self.adjacency, NOTHING, edits)
        odds = np.exp(logits - logits.max(), dtype=float)
        return Outcome(
            removed=self._edges(edits[removes]),
            added=self._edges(edits[~removes]),
            predicted=self.classes[int(logits.argmax())],
            probabilities=dict(zip(self.classes.all, (odds / odds.sum()).tolist(), strict=True)),
        )


def _check_options(
    method: Method,
    settings: dict[str, Any],
    allow_additions: bool,
    alternatives: int,
    time_limit: float,
    seed: int,
) -> None:
    for name in settings:
        if name not in method.settings:
            raise InputError(f"The method '{method.name}' has no setting '{name}'.")
    if allow_additions and not method.adds_edges:
        raise InputError(
            f"The method '{method.name}' only removes edges. Use '{EXACT.name}' to add them too."
        )
    if not 1 <= alternatives <= MOST_ALTERNATIVES:
        raise InputError(f"Ask for 1 to {MOST_ALTERNATIVES:,} answers, not {alternatives}.")
    if not (isinstance(time_limit, Real) and float(time_limit) > 0):
        raise InputError(f"The time limit must be a number of seconds above 0, not {time_limit!r}.")
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
