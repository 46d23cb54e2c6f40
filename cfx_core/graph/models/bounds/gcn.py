"""How far removals can raise the gaps between one node's logits, for CFX's own GCN."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

from cfx_core.graph.models.bounds.charges import Removals
from cfx_core.graph.models.bounds.tree import Network, Region
from cfx_core.graph.models.bounds.walk import Walk, upper_bounds
from cfx_core.graph.models.gcn_scorer import Weights
from cfx_core.graph.neighbourhood import NOTHING, Adjacency, Ball, ball, decode, encode

_CALL_WORK, _ARC_WORK = 250_000, 400


class GcnBounds:
    """Upper bounds on linear functions of a node's logits. They serve one thread.

    Args:
        weights: The model's.
        graph: The graph before any edits.
        node: The node to explain.
        gaps: The functions, of shape (gaps, classes).
        slots: From `blank_slots`.
    """

    def __init__(
        self, weights: Weights, graph: Adjacency, node: int, gaps: np.ndarray, slots: np.ndarray
    ) -> None:
        self._graph, self._node, self._slots = graph, node, slots
        width, classes = weights.width, weights.classes
        self._inputs = weights.inputs[:, :width]
        self._matrices = weights.matrices[:, :width, :width].astype(float)
        self._biases = weights.biases[:, :width].astype(float)
        readout = gaps @ weights.readout[:, :classes, :width]
        self._readout = np.ascontiguousarray(readout.transpose(0, 2, 1))
        self._offsets = gaps @ weights.offset[:classes]

    def highest(
        self,
        edits: np.ndarray,
        kept: np.ndarray,
        degrees: Mapping[int, tuple[int, int]],
        allowance: int,
    ) -> tuple[np.ndarray, int]:
        """Bound the gaps after any number of further removals.

        Args:
            edits: Those made so far.
            kept: The edges that stay.
            degrees: For some nodes, the fewest and the most edges that they end up with.
            allowance: The most work to spend.

        Returns:
            A bound for each gap, infinite if the allowance is too small, and the work that took.
        """
        around, sources, arcs = self._ball(edits)
        is_kept = np.isin(arcs, kept)
        fewest = np.bincount(sources[is_kept], minlength=len(around.nodes))
        fewest, most = np.maximum(fewest, around.ring > 0), around.degree.copy()
        for node, (low, high) in degrees.items():
            at = around.nodes == node
            fewest[at], most[at] = np.maximum(fewest[at], low), np.minimum(most[at], high)
        if (fewest > most).any():  # there is no such graph
            return np.full(len(self._offsets), -np.inf), _CALL_WORK
        no_removals = Removals(NOTHING, NOTHING.reshape(0, 2), 0)
        bounds, _, work = self._run(Region(around, is_kept, fewest, most), no_removals, allowance)
        return bounds, work

    def gains(
        self, edits: np.ndarray, removals: np.ndarray, count: int, allowance: int
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Bound the gaps after a few further removals.

        Args:
            edits: Those made so far.
            removals: Those that may follow. Their twins may too, and have the same gains.
            count: The most that are made together.
            allowance: The most work to spend.

        Returns:
            A start for each gap, infinite if the allowance is too small; a row of gains for each
            removal; and the work that took. No gap is over its start plus its removals' gains.
        """
        around, sources, arcs = self._ball(edits)
        order = np.argsort(removals)
        removal_of_arc = order[np.searchsorted(removals, arcs, sorter=order) % len(removals)]
        is_free = removals[removal_of_arc] == arcs
        fewest = np.maximum(around.degree - count, around.ring > 0)
        fewest = np.maximum(fewest, np.bincount(sources[~is_free], minlength=len(fewest)))
        self._slots[around.nodes] = np.arange(1, len(around.nodes) + 1)
        ends = self._slots[decode(removals, self._graph.size).T] - 1
        self._slots[around.nodes] = 0
        accounts = np.ascontiguousarray(len(removals) + ends % (len(around.nodes) + 1), np.int64)
        region = Region(around, ~is_free, fewest, around.degree)
        starts, charges, work = self._run(
            region, Removals(removal_of_arc, accounts, count), allowance
        )
        gains = charges[: len(removals)] + charges[accounts[:, 0]] + charges[accounts[:, 1]]
        return starts, gains, work

    def _ball(self, edits: np.ndarray) -> tuple[Ball, np.ndarray, np.ndarray]:
        """The nodes that matter, and for each arc its source and the edit that removes it."""
        around = ball(self._graph, edits, self._node, NOTHING, len(self._biases) - 1, self._slots)
        sources = np.repeat(np.arange(len(around.starts) - 1), np.diff(around.starts))
        ends = around.nodes[np.array([sources, around.neighbours])]
        return around, sources, encode(ends, self._graph.size)

    def _run(
        self, region: Region, removals: Removals, allowance: int
    ) -> tuple[np.ndarray, np.ndarray, int]:
        around, (layers, width) = region.around, self._biases.shape
        inputs = self._inputs[around.nodes].astype(float)
        network = Network(inputs, self._matrices, self._biases, self._readout)
        ranges = np.zeros((layers - 1, len(around.starts) - 1, 2 * width))
        if removals.most:
            _write_relu_inputs(network, around, ranges)
        work_left = np.array([allowance])
        bounds, charges = upper_bounds(Walk(network, region, ranges, removals, work_left))
        bounds = bounds + self._offsets if work_left >= 0 else np.full(len(bounds), np.inf)
        work = allowance - max(int(work_left[0]), 0)
        return bounds, charges, work + _CALL_WORK + _ARC_WORK * len(region.is_kept)


def _write_relu_inputs(network: Network, around: Ball, ranges: np.ndarray) -> None:
    """A forward pass. It is right only for the nodes whose output in a layer reaches the centre."""
    inner, scale = len(around.starts) - 1, 1 / np.sqrt(around.degree[:, None] + 1)
    arcs = np.ones(len(around.neighbours)), around.neighbours, around.starts
    adjacency, sent = csr_array(arcs, shape=(inner, len(scale))), network.inputs * scale
    for layer, bias in enumerate(network.biases[:-1]):
        mean = (adjacency @ sent + sent[:inner]) * scale[:inner]
        inputs = (mean @ network.matrices[layer].T if layer else mean) + bias
        ranges[layer] = np.hstack([inputs, -inputs])
        sent[:inner] = inputs.clip(min=0) * scale[:inner]
