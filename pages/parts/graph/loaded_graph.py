"""A graph and its model, with what the page works out about them once."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfx_core.graph.examples import telling_node
from cfx_core.graph.explainer import GraphExplainer
from cfx_core.graph.io import background_class
from cfx_core.graph.layout import edges_among, lay_out
from cfx_core.graph.training import accuracy
from pages.parts.graph.words import short_names


@dataclass(frozen=True, eq=False)
class LoadedGraph:
    key: str  # differs whenever the graph or the model does
    explainer: GraphExplainer
    about: str
    first_node: int | None = None
    files: str | None = None  # the uploaded lists, on which several models can be trained
    saved_model: str | None = None  # the name of the upload that the model came from

    @property
    def graph_key(self) -> str:
        """The same for as long as the nodes and edges are."""
        return self.files or self.key

    @property
    def size(self) -> int:
        return self.explainer.size

    @property
    def is_synthetic(self) -> bool:
        return self.explainer.graph.get("synthetic", False)

    @property
    def has_motifs(self) -> bool:
        return "motif" in self.explainer.graph

    @cached_property
    def start(self) -> int:
        """The position of the node to open on."""
        return telling_node(self.explainer) if self.first_node is None else self.first_node

    @cached_property
    def background(self) -> int | None:
        return background_class(self.explainer.graph) if self.has_motifs else None

    @cached_property
    def test_accuracy(self) -> tuple[float, int] | None:
        return accuracy(self.explainer.logits, self.explainer.graph)

    @cached_property
    def labelled_accuracy(self) -> tuple[float, int] | None:
        return accuracy(self.explainer.logits, self.explainer.graph, None)

    @cached_property
    def places(self) -> np.ndarray:
        graph = self.explainer.adjacency
        return lay_out(self.size, edges_among(graph, np.arange(self.size)))

    @cached_property
    def labels(self) -> dict[Hashable, str]:
        """Each node's name, short enough for the picture."""
        return short_names(self.explainer.nodes.all, 14)

    @cached_property
    def _short_names(self) -> dict[Hashable, str]:
        return short_names(self.explainer.nodes.all)

    def short_name(self, node: Hashable) -> str:
        """The node's name, short enough for a sentence."""
        return self._short_names[node]

    def motif_of(self, node: int) -> set[int]:
        """The nodes of the planted motif that this one is in, if any."""
        motifs = self.explainer.graph.motif.numpy() if self.has_motifs else None
        if motifs is None or motifs[node] < 0:
            return set()
        return set(np.flatnonzero(motifs == motifs[node]).tolist())
