"""What every method promises, whatever the model and the graph."""

import io
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric import nn
from torch_geometric.data import Data, HeteroData
from torch_geometric.explain import Explainer
from torch_geometric.nn import SAGEConv
from torch_geometric.utils import degree

from cfx_core import GraphExplainer, InputError, load_gcn, load_graph
from cfx_core.export import to_csv
from cfx_core.graph.examples import load_example
from cfx_core.graph.methods import EXACT, METHODS
from cfx_core.graph.pyg import CounterfactualExplainer
from cfx_core.graph.question import Proposal
from cfx_core.graph.training import accuracy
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
from tests.graph.test_saved_models import NODES, train_and_save, write

QUICK = {"cf-gnn": {"lr": 1, "steps": 60}, "gnnexplainer": {"epochs": 10}, "random": {"tries": 50}}


def ask(explainer, node, method, **options):
    return explainer.explain(node, method=method, time_limit=30, **QUICK.get(method, {}), **options)


@pytest.mark.parametrize("method", METHODS)
def test_the_exported_edges_change_the_class_on_the_whole_graph(example, method):
    model, graph = load_example("tree-cycles")
    before, flips = logits(model, graph).argmax(1), 0
    for node in (5, 40, 300, 520, 600, 700):
        result = ask(example("tree-cycles"), node, method)
        rows = pd.read_csv(io.StringIO(to_csv(result.to_frame()))).dropna(subset="change")
        assert len(rows) == len(set(result.removed))
        if result.answers:
            flips += 1
            after = logits(model, graph, zip(rows.source, rows.target, strict=True)).argmax(1)
            assert after[node] != before[node]
            assert graph.class_names[after[node]] == rows.class_after[0]
    assert flips


@pytest.mark.parametrize("method", ["cf-gnn", "gnnexplainer", "random"])
@pytest.mark.parametrize("name", ["GCN, 2 layers", "GraphSAGE", "GAT", "GIN"])
def test_the_papers_methods_work_on_other_models(name, method):
    graph, model = random_graph(10, 14, 1), random_model(MODELS[name], 1)
    explainer = GraphExplainer(model, graph)
    results = (ask(explainer, node, method) for node in range(10))
    result = next(result for result in results if result.answers)
    assert logits(model, graph, result.removed)[result.node].argmax() != result.before.predicted


@pytest.mark.parametrize("method", METHODS)
def test_a_protected_edge_stays(example, method):
    best = example("tree-cycles").explain(600).removed[0]
    result = ask(example("tree-cycles"), 600, method, protected=[best[::-1]])
    assert best not in result.removed


@pytest.mark.parametrize("method", METHODS)
def test_the_same_question_gets_the_same_answer_from_any_explainer_and_thread(example, method):
    nodes = [520, 600, 5] * 2
    alone = GraphExplainer(*load_example("tree-cycles"))
    expected = [ask(alone, node, method).answers for node in nodes[:3]] * 2
    with ThreadPoolExecutor(3) as pool:
        shared = pool.map(lambda node: ask(example("tree-cycles"), node, method).answers, nodes)
    assert list(shared) == expected


@pytest.mark.parametrize("method", METHODS)
def test_a_node_without_edges(method):
    graph = random_graph(5, 0, 0)
    explainer = GraphExplainer(random_model(MODELS["own GCN, 3 layers"], 0), graph)
    assert ask(explainer, 2, method).status == ("impossible" if method == "exact" else "not_found")


def test_protecting_everything_is_impossible_at_once(example):
    explainer, reports = example("ba-shapes"), []
    result = explainer.explain(
        1, protected=edges_of(explainer.graph), progress=lambda share, _: reports.append(share)
    )
    assert (result.status, result.lower_bound) == ("impossible", None)
    assert max(reports) < 0.02


def test_a_node_that_the_model_gets_wrong_shows_both_and_explains_the_prediction(example):
    explainer = example("tree-grid")
    wrong = explainer.logits.argmax(1) != explainer.graph.y.numpy()
    result = explainer.explain(np.flatnonzero(wrong)[0])
    assert result.before.predicted != result.label == result.after.predicted


