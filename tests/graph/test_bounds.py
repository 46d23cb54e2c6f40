"""The bounds on a GCN, and the proofs that rest on them, held to brute force."""

from collections import Counter
from functools import cache
from itertools import combinations
from unittest.mock import Mock

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Data

from cfx_core import GraphExplainer
from cfx_core.graph.methods import exact
from cfx_core.graph.models.bounds.gcn import GcnBounds
from cfx_core.graph.neighbourhood import NOTHING, blank_slots, encode
from tests.graph.helpers import CLASSES, MODELS, both_ways, edges_of, random_graph, random_model

OWN_MODELS = [name for name in MODELS if name.startswith("own")]
NODES, EDGES, AMPLE_WORK = 9, 10, 10**12
BOTH_WAYS = np.vstack([np.eye(CLASSES), -np.eye(CLASSES)])
IS_REMOVED = (np.arange(2**EDGES)[:, None] >> np.arange(EDGES) & 1).astype(bool)


@cache
def every_subgraph(name, seed):
    """An explainer, its edges, and the logits of each node for each row of `IS_REMOVED`."""
    graph, model = random_graph(NODES, EDGES, seed), random_model(MODELS[name], seed)
    if seed % 2:  # features that are alike, and ReLUs that seldom switch, make the bounds tight
        graph.x = 1 + graph.x / 10
        for layer in model.layers:
            layer.bias.data += seed % 4
    edges = np.array(edges_of(graph))
    copies, kept = np.nonzero(~IS_REMOVED)
    edge_index = both_ways((edges[kept] + NODES * copies[:, None]).tolist())
    with torch.no_grad():
        logits = model.double()(graph.x.repeat(2**EDGES, 1).double(), edge_index)
    return GraphExplainer(model.float(), graph), edges, logits.numpy().reshape(-1, NODES, CLASSES)


def bounds_for(explainer, node):
    graph = explainer.adjacency
    return GcnBounds(explainer.scorer(node).weights, graph, node, BOTH_WAYS, blank_slots(graph))


def cases(name):
    """For each node of a few graphs: some edges removed, some kept, and the subgraphs that fit."""
    generator = np.random.default_rng(0)
    for seed in range(6):
        explainer, edges, logits = every_subgraph(name, seed)
        for node in range(NODES):
            fate = generator.choice(["removed", "kept", "free"], EDGES, p=[0.1, 0.25, 0.65])
            fits = IS_REMOVED[:, fate == "removed"].all(1) & ~IS_REMOVED[:, fate == "kept"].any(1)
            yield bounds_for(explainer, node), edges, fate, fits, logits[:, node] @ BOTH_WAYS.T


@pytest.mark.parametrize("name", OWN_MODELS)
def test_no_subgraph_is_over_the_bound(name):
    generator, slack = np.random.default_rng(1), []
    for bounds, edges, fate, fits, values in cases(name):
        degrees = {}
        for node in generator.choice(NODES, 2, replace=False).tolist():
            degree = (~IS_REMOVED[:, (edges == node).any(1)]).sum(1)
            low, high = np.sort(generator.choice(degree[fits], 2))
            if low > 0:
                degrees[node] = low, high
                fits = fits & (low <= degree) & (degree <= high)
        edits = encode(edges.T, NODES)
        removed, kept = edits[fate == "removed"], edits[fate == "kept"]
        highest, _ = bounds.highest(removed, kept, degrees, AMPLE_WORK)
        slack.append((highest - values[fits].max(0)) / abs(values).max())
    assert np.min(slack) > -1e-5
    assert np.median(slack) < 0.5


@pytest.mark.parametrize("name", OWN_MODELS)
@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_removals_never_gain_more_than_their_bounds(name, count):
    slack = []
    for bounds, edges, fate, fits, values in cases(name):
        edits, is_free = encode(edges.T, NODES), fate == "free"
        starts, gains, _ = bounds.gains(edits[fate == "removed"], edits[is_free], count, AMPLE_WORK)
        fits = fits & (IS_REMOVED[:, is_free].sum(1) <= count)
        highest = starts + IS_REMOVED[fits][:, is_free] @ gains
        slack.append((highest - values[fits]).min(0) / abs(values).max())
    assert np.min(slack) > -1e-5
    assert np.median(slack) < 0.5


