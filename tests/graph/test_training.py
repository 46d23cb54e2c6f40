"""The generators, the shipped models and training."""

import networkx as nx
import numpy as np
import pytest
import torch

from cfx_core import GraphExplainer, InputError
from cfx_core.graph.examples import EXAMPLES
from cfx_core.graph.generators import RECIPES, generate
from cfx_core.graph.io.data import make_graph
from cfx_core.graph.training import accuracy, train_gcn
from tests.graph.helpers import edges_of


@pytest.mark.parametrize(
    ("kind", "nodes", "edges", "classes"),
    [("tree-cycles", 871, 970, 2), ("tree-grid", 1231, 1705, 2), ("ba-shapes", 700, 2055, 4)],
)
def test_generators_give_the_papers_sizes_with_every_motif_planted(kind, nodes, edges, classes):
    graph = generate(kind)
    assert (graph.num_nodes, graph.num_edges, len(graph.y.unique())) == (nodes, 2 * edges, classes)
    whole = nx.Graph(edges_of(graph))
    assert nx.is_connected(whole)
    for motif in range(RECIPES[kind].motifs):
        members = np.flatnonzero(graph.motif == motif)
        assert all(whole.has_edge(*members[list(edge)]) for edge in RECIPES[kind].motif.edges)


def test_a_seed_fixes_the_graph():
    small = {"base_nodes": 30, "motifs": 5}
    first, again, other = (generate("ba-shapes", seed=seed, **small) for seed in (1, 1, 2))
    assert first.num_nodes == 55
    assert edges_of(first) == edges_of(again) != edges_of(other)


@pytest.mark.parametrize("sizes", [{"base_nodes": 2}, {"motifs": 0}, {"motifs": 10**9}])
def test_impossible_sizes_are_refused(sizes):
    with pytest.raises(InputError, match=r"at least|at most"):
        generate("tree-grid", **sizes)


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_shipped_model_is_accurate_and_opens_on_a_proven_answer(example, name):
    explainer = example(name)
    assert accuracy(explainer.logits, explainer.graph)[0] >= 0.87
    result = explainer.explain(EXAMPLES[name].node)
    assert (result.status, result.label) == ("optimal", result.before.predicted)


def held_out_accuracy(trained):
    return accuracy(GraphExplainer(*trained).logits, trained.graph)[0]


def test_training_learns_shapes_repeats_exactly_and_never_sees_test_labels():
    graph, reports = generate("tree-cycles", base_nodes=127, motifs=20, seed=3), []
    trained = train_gcn(graph, progress=lambda share, _: reports.append(share))
    assert held_out_accuracy(trained) >= 0.87
    assert "train_mask" not in graph
    assert reports == sorted(reports) and reports[-1] <= 1

    spoilt = trained.graph.clone()
    spoilt.y[spoilt.test_mask] = 1 - spoilt.y[spoilt.test_mask]
    assert torch.equal(train_gcn(spoilt).model.readout.weight, trained.model.readout.weight)


def test_training_learns_communities_without_features():
    pairs = np.array(nx.planted_partition_graph(3, 30, 0.2, 0.01, seed=0).edges).T
    assert held_out_accuracy(train_gcn(make_graph(90, pairs, y=np.arange(90) // 30))) > 0.9


def test_training_learns_from_features_in_any_units():
    generator = np.random.default_rng(0)
    y = np.arange(200) % 2
    x = np.column_stack([2020 + 3 * y + generator.random(200), generator.random(200) * 1e6])
    pairs = np.array([np.arange(198), np.arange(198) + 2])
    assert held_out_accuracy(train_gcn(make_graph(200, pairs, x, y=y))) > 0.9


def test_a_large_graph_gives_the_same_logits_as_a_matrix_and_as_a_list(example):
    graph, model = generate("ba-shapes", base_nodes=2000), example("ba-shapes").model
    edge_index = torch.cat([graph.edge_index[:, 5:], graph.edge_index[:, 50:60]], dim=1)
    as_list = model(graph.x, edge_index, torch.ones(edge_index.shape[1]))
    torch.testing.assert_close(model(graph.x, edge_index), as_list, atol=1e-3, rtol=1e-4)


def test_one_class_is_refused():
    with pytest.raises(InputError, match="two or more classes"):
        train_gcn(make_graph(3, np.array([[0], [1]]), y=np.array([0, 0, -1])))
