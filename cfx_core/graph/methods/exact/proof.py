"""The proof: every set of 1, 2, 3... edits is tried or ruled out by a bound."""

import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from cfx_core.graph.methods.exact.search import STEP_WORK, Edits, Search, as_array, with_moves
from cfx_core.graph.neighbourhood import NOTHING, Scope

FEW_MOVES = 12  # no more than this are quicker to try than to bound
_MOST_MOVES = 1_000_000
# Of the budget that is left: for equally small answers, and for a size far below the best answer's.
_TIES_SHARE, _FAR_BELOW_SHARE = 0.15, 0.04


def search_by_size(
    search: Search, scope: Scope, *, start: int = 1, listing: bool = False, sparing: bool = False
) -> float:
    """Try all sets of one edit, then of two, and so on, while the budget lasts.

    Args:
        search: Records any answer.
        scope: The edits to choose from.
        start: The first size to try, if none below it works.
        listing: Whether listing equally small answers may use the whole budget, not just a part.
        sparing: Whether sizes far below the best answer's get only a small part of it.

    Returns:
        The size below which no set works. It is infinite if none works at all.
    """
    first = search.ranks((), scope, -1, _MOST_MOVES)
    most_edits = math.inf  # a bound rules out sets without showing whether there are any
    if not (search.found or len(scope.partners)):
        most_edits = len(search.ranks((), scope._replace(merge_twins=False), -1, _MOST_MOVES))
    for size in count(start):
        if size > min(search.size, most_edits):
            break
        allowance: float = search.budget.left
        if size == search.size and not listing:
            allowance *= _TIES_SHARE
        elif sparing and 1 < size < search.size - 3:
            allowance *= _FAR_BELOW_SHARE
        level = _Level(search, scope, allowance)
        if len(first) >= _MOST_MOVES or not level.try_sets(first, size):
            return size
        if not level.has_sets:
            break
    return search.size


class _Branch(NamedTuple):
    """All sets that add so many moves to `edits`."""

    edits: Edits
    above: int  # the moves have higher ranks than this
    excluded: np.ndarray  # and are none of these edits
    moves_left: int


class _Moves(NamedTuple):
    """The moves that can follow a branch. Each of its sets belongs to its first move in order."""

    branch: _Branch
    ranks: np.ndarray
    shares: np.ndarray | None  # if known, the order is by these, largest first; else it is by rank
    promising: int  # a set whose first move is not among so many cannot work


