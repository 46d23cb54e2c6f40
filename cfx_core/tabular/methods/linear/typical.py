"""The least typicality as one more sum, which within a box is never below the true path length.

The sum starts from the box's *anchor*, its point nearest the record. A leaf with a longer path
than the anchor's needs some features to move, and its gain is shared equally between them. In each
tree, a piece earns the largest share that any of its values could. The smaller the box, the nearer
that is to the truth.
"""

from typing import NamedTuple

import numpy as np

from cfx_core.tabular.methods.linear.problem import TYPICAL_SUM, Pieces, Problem
from cfx_core.tabular.trees.forest import TreeArrays, turns_left
from cfx_core.tabular.trees.kernels import inlined, kernel
from cfx_core.tabular.trees.typicality import Typicality

_DEEPEST = 32  # an isolation forest's trees stop at 8


class _Walk(NamedTuple):
    trees: TreeArrays
    roots: np.ndarray
    lengths: np.ndarray  # by row of leaf values
    top: np.ndarray  # by bin, its highest tick
    first_bin: np.ndarray
    is_empty: np.ndarray  # by feature
    is_free: np.ndarray
    anchor: np.ndarray  # by feature, a bin
    is_settled: np.ndarray  # by feature, whether moving it would be no further change
    low: np.ndarray  # by piece, its first and last bin within the box
    high: np.ndarray
    share: np.ndarray  # by piece, in one tree
    gain: np.ndarray  # by piece, in all
    pending: np.ndarray  # a stack of (node, turns off the anchor's way so far, the last of them)
    turns: np.ndarray  # the splits at which the present path leaves the anchor's way


class TypicalSum:
    """Keeps a problem's sum for typicality true to the box that is being bounded."""

    def __init__(
        self, typicality: Typicality, share: float, pieces: Pieces, problem: Problem
    ) -> None:
        forest, self._problem = typicality.forest, problem
        self._least = typicality.least_length(share) * (1 - 1e-9)
        features, count = len(problem.origin) - 1, len(problem.low)
        record = pieces.bounds.record
        self._walk = _Walk(
            trees=forest.walk,
            roots=forest.roots,
            lengths=np.ascontiguousarray(forest.leaf_values[:, 0]),
            top=pieces.last_ticks(forest.bin_feature, forest.up_to),
            first_bin=forest.first_bin,
            is_empty=np.isnan(record),
            is_free=pieces.bounds.space.is_derived,
            anchor=np.zeros(features, np.int64),
            is_settled=np.zeros(features, bool),
            low=np.zeros(count, np.int64),
            high=np.zeros(count, np.int64),
            share=np.zeros(count),
            gain=np.zeros(count),
            pending=np.zeros((_DEEPEST, 3), np.int64),
            turns=np.zeros(_DEEPEST, np.int64),
        )

    def fit_to(self, box: np.ndarray) -> int:
        """Set the sum's terms and its need for `box`. Returns the work that this took."""
        problem, row = self._problem, TYPICAL_SUM
        length, work = _gains(problem, self._walk, box)
        problem.terms[:, row] = self._walk.gain
        problem.need[row] = problem.aim[row] = self._least - length
        return work

    def split(self, box: np.ndarray) -> tuple[int, float] | None:
        """If the box's point is too unusual, the feature and the tick at which to split it."""
        feature, tick = _split(self._problem, self._walk, box, self._least)
        return (feature, tick) if feature >= 0 else None


@kernel
def _gains(problem: Problem, walk: _Walk, box: np.ndarray) -> tuple[float, int]:
    """Set each piece's gain. Returns the anchor's path length, and the work."""
    spare, length, work = _place(problem, walk, box), 0.0, 0
    walk.gain[:] = 0.0
    for root in walk.roots:
        own = _length(walk, root)
        walk.share[:] = 0.0
        work += _share_out(problem, walk, root, own, spare)
        for piece in range(len(walk.gain)):
            walk.gain[piece] += walk.share[piece]
        length += own
    return length, work + len(walk.roots) * len(walk.gain) // 8


@kernel
def _place(problem: Problem, walk: _Walk, box: np.ndarray) -> float:
    """Find the bins of the anchor and of the pieces. Returns how many more features may change."""
    spare = box[1, -1]
    for feature in range(len(walk.anchor)):
        origin, nearest = problem.origin[feature], np.inf
        for piece in range(problem.first[feature], problem.first[feature + 1]):
            low, high = _ends(problem, box, feature, piece)
            walk.low[piece], walk.high[piece] = 1, 0
            if low <= high:
                walk.low[piece], walk.high[piece] = (
                    _bin(walk, feature, low),
                    _bin(walk, feature, high),
                )
                tick = min(max(origin, low), high)
                if abs(tick - origin) < nearest:
                    nearest, walk.anchor[feature] = abs(tick - origin), _bin(walk, feature, tick)
        walk.is_settled[feature] = nearest > 0 or walk.is_free[feature]
        spare -= nearest > 0 and not walk.is_free[feature]
    return spare


