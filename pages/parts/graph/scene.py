"""What the picture holds: which nodes, where, and how each node and edge looks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyvis.network import Network

from cfx_core.graph.explainer import GraphExplainer
from cfx_core.graph.layout import edges_among, lay_out, nodes_to_draw
from cfx_core.graph.result import Edge, Outcome
from pages.parts.charts import RED, SLATE, VIOLET
from pages.parts.graph.loaded_graph import LoadedGraph
from pages.parts.graph.words import edge_name, probability_text, short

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
_BACKGROUND, _EDGE, _MOTIF = SLATE, "rgba(135, 145, 160, 0.6)", "rgba(250, 204, 21, 0.35)"
_HOP = 80  # the length of an edge, in the picture's units
# For each state of an edge: how it looks, its mark in the legend, and what a click does.
_EDGES: dict[str, tuple[dict[str, Any], str, str]] = {
    "plain": ({"color": _EDGE, "width": 1.5}, "", "cut it"),
    "removed": ({"color": RED, "width": 4, "dashes": True}, "•••", "restore it"),
    "added": ({"color": "#10b981", "width": 4, "label": "new"}, "━", "take it away"),
    "protected": ({"color": None, "width": 3, "label": "kept"}, "━", "cut it"),
}


@dataclass(frozen=True)
class Frame:
    """The part of a graph that is drawn. Nodes are positions in the graph."""

    name: str  # pictures of one name share their coordinates
    places: Places
    edges: list[tuple[int, int]]
    neighbourhood_size: int = 0


def whole_frame(loaded: LoadedGraph) -> Frame:
    """A frame with every node of the graph."""
    places = dict(enumerate(map(tuple, loaded.places.tolist())))
    return Frame(f"{loaded.key} whole", places, _edges(loaded.explainer, np.array(list(places))))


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
    if last is None or node not in last.places:
        last = Frame(f"{loaded.key} {node} {len(nodes)}", {}, [])
    pinned = {
        local[position]: place for position, place in last.places.items() if position in local
    }
    new = [edge for edge in changed if set(edge) <= local.keys()]
    pairs = np.array([[local[end] for end in edge] for edge in {*edges, *new}], np.int64)
    places = lay_out(len(nodes), pairs.reshape(-1, 2).T, pinned)
    return Frame(
        last.name, dict(zip(local, map(tuple, places.tolist()), strict=True)), edges, total
    )


def scene(
    loaded: LoadedGraph,
    frame: Frame,
    node: int,
    shown: Outcome,
    *,
    protected: Collection[Edge] = (),
    show_motif: bool = False,
    small: bool = False,
) -> dict[str, Any]:
    """The data that `view.js` draws."""
    explainer = loaded.explainer
    motif = loaded.motif_of(node) if show_motif else set()
    states = dict.fromkeys(frame.edges, "plain")
    states |= {
        ends: "protected" for edge in protected if (ends := _ends(explainer, edge)) in states
    }
    states |= {_ends(explainer, edge): "removed" for edge in shown.removed}
    states |= {_ends(explainer, edge): "added" for edge in shown.added}
    states = {ends: state for ends, state in states.items() if set(ends) <= frame.places.keys()}
    is_crowded = len(frame.places) > 150

    network = Network(directed=True)  # undirected, pyvis would search for each edge's reverse
    classes = _add_nodes(network, loaded, frame, node, size=3 if is_crowded else 5 if small else 9)
    for (one, other), state in states.items():
        look, _, action = _EDGES[state]
        if state == "plain" and (is_crowded or small):
            look = look | {"width": 0.7}
        name = edge_name((explainer.nodes[one], explainer.nodes[other]))
        network.add_edge(
            one,
            other,
            # An edge is drawn anew when its state changes, since vis-network keeps old labels.
            id=f"{one} {other} {state}",
            title=f"Edge {name}\nClick to {action}",
            arrows="",
            inMotif={one, other} <= motif,
            **{"dashes": False} | look,
        )

    legend: list[Mapping[str, Any]] = [{"mark": "", "text": "Predicted:"}]
    legend += [_class_entry(loaded, label) for label in classes[:10]]
    legend += [
        {"mark": mark, "color": look["color"], "text": f"{state.capitalize()} edge"}
        for state, (look, mark, _) in _EDGES.items()
        if mark and state in states.values()
    ]
    if motif:
        legend.append({"mark": "█", "color": _MOTIF, "text": "True motif"})
    return {
        "scene": frame.name,
        "nodes": network.nodes,
        "edges": network.edges,
        "focus": node,
        "legend": legend,
        "motifColor": _MOTIF,
        "small": small,
        "height": 190 if small else 440,
        "description": f"The graph around node {explainer.nodes[node]}",
    }


def _add_nodes(
    network: Network, loaded: LoadedGraph, frame: Frame, focus: int, *, size: int
) -> list[int]:
    """Nodes look like their class as first predicted. Return the classes that occur."""
    explainer, positions = loaded.explainer, list(frame.places)
    logits = explainer.logits[positions]
    classes = logits.argmax(axis=1).tolist()
    chances = 1 / np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)
    for position, label, chance in zip(positions, classes, chances, strict=True):
        shape, colour = _class_look(loaded, label)
        x, y = frame.places[position]
        is_focus = position == focus
        network.add_node(
            position,
            label=short(explainer.nodes[position], 14),
            title=_about_node(explainer, position, label, chance),
            shape=shape,
            color=colour,
            x=round(x * _HOP),
            y=round(y * _HOP),
            size=size + 2 * is_focus,
            fontSize=15 if is_focus else 12 if size > 5 else 2,
        )
    return sorted(set(classes))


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
        return shapes[0], _BACKGROUND
    rank = label - (label > loaded.background)
    return shapes[1 + rank % (len(shapes) - 1)], _COLOURS[rank % len(_COLOURS)]


def _class_entry(loaded: LoadedGraph, label: int) -> Mapping[str, str]:
    shape, colour = _class_look(loaded, label)
    return {
        "mark": _SHAPES[shape],
        "color": colour,
        "text": short(loaded.explainer.classes[label]),
    }


def _ends(explainer: GraphExplainer, edge: Edge) -> tuple[int, int]:
    one, other = sorted(map(explainer.nodes.position, edge))
    return one, other


def _edges(explainer: GraphExplainer, nodes: np.ndarray) -> list[tuple[int, int]]:
    ends = np.sort(nodes[edges_among(explainer.adjacency, nodes)], axis=0)
    return list(zip(*ends.tolist(), strict=True))
