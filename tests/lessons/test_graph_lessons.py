import networkx as nx
import numpy as np
import pytest

from cfx_core.graph.examples import load_example
from cfx_core.graph.explainer import GraphExplainer
from pages.parts.learn.lessons.graphs import ITERATIONS, every_beta, rings, smallest_flip


@pytest.fixture(scope="module")
def grid():
    return GraphExplainer(*load_example("tree-grid"))


def test_the_rings_and_matrices_are_those_of_the_graph(grid):
    whole = nx.Graph(grid.graph.edge_index.T.tolist())
    around = rings(grid, 549)
    assert around.hops == nx.single_source_shortest_path_length(whole, 549, cutoff=3)
    distances = {node: np.hypot(*place) for node, place in around.places().items()}
    assert distances == pytest.approx(around.hops)

    joined, kept, left = around.matrices(2, [(551, 552)]).values()
    assert (joined.to_numpy() == nx.to_numpy_array(whole, list(joined))).all()
    assert (kept == 0).to_numpy().sum() == 2
    whole.remove_edge(551, 552)
    assert (left.to_numpy() == nx.to_numpy_array(whole, list(joined))).all()


def test_a_higher_beta_leaves_fewer_edges_cut(grid):
    results = every_beta(grid, 549)
    runs = [results[beta].steps for beta in (0.0, 0.1, 2.0)]
    assert [len(run.mask) for run in runs] == [ITERATIONS] * 3
    assert [(run.mask[-1] < 0.5).sum() for run in runs] == [3, 1, 0]
    assert [run.flipped.any() for run in runs] == [True, True, False]


def test_the_smallest_flip_of_a_run_is_the_methods_answer(grid):
    result = every_beta(grid, 549)[0.0]
    cuts, when = smallest_flip(result.steps, ITERATIONS - 1)
    assert cuts == result.after.size == 1
    assert smallest_flip(result.steps, when) == (cuts, when)
    assert smallest_flip(result.steps, when - 1) is None
