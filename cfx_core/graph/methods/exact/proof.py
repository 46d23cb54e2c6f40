"""The proof: every set of 1, 2, 3... edits is tried or ruled out by a bound."""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from cfx_core.graph.methods.exact.search import STEP_WORK, Edits, Search, as_array, with_moves
from cfx_core.graph.neighbourhood import NOTHING, Scope

_MOST_MOVES = 1_000_000


def search_by_size(search: Search, scope: Scope, *, listing: bool = False) -> float:
    """Try all sets of one edit, then of two, and so on, while the budget lasts.

    Args:
        search: Records any answer.
        scope: The edits to choose from.
        listing: Whether listing equally small answers may use the whole budget, not just a part.

    Returns:
        The size below which no set works. It is infinite if none works at all.
    """
    first = search.ranks((), scope, -1, _MOST_MOVES)
    for size in count(1):
        if size > search.size:
            break
        only_ties = size == search.size and not listing
        allowance = search.budget.left * (0.15 if only_ties else 1)
        level = _Level(search, scope)
        if len(first) >= _MOST_MOVES or not level.try_sets(first, size, allowance):
            return size
        if not level.has_sets:
            break
    return search.size


class _Level:
    """One pass over all sets of one size."""

    def __init__(self, search: Search, scope: Scope) -> None:
        self.search, self.scope = search, scope
        self.has_sets = False  # if there is none of this size, there is none larger

    def try_sets(self, first: np.ndarray, size: int, allowance: float) -> bool:
        """Try every set of `size` edits, or give up once that is seen to cost over `allowance`."""
        if size == 1:
            return len(first) * self.search.move_work <= allowance and self._try_all((), first)
        first = self._not_ruled_out((), first, size)
        if len(first) * STEP_WORK > allowance:
            return False
        start = self.search.budget.left
        # In random order, the first few branches show what all of them will cost.
        for begun, rank in enumerate(np.random.default_rng(0).permutation(first).tolist(), 1):
            for edits, ranks in self._branch((), rank, size - 1):
                spent = start - self.search.budget.left
                if spent > allowance / 25 and spent / begun * len(first) > 1.5 * allowance:
                    return False
                if not self.search.budget.left or not self._try_all(edits, ranks):
                    return False
        return True

    def _branch(
        self, edits: Edits, rank: int, moves_left: int
    ) -> Iterator[tuple[Edits, np.ndarray]]:
        """Each set that begins with `edits` and `rank`, with the last moves to try after it.

        Sets that are more than one move short of the level come with none.
        """
        edits = with_moves(edits, rank % self.search.graph.size**2)
        ranks = self._not_ruled_out(
            edits, self.search.ranks(edits, self.scope, rank, _MOST_MOVES), moves_left
        )
        yield edits, ranks if moves_left == 1 else NOTHING
        for later in ranks.tolist() if moves_left > 1 else ():
            yield from self._branch(edits, later, moves_left - 1)

    def _not_ruled_out(self, edits: Edits, ranks: np.ndarray, moves_left: int) -> np.ndarray:
        """The `ranks` whose move might still reach the goal, in `moves_left` moves in all."""
        if len(self.scope.partners) or len(ranks) < self.search.scorer.fewest_to_bound:
            return ranks
        ranks = np.sort(ranks)
        gains, work = self.search.scorer.most_gain(
            as_array(edits), ranks % self.search.graph.size**2, moves_left
        )
        self.search.budget.spend(work)
        if np.isinf(gains).all():
            return ranks
        if (
            moves_left > 1
        ):  # a move's unlisted twins can follow it, so it counts among the later ones
            gains = gains + (moves_left - 1) * np.maximum.accumulate(gains[::-1])[::-1]
        possible = ranks[self.search.margin(edits) + gains >= -self.search.tolerance]
        self.has_sets |= len(possible) < len(ranks)
        return possible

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