def test_a_target_class_by_name(example):
    explainer = example("ba-shapes")
    assert explainer.explain(304, target="House roof").status == "already_met"
    for target in ("Base", "House bottom"):
        result = explainer.explain(304, target=target, allow_additions=True)
        assert result.after.predicted == target


def test_an_answer_that_the_model_does_not_confirm_is_never_shown(example, monkeypatch):
    far_edge = np.array([0 * 871 + 1])
    wrong = replace(EXACT, name="wrong", propose=lambda question, budget: Proposal([far_edge]))
    monkeypatch.setitem(METHODS, wrong.name, wrong)
    result = example("tree-cycles").explain(600, method="wrong")
    assert (result.status, result.removed) == ("not_found", [])


def test_a_search_that_the_neighbourhood_misled_runs_again_on_the_whole_graph(monkeypatch):
    def propose(question, budget):
        if question.scorer.is_local:
            return Proposal([np.array([], int)], lower_bound=5)  # which changes nothing
        return EXACT.propose(question, budget)

    monkeypatch.setitem(METHODS, "misled", replace(EXACT, name="misled", propose=propose))
    explainer = GraphExplainer(random_model(MODELS["own GCN, 2 layers"], 1), random_graph(6, 5, 1))
    expected = [explainer.explain(node) for node in range(6)]
    assert any(result.status == "optimal" for result in expected)
    for right in expected:
        result = explainer.explain(right.node, method="misled", time_limit=60)
        assert (result.status, result.lower_bound) == (right.status, right.lower_bound)
        assert result.removed == right.removed


@pytest.mark.parametrize("method", ["exact", "cf-gnn", "random", "gnnexplainer"])
def test_the_clock_stops_every_method(example, method, monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr("cfx_core.jobs.search_clock", lambda: next(ticks) / 10)
    result = example("ba-shapes").explain(5, method=method, time_limit=2)
    assert result.status in ("best_found", "not_found")
    assert next(ticks) < 60


def test_a_search_can_be_cancelled(example):
    def cancel(share, doing):
        raise CancelledError

    with pytest.raises(CancelledError):
        example("ba-shapes").explain(5, progress=cancel)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"node": 9999}, "no node '9999'"),
        ({"node": -1}, "no node '-1'"),
        ({"method": "magic"}, "Unknown method 'magic'"),
        ({"target": "Star"}, "no class 'Star'. This graph has 'Cycle', 'Tree'"),
        ({"beta": 1}, "'exact' has no setting 'beta'"),
        ({"method": "cf-gnn", "lr": 0}, "lr > 0"),
        ({"method": "random", "allow_additions": True}, "only removes"),
        ({"time_limit": 0}, "above 0"),
        ({"time_limit": None}, "a number of seconds above 0, not None"),
        ({"protected": [(0, "x")]}, "no node 'x'"),
        ({"protected": (0, 1)}, "list of pairs"),
        ({"protected": ("10", "11")}, "list of pairs"),
        ({"protected": torch.tensor([[0, 1, 2], [1, 2, 3]])}, "list of pairs"),
    ],
)
def test_a_bad_question_names_its_cause(example, options, cause):
    with pytest.raises(InputError, match=cause):
        example("tree-cycles").explain(**{"node": 0} | options)


@pytest.mark.parametrize("name", ["own GCN, 2 layers", "GraphSAGE"])
def test_a_model_for_other_features_is_refused(name):
    graph = Data(x=torch.ones(3, 7), edge_index=torch.tensor([[0], [1]]))
    with pytest.raises(InputError, match="7"):
        GraphExplainer(MODELS[name](), graph)


def test_a_saved_gcn_is_matched_to_the_graph_by_name(tmp_path):
    folder, expected = train_and_save(tmp_path / "saved", NODES)
    model = load_gcn(folder / "weights.npz")
    swapped = load_graph(write(tmp_path / "other", NODES[["id", "pay", "age", "team", "group"]]))
    found = GraphExplainer(model, swapped).what_if("p4", []).probabilities
    assert found == pytest.approx(expected.loc["p4"].to_dict(), abs=1e-5)
    with pytest.raises(InputError, match="lacks its features 'pay'"):
        GraphExplainer(model, load_graph(write(tmp_path / "other", NODES.drop(columns="pay"))))


