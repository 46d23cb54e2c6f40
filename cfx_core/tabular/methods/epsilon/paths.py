"""Root-to-leaf paths of a forest, and the conditions on them that a row fails."""

from typing import NamedTuple

import numpy as np

from cfx_core.compiling import compiled
from cfx_core.tabular.trees.forest import Forest, TreeArrays, turns_left
from cfx_core.tabular.trees.kernels import inlined, kernel


class Conditions(NamedTuple):
    """One entry for each path and feature: the feature must lie in the bins from low to high."""

    path: np.ndarray  # a position in the list of paths that was asked about
    feature: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Paths:
    """A path is named by its last branch: 2 × its last split, plus 1 if it turns right there."""

    def __init__(self, forest: Forest) -> None:
        self.forest = forest
        self.child = np.column_stack([forest.nodes["left"], forest.nodes["right"]]).ravel()
        inner = np.flatnonzero(self.child >= 0)
        self._branch_to = np.full(len(forest.nodes), -1)
        self._branch_to[self.child[inner]] = inner
        self._roots = forest.roots[forest.roots >= 0]

    def tree(self, paths: np.ndarray) -> np.ndarray:
        """Counted among the trees that have a split."""
        return np.searchsorted(self._roots, paths // 2, side="right") - 1

    def taken_by(self, bins: np.ndarray) -> np.ndarray:
        """The path that `bins` takes in each tree that has a split."""
        return _taken(self.forest.walk, self.child, self._roots, bins)

    def failed(
        self, paths: np.ndarray, bins: np.ndarray, choices: np.ndarray, first_choice: np.ndarray
    ) -> Conditions:
        """The conditions that `bins` fails, those on one feature merged. A bin of -1 fails all.

        For splits by sets, low and high are the first of the feature's `choices` (bins) that meets
        the whole path. Where nothing can, low is above high.
        """
        walk, first_bin = self.forest.walk, self.forest.first_bin
        found = _failed(walk, first_bin, self._branch_to, paths, bins, choices, first_choice)
        return Conditions(*np.ascontiguousarray(found.T))


@compiled(nogil=True)
def _taken(walk: TreeArrays, child: np.ndarray, roots: np.ndarray, bins: np.ndarray) -> np.ndarray:
    paths = np.empty(len(roots), np.int64)
    for tree, index in enumerate(roots):
        while index >= 0:
            paths[tree] = 2 * index + (not turns_left(walk, index, bins[walk.nodes[index].feature]))
            index = child[paths[tree]]
    return paths


@compiled(nogil=True)
def _failed(
    walk: TreeArrays,
    first_bin: np.ndarray,
    branch_to: np.ndarray,
    paths: np.ndarray,
    bins: np.ndarray,
    choices: np.ndarray,
    first_choice: np.ndarray,
) -> np.ndarray:
    found, count = np.empty((4 * len(paths) + len(bins), 4), np.int32), 0
    entry = np.full(len(bins), -1)
    for at, path in enumerate(paths):
        if count + len(bins) > len(found):
            found = np.concatenate((found, np.empty_like(found)))
        start, branch = count, path
        while branch >= 0:
            feature = walk.nodes[branch >> 1].feature
            is_met = bins[feature] >= 0 and _takes(walk, branch, bins[feature])
            if not is_met and entry[feature] < start:
                entry[feature] = count
                found[count, 0], found[count, 1] = at, feature
                found[count, 2], found[count, 3] = first_bin[feature], walk.empty_bin[feature] - 1
                count += 1
            branch = branch_to[branch >> 1]
        branch = path
        while branch >= 0:
            node = walk.nodes[branch >> 1]
            own = entry[node.feature]
            if own >= start and node.test < 0:
                among = choices[first_choice[node.feature] : first_choice[node.feature + 1]]
                bin = _first_to_take(walk, branch_to, path, node.feature, among)
                found[own, 2], found[own, 3] = max(bin, 0), bin
            elif own >= start and branch & 1:
                found[own, 2] = max(found[own, 2], node.test + 1)
            elif own >= start:
                found[own, 3] = min(found[own, 3], node.test)
            branch = branch_to[branch >> 1]
    return found[:count]


@inlined
def _takes(walk: TreeArrays, branch: int, bin: int) -> bool:
    return turns_left(walk, branch >> 1, bin) != bool(branch & 1)


@kernel
def _first_to_take(
    walk: TreeArrays, branch_to: np.ndarray, path: int, feature: int, choices: np.ndarray
) -> int:
    for bin in choices:
        branch = path
        while branch >= 0 and (
            walk.nodes[branch >> 1].feature != feature or _takes(walk, branch, bin)
        ):
            branch = branch_to[branch >> 1]
        if branch < 0:
            return bin
    return -1
