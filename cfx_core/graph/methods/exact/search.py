"""What the stages of the exact search share: scoring moves, and the best answers so far.

A move is one more edit, added to a set of edits. Its rank is as in `next_moves`.
"""

import math
from functools import cached_property

import numpy as np

from cfx_core.budget import Budget
from cfx_core.graph.models.bounds.gcn import GcnBounds
from cfx_core.graph.models.gcn_scorer import GcnScorer
from cfx_core.graph.models.rounding import largest, rounding_error
from cfx_core.graph.neighbourhood import NOTHING, Scope, blank_slots, next_moves
from cfx_core.graph.question import Question

Edits = tuple[int, ...]  # sorted

STEP_WORK = 60_000  # Python's overhead for trying the moves from one set
_PAIR_WORK = 16  # for each pair of nodes that `next_moves` looks at
_BATCH_WORK = 20_000_000  # between two checks of the budget


class Search:
    """The state of one exact search.

    Args:
        question: What was asked.
        budget: Is charged for every move that is listed or scored.
    """

    def __init__(self, question: Question, budget: Budget) -> None:
        self.question, self.scorer, self.budget = question, question.scorer, budget
        self.graph = question.classifier.graph
        self.slots = blank_slots(self.graph)
        self.removals = Scope(
            node=question.node,
            hops=self.scorer.hops,
            partners=NOTHING,
            protected=question.protected,
            merge_twins=self.scorer.has_twins,
            extra_nodes=NOTHING,
        )
        logits = question.classifier.logits[question.node]
        self.start_margin = float(question.margins(logits))
        # A scorer rounds differently from the model, so the model decides margins below this.
        self.tolerance = question.classifier.tie_tolerance(question.node)
        self._equal_within = rounding_error(logits)
        self.found: dict[Edits, float] = {}  # the smallest sets that work so far, with margins
        self.size: float = math.inf  # their size
        self.move_work = 1000.0  # what one move costs to score, as last measured
        self._tried: dict[Edits, list[tuple[float, int]]] = {}

    @cached_property
    def bounds(self) -> GcnBounds | None:
        """Bounds on what removals can do to the question's gaps. Only CFX's GCN has them."""
        if not isinstance(self.scorer, GcnScorer):
            return None
        node, gaps = self.question.node, self.question.gaps()
        return GcnBounds(self.scorer.weights, self.graph, node, gaps, self.slots)

    @property
    def bound_allowance(self) -> int:
        """The most work for one bound. A larger neighbourhood goes without."""
        return min(self.budget.left, self.budget.total // 20)

    def keep(self, edits: Edits, margin: float) -> None:
        """Record `edits`, which work by this `margin`, unless a smaller set is known."""
        if len(edits) < self.size:
            self.found, self.size = {}, len(edits)
        if len(edits) == self.size:
            self.found.setdefault(edits, margin)

    def keep_best(self, edits: Edits, moves: np.ndarray, margins: np.ndarray) -> None:
        """Record the best of the `moves` after `edits` whose `margins` are beyond rounding."""
        working = np.flatnonzero(margins > self.tolerance)
        working = working[np.argsort(moves[working])]
        for at in working[self.widest(margins[working], self.question.alternatives)]:
            self.keep(with_moves(edits, moves[at]), float(margins[at]))

    def widest(self, margins: np.ndarray, most: int) -> np.ndarray:
        """Return the indices of the `most` widest `margins`, widest first."""
        return largest(margins, most, self._equal_within)

    def best_sets(self, margins: dict[Edits, float], most: int) -> list[Edits]:
        """Return the `most` sets with the widest `margins`. Ties go to the earliest nodes."""
        sets = sorted(margins)
        return [sets[at] for at in self.widest(np.array([margins[each] for each in sets]), most)]

    def ranks(self, edits: Edits, scope: Scope, above: int, most: int) -> np.ndarray:
        """Return the ranks of the moves that can follow `edits`, as `next_moves` does."""
        ranks, looked = next_moves(self.graph, as_array(edits), scope, above, most, self.slots)
        self.budget.spend(looked * _PAIR_WORK + STEP_WORK)
        return ranks

    def margins(self, edits: Edits, moves: np.ndarray, allowance: float) -> np.ndarray:
        """Score moves.

        Args:
            edits: Those made so far.
            moves: Each is tried alone, after `edits`.
            allowance: The most work to spend.

        Returns:
            The margin after each move, for as many of the first moves as the work covers.
        """
        parts, done = [np.empty(0)], 0
        while done < len(moves) and allowance > 0 and self.budget.left:
            batch = moves[done : done + 50_000]
            logits, work = self.scorer.logits_after_each(
                as_array(edits), batch, int(min(allowance, _BATCH_WORK))
            )
            self.budget.spend(work)
            parts.append(self.question.margins(logits))
            done, allowance = done + len(logits), allowance - work
        return np.concatenate(parts)

    def margin(self, edits: Edits) -> float:
        """Return the margin after `edits`."""
        logits, work = self.scorer.logits(as_array(edits))
        self.budget.spend(work)
        return float(self.question.margins(logits))

    def shares(self, edits: Edits, ranks: np.ndarray, count: int) -> np.ndarray | None:
        """Bound how much of the way to the goal each removal can go.

        Args:
            edits: Those made so far.
            ranks: All the removals that may follow, as from `ranks`.
            count: The most of them that are made together.

        Returns:
            A share for each. Removals whose shares add up to less than 1 do not reach the goal.
            None if no such bound is known.
        """
        if self.bounds is None:
            return None
        gaps, gains, work = self.bounds.gains(
            as_array(edits), ranks % self.graph.size**2, count, self.bound_allowance
        )
        self.budget.spend(work)
        is_short = gaps < -self.tolerance
        shares = gains[:, is_short] / (-self.tolerance - gaps[is_short])
        if self.question.target is None:  # to close any gap will do
            return shares.max(axis=1) if is_short.all() else None
        return shares[:, shares.max(axis=0).argmin()] if is_short.any() else None

    def best_moves(self, edits: Edits, scope: Scope) -> list[tuple[float, int]]:
        """Score the nearest moves, and record any that reach the goal.

        Args:
            edits: Those made so far.
            scope: The edits to choose from.

        Returns:
            The best moves as (margin, move), widest margin first.
        """
        if edits not in self._tried:
            # There are too many new edges to score them all. The nearest come first and do most.
            steps = (120 if edits else 60) if len(scope.partners) else (30 if edits else 6)
            allowance = self.budget.total // steps
            moves = self.ranks(edits, scope, -1, allowance // 500 + 1) % self.graph.size**2
            before = self.budget.left
            margins = self.margins(edits, moves, allowance)
            if not edits and len(margins):
                self.move_work = (before - self.budget.left) / len(margins)
            self.keep_best(edits, moves, margins)
            best = self.widest(margins, 64)
            self._tried[edits] = list(
                zip(margins[best].tolist(), moves[best].tolist(), strict=True)
            )
        return self._tried[edits]


def with_moves(edits: Edits, *moves: int) -> Edits:
    """Return the sorted set of `edits` and `moves`."""
    return tuple(sorted((*edits, *map(int, moves))))


def as_array(edits: Edits) -> np.ndarray:
    """Return `edits` as the array that scorers take."""
    return np.array(edits, np.int64)
