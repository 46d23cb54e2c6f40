"""One node's logits under edits, for CFX's own GCN: only what an edit changes is recomputed.

Layer l sums what each node's neighbours, and the node itself, send: their input to that layer
times their scale, degree^-½. With L layers, that sum matters only for nodes within L - 1 - l hops.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from cfx_core.compiling import compiled
from cfx_core.graph.models.gcn import GCN
from cfx_core.graph.neighbourhood import (
    NOTHING,
    Adjacency,
    Ball,
    are_edges,
    ball,
    blank_slots,
)

_kernel = compiled(nogil=True, fastmath=True, error_model="numpy")
# For steps that allocate nothing, where counting references to their arrays is wasted time.
_step = compiled(fastmath=True, error_model="numpy", forceinline=True, _nrt=False)
_FAR = 1 << 20  # the ring of a node that is too far away to matter
_CALL_WORK = 25_000


class Weights(NamedTuple):
    """A GCN on one graph, with every layer padded with zeros to one width."""

    inputs: np.ndarray  # (nodes, width): the features times the first matrix
    matrices: np.ndarray  # (layers, outputs, inputs); the first is not used
    biases: np.ndarray  # (layers, width)
    readout: np.ndarray  # (layers, classes, width); the last layer's matrix is folded in
    offset: np.ndarray
    classes: int  # without the padding
    width: int  # likewise


class _State(NamedTuple):
    """The forward pass over a ball."""

    scale: np.ndarray
    sent: np.ndarray  # (layers, nodes, width)
    sums: np.ndarray  # (layers, inner nodes, width)
    logits: np.ndarray


class _Ripple(NamedTuple):
    """Working space for following the changes that one edit causes, layer by layer."""

    starts: np.ndarray  # rows of `listeners`: the inner nodes whose sums include a node
    listeners: np.ndarray
    ring: np.ndarray  # distance from the node, where less than the number of layers
    moved: np.ndarray  # (nodes, 2): the nodes that a new edge brought nearer, and their old rings
    touched: np.ndarray  # (2, nodes): the nodes changed in the last layer and in this one
    is_touched: np.ndarray
    sent: np.ndarray  # the change in what a node sends
    sums: np.ndarray  # a node's changed sum
    hidden: np.ndarray
    zero: np.ndarray


def prepare(model: GCN, x: torch.Tensor) -> Weights:
    """Return the weights of `model`, applied to the features `x`, as the kernels take them."""
    arrays = model.arrays()
    layers = len(model.layers)
    biases = [arrays[f"b{depth + 1}"] for depth in range(layers)]
    width = 8 * math.ceil(max(map(len, biases)) / 8)  # whole vector registers
    readout = np.split(arrays["W_out"], np.cumsum([len(bias) for bias in biases])[:-1])
    offset = arrays["b_out"] + biases[-1] @ readout[-1]
    if layers > 1:
        readout[-1] = arrays[f"W{layers}"] @ readout[-1]
    inputs = (x if model.shift is None else x - model.shift).numpy() @ arrays["W1"]
    matrices = [np.zeros((1, 1)), *(arrays[f"W{depth + 1}"].T for depth in range(1, layers))]
    return Weights(
        _padded([inputs], len(x), width)[0],
        _padded(matrices, width, width),
        _padded([bias[None] for bias in biases], 1, width).reshape(layers, width),
        _padded([part.T for part in readout], 4 * math.ceil(len(offset) / 4), width),
        np.pad(offset, (0, -len(offset) % 4)),
        len(offset),
        max(map(len, biases)),
    )


def _padded(matrices: Sequence[np.ndarray], rows: int, columns: int) -> np.ndarray:
    stack = np.zeros((len(matrices), rows, columns), np.float32)
    for padded, matrix in zip(stack, matrices, strict=True):
        padded[: matrix.shape[0], : matrix.shape[1]] = matrix
    return stack


class GcnScorer:
    """The `Scorer` for CFX's GCN, on a graph without repeated or one-way edges."""

    is_local = True
    has_twins = True

    def __init__(self, weights: Weights, graph: Adjacency, node: int) -> None:
        self.hops = len(weights.biases)
        self.weights, self._graph, self._node = weights, graph, node
        self._slots = blank_slots(graph)

    def logits(self, edits: np.ndarray) -> tuple[np.ndarray, int]:
        around = ball(self._graph, edits, self._node, NOTHING, self.hops - 1, self._slots)
        state, work = _forward(self.weights, around)
        return state.logits[: self.weights.classes], work + _CALL_WORK

    def logits_after_each(
        self, edits: np.ndarray, moves: np.ndarray, allowance: int
    ) -> tuple[np.ndarray, int]:
        removes = are_edges(self._graph, edits, moves)
        extra_nodes = _ends(moves, removes, self._graph.size)
        around = ball(self._graph, edits, self._node, extra_nodes, self.hops - 1, self._slots)
        logits, work = _try_moves(self.weights, around, moves, removes, allowance, self._slots)
        return logits, work + 30 * len(moves) + _CALL_WORK


