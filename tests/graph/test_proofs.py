"""Proofs hold for models that do more than pass messages, and where rounding picks the class."""

from collections import Counter

import networkx as nx
import pytest
import torch
from torch_geometric import nn
from torch_geometric.data import Data
from torch_geometric.utils import scatter, to_dense_adj

from cfx_core import GraphExplainer
from tests.graph.helpers import (
    MODELS,
    both_ways,
    check_proofs,
    edges_of,
    logits,
    random_graph,
    random_model,
)


def average(x, edge_index):
    return nn.avg_pool_neighbor_x(Data(x=x, edge_index=edge_index)).x


def largest(x, edge_index):
    return nn.max_pool_neighbor_x(Data(x=x, edge_index=edge_index)).x


class Around(torch.nn.Module):
    """One convolution, with a step before it and a step after it."""

    def __init__(self, before=lambda x, _: x, after=lambda x, _: x):
        super().__init__()
        self.before, self.layer, self.after = before, nn.GCNConv(4, 3), after

    def forward(self, x, edge_index):
        return self.after(self.layer(self.before(x, edge_index), edge_index), edge_index)


class PoolingLayer(nn.GCNConv):
    def forward(self, x, edge_index):
        return super().forward(average(x, edge_index), edge_index)


class Echo(nn.MessagePassing):
    """Each sender first hears from all its receivers, so one round of messages goes two hops."""

    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(4, 3)

    def forward(self, x, edge_index):
        return self.linear(x + self.propagate(edge_index, x=x))

    def message(self, x_i, edge_index_j):
        return scatter(x_i, edge_index_j, reduce="mean")[edge_index_j]


UNUSUAL = {
    "mean of neighbours first": lambda: Around(before=average),
    "maximum of neighbours last": lambda: Around(after=lambda x, e: largest(largest(x, e), e)),
    "pooling inside a layer": lambda: PoolingLayer(4, 3),
    "pooling inside a message": Echo,
    "dense matrix": lambda: Around(lambda x, e: to_dense_adj(e, max_num_nodes=len(x))[0] @ x),
    "mean over all nodes": lambda: Around(after=lambda x, _: x - x.mean(0)),
    "largest degree in the graph": lambda: nn.ChebConv(4, 3, K=3, normalization=None),
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_removals_equal_brute_force(name):
    sizes = Counter()
    for seed in range(3):
        graph = random_graph(7, 6, seed)
        if seed:
            graph.edge_index = both_ways(nx.random_labeled_tree(7, seed=seed).edges)
        model = random_model(UNUSUAL[name], seed)
        assert not GraphExplainer(model, graph).scorer(0).is_local
        sizes += check_proofs(model, graph)
    assert sizes[1]


@pytest.mark.parametrize("name", ["mean of neighbours first", "mean over all nodes"])
def test_additions_equal_brute_force(name):
    model, graph = random_model(UNUSUAL[name], 0), random_graph(4, 2, 0)
    assert check_proofs(model, graph, additions=True)[1]


def test_no_single_edge_is_missed_where_neighbours_are_pooled():
    graph, model = random_graph(20, 0, 1), random_model(UNUSUAL["mean of neighbours first"], 1)
    graph.edge_index = both_ways(nx.barabasi_albert_graph(20, 2, seed=1).edges)
    before, explainer = logits(model, graph).argmax(1), GraphExplainer(model, graph)
    after = torch.stack([logits(model, graph, [edge]).argmax(1) for edge in edges_of(graph)])
    one_will_do = (after != before).any(0).tolist()
    results = [explainer.explain(node, time_limit=10) for node in range(20) if one_will_do[node]]
    assert {(result.status, result.after.size) for result in results} == {("optimal", 1)}


@pytest.mark.parametrize(
    "build",
    [
        *(MODELS[name] for name in ("GCN, 2 layers", "GraphSAGE", "GAT", "GIN")),
        lambda: nn.TransformerConv(4, 3),
        lambda: nn.ChebConv(4, 3, K=2),
        lambda: Around(before=lambda x, edge_index: x.to(edge_index.device)),
    ],
)
def test_ordinary_models_keep_the_quick_search(build):
    assert GraphExplainer(build(), random_graph(8, 8, 0)).scorer(0).is_local


def cancelling(name, seed):
    """Two units carry the same large number, and the read-out takes one from the other."""
    model = random_model(MODELS[name], seed)
    arrays = model.arrays()
    arrays["b1"][:2] = 3e6
    arrays["W_out"][1] = -arrays["W_out"][0]
    if "W2" in arrays:
        arrays["W2"][1] = -arrays["W2"][0]
    return model


@pytest.mark.parametrize("name", ["own GCN, 1 layer", "own GCN, 2 layers", "own GCN, 3 layers"])
def test_the_model_has_the_last_word_where_large_terms_cancel(name):
    sizes = Counter()
    for seed in range(5):
        sizes += check_proofs(cancelling(name, seed), random_graph(6, 6, seed))
    assert sizes[0] and sizes[1]


@pytest.mark.parametrize("name", ["own GCN, 2 layers", "GCN, 2 layers"])
def test_an_edit_that_ends_in_a_tie_is_settled_by_the_model(name):
    for seed in range(4):
        graph, model = random_graph(6, 6, seed), random_model(MODELS[name], seed)
        edge = edges_of(graph)[0]
        after = logits(model, graph, [edge])[edge[0]]
        bias = model.readout.bias if name.startswith("own") else model.convs[-1].bias
        bias.data -= after  # all classes are now level, but for the last digits
        check_proofs(model, graph)


def test_an_output_that_is_not_a_number_is_no_other_class():
    graph = Data(x=torch.ones(2, 4), edge_index=both_ways([(0, 1)]))
    second_class = torch.tensor([0, 1.0, 0])
    model = Around(after=lambda x, edge_index: x * 0 + second_class / edge_index.shape[1])
    assert not GraphExplainer(model, graph).explain(0, method="remove-1hop").answers