def test_a_bound_that_runs_out_of_work_rules_nothing_out():
    bounds = bounds_for(every_subgraph(OWN_MODELS[2], 0)[0], 0)
    highest, work = bounds.highest(NOTHING, NOTHING, {}, AMPLE_WORK)
    assert np.isfinite(highest).all()
    assert (bounds.highest(NOTHING, NOTHING, {}, work // 100)[0] == np.inf).all()


def leave_only(proof, monkeypatch):
    """Switch off every other stage of the search, so that none covers up for this one."""
    idle = {"greedy": None, "isolate": None, "beam_search": None}
    idle |= {"search_by_size": 1, "rule_out_removals": False}
    for stage in idle.keys() - {proof}:
        monkeypatch.setattr(exact, stage, Mock(return_value=idle[stage]))


@pytest.mark.parametrize("name", OWN_MODELS)
def test_splitting_into_cases_alone_decides_as_brute_force_does(name, monkeypatch):
    leave_only("rule_out_removals", monkeypatch)
    met = Counter()
    for seed in range(4):
        explainer, edges, logits = every_subgraph(name, seed)
        for node, before in enumerate(logits[0].argmax(1)):
            target = [None, None, (before + 1) % CLASSES][node % 3]
            protected = [node % EDGES] * (node % 2)
            after = logits[~IS_REMOVED[:, protected].any(1), node].argmax(1)
            can_flip = (after != before if target is None else after == target).any()
            result = explainer.explain(
                node, target=target, protected=edges[protected].tolist(), time_limit=30
            )
            assert (result.status == "impossible") == (not can_flip)
            assert bool(result.answers) == can_flip
            met[can_flip] += 1
    assert met[True] and met[False]


def voting(name):
    """A model that adds up the features, each as votes for one class."""
    model = MODELS[name]()
    for weights in model.arrays().values():
        weights[...] = np.eye(*weights.shape) if weights.ndim == 2 else 0
    return model


@pytest.mark.parametrize("proof", ["search_by_size", "rule_out_removals"])
def test_a_neighbour_that_wins_once_it_has_lost_all_its_other_edges(proof, monkeypatch):
    leave_only(proof, monkeypatch)
    monkeypatch.setattr(exact.proof, "FEW_MOVES", 0)
    x = torch.zeros(6, 4)
    x[0, 0], x[1, 1] = 1, 1.05
    graph = Data(x=x, edge_index=both_ways((1, other) for other in (0, 2, 3, 4, 5)))
    result = GraphExplainer(voting("own GCN, 1 layer"), graph).explain(0, protected=[(0, 1)])
    assert result.removed == [(1, 2), (1, 3), (1, 4), (1, 5)]


def two_camps(lean):
    """A vote over two hops, on a graph with far too many subgraphs to try."""
    graph = random_graph(60, 0, 0)
    graph.edge_index = both_ways(nx.random_regular_graph(6, 60, seed=0).edges)
    graph.x = graph.x.abs() / 100
    graph.x[:, 0] += 1
    graph.x[:, 1] += torch.as_tensor(lean)
    return GraphExplainer(voting("own GCN, 2 layers"), graph)


def test_it_proves_that_no_subgraph_of_a_large_neighbourhood_works():
    assert two_camps(0.5).explain(0).status == "impossible"


def test_it_proves_an_answer_of_several_removals_in_a_large_neighbourhood():
    explainer = two_camps([2.5] + [0.0] * 59)
    result = explainer.explain(0)
    assert result.status == "optimal"
    assert result.after.size >= 4
    for fewer in combinations(result.removed, result.after.size - 1):
        assert explainer.what_if(0, fewer).predicted == result.before.predicted
