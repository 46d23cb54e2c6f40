"""Edge weights and features reach the model, and leave with their edge."""

from collections import Counter
from itertools import product

import networkx as nx
import pytest
import torch
from torch_geometric import nn
from torch_geometric.explain import Explainer
from torch_geometric.nn import models
from torch_geometric.utils import from_networkx

from cfx_core import GraphExplainer, InputError
from cfx_core.graph.methods import METHODS
from cfx_core.graph.pyg import CounterfactualExplainer
from tests.graph.helpers import (
    MODELS,
    check_proofs,
    edges_of,
    logits,
    random_graph,
    random_model,
)


class Weighted(torch.nn.Module):
    """Takes the weights under a name of its own, and does something to them first."""

    def __init__(self, prepare=lambda weights: weights):
        super().__init__()
        self.prepare, self.first, self.second = prepare, nn.GCNConv(4, 8), nn.GraphConv(8, 3)

    def forward(self, x, edge_index, strengths=None):
        weights = self.prepare(strengths)
        return self.second(self.first(x, edge_index, weights).relu(), edge_index, weights)


class Encoded(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder, self.layer = torch.nn.Linear(2, 4), nn.GINEConv(torch.nn.Linear(4, 3))

    def forward(self, x, edge_index, features):
        return self.layer(x, edge_index, self.encoder(features).relu())


WEIGHT, FEATURES = {"edge_weight": 0.7}, {"edge_attr": [0.5, 2.0]}
CASES = {
    "own GCN": (MODELS["own GCN, 2 layers"], WEIGHT),
    "GCN": (MODELS["GCN, 2 layers"], WEIGHT),
    "one GCN layer": (lambda: nn.GCNConv(4, 3), WEIGHT),
    "by another name": (Weighted, {"weight": 2.0}),
    "scaled by their sum": (lambda: Weighted(lambda w: 9 * w / w.sum()), {"weight": 2.0}),
    "attention": (lambda: nn.GATConv(4, 3, edge_dim=2), FEATURES),
    "edge encoder": (Encoded, FEATURES),
}


def weighted_graph(nodes, edges, seed, edge_values, *, untidy=False):
    """Each direction has a value of its own. `untidy` adds loops, repeats and a one-way edge."""
    graph = random_graph(nodes, edges, seed)
    if untidy:
        loops = torch.tensor([[0, 3, 3], [0, 3, 3]])
        graph.edge_index = torch.cat([loops, graph.edge_index[:, 1:], graph.edge_index[:, 2:4]], 1)
    generator = torch.Generator().manual_seed(seed)
    for name, new in edge_values.items():
        shape = (graph.num_edges, *torch.tensor(new).shape)
        graph[name] = torch.rand(shape, generator=generator) ** 2 * 5 + 0.1
    return graph


@pytest.mark.parametrize("name", CASES)
def test_removals_equal_brute_force(name):
    (build, values), sizes = CASES[name], Counter()
    for seed in range(4):
        graph = weighted_graph(6, 6, seed, values, untidy=seed % 2)
        sizes += check_proofs(random_model(build, seed), graph, edge_values=values)
    assert sizes[0] and sizes[1]


@pytest.mark.parametrize("name", CASES)
def test_additions_equal_brute_force(name):
    (build, values), sizes = CASES[name], Counter()
    for seed in range(2):
        graph = weighted_graph(4, 4, seed, values, untidy=seed % 2)
        sizes += check_proofs(random_model(build, seed), graph, edge_values=values, additions=True)
    assert sizes[1]


@pytest.mark.parametrize(
    ("name", "method"),
    [*product(["own GCN", "GCN"], METHODS), *product(["edge encoder"], ["cf-gnn", "gnnexplainer"])],
)
def test_every_method_gives_the_models_own_probabilities(name, method):
    build, values = CASES[name]
    graph, model = weighted_graph(8, 10, 1, values, untidy=True), random_model(build, 1)
    explainer = GraphExplainer(model, graph, edge_values=values if name == "own GCN" else None)
    quick = {"cf-gnn": {"lr": 1, "steps": 30}, "gnnexplainer": {"epochs": 3}}.get(method, {})
    results = (explainer.explain(node, method=method, time_limit=30, **quick) for node in range(8))
    result = next(result for result in results if result.answers)
    for outcome in (result.before, result.after):
        expected = logits(model, graph, outcome.removed, values)[result.node].softmax(0)
        assert list(outcome.probabilities.values()) == pytest.approx(expected.tolist(), abs=1e-5)


@pytest.mark.parametrize("name", ["own GCN", "GCN"])
def test_cf_gnn_learns_from_the_weights(name):
    """An edge that weighs nothing has no gradient, so its mask stays where it began."""
    graph = weighted_graph(5, 10, 0, WEIGHT)
    graph.edge_weight[graph.edge_index.sum(0) == 1] = 0
    explainer = GraphExplainer(random_model(CASES[name][0], 0), graph, edge_values=WEIGHT)
    steps = explainer.explain(0, method="cf-gnn", beta=0, steps=3, trace=True, time_limit=30).steps
    moved = dict(zip(steps.edges, steps.mask[-1] != steps.mask[0], strict=True))
    assert moved[0, 2] and not moved[0, 1]


def test_an_edge_encoder_keeps_the_quick_search():
    graph = weighted_graph(6, 6, 0, FEATURES)
    assert GraphExplainer(Encoded(), graph).scorer(0).is_local


def karate():
    """NetworkX gives its edges a `weight` of whole numbers."""
    graph = from_networkx(nx.karate_club_graph())
    graph.x = random_graph(34, 0, 0).x
    return graph


def test_the_caller_is_asked_whether_the_model_uses_a_weight():
    graph, model = karate(), random_model(MODELS["GCN, 2 layers"], 0)
    with pytest.raises(InputError, match=r'edge_values=\{"weight": 1.0\}.*edge_values=\{\}'):
        GraphExplainer(model, graph)
    for values, weights in (({"weight": 1}, graph.weight.float()), ({}, None)):
        given = GraphExplainer(model, graph, edge_values=values).logits
        assert given == pytest.approx(model(graph.x, graph.edge_index, weights).detach(), abs=1e-5)


def test_a_weight_is_noticed_on_a_graph_with_as_many_nodes_as_edges():
    with pytest.raises(InputError, match="have 'weight', which"):
        GraphExplainer(Weighted(), weighted_graph(6, 3, 0, {"weight": 1.0}))


def test_cfx_trains_its_gcn_without_weights_so_the_caller_is_asked():
    with pytest.raises(InputError, match="have 'edge_weight', which"):
        GraphExplainer(MODELS["own GCN, 2 layers"](), weighted_graph(6, 6, 0, WEIGHT))


@pytest.mark.parametrize(
    "build", [MODELS["GraphSAGE"], MODELS["GAT"], lambda: nn.SAGEConv(4, 3), MODELS["GIN"]]
)
def test_nothing_is_asked_where_the_model_could_not_use_them(build):
    graph, model = weighted_graph(6, 6, 0, WEIGHT | FEATURES | {"weight": 1.0}), build().eval()
    given = GraphExplainer(model, graph).logits
    assert given == pytest.approx(logits(model, graph), abs=1e-6)


def test_a_weight_goes_to_the_argument_that_the_layers_use():
    graph = weighted_graph(6, 6, 0, {"weight": 1.0})
    model = random_model(lambda: models.GAT(4, 8, 2, 3, edge_dim=1), 0)
    given = GraphExplainer(model, graph, edge_values={"weight": 1}).logits
    assert given == pytest.approx(model(graph.x, graph.edge_index, edge_attr=graph.weight).detach())


def test_a_new_edge_needs_a_weight_unless_all_edges_weigh_the_same():
    graph, model = weighted_graph(6, 6, 0, WEIGHT), random_model(MODELS["GCN, 2 layers"], 0)
    new = next((0, other) for other in range(1, 6) if (0, other) not in edges_of(graph))
    explainer = GraphExplainer(model, graph)
    with pytest.raises(InputError, match="say what a new edge gets"):
        explainer.explain(0, allow_additions=True)
    with pytest.raises(InputError, match="say what a new edge gets"):
        explainer.what_if(0, [new])
    graph.edge_weight[:] = 3
    explainer = GraphExplainer(model, graph)
    after = explainer.edge_values_after(explainer.what_if(0, [new]))
    assert after["edge_weight"].tolist() == [3] * 14


def test_a_fraction_for_a_new_edge_survives_among_whole_numbers():
    explainer = GraphExplainer(nn.GraphConv(4, 3), karate(), edge_values={"weight": 0.5})
    after = explainer.edge_values_after(explainer.what_if(0, [(0, 33)]))
    assert after["weight"][-2:].tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"length": 1}, "no edge attribute 'length'. It has 'weight'"),
        ({"weight": "heavy"}, "must be a number, not 'heavy'"),
        ({"weight": [1, 2]}, "must be a number"),
        ({"x": 1}, "a row for each of the 156 columns"),
        ({"weight": 1, "x": 1}, "no argument to take 'x'"),
        ("weight", "maps each edge attribute"),
    ],
)
def test_bad_edge_values_name_their_cause(values, cause):
    with pytest.raises(InputError, match=cause):
        GraphExplainer(nn.GCNConv(4, 3), karate(), edge_values=values)


