"""Small random graphs and models, and a brute force that shares no code with the search."""

from collections import Counter
from itertools import combinations

import networkx as nx
import torch
from torch_geometric.data import Data
from torch_geometric.nn import models

from cfx_core import GraphExplainer
from cfx_core.graph.models.gcn import GCN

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


def edited(graph, toggled, edge_values=None):
    """`edge_index` and then each of `edge_values`, a dict of names and values for a new edge."""
    toggled = {frozenset(edge) for edge in toggled}
    arcs = graph.edge_index.T.tolist()
    kept = [frozenset(arc) not in toggled for arc in arcs]
    added = toggled - {frozenset(arc) for arc in arcs}
    inputs = [torch.cat([graph.edge_index[:, kept], both_ways(map(tuple, added))], dim=1)]
    for name, new in (edge_values or {}).items():
        inputs.append(torch.cat([graph[name][kept], *[torch.tensor([new])] * 2 * len(added)]))
    return inputs


@torch.no_grad()
def logits(model, graph, toggled=(), edge_values=None):
    return model(graph.x, *edited(graph, toggled, edge_values))


def classes_called_directly(model, graph, pairs, most, edge_values=None):
    """As `classes_after_each_set`, but with a call for each set, as the model's owner would."""
    sets = [each for size in range(1, most + 1) for each in combinations(pairs, size)]
    outputs = {each: logits(model, graph, each, edge_values) for each in sets}
    return {
        each: rows.argmax(1).tolist() for each, rows in outputs.items() if rows.isfinite().all()
    }


@torch.no_grad()
def classes_after_each_set(model, graph, pairs, most):
    """Every set of up to `most` of `pairs`, with all nodes' classes once they are toggled."""
    sets = [each for size in range(1, most + 1) for each in combinations(pairs, size)]
    copies = [edited(graph, each)[0] + at * graph.num_nodes for at, each in enumerate(sets)]
    output = model(graph.x.repeat(len(sets), 1), torch.cat(copies, dim=1))
    return dict(zip(sets, output.argmax(1).reshape(len(sets), -1).tolist(), strict=True))


def smallest(sets):
    sets = list(sets)
    size = min(map(len, sets), default=None)
    return {frozenset(each) for each in sets if len(each) == size}


def changes(answer):
    return frozenset(answer.removed + answer.added)


def check_proofs(model, graph, *, edge_values=None, additions=False):
    """Hold each node's status and smallest answers to direct calls. Returns the sizes met."""
    pairs = list(combinations(range(graph.num_nodes), 2)) if additions else edges_of(graph)
    after = classes_called_directly(model, graph, pairs, len(pairs), edge_values)
    explainer, sizes = GraphExplainer(model, graph, edge_values=edge_values), Counter()
    for node, before in enumerate(logits(model, graph, (), edge_values).argmax(1).tolist()):
        best = smallest(each for each, classes in after.items() if classes[node] != before)
        result = explainer.explain(
            node, allow_additions=additions, time_limit=60, alternatives=1000
        )
        assert result.status == ("optimal" if best else "impossible")
        assert {changes(answer) for answer in result.answers} == best
        sizes[result.after.size] += 1
    return sizes
