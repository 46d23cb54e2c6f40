"""The exact search's proofs, held to brute force."""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Data

from cfx_core import GraphExplainer
from cfx_core.graph.methods import EXACT, METHODS, exact
from cfx_core.graph.methods.exact import proof
from cfx_core.graph.neighbourhood import encode
from cfx_core.graph.question import Question
from tests.graph.helpers import (
    MODELS,
    both_ways,
    changes,
    classes_after_each_set,
    edges_of,
    logits,
    random_graph,
    random_model,
    smallest,
)

OWN_MODELS = [name for name in MODELS if name.startswith("own")]
AMPLE = {"time_limit": 60, "alternatives": 1000}


@pytest.fixture(autouse=True)
def bound_small_graphs_too(monkeypatch):
    monkeypatch.setattr(proof, "FEW_MOVES", 0)


@pytest.fixture
def vary_search(monkeypatch):
    """Registers the exact search anew, behind a function that may change its question."""

    def register(change):
        def propose(question, budget):
            return EXACT.propose(change(question), budget)

        monkeypatch.setitem(METHODS, EXACT.name, replace(EXACT, propose=propose))

    return register


def check_against_brute_force(model, graph, *, protected=(), target=None):
    """Every node's status, and its whole list of smallest answers. Returns the sizes met."""
    pairs = [edge for edge in edges_of(graph) if edge not in protected]
    after = classes_after_each_set(model, graph, pairs, len(pairs))
    explainer, sizes = GraphExplainer(model, graph), Counter()
    for node, before in enumerate(logits(model, graph).argmax(1).tolist()):
        result = explainer.explain(node, protected=protected, target=target, **AMPLE)
        if before == target:
            assert result.status == "already_met"
            continue
        wanted = {0, 1, 2} - {before} if target is None else {target}
        best = smallest(each for each, classes in after.items() if classes[node] in wanted)
        assert result.status == ("optimal" if best else "impossible")
        assert {changes(answer) for answer in result.answers} == best
        sizes[result.after.size] += 1
    return sizes


@pytest.mark.parametrize("name", MODELS)
def test_removals_equal_brute_force(name):
    sizes = Counter()
    for seed in range(6 if name in OWN_MODELS else 3):
        model = random_model(MODELS[name], seed)
        sizes += check_against_brute_force(model, random_graph(8, 8, seed))
    assert sizes[0] and sizes[1] and max(sizes) > 1


@pytest.mark.parametrize("name", ["own GCN, 3 layers", "GraphSAGE"])
def test_protected_edges_and_a_target_class_equal_brute_force(name):
    sizes = Counter()
    for seed in range(4):
        graph, model = random_graph(8, 10, seed), random_model(MODELS[name], seed)
        sizes += check_against_brute_force(
            model, graph, protected=edges_of(graph)[::4], target=seed % 3
        )
    assert sizes[0] and sizes[1]


@pytest.mark.parametrize("name", ["own GCN, 2 layers", "GIN"])
def test_loops_repeats_and_one_way_edges_reach_the_model_as_they_are(name):
    sizes = Counter()
    for seed in range(3):
        graph = random_graph(7, 7, seed)
        loops = torch.tensor([[0, 3], [0, 3]])
        graph.edge_index = torch.cat([graph.edge_index[:, 2:], graph.edge_index[:, 4:6], loops], 1)
        sizes += check_against_brute_force(random_model(MODELS[name], seed), graph)
    assert sizes[1]


@pytest.mark.parametrize("name", MODELS)
def test_additions_equal_brute_force(name, monkeypatch, vary_search):
    # With no candidates to speak of, a proof has to come from outside the bounded set.
    monkeypatch.setattr(exact, "MOST_NEAR_PARTNERS", 2)
    vary_search(partial(replace, far_partners=np.array([0])))
    sizes = Counter()
    for seed in range(4 if name in OWN_MODELS else 2):
        graph, model = random_graph(8, 8, seed), random_model(MODELS[name], seed)
        after = classes_after_each_set(model, graph, list(combinations(range(8), 2)), 2)
        explainer = GraphExplainer(model, graph)
        for node, before in enumerate(logits(model, graph).argmax(1).tolist()):
            best = smallest(each for each, classes in after.items() if classes[node] != before)
            result = explainer.explain(node, allow_additions=True, time_limit=5 if best else 0.1)
            if best:
                assert result.status == "optimal"
                assert changes(result.after) in best
                sizes[result.after.size] += 1
            else:
                assert result.after.size not in (1, 2)
    assert sizes[1]


@pytest.mark.parametrize("name", OWN_MODELS)
def test_the_kernel_gives_the_models_logits_after_any_edits(name):
    graph, model = random_graph(14, 18, 0), random_model(MODELS[name], 0)
    scorer = GraphExplainer(model, graph).scorer(0)
    pairs = list(combinations(range(14), 2))
    made = [edges_of(graph)[0], pairs[12], pairs[40]]
    edits, moves = (encode(np.array(each).T, 14) for each in (made, pairs))
    scored, _ = scorer.logits_after_each(edits, moves, 10**12)
    expected = [logits(model, graph, set(made) ^ {pair})[0] for pair in pairs]
    np.testing.assert_allclose(scored, expected, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "nodes"), [("tree-grid", range(0, 1231, 25)), ("karate", (19, 2))]
)
def test_the_bound_loses_no_answer_of_a_trained_model(example, name, nodes, monkeypatch):
    def answers(few_moves):
        monkeypatch.setattr(proof, "FEW_MOVES", few_moves)
        return [example(name).explain(node, **AMPLE).answers for node in nodes]

    bounded = answers(0)
    assert bounded == answers(10**9)
    assert max(each[0].size for each in bounded) > 1


def test_ties_go_to_the_widest_margin(example):
    answers = example("tree-cycles").explain(600, alternatives=10).answers
    chances = [answer.probabilities["Tree"] for answer in answers]
    assert len(chances) > 1
    assert chances == sorted(chances, reverse=True)


def test_a_hub_that_needs_hundreds_of_removals_gets_an_answer():
    """The hub follows its neighbours' majority: 600 lean one way and 400 the other."""
    model = MODELS["own GCN, 1 layer"]()
    for weights in model.arrays().values():
        weights[...] = np.eye(*weights.shape) if weights.ndim == 2 else 0
    x = torch.eye(4)[[3] + [0] * 600 + [1] * 400]
    graph = Data(x=x, edge_index=both_ways(nx.star_graph(1000).edges))
    result = GraphExplainer(model, graph).explain(0, time_limit=1.5)
    assert result.status == "best_found"
    assert 201 <= len(result.removed) <= 205


def test_no_answer_is_larger_than_cutting_the_node_off(example):
    """Greedy steps take over a hundred removals here, and the node has six edges."""
    assert example("ba-shapes").explain(266, time_limit=1).after.size <= 6


@pytest.mark.parametrize("additions", [False, True])
def test_rounding_does_not_choose_between_mirror_images(example, monkeypatch, additions):
    """Processors differ in the last digits of a sum."""
    explainer, margins = example("tree-cycles"), Question.margins

    def answers():
        results = [explainer.explain(node, allow_additions=additions) for node in range(520, 540)]
        return [(result.removed, result.added) for result in results]

    def with_noise(question, logits):
        return margins(question, logits) + rng.uniform(-2e-6, 2e-6, logits.shape[:-1])

    plain, rng = answers(), np.random.default_rng(0)
    monkeypatch.setattr(Question, "margins", with_noise)
    assert answers() == plain
    assert explainer.explain(529).removed == [(531, 532)]  # as wide a margin as 532–533