class _Level:
    """One pass over all sets of one size. It is given up once seen to cost over `allowance`."""

    def __init__(self, search: Search, scope: Scope, allowance: float) -> None:
        self.search, self.scope = search, scope
        self.reserve = search.budget.left - allowance
        self.has_sets = False  # if there is none of this size, there is none larger
        self.wants_bounds = self.is_bounded = False

    @property
    def allowance(self) -> float:
        """The work that the pass may still do."""
        return max(self.search.budget.left - self.reserve, 0)

    def try_sets(self, first: np.ndarray, size: int) -> bool:
        """Try every set of `size` edits that has one of the `first`. Return False on giving up."""
        if size == 1:
            return len(first) * self.search.move_work <= self.allowance and self._try_all((), first)
        is_large = len(first) * size**2 > 32 * FEW_MOVES  # a small level is quicker without
        self.wants_bounds = is_large and not len(self.scope.partners)
        begins = self._begins(_Branch((), -1, NOTHING, size), first)
        allowance = self.allowance
        if len(begins) * STEP_WORK > allowance:
            return False
        start = self.search.budget.left
        # In random order, the first few branches show what all of them will cost. Of moves in
        # order of their shares, the early ones begin far more sets than the late ones.
        costs = np.linspace(1, 0, len(begins), endpoint=False)
        costs **= size - 1 if self.is_bounded else 0
        order = np.random.default_rng(0).permutation(len(begins))
        for index, begun in zip(order, costs[order].cumsum() / costs.sum(), strict=True):
            for edits, ranks in self._sets(self._after(*begins[index])):
                spent = start - self.search.budget.left
                if spent > allowance / 25 and spent > 1.5 * allowance * begun:
                    return False
                if not self.search.budget.left or not self._try_all(edits, ranks):
                    return False
        return True

    def _sets(self, branch: _Branch) -> Iterator[tuple[Edits, np.ndarray]]:
        """Each set that begins as `branch` does, with the last moves to try after it.

        Sets that are more than one move short of the level come with none.
        """
        ranks = self.search.ranks(branch.edits, self.scope, branch.above, _MOST_MOVES)
        if len(branch.excluded):
            excluded, moves = np.sort(branch.excluded), ranks % self.search.graph.size**2
            ranks = ranks[excluded[np.searchsorted(excluded, moves) % len(excluded)] != moves]
        yield branch.edits, ranks if branch.moves_left == 1 else NOTHING
        if branch.moves_left > 1:
            for begin in self._begins(branch, ranks):
                yield from self._sets(self._after(*begin))

    def _begins(self, branch: _Branch, ranks: np.ndarray) -> list[tuple[_Moves, int]]:
        """The moves that may begin an answer after `branch`, each as its place in an order.

        The strongest moves loosen the bound for all others, so the rest is bounded again without.
        """
        begins: list[tuple[_Moves, int]] = []
        most = 3 if branch.moves_left > 2 else 6  # a last move is cheaper than a bound
        moves = self._moves(branch, ranks)
        while moves.shares is not None and moves.promising > 2 * most and self.allowance:
            begins += [(moves, index) for index in range(most)]
            taken, rest = np.split(moves.ranks, [most])
            excluded = np.append(moves.branch.excluded, taken % self.search.graph.size**2)
            moves, most = self._moves(branch._replace(excluded=excluded), rest), most + most // 3
        return begins + [(moves, index) for index in range(moves.promising)]

    def _moves(self, branch: _Branch, ranks: np.ndarray) -> _Moves:
        """Order the moves that can follow `branch`, and count those that may begin an answer."""
        shares = None
        if self.wants_bounds and len(ranks) > FEW_MOVES:
            shares = self.search.shares(branch.edits, ranks, branch.moves_left)
        if shares is None:
            return _Moves(branch, ranks, None, len(ranks))
        self.has_sets = self.is_bounded = True
        rings = ranks // self.search.graph.size**2
        # The node's own edges loosen the bound most, so they go first. Raising a share is safe.
        shares[rings == 0] = shares[rings == 0].clip(min=shares[rings > 0].max(initial=0))
        order = np.argsort(-shares, kind="stable")
        # Twins that are not listed may follow too, so no share counts for less than theirs.
        floor = shares[rings == self.scope.hops].max(initial=0)
        shares = np.append(shares[order].clip(min=floor), np.full(branch.moves_left, floor))
        best_totals = np.convolve(shares, np.ones(branch.moves_left), "valid")[: len(ranks)]
        return _Moves(branch, ranks[order], shares, int((best_totals >= 1).sum()))

    def _after(self, moves: _Moves, index: int) -> _Branch:
        """The sets in which this is the first of the `moves`."""
        branch, codes = moves.branch, self.search.graph.size**2
        edits, left = with_moves(branch.edits, moves.ranks[index] % codes), branch.moves_left - 1
        if moves.shares is None:
            return _Branch(edits, int(moves.ranks[index]), branch.excluded, left)
        needed = 1 - moves.shares[index : index + left].sum()
        too_weak = moves.ranks[moves.shares[: len(moves.ranks)] < needed]
        excluded = np.concatenate([branch.excluded, moves.ranks[:index] % codes, too_weak % codes])
        return _Branch(edits, branch.above, excluded, left)

    def _try_all(self, edits: Edits, ranks: np.ndarray) -> bool:
        """Record the moves that work after `edits`. Return False if some were left untried."""
        if not len(ranks):
            return True
        self.has_sets = True
        moves = ranks % self.search.graph.size**2
        margins = self.search.margins(edits, moves, math.inf)
        self.search.keep_best(edits, moves, margins)
        classifier = self.search.question.classifier
        for move in moves[: len(margins)][abs(margins) <= self.search.tolerance]:
            if not self.search.budget.left:
                return False
            self.search.budget.spend(classifier.pass_work)
            grown = with_moves(edits, move)
            if self.search.question.is_met(
                classifier.logits_after(self.search.question.node, as_array(grown))
            ):
                self.search.keep(grown, 0.0)
        return len(margins) == len(moves) < _MOST_MOVES
