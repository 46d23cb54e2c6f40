"""What the picture holds: which nodes, where, and how each node and edge looks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from pyvis.network import Network

from cfx_core.graph.explainer import GraphExplainer
from cfx_core.graph.layout import edges_among, lay_out, nodes_to_draw
from cfx_core.graph.result import Edge, Outcome
from pages.parts.charts import MUTED, SLATE, VIOLET
from pages.parts.graph.loaded_graph import LoadedGraph
from pages.parts.graph.words import edge_name, probability_text, short_names

Ends = tuple[int, int]  # an edge, as the positions of its nodes, the lower one first
Places = dict[int, tuple[float, float]]

_SHAPES = {
    "dot": "●",
    "square": "■",
    "triangle": "▲",
    "diamond": "◆",
    "star": "★",
    "triangleDown": "▼",
    "hexagon": "⬢",
}
_COLOURS = ("#3b82f6", "#f59e0b", VIOLET, "#ec4899", "#06b6d4", "#84cc16", "#b45309", "#64748b")
_BAND = "rgba(250, 204, 21, 0.4)"
_HOP = 80  # the length of an edge, in the picture's units
_MOST_CLASSES_IN_LEGEND = 10
# How an edge in each state is painted. Its badge is a white mark on the colour.
_LOOKS: dict[str, dict[str, Any]] = {
    "removed": {"color": "#dc2626", "mark": "×", "text": "Removed edge", "isDotted": True},
    "added": {"color": "#04845e", "mark": "+", "text": "New edge"},
    "protected": {"color": "#64748b", "mark": "=", "text": "Edge that must stay"},
}


@dataclass(frozen=True)
class Frame:
    """The part of a graph that is drawn, whatever the question. Nodes are positions in it."""

    name: str  # pictures of one name share their coordinates
    places: Places
    edges: list[Ends]
    network: Network  # the same nodes and edges, with their looks
    neighbourhood_size: int


class Band(NamedTuple):
    """Edges to lay a wide yellow band under, and what the legend calls them."""

    title: str
    edges: Collection[Edge]


def make_frame(
    loaded: LoadedGraph, name: str, places: Places, edges: list[Ends], neighbourhood_size: int = 0
) -> Frame:
    """A frame of these nodes and edges."""
    network = Network(directed=True)  # undirected, pyvis would search for each edge's reverse
    _add_nodes(network, loaded, places)
    names = loaded.explainer.nodes
    for one, other in edges:
        title = f"Edge {edge_name((names[one], names[other]))}"
        network.add_edge(one, other, title=title, color=MUTED, arrows="")
    return Frame(name, places, edges, network, neighbourhood_size)


def whole_frame(loaded: LoadedGraph) -> Frame:
    """A frame with every node of the graph."""
    places = dict(enumerate(map(tuple, loaded.places.tolist())))
    edges = _edges(loaded.explainer, np.arange(loaded.size))
    return make_frame(loaded, f"{loaded.key} whole", places, edges)


def neighbourhood_frame(
    loaded: LoadedGraph, node: int, outcomes: Collection[Outcome], last: Frame | None
) -> Frame:
    """Nodes of the `last` frame keep their places, if the node itself is among them."""
    explainer = loaded.explainer
    changed = [_ends(explainer, edge) for outcome in outcomes for _, edge in outcome.changes]
    wanted = [end for edge in changed for end in edge]
    hops = explainer.hops
    nodes, total = nodes_to_draw(explainer.adjacency, node, hops, wanted)
    edges = _edges(explainer, nodes)
    local = {position: at for at, position in enumerate(nodes.tolist())}
    name, known = f"{loaded.key} {node} {len(nodes)}", {}
    if last and node in last.places:
        name, known = last.name, last.places
    pinned = {local[position]: place for position, place in known.items() if position in local}
    new = [edge for edge in changed if set(edge) <= local.keys()]
    pairs = np.array([[local[end] for end in edge] for edge in {*edges, *new}], np.int64)
    places = lay_out(len(nodes), pairs.reshape(-1, 2).T, pinned).tolist()
    return make_frame(loaded, name, dict(zip(local, map(tuple, places), strict=True)), edges, total)


def true_motif(loaded: LoadedGraph, frame: Frame, node: int) -> Band:
    """The edges of the planted motif that the node is in, if any."""
    motif, names = loaded.motif_of(node), loaded.explainer.nodes
    edges = [(names[one], names[other]) for one, other in frame.edges if {one, other} <= motif]
    return Band("True motif", edges)


def scene(
    loaded: LoadedGraph,
    frame: Frame,
    node: int,
    shown: Outcome,
    *,
    protected: Collection[Edge] = (),
    band: Band | None = None,
    small: bool = False,
) -> dict[str, Any]:
    """The data that `view.js` draws: the frame, with a ring on `node` and the `shown` changes."""
    explainer = loaded.explainer
    kept = [ends for edge in protected if (ends := _ends(explainer, edge)) in frame.edges]
    legend = _class_legend(loaded, frame)
    for state, edges in (("removed", shown.removed), ("added", shown.added), ("protected", kept)):
        if edges:
            legend.append(_LOOKS[state] | {"isBadge": True})
    if band and band.edges:
        legend.append({"mark": "█", "color": _BAND, "text": band.title})
    return {
        "graph": loaded.key,
        "scene": frame.name,
        # Copies, since frames are shared and a lesson may restyle its scene.
        "nodes": list(map(dict, frame.network.nodes)),
        "edges": list(map(dict, frame.network.edges)),
        "hop": _HOP,
        "focus": node,
        "changed": [_ends(explainer, edge) for _, edge in shown.changes],
        "protected": kept,
        "looks": _LOOKS,
        "band": [_ends(explainer, edge) for edge in band.edges] if band else [],
        "bandColor": _BAND,
        "legend": legend,
        "small": small,
        "height": 190 if small else 440,
        "description": f"The graph around node {explainer.nodes[node]}",
    }


def _add_nodes(network: Network, loaded: LoadedGraph, places: Places) -> None:
    """Nodes look like their class as first predicted."""
    explainer = loaded.explainer
    logits = explainer.logits[list(places)]
    classes = logits.argmax(axis=1).tolist()
    chances = 1 / np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)
    for (position, (x, y)), predicted, chance in zip(places.items(), classes, chances, strict=True):
        shape, colour = _class_look(loaded, predicted)
        network.add_node(
            position,
            label=loaded.labels[explainer.nodes[position]],
            title=_about_node(explainer, position, predicted, chance),
            shape=shape,
            color=colour,
            x=round(x * _HOP),
            y=round(y * _HOP),
        )


def _about_node(explainer: GraphExplainer, position: int, predicted: int, chance: float) -> str:
    starts = explainer.adjacency.starts
    lines = [
        f"Node {explainer.nodes[position]}",
        f"Predicted: {explainer.classes[predicted]} ({probability_text(chance)})",
        f"Edges: {starts[position + 1] - starts[position]:,}",
    ]
    if (label := explainer.label(position)) is not None:
        lines.insert(2, f"In the data: {label}")
    return "\n".join(lines)


def _class_look(loaded: LoadedGraph, label: int) -> tuple[str, str]:
    """A shape and a colour. The background of a graph with motifs is grey dots."""
    shapes = list(_SHAPES)
    if loaded.background is None:
        return shapes[label % len(shapes)], _COLOURS[label % len(_COLOURS)]
    if label == loaded.background:
        return shapes[0], SLATE
    rank = label - (label > loaded.background)
    return shapes[1 + rank % (len(shapes) - 1)], _COLOURS[rank % len(_COLOURS)]


def _class_legend(loaded: LoadedGraph, frame: Frame) -> list[Mapping[str, Any]]:
    explainer = loaded.explainer
    occurring = np.unique(explainer.logits[list(frame.places)].argmax(axis=1)).tolist()
    names = short_names(explainer.classes.all)
    legend: list[Mapping[str, Any]] = [{"text": "Predicted:"}]
    for label in occurring[:_MOST_CLASSES_IN_LEGEND]:
        shape, colour = _class_look(loaded, label)
        text = names[explainer.classes[label]]
        legend.append({"mark": _SHAPES[shape], "color": colour, "text": text})
    return legend


def _ends(explainer: GraphExplainer, edge: Edge) -> Ends:
    one, other = sorted(map(explainer.nodes.position, edge))
    return one, other


def _edges(explainer: GraphExplainer, nodes: np.ndarray) -> list[Ends]:
    ends = np.sort(nodes[edges_among(explainer.adjacency, nodes)], axis=0)
    return list(zip(*ends.tolist(), strict=True))
