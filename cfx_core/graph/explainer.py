"""Runs any graph method for a node, and checks its answers with the model."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data, HeteroData

from cfx_core.errors import InputError, require_choice
from cfx_core.graph.budget import Budget
from cfx_core.graph.io.matching import match_graph
from cfx_core.graph.io.names import Names
from cfx_core.graph.methods import baselines
from cfx_core.graph.methods.cf_gnn import cf_gnn
from cfx_core.graph.methods.exact import exact
from cfx_core.graph.methods.partners import representatives
from cfx_core.graph.models import gcn_scorer
from cfx_core.graph.models.classifier import Classifier
from cfx_core.graph.models.edge_values import choose_edge_values, require_values_for_new_edges
from cfx_core.graph.models.gcn import GCN
from cfx_core.graph.models.scorers import Scorer, general_scorer
from cfx_core.graph.neighbourhood import (
    NOTHING,
    Scope,
    adjacency,
    are_edges,
    ball,
    blank_slots,
    decode,
    encode,
    next_moves,
)
from cfx_core.graph.question import Finding, Question
from cfx_core.graph.result import Edge, GraphResult, Outcome
from cfx_core.jobs import Progress, no_progress, search_clock
from cfx_core.status import Status

METHODS: dict[str, Callable[..., Finding]] = {
    "exact": exact,
    "cf-gnn": cf_gnn,
    "random": baselines.random,
    "keep-1hop": baselines.keep_one_hop,
    "remove-1hop": baselines.remove_one_hop,
    "gnnexplainer": baselines.gnn_explainer,
}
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
    """

    def __init__(
        self,
        model: torch.nn.Module,
        graph: Data,
        *,
        returns: str | None = None,
        edge_values: Mapping[str, Any] | None = None,
    ) -> None:
        _check_model_and_graph(model, graph)
        graph = match_graph(model, graph)
        if isinstance(model, GCN) and graph.x.shape[-1] != model.layers[0].in_channels:
            raise InputError(
                f"The model takes {model.layers[0].in_channels:,} features for each node, "
                f"but the graph has {graph.x.shape[-1]:,}."
            )
        self.graph = graph
        chosen = choose_edge_values(model, graph, edge_values)
        self.classifier = classifier = Classifier(model, graph, chosen, returns)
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
        self._weights = _weights_for_fast_scorer(classifier)
        self._compile()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._compile()  # this may be another process

    def explain(
        self,
        node: Hashable,
        *,
        method: str = "exact",
        target: Hashable | None = None,
        allow_additions: bool = False,
        protected: Iterable[Edge] | None = None,
        alternatives: int = 1,
        time_limit: float = 2.0,
        seed: int = 0,
        progress: Progress = no_progress,
        **settings: Any,
    ) -> GraphResult:
        """Find changes after which `node` gets the class `target`, by default any other class.

        `protected` pairs of nodes stay as they are, joined or not. `alternatives` asks for up to
        that many equally small answers. `settings` go to the method, such as `beta` for "cf-gnn".
        """
        started = search_clock()
        _check_options(method, settings, allow_additions, alternatives, time_limit, seed)
        if allow_additions:
            require_values_for_new_edges(self.classifier.edge_values)
        position = self.nodes.position(node)
        logits = self.classifier.logits[position]
        checking = min(self.classifier.pass_seconds * 1.5, time_limit / 2)
        question = Question(
            classifier=self.classifier,
            budget=Budget(time_limit, reserve=checking, progress=progress),
            scorer=self.scorer(position),
            node=position,
            predicted=int(logits.argmax()),
            target=None if target is None else self.classes.position(target),
            protected=self._edits(() if protected is None else protected),
            far_partners=self._far_partners if allow_additions else None,
            alternatives=alternatives,
            seed=seed,
        )
        already_met = question.is_met(logits)
        finding = Finding(lower_bound=0) if already_met else METHODS[method](question, **settings)
        searched = search_clock()
        answers = self._checked(question, finding, deadline=started + time_limit - checking)
        return GraphResult(
            node=self.nodes[position],
            method=method,
            status=Status.ALREADY_MET if already_met else _status(answers, finding.lower_bound),
            label=self.label(position),
            before=self._outcome(NOTHING, logits),
            answers=answers,
            lower_bound=finding.lower_bound,
            seconds=search_clock() - started,
            search_seconds=searched - started,
            steps=finding.steps and replace(finding.steps, edges=self._edges(finding.steps.edges)),
        )

    def what_if(self, node: Hashable, toggled: Iterable[Edge]) -> Outcome:
        """What the model predicts once each `toggled` edge is cut if there, and added if not."""
        edits = self._edits(toggled)
        return self._outcome(edits, self.classifier.judge(self.nodes.position(node), edits))

    def edge_index_after(self, outcome: Outcome) -> torch.Tensor:
        """The whole graph's edges with the changes made, to give to the model yourself."""
        arcs = self.classifier.edited(self._edits(outcome.removed + outcome.added))
        return torch.from_numpy(arcs.edge_index)

    def edge_values_after(self, outcome: Outcome) -> dict[str, torch.Tensor]:
        """Each edge attribute that the model uses, by name, in the order of `edge_index_after`."""
        arcs = self.classifier.edited(self._edits(outcome.removed + outcome.added))
        return {values.name: values.rows(arcs.origins) for values in self.classifier.edge_values}

    def label(self, position: int) -> Hashable | None:
        """The class that the data gives the node at this position, if it gives one."""
        labels = self.graph.y
        if labels is None or labels.numel() != self.classifier.size:
            return None
        if not (label := labels.flatten()[position]) >= 0:  # unknown: -1 or NaN
            return None
        name = self.graph.class_names[int(label)] if "class_names" in self.graph else int(label)
        return name if name in self.classes else None

    def _compile(self) -> None:
        """Call each kernel once, so that compiling or loading it eats into no time limit."""
        pair = adjacency(np.array([[0], [1]]), 2)
        edit, slots = np.array([1]), blank_slots(pair)
        next_moves(pair, NOTHING, Scope(0, 0, NOTHING, NOTHING, False, NOTHING), -1, 1, slots)
        ball(pair, NOTHING, 0, NOTHING, 0, slots)
        are_edges(pair, NOTHING, edit)
        if self._weights is not None and self.classifier.size > 1:
            scorer = gcn_scorer.GcnScorer(self._weights, pair, 0)
            scorer.logits(NOTHING)
            scorer.logits_after_each(NOTHING, edit, 1)
            scorer.most_gain(NOTHING, edit, 1)

    def _checked(self, question: Question, finding: Finding, *, deadline: float) -> list[Outcome]:
        """The answers that keep to the rules and that the model confirms on the whole graph."""
        answers: list[Outcome] = []
        for edits in finding.edit_sets:
            if answers and search_clock() > deadline:
                break
            outcome = self._outcome(edits, logits := self.classifier.judge(question.node, edits))
            allowed = set(edits.tolist()).isdisjoint(question.protected.tolist()) and (
                question.far_partners is not None or not outcome.added
            )
            if allowed and question.is_met(logits):
                answers.append(outcome)
        return answers

    def scorer(self, node: int) -> Scorer:
        """The quickest way to try edits for the node at this position."""
        if self._weights is None:
            return general_scorer(self.classifier, node)
        return gcn_scorer.GcnScorer(self._weights, self.classifier.graph, node)

    @cached_property
    def _far_partners(self) -> np.ndarray:
        return representatives(self.classifier.graph, self.classifier.logits)

    def _edits(self, edges: Iterable[Edge]) -> np.ndarray:
        pairs = []
        for edge in edges:
            # Text of two letters would pass for a pair.
            if isinstance(edge, str) or not hasattr(edge, "__len__") or len(edge) != 2:
                raise InputError("Give edges as a list of pairs of nodes, such as [(0, 1)].")
            one, other = map(self.nodes.position, edge)
            if one != other:
                pairs.append((one, other))
        return np.unique(encode(np.array(pairs).T, self.classifier.size)) if pairs else NOTHING

    def _edges(self, edits: Any) -> list[Edge]:
        pairs = decode(edits, self.classifier.size).T.tolist()
        return [(self.nodes[one], self.nodes[other]) for one, other in pairs]

    def _outcome(self, edits: np.ndarray, logits: np.ndarray) -> Outcome:
        edits = np.sort(edits)
        removes = are_edges(self.classifier.graph, NOTHING, edits)
        odds = np.exp(logits - logits.max(), dtype=float)
        return Outcome(
            removed=self._edges(edits[removes]),
            added=self._edges(edits[~removes]),
            predicted=self.classes[int(logits.argmax())],
            probabilities=dict(zip(self.classes.all, (odds / odds.sum()).tolist(), strict=True)),
        )


