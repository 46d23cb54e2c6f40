"""What the stages of the exact search share: trying moves, and the best answers so far."""

import math

import numpy as np

from cfx_core.budget import Budget
from cfx_core.graph.models.rounding import largest, rounding_error
from cfx_core.graph.neighbourhood import NOTHING, Scope, blank_slots, next_moves
from cfx_core.graph.question import Question

Edits = tuple[int, ...]  # sorted

STEP_WORK = 60_000  # Python's share of trying the moves from one set
_LOOK_WORK = 16
_SLICE = 20_000_000  # the work between two looks at the clock


class Search:
    """One question's search. A margin is by how much a set of edits meets the goal."""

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
            guests=NOTHING,
        )
        logits = question.classifier.logits[question.node]
        self.start_margin = float(question.margins(logits))
        # A scorer rounds differently from the model, which has the last word this near to a tie.
        self.tolerance = question.classifier.too_close_to_call(question.node)
        self._equal_within = rounding_error(logits)
        self.found: dict[Edits, float] = {}  # the smallest sets that work so far, with margins
        self.size: float = math.inf  # their size
        self.move_work = 1000.0  # what a move costs to try, on recent experience
        self._tried: dict[Edits, list[tuple[float, int]]] = {}

    def keep(self, edits: Edits, margin: float) -> None:
        """Record a set that works, unless a smaller one is known."""
        if len(edits) < self.size:
            self.found, self.size = {}, len(edits)
        if len(edits) == self.size:
            self.found.setdefault(edits, margin)

    def keep_best(self, edits: Edits, moves: np.ndarray, margins: np.ndarray) -> None:
        """Record the best of the `moves` after `edits` that clearly work."""
        working = np.flatnonzero(margins > self.tolerance)
        working = working[np.argsort(moves[working])]
        for at in working[self.widest(margins[working], self.question.alternatives)]:
            self.keep(with_moves(edits, moves[at]), float(margins[at]))

    def widest(self, margins: np.ndarray, most: int) -> np.ndarray:
        """The places of the `most` widest margins."""
        return largest(margins, most, self._equal_within)

    def best_sets(self, margins: dict[Edits, float], most: int) -> list[Edits]:
        """The widest margins first, and among equal ones the sets whose nodes come first."""
        sets = sorted(margins)
        return [sets[at] for at in self.widest(np.array([margins[each] for each in sets]), most)]

    def ranks(self, edits: Edits, scope: Scope, above: int, most: int) -> np.ndarray:
        """The moves that can follow `edits`, as `next_moves` ranks them."""
        ranks, looked = next_moves(self.graph, as_array(edits), scope, above, most, self.slots)
        self.budget.spend(looked * _LOOK_WORK + STEP_WORK)
        return ranks

    def margins(self, edits: Edits, moves: np.ndarray, allowance: float) -> np.ndarray:
        """The margin after each move, for as many of the first moves as `allowance` covers."""
        parts, done = [np.empty(0)], 0
        while done < len(moves) and allowance > 0 and self.budget.left:
            batch = moves[done : done + 50_000]
            logits, work = self.scorer.logits_after_each(
                as_array(edits), batch, int(min(allowance, _SLICE))
            )
            self.budget.spend(work)
            parts.append(self.question.margins(logits))
            done, allowance = done + len(logits), allowance - work
        return np.concatenate(parts)

    def margin(self, edits: Edits) -> float:
        """The margin after `edits`."""
        logits, work = self.scorer.logits(as_array(edits))
        self.budget.spend(work)
        return float(self.question.margins(logits))

    def best_moves(self, edits: Edits, scope: Scope) -> list[tuple[float, int]]:
        """The most promising (margin, move) after `edits`. Moves that finish the job are kept."""
        if edits not in self._tried:
            # New edges are countless, and the nearest, which come first, are the strongest.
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
    return tuple(sorted((*edits, *map(int, moves))))


def as_array(edits: Edits) -> np.ndarray:
    return np.array(edits, np.int64)
