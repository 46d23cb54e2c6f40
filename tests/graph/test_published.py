"""The CF-GNNExplainer authors' graphs and weights, against what is known about them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from cfx_core.graph.metrics import PAPER_SETTINGS, held_out_nodes, run_methods, summarise

NAMES = ("tree_cycles", "tree_grid", "ba_shapes")


@pytest.mark.parametrize("name", NAMES)
def test_the_model_gives_the_authors_probabilities(authors, name):
    folder, explainer = authors(name)
    expected = pd.read_csv(folder / "expected.csv").filter(regex=r"^p\d")
    np.testing.assert_allclose(softmax(explainer.logits, axis=1), expected, atol=1e-4)


@pytest.mark.parametrize(("name", "accuracy"), [("tree_cycles", 0.94), ("tree_grid", 0.96)])
def test_every_answer_on_the_tree_graphs_is_proven_and_of_the_known_size(authors, name, accuracy):
    folder, explainer = authors(name)
    known = pd.read_csv(folder / "smallest_known.csv")
    runs = run_methods(explainer, known.node.tolist(), ["exact"])
    assert runs["size"].tolist() == known["size"].tolist()
    assert runs.proven.all()
    assert round(runs.accuracy.mean(), 2) >= accuracy


def test_ba_shapes_answers_are_of_the_known_size_and_proven_up_to_three(authors):
    folder, explainer = authors("ba_shapes")
    known = pd.read_csv(folder / "smallest_known.csv")
    large = known[known["size"] > 2].groupby("size").head(1).iloc[[0, 1, 2, -1]]
    for row in pd.concat([known[known["size"] <= 2], large]).itertuples():
        result = explainer.explain(row.node)
        assert (
            row.lower_bound <= result.after.size <= row.size + (row.size > 2) * (1 + row.size / 10)
        )
        assert (result.status == "optimal") == (row.size <= 3)


@pytest.mark.parametrize(("name", "mean_size"), list(zip(NAMES, (1.00, 1.06, 1.08), strict=True)))
def test_with_additions_every_rightly_predicted_motif_node_flips(authors, name, mean_size):
    _, explainer = authors(name)
    predicted, labels = explainer.logits.argmax(1), explainer.graph.y
    nodes = [node for node in held_out_nodes(explainer) if predicted[node] == labels[node] > 0]
    runs = run_methods(explainer, nodes, ["exact"], settings={"exact": {"allow_additions": True}})
    assert runs.flipped.all()
    assert runs["size"].mean() <= mean_size


@pytest.mark.parametrize(("name", "nodes"), list(zip(NAMES, (5, 6, 2), strict=True)))
def test_cf_gnn_without_beta_removes_the_edges_that_the_authors_optimiser_does(
    authors, name, nodes
):
    folder, explainer = authors(name)
    settings = PAPER_SETTINGS[name.replace("_", "-")]["cf-gnn"]
    for row in pd.read_csv(folder / "reference_replica.csv").dropna().tail(nodes).itertuples():
        result = explainer.explain(row.node, method="cf-gnn", time_limit=60, **settings)
        assert {f"{u}-{v}" for u, v in result.removed} == set(row.edges.split())


def test_the_one_hop_baselines_give_the_published_row(authors):
    _, explainer = authors("tree_cycles")
    runs = run_methods(explainer, held_out_nodes(explainer), ["keep-1hop", "remove-1hop"])
    table = summarise(runs)[["fidelity", "size", "sparsity", "accuracy"]]
    published = [[0.32, 15.64, 0.13, 0.45], [0.46, 2.11, 0.89, np.nan]]
    np.testing.assert_allclose(table, published, atol=0.01)