def test_weights_are_not_dropped_for_a_model_that_takes_them_without_a_name():
    class Wrapper(Weighted):
        def forward(self, *inputs):
            return super().forward(*inputs)

    with pytest.raises(InputError, match="`forward` needs a name for it"):
        GraphExplainer(Wrapper(), weighted_graph(6, 6, 0, WEIGHT))


def test_edge_types_stay_whole_numbers_and_methods_that_cannot_mask_them_say_so():
    graph, model = random_graph(6, 6, 0), random_model(lambda: nn.RGCNConv(4, 3, 2), 0)
    graph.edge_type, values = torch.arange(12) % 2, {"edge_type": 0}
    assert check_proofs(model, graph, edge_values=values)[1]
    for method in ("cf-gnn", "gnnexplainer"):
        with pytest.raises(InputError, match="Use the method 'exact'"):
            GraphExplainer(model, graph, edge_values=values).explain(0, method=method)


def test_a_model_that_holds_the_weights_itself_gets_a_message():
    graph, model = random_graph(6, 6, 0), Weighted(lambda _: torch.ones(12))
    with pytest.raises(InputError, match="holds edge weights of its own"):
        GraphExplainer(model, graph).explain(int(graph.edge_index[0, 0]))


@pytest.mark.parametrize("options", [{}, {"allow_additions": True, "edge_values": WEIGHT}])
def test_pytorch_geometrics_explainer_passes_them_on(options):
    graph, model = weighted_graph(8, 10, 1, WEIGHT), random_model(MODELS["GCN, 2 layers"], 1)
    config = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
    explainer = Explainer(
        model, CounterfactualExplainer(**options), "model", config, edge_mask_type="object"
    )
    flips = 0
    for node in range(8):
        found = explainer(graph.x, graph.edge_index, index=node, edge_weight=graph.edge_weight)
        after = model(graph.x, found.counterfactual_edge_index, found.counterfactual_edge_weight)
        assert (after[node].argmax() != found.target[node]) == bool(found.result.answers)
        flips += bool(found.result.answers)
    assert flips
