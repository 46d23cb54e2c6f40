import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from cfx_core.graph.layout import edges_among, lay_out, nodes_to_draw
from cfx_core.graph.neighbourhood import adjacency


def test_a_hub_is_drawn_with_few_nodes_and_a_path_to_each_wanted_one():
    whole = nx.barabasi_albert_graph(3000, 3, seed=0)
    graph = adjacency(np.array(whole.edges).T, 3000)
    near = nx.single_source_shortest_path_length(whole, 0, 3)
    wanted = [node for node, hops in near.items() if hops == 3][-3:]
    nodes, total = nodes_to_draw(graph, 0, 3, wanted)
    assert total == len(near) > 1000
    assert {0, *wanted} <= set(nodes) and len(nodes) < 50
    assert nx.is_connected(whole.subgraph(nodes))
    edges = edges_among(graph, nodes)
    assert edges.shape[1] == whole.subgraph(nodes).number_of_edges()
    assert pdist(lay_out(len(nodes), edges)).min() > 0.25


@pytest.mark.parametrize("graph", [nx.path_graph(6), nx.complete_graph(6), nx.empty_graph(6)])
def test_pinned_nodes_stay(graph):
    edges = np.array(graph.edges, np.int64).reshape(-1, 2).T
    places = lay_out(6, edges, {0: (5.1, 5.2), 1: (6.1, 5.2)})
    assert places[:2].tolist() == [[5.1, 5.2], [6.1, 5.2]]
    assert pdist(places).min() > 0.25