class Unusual(torch.nn.Module):
    """Two convolutions, with something around them."""

    def __init__(self, finish, outputs=3, cached=False):
        super().__init__()
        self.first, self.second = nn.GCNConv(4, 8, cached=cached), nn.GCNConv(8, outputs)
        self.dropout, self.finish = torch.nn.Dropout(), finish

    def forward(self, x, edge_index):
        hidden = self.dropout(self.first(x, edge_index).relu())
        return self.finish(self.second(hidden, edge_index))


def all_answers(model, graph):
    explainer = GraphExplainer(model, graph)
    return [explainer.explain(node, time_limit=30) for node in range(graph.num_nodes)]


def test_probabilities_log_probabilities_caches_and_training_mode_change_nothing():
    graph = random_graph(8, 8, 2)
    expected = all_answers(random_model(lambda: Unusual(lambda out: out), 2), graph)
    assert any(result.answers for result in expected)
    for finish in (lambda out: out.softmax(1), lambda out: out.log_softmax(1)):
        model = random_model(lambda finish=finish: Unusual(finish, cached=True), 2).train()
        with torch.no_grad():
            model(graph.x, graph.edge_index)  # fills the cache
        for result, plain in zip(all_answers(model, graph), expected, strict=True):
            assert (result.status, result.removed) == (plain.status, plain.removed)
            assert result.after.probabilities == pytest.approx(plain.after.probabilities, abs=1e-5)
        assert model.training and model.first.cached


def test_one_output_is_two_classes():
    graph, model = random_graph(8, 8, 0), random_model(lambda: Unusual(torch.flatten, 1), 0)
    answered = [result for result in all_answers(model, graph) if result.answers]
    assert answered
    for result in answered:
        after = logits(model, graph, result.removed)[result.node]
        assert after * logits(model, graph)[result.node] < 0


@pytest.mark.parametrize(
    ("returns", "finish"),
    [("raw", torch.clone), ("probs", torch.sigmoid), ("log_probs", torch.nn.functional.logsigmoid)],
)
def test_one_column_of_any_kind_gives_the_models_probability(returns, finish):
    graph, raw = random_graph(8, 8, 0), random_model(lambda: Unusual(torch.flatten, 1), 0)
    explainer = GraphExplainer(random_model(lambda: Unusual(finish, 1), 0), graph, returns=returns)
    for node, expected in enumerate(all_answers(raw, graph)):
        result = explainer.explain(node, time_limit=30)
        chance = float(logits(raw, graph)[node].sigmoid())
        assert result.before.probabilities[1] == pytest.approx(chance, abs=1e-6)
        assert (result.status, result.after.size) == (expected.status, expected.after.size)


@pytest.mark.parametrize("returns", ["probs", "log_probs"])
def test_logits_that_are_said_to_be_something_else_are_refused(returns):
    model = random_model(lambda: Unusual(torch.flatten, 1), 0)
    with pytest.raises(InputError, match=f"cannot be '{returns}'"):
        GraphExplainer(model, random_graph(8, 8, 0), returns=returns)


def test_a_cache_of_another_graph_is_refused():
    graph, other = random_graph(8, 8, 0), random_graph(8, 8, 1)
    model = random_model(lambda: Unusual(torch.clone, cached=True), 0)
    logits(model, other)
    with pytest.raises(InputError, match=r"Called directly.*cached=True"):
        GraphExplainer(model, graph)


def test_a_graph_with_types_of_node_is_refused():
    graph = HeteroData()
    graph["user"].x = torch.ones(2, 4)
    graph["user", "follows", "user"].edge_index = both_ways([(0, 1)])
    with pytest.raises(InputError, match="one type of node and edge, not a `HeteroData`"):
        GraphExplainer(nn.GCNConv(4, 3), graph)


class Popular(torch.nn.Module):
    """Class 1 for the neighbours of a node with three edges or more."""

    def __init__(self):
        super().__init__()
        self.layer = nn.GINConv(torch.nn.Identity())

    def forward(self, x, edge_index):
        return self.layer(x * (degree(edge_index[0], len(x)) > 2)[:, None], edge_index) - 0.5