def _weights_for_fast_scorer(classifier: Classifier) -> gcn_scorer.Weights | None:
    """None unless the model is CFX's GCN on a plain graph, and the scorer gives its logits."""
    model = classifier.model
    if type(model) is not GCN or not classifier.is_simple or classifier.x.dtype != torch.float32:
        return None
    weights = gcn_scorer.prepare(model, classifier.x)
    for node in (0, classifier.size // 2, classifier.size - 1):
        logits, _ = gcn_scorer.GcnScorer(weights, classifier.graph, node).logits(NOTHING)
        if abs(logits - classifier.logits[node]).max() > classifier.too_close_to_call(node):
            return None
    return weights


def _check_model_and_graph(model: torch.nn.Module, graph: Data) -> None:
    if isinstance(graph, HeteroData):
        raise InputError(
            "CFX explains graphs with one type of node and edge, not a `HeteroData`. If the model "
            "can run on `graph.to_homogeneous()`, give that."
        )
    if not isinstance(graph, Data):
        raise InputError(
            f"The graph must be a PyTorch Geometric `Data`, not a `{type(graph).__name__}`."
        )
    if graph.x is None or graph.edge_index is None or not len(graph.x):
        raise InputError("The graph needs node features `x` and an `edge_index`.")
    if graph.edge_index.ndim != 2 or len(graph.edge_index) != 2:
        raise InputError(
            f"`edge_index` needs the shape (2, edges), not {(*graph.edge_index.shape,)}."
        )
    if isinstance(model, torch.jit.ScriptModule):
        raise InputError("Give the model as it was before torch.jit, whose layers CFX can see.")
    if any(map(torch.nn.parameter.is_lazy, model.parameters())):
        raise InputError("The model has never run, so its weights do not exist yet.")


def _check_options(
    method: str,
    settings: dict[str, Any],
    allow_additions: bool,
    alternatives: int,
    time_limit: float,
    seed: int,
) -> None:
    require_choice("method", method, METHODS)
    for name in settings:
        if name not in (inspect.getfullargspec(METHODS[method]).kwonlyargs):
            raise InputError(f"The method '{method}' has no setting '{name}'.")
    if allow_additions and method != "exact":
        raise InputError(f"The method '{method}' only removes edges. Use 'exact' to add them too.")
    if not 1 <= alternatives <= MOST_ALTERNATIVES:
        raise InputError(f"Ask for 1 to {MOST_ALTERNATIVES:,} answers, not {alternatives}.")
    if not (isinstance(time_limit, Real) and float(time_limit) > 0):
        raise InputError(f"The time limit must be a number of seconds above 0, not {time_limit!r}.")
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")


def _status(answers: list[Outcome], lower_bound: int | None) -> Status:
    if answers:
        return Status.OPTIMAL if answers[0].size == lower_bound else Status.BEST_FOUND
    return Status.IMPOSSIBLE if lower_bound is None else Status.NOT_FOUND