@_kernel
def _ends(moves: np.ndarray, removes: np.ndarray, size: int) -> np.ndarray:
    """The nodes that new edges could bring next to the node."""
    additions = moves[~removes]
    return np.concatenate((additions // size, additions % size))


@_step
def _add(out: np.ndarray, base: np.ndarray, row: np.ndarray, factor: float) -> None:
    """out = base + row * factor"""
    for unit in range(len(out)):
        out[unit] = base[unit] + row[unit] * np.float32(factor)


@_step
def _add_product(
    out: np.ndarray, base: np.ndarray, row: np.ndarray, matrix: np.ndarray, factor: float
) -> None:
    """out = base + matrix @ row * factor, four outputs at a time to keep the processor busy."""
    for unit in range(0, len(out), 4):
        a = b = c = d = np.float32(0)
        for source in range(len(row)):
            a += matrix[unit, source] * row[source]
            b += matrix[unit + 1, source] * row[source]
            c += matrix[unit + 2, source] * row[source]
            d += matrix[unit + 3, source] * row[source]
        for at, total in enumerate((a, b, c, d), unit):
            out[at] = base[at] + total * np.float32(factor)


@_step
def _activate(
    weights: Weights, layer: int, total: np.ndarray, scale: float, out: np.ndarray
) -> int:
    """Write a hidden layer's output for one node to `out`, and return the work that took."""
    if layer:
        _add_product(out, weights.biases[layer], total, weights.matrices[layer], scale)
    else:
        _add(out, weights.biases[layer], total, scale)
    for unit in range(len(out)):
        out[unit] = max(out[unit], np.float32(0))
    return len(out) ** 2 // 5 if layer else len(out)


@_kernel
def _forward(weights: Weights, around: Ball) -> tuple[_State, int]:
    layers, width = weights.biases.shape
    scale = (1 / np.sqrt(around.degree + 1)).astype(np.float32)
    sent = np.empty((layers, len(scale), width), np.float32)
    sums = np.empty((layers, len(around.starts) - 1, width), np.float32)
    state = _State(scale, sent, sums, weights.offset.copy())
    return state, _fill(weights, around, state, np.zeros((2, width), np.float32))


@_step
def _fill(weights: Weights, around: Ball, state: _State, blank_rows: np.ndarray) -> int:
    layers, width = weights.biases.shape
    zero, hidden = blank_rows[0], blank_rows[1]
    for at, node in enumerate(around.nodes):
        _add(state.sent[0, at], zero, weights.inputs[node], state.scale[at])
    work = (60 + width) * len(around.nodes)
    for layer in range(layers):
        for at, total in enumerate(state.sums[layer]):
            if around.ring[at] >= layers - layer:
                break
            _add(total, zero, state.sent[layer, at], 1)
            for other in around.neighbours[around.starts[at] : around.starts[at + 1]]:
                _add(total, total, state.sent[layer, other], 1)
            work += width * around.degree[at]
            if layer < layers - 1:
                work += _activate(weights, layer, total, state.scale[at], hidden)
                _add(state.sent[layer + 1, at], zero, hidden, state.scale[at])
        last = layer == layers - 1
        row = state.sums[layer, 0] if last else state.sent[layer + 1, 0]
        scale = state.scale[0] if last else 1 / state.scale[0]
        _add_product(state.logits, state.logits, row, weights.readout[layer], scale)
    return work


@_kernel
def _new_ripple(around: Ball, layers: int, width: int) -> _Ripple:
    size, inner = len(around.nodes), len(around.starts) - 1
    ends = np.zeros(size + 1, np.int64)
    ends[:inner] = 1
    for other in around.neighbours:
        ends[other] += 1
    ends = np.cumsum(ends)
    listeners = np.empty(ends[-1], np.int64)
    for at in range(inner):
        ends[at] -= 1
        listeners[ends[at]] = at
        for other in around.neighbours[around.starts[at] : around.starts[at + 1]]:
            ends[other] -= 1
            listeners[ends[other]] = at
    ripple = _Ripple(
        ends,  # each has been counted down to its row's start
        listeners,
        np.full(size, _FAR),
        np.empty((size, 2), np.int64),
        np.empty((2, size + 1), np.int64),
        np.zeros(size, np.bool_),
        np.empty((size, width), np.float32),
        np.empty((inner, width), np.float32),
        np.empty(width, np.float32),
        np.zeros(width, np.float32),
    )
    _bring_nearer(around, ripple, 0, 0, layers)
    return ripple


@_step
def _bring_nearer(around: Ball, ripple: _Ripple, start: int, ring: int, layers: int) -> int:
    """Put `start` in `ring` and pull its surroundings after it. Return how many nodes moved."""
    if ring >= min(layers, ripple.ring[start]):
        return 0
    ripple.moved[0, 0], ripple.moved[0, 1] = start, ripple.ring[start]
    ripple.ring[start] = ring
    done, count = 0, 1
    while done < count and ripple.ring[ripple.moved[done, 0]] + 1 < layers:
        at = ripple.moved[done, 0]
        for other in around.neighbours[around.starts[at] : around.starts[at + 1]]:
            if ripple.ring[other] > ripple.ring[at] + 1:
                ripple.moved[count, 0], ripple.moved[count, 1] = other, ripple.ring[other]
                ripple.ring[other] = ripple.ring[at] + 1
                count += 1
        done += 1
    return count


@_step
def _spread(state: _State, ripple: _Ripple, layer: int, senders: int) -> tuple[int, int]:
    """Add the senders' changes to the sums that matter. Return how many those are, and the work."""
    layers, _, width = state.sent.shape
    count = work = 0
    for sender in ripple.touched[layer % 2, :senders]:
        for at in ripple.listeners[ripple.starts[sender] : ripple.starts[sender + 1]]:
            work += 3
            if ripple.ring[at] >= layers - layer:
                continue
            total = ripple.sums[at] if ripple.is_touched[at] else state.sums[layer, at]
            _add(ripple.sums[at], total, ripple.sent[sender], 1)
            work += width // 3
            if not ripple.is_touched[at]:
                ripple.is_touched[at] = True
                ripple.touched[1 - layer % 2, count] = at
                count += 1
    return count, work


@_step
def _follow(
    weights: Weights,
    state: _State,
    ripple: _Ripple,
    ends: tuple[int, int],
    sign: int,
    logits: np.ndarray,
) -> int:
    """Write the logits once the edge is toggled and its ends rescaled, and return the work done.

    An end outside the ball is -1.
    """
    layers, width = weights.biases.shape
    senders = (ends[0] >= 0) + (ends[1] >= 0)
    work = 0
    for layer in range(layers):
        senders, spent = _spread(state, ripple, layer, senders)
        work += spent + width * len(logits) // 3
        for at, other in (ends, (ends[1], ends[0])):
            if at >= 0 and ripple.is_touched[at]:
                _add(ripple.sums[at], ripple.sums[at], state.sent[layer, other], sign)
                _add(ripple.sums[at], ripple.sums[at], ripple.sent[other], sign)
        readout, so_far = weights.readout[layer], logits if layer else weights.offset
        if layer == layers - 1:
            total = ripple.sums[0] if ripple.is_touched[0] else state.sums[layer, 0]
            _add_product(logits, so_far, total, readout, state.scale[0])
            ripple.is_touched[0] = False
            break
        if not ripple.is_touched[0]:
            _add_product(logits, so_far, state.sent[layer + 1, 0], readout, 1 / state.scale[0])
        for at in ripple.touched[1 - layer % 2, :senders]:
            ripple.is_touched[at] = False
            work += _activate(weights, layer, ripple.sums[at], state.scale[at], ripple.hidden)
            _resend(state, ripple, layer + 1, at, ripple.hidden)
            if at == 0:
                _add_product(logits, so_far, ripple.hidden, readout, 1)
    return work


@_step
def _resend(state: _State, ripple: _Ripple, layer: int, at: int, new_input: np.ndarray) -> None:
    _add(ripple.sent[at], ripple.zero, new_input, state.scale[at])
    _add(ripple.sent[at], ripple.sent[at], state.sent[layer, at], -1)


@_step
def _toggle(
    weights: Weights,
    around: Ball,
    state: _State,
    ripple: _Ripple,
    ends: tuple[int, int],
    sign: int,
    logits: np.ndarray,
) -> int:
    """`_follow` one edge that is added (`sign` 1) or removed (-1), and put all back as it was."""
    senders = moved = 0
    for at, other in (ends, (ends[1], ends[0])):
        if at < 0:
            continue
        state.scale[at] = 1 / np.sqrt(around.degree[at] + 1 + sign)
        _resend(state, ripple, 0, at, weights.inputs[around.nodes[at]])
        ripple.touched[0, senders] = at
        senders += 1
        if sign > 0:
            moved += _bring_nearer(around, ripple, other, ripple.ring[at] + 1, len(state.sent))
    work = _follow(weights, state, ripple, ends, sign, logits)
    for at in ends:
        if at >= 0:
            state.scale[at] = 1 / np.sqrt(around.degree[at] + 1)
    for index in range(moved):
        ripple.ring[ripple.moved[index, 0]] = ripple.moved[index, 1]
    return work + 200


@_kernel
def _try_moves(
    weights: Weights,
    around: Ball,
    moves: np.ndarray,
    removes: np.ndarray,
    allowance: int,
    slots: np.ndarray,
) -> tuple[np.ndarray, int]:
    state, setting_up = _forward(weights, around)
    ripple = _new_ripple(around, *weights.biases.shape)
    for at, node in enumerate(around.nodes):
        slots[node] = at + 1
    logits = np.empty((len(moves), len(weights.offset)), np.float32)
    done = work = 0
    while done < len(moves) and work <= allowance:
        low, high = divmod(moves[done], len(slots))
        ends = (slots[low] - 1, slots[high] - 1)
        sign = -1 if removes[done] else 1
        work += _toggle(weights, around, state, ripple, ends, sign, logits[done])
        done += 1
    for node in around.nodes:
        slots[node] = 0
    return logits[:done, : weights.classes], setting_up + work