def test_degrees_that_the_model_works_out_itself_count():
    graph = Data(x=torch.ones(6, 1), edge_index=both_ways([(0, 1), (1, 2)]))
    result = GraphExplainer(Popular(), graph).explain(0, allow_additions=True, time_limit=30)
    assert (result.status, result.added) == ("optimal", [(1, 3)])


def test_a_model_that_stays_random_is_refused():
    with pytest.raises(InputError, match=r"training=self\.training"):
        GraphExplainer(Unusual(torch.nn.functional.dropout), random_graph(30, 40, 0))


def test_a_model_that_keeps_tensors_from_training():
    graph, model = random_graph(8, 8, 2), random_model(lambda: Unusual(lambda out: out), 2)
    expected = [result.answers for result in all_answers(model, graph)]
    model.kept = {"embeddings": [model(graph.x, graph.edge_index)]}
    assert [result.answers for result in all_answers(model, graph)] == expected
    assert model.kept["embeddings"][0].grad_fn


def test_double_precision_gives_the_same_edges():
    graph, model = random_graph(8, 8, 2), random_model(MODELS["own GCN, 2 layers"], 2)
    expected = [(result.status, result.removed) for result in all_answers(model, graph)]
    graph.x = graph.x.double()
    results = all_answers(model.double(), graph)
    assert [(result.status, result.removed) for result in results] == expected


def test_edges_in_rows_are_refused():
    graph = random_graph(8, 8, 2)
    with pytest.raises(InputError, match=r"\(2, edges\), not \(16, 2\)"):
        GraphExplainer(nn.GCNConv(4, 3), Data(x=graph.x, edge_index=graph.edge_index.T))


def test_a_label_that_is_not_a_number_is_unknown():
    graph = random_graph(2, 1, 0)
    graph.y = torch.tensor([torch.nan, 1])
    assert [result.label for result in all_answers(nn.GCNConv(4, 3), graph)] == [None, 1]


def test_labels_are_not_held_against_a_model_with_another_number_of_classes():
    graph = random_graph(2, 1, 0)
    graph.y, graph.class_names = torch.tensor([0, 1]), ["blue", "red"]
    graph.test_mask = torch.tensor([True, True])
    explainer = GraphExplainer(nn.GCNConv(4, 3), graph)
    assert explainer.label(0) is None
    assert accuracy(explainer.logits, graph) is None
    assert "has 3 classes but the data has 2" in explainer.notes[0]


def test_one_layer_that_propagates_several_times_is_followed_all_the_way():
    graph, model = random_graph(9, 9, 3), random_model(lambda: nn.SGConv(4, 3, K=3), 3)
    after = classes_after_each_set(model, graph, edges_of(graph), 9)
    for result in all_answers(model, graph):
        before = result.before.predicted
        best = smallest(each for each, classes in after.items() if classes[result.node] != before)
        assert changes(result.after) in best if best else result.status == "impossible"


@pytest.mark.parametrize("allow_additions", [False, True])
def test_it_plugs_into_pytorch_geometrics_explainer(allow_additions):
    model, graph = load_example("tree-cycles")
    explainer = Explainer(
        model,
        CounterfactualExplainer(allow_additions=allow_additions),
        explanation_type="model",
        edge_mask_type="object",
        model_config={
            "mode": "multiclass_classification",
            "task_level": "node",
            "return_type": "raw",
        },
    )
    explanation = explainer(graph.x, graph.edge_index, index=600)
    assert explanation.validate()
    assert explanation.result.status == "optimal"
    marked = graph.edge_index[:, explanation.edge_mask.bool()].T.tolist()
    assert sorted(map(sorted, marked)) == sorted(map(list, explanation.result.removed * 2))
    after = model(graph.x, explanation.counterfactual_edge_index)
    assert after[600].argmax() != explanation.target[600]


def test_a_model_that_has_never_run_and_several_nodes_at_once_get_a_message():
    graph = Data(x=torch.eye(3), edge_index=torch.tensor([[0, 1], [1, 0]]))
    with pytest.raises(InputError, match="never run"):
        GraphExplainer(SAGEConv(-1, 2), graph)
    with pytest.raises(InputError, match="no node"):
        GraphExplainer(SAGEConv(3, 2), graph).explain(torch.tensor([0, 1]))
