"""Small random graphs and models, and a brute force that shares no code with the search."""

from itertools import combinations

import networkx as nx
import torch
from torch_geometric.data import Data
from torch_geometric.nn import models

from cfx_core.graph.gcn import GCN

FEATURES, CLASSES = 4, 3
MODELS = {
    "own GCN, 1 layer": lambda: GCN([FEATURES, 6], CLASSES),
    "own GCN, 2 layers": lambda: GCN([FEATURES, 9, 5], CLASSES),
    "own GCN, 3 layers": lambda: GCN([FEATURES, 6, 6, 6], CLASSES),
    "own GCN, 4 layers": lambda: GCN([FEATURES, 6, 10, 6, 4], CLASSES),
    "GCN, 1 layer": lambda: models.GCN(FEATURES, 8, 1, CLASSES),
    "GCN, 2 layers": lambda: models.GCN(FEATURES, 8, 2, CLASSES),
    "GraphSAGE": lambda: models.GraphSAGE(FEATURES, 8, 2, CLASSES),
    "GAT": lambda: models.GAT(FEATURES, 8, 2, CLASSES, heads=2),
    "GIN": lambda: models.GIN(FEATURES, 8, 2, CLASSES),
}


def random_model(build, seed):
    model = build().eval()
    generator = torch.Generator().manual_seed(seed)
    for parameter in model.parameters():
        spread = 1 if parameter.ndim > 1 else 0.2
        torch.nn.init.normal_(parameter, std=spread, generator=generator)
    return model


def random_graph(nodes, edges, seed):
    x = torch.randn(nodes, FEATURES, generator=torch.Generator().manual_seed(seed))
    return Data(x=x, edge_index=both_ways(nx.gnm_random_graph(nodes, edges, seed).edges))


def both_ways(edges):
    one_way = torch.tensor(list(edges), dtype=torch.long).reshape(-1, 2).T
    return torch.cat([one_way, one_way.flip(0)], dim=1)


def edges_of(graph):
    return sorted({(min(arc), max(arc)) for arc in graph.edge_index.T.tolist() if arc[0] != arc[1]})


def edited(graph, toggled):
    toggled = {frozenset(edge) for edge in toggled}
    arcs = graph.edge_index.T.tolist()
    kept = [frozenset(arc) not in toggled for arc in arcs]
    added = toggled - {frozenset(arc) for arc in arcs}
    return torch.cat([graph.edge_index[:, kept], both_ways(map(tuple, added))], dim=1)


@torch.no_grad()
def logits(model, graph, toggled=()):
    return model(graph.x, edited(graph, toggled))


@torch.no_grad()
def classes_after_each_set(model, graph, pairs, most):
    """Every set of up to `most` of `pairs`, with all nodes' classes once they are toggled."""
    sets = [each for size in range(1, most + 1) for each in combinations(pairs, size)]
    copies = [edited(graph, each) + at * graph.num_nodes for at, each in enumerate(sets)]
    output = model(graph.x.repeat(len(sets), 1), torch.cat(copies, dim=1))
    return dict(zip(sets, output.argmax(1).reshape(len(sets), -1).tolist(), strict=True))


def smallest(sets):
    sets = list(sets)
    size = min(map(len, sets), default=None)
    return {frozenset(each) for each in sets if len(each) == size}


def changes(answer):
    return frozenset(answer.removed + answer.added)