@kernel
def _share_out(problem: Problem, walk: _Walk, root: int, own: float, spare: float) -> int:
    """Visit every leaf of one tree that the box can reach. Returns the work."""
    walk.pending[0, 0], walk.pending[0, 1], top, work = root, 0, 1, 0
    while top > 0:
        top -= 1
        index, turns = walk.pending[top, 0], walk.pending[top, 1]
        if turns:
            walk.turns[turns - 1] = walk.pending[top, 2]
        while index >= 0:
            node = walk.trees.nodes[index]
            is_left = turns_left(walk.trees, index, walk.anchor[node.feature])
            for piece in range(problem.first[node.feature], problem.first[node.feature + 1]):
                if _can_turn(walk, index, piece):
                    walk.pending[top, 0] = node.right if is_left else node.left
                    walk.pending[top, 1], walk.pending[top, 2] = turns + 1, index
                    top += 1
                    break
            index = node.left if is_left else node.right
            work += 4
        if walk.lengths[~index] > own:
            _credit(problem, walk, turns, walk.lengths[~index] - own, spare)
            work += 4 * turns
    return work


@kernel
def _credit(problem: Problem, walk: _Walk, turns: int, gain: float, spare: float) -> None:
    """Share a leaf's gain between the pieces that could make the turns on its path."""
    features, changes = 0, 0
    for at in range(turns):
        if _is_last_on_its_feature(walk, at, turns):
            features += 1
            changes += not walk.is_settled[walk.trees.nodes[walk.turns[at]].feature]
    for at in range(turns if changes <= spare else 0):
        feature = walk.trees.nodes[walk.turns[at]].feature
        for piece in range(problem.first[feature], problem.first[feature + 1]):
            if _is_last_on_its_feature(walk, at, turns) and _can_turn(walk, walk.turns[at], piece):
                walk.share[piece] = max(walk.share[piece], gain / features)


@kernel
def _split(problem: Problem, walk: _Walk, box: np.ndarray, least: float) -> tuple[int, float]:
    """Choose the feature whose gain the point relies on most, or else one that it has moved."""
    most, chosen, tick = 0.0, -1, 0.0
    for feature in range(len(walk.anchor)):
        own, origin = _bin(walk, feature, box[2, feature]), problem.origin[feature]
        low, high = _bin(walk, feature, box[0, feature]), _bin(walk, feature, box[1, feature])
        doubt = 1.0 * (own != walk.anchor[feature])
        for piece in range(problem.first[feature], problem.first[feature + 1]):
            if problem.low[piece] <= box[2, feature] <= problem.high[piece]:
                doubt += walk.gain[piece]
        if low < high and doubt > most:
            may_stay = box[0, feature] <= origin <= box[1, feature]
            most, chosen = doubt, feature
            tick = origin if may_stay else walk.top[(low + high - 1) // 2]
        walk.anchor[feature] = own
    length = 0.0
    for root in walk.roots:
        length += _length(walk, root)
    return chosen if length < least else -1, tick


@kernel
def _length(walk: _Walk, index: int) -> float:
    while index >= 0:
        node = walk.trees.nodes[index]
        index = (
            node.left if turns_left(walk.trees, index, walk.anchor[node.feature]) else node.right
        )
    return walk.lengths[~index]


@inlined
def _can_turn(walk: _Walk, index: int, piece: int) -> bool:
    """Whether a split sends some value of the piece the other way from the anchor."""
    trees, low, high = walk.trees, walk.low[piece], walk.high[piece]
    own = turns_left(trees, index, walk.anchor[trees.nodes[index].feature])
    return low <= high and (
        turns_left(trees, index, low) != own or turns_left(trees, index, high) != own
    )


@inlined
def _is_last_on_its_feature(walk: _Walk, at: int, turns: int) -> bool:
    nodes = walk.trees.nodes
    for later in range(at + 1, turns):
        if nodes[walk.turns[later]].feature == nodes[walk.turns[at]].feature:
            return False
    return True


@inlined
def _ends(problem: Problem, box: np.ndarray, feature: int, piece: int) -> tuple[float, float]:
    low, high = max(problem.low[piece], box[0, feature]), min(problem.high[piece], box[1, feature])
    return (np.ceil(low), np.floor(high)) if problem.is_whole[piece] else (low, high)


@kernel
def _bin(walk: _Walk, feature: int, tick: float) -> int:
    first, empty = walk.first_bin[feature], walk.first_bin[feature + 1] - 1
    return empty if walk.is_empty[feature] else first + np.searchsorted(walk.top[first:empty], tick)
