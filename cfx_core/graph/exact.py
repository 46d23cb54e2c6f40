"""The fewest edits that change a node's class: a greedy answer first, then a proof.

Among equally small answers, the one that flips the class by the widest margin comes first.
"""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from cfx_core.graph.neighbourhood import NOTHING, Scope, ball, blank_slots, next_moves
from cfx_core.graph.question import Finding, Question

Edits = tuple[int, ...]  # sorted

MOST_NEAR_PARTNERS = 128
MOST_NODES_FOR_ALL_PARTNERS = 20_000
_BEAM_WIDTHS = (3, 12)
_MOST_MOVES = 1_000_000
_FEWEST_TO_BOUND = 100  # fewer moves are quicker to try than to bound
_SLICE = 20_000_000  # the work between two looks at the clock
_STEP_WORK = 60_000  # Python's share of trying the moves from one set
_LOOK_WORK = 16


def exact(question: Question) -> Finding:
    return _Search(question).run()


class _Search:
    def __init__(self, question: Question) -> None:
        self.question, self.scorer, self.budget = question, question.scorer, question.budget
        self.graph = question.classifier.graph
        self.slots = blank_slots(self.graph)
        self.removals = Scope(
            question.node, self.scorer.hops, NOTHING, question.protected, self.scorer.has_twins
        )
        logits = question.classifier.logits[question.node]
        self.start_margin = float(question.margins(logits))
        # A scorer rounds differently from the model, which has the last word this near to a tie.
        self.tolerance = 2e-5 * max(1.0, float(abs(logits).max()))
        self.found: dict[Edits, float] = {}  # the smallest sets that work so far, with margins
        self.size: float = math.inf  # their size
        self.move_work = 1000.0  # what a move costs to try, on recent experience
        self.level_has_sets = False
        self.best_moves: dict[Edits, list[tuple[float, int]]] = {}

    def run(self) -> Finding:
        bounded, complete = self._scopes()
        self._greedy(bounded)
        if not self.found:
            self._isolate()
        lower_bound: float = 1
        if complete and self.size > 1:
            lower_bound = self._exhaust(complete)
        if lower_bound < self.size and complete is not self.removals:
            self._exhaust(self.removals)
        for width in _BEAM_WIDTHS:
            if lower_bound < self.size:
                self._beam(bounded, width)
        if self.question.alternatives > 1 and lower_bound == self.size < math.inf:
            self._exhaust(bounded._replace(merge_twins=False), listing=True)
        best = sorted(self.found, key=lambda edits: (-self.found[edits], edits))
        if not self.scorer.is_local:
            lower_bound = 1
        return Finding(
            [np.array(edits) for edits in best[: self.question.alternatives]],
            None if lower_bound == math.inf else int(lower_bound),
        )

    def _scopes(self) -> tuple[Scope, Scope | None]:
        """The edits to search among, and all allowed edits if they are few enough to list."""
        if self.question.far_partners is None:
            return self.removals, self.removals
        near = ball(self.graph, NOTHING, self.question.node, NOTHING, self.scorer.hops, self.slots)
        partners = np.union1d(near.nodes[:MOST_NEAR_PARTNERS], self.question.far_partners)
        bounded = self.removals._replace(partners=partners)
        if self.graph.size > MOST_NODES_FOR_ALL_PARTNERS:
            return bounded, None
        return bounded, self.removals._replace(partners=np.arange(self.graph.size))

    def _keep(self, edits: Edits, margin: float) -> None:
        if len(edits) < self.size:
            self.found, self.size = {}, len(edits)
        if len(edits) == self.size:
            self.found.setdefault(edits, round(margin, 4))  # rounded, so that twins tie

    def _keep_best(self, edits: Edits, moves: np.ndarray, margins: np.ndarray) -> None:
        working = np.flatnonzero(margins > self.tolerance)
        for at in working[_largest(margins[working], self.question.alternatives)]:
            self._keep(_with(edits, moves[at]), float(margins[at]))

    def _ranks(self, edits: Edits, scope: Scope, above: int, most: int) -> np.ndarray:
        ranks, looked = next_moves(self.graph, _array(edits), scope, above, most, self.slots)
        self.budget.spend(looked * _LOOK_WORK + _STEP_WORK)
        return ranks

    def _margins(self, edits: Edits, moves: np.ndarray, allowance: float) -> np.ndarray:
        """The margin after each move, for as many of the first moves as `allowance` buys."""
        parts, done = [np.empty(0)], 0
        while done < len(moves) and allowance > 0 and not self.budget.is_spent():
            batch = moves[done : done + 50_000]
            logits, work = self.scorer.logits_after_each(
                _array(edits), batch, int(min(allowance, _SLICE))
            )
            self.budget.spend(work)
            parts.append(self.question.margins(logits))
            done, allowance = done + len(logits), allowance - work
        return np.concatenate(parts)

    def _margin(self, edits: Edits) -> float:
        logits, work = self.scorer.logits(_array(edits))
        self.budget.spend(work)
        return float(self.question.margins(logits))

    def _best_moves(self, edits: Edits, scope: Scope) -> list[tuple[float, int]]:
        """The most promising (margin, move) after `edits`. Moves that finish the job are kept."""
        if edits not in self.best_moves:
            # New edges are countless, and the nearest, which come first, are the strongest.
            steps = (120 if edits else 60) if len(scope.partners) else (30 if edits else 6)
            allowance = self.budget.total // steps
            moves = self._ranks(edits, scope, -1, allowance // 500 + 1) % self.graph.size**2
            before = self.budget.left
            margins = self._margins(edits, moves, allowance)
            if not edits and len(margins):
                self.move_work = (before - self.budget.left) / len(margins)
            self._keep_best(edits, moves, margins)
            best = _largest(margins, 64)
            self.best_moves[edits] = list(
                zip(margins[best].tolist(), moves[best].tolist(), strict=True)
            )
        return self.best_moves[edits]

    def _greedy(self, scope: Scope) -> None:
        """Take the best move until the class changes, or several at once where time is short."""
        edits: Edits = ()
        margin, stalls = self.start_margin, 0
        reserve = self.budget.total // 2
        while self.budget.left > reserve and stalls < 4:
            before = self.budget.left
            best = self._best_moves(edits, scope)
            if not best:
                return
            gain = best[0][0] - margin
            stalls += gain < 0.002 * -margin
            steps_left = max(self.budget.left - reserve, 1) / max(before - self.budget.left, 1)
            stride = math.ceil(-margin / gain / max(steps_left, 1)) if gain > 1e-6 else 1
            taken = [move for after, move in best[1 : max(stride, 1)] if after > margin]
            edits = _with(edits, best[0][1], *taken)
            margin = self._margin(edits) if taken else best[0][0]
            if margin > self.tolerance:
                self._prune(edits, margin)
                return

    def _isolate(self) -> None:
        """Cut the node's own edges, which often works where no single cut shows any promise."""
        own = self._ranks((), self.removals._replace(hops=0, merge_twins=False), -1, 1)
        margins = self._margins((), own, self.budget.total // 10)
        own = np.concatenate([own[np.argsort(-margins, kind="stable")], own[len(margins) :]])
        # Bisection leaves a half, a quarter... none of the edges, until the class changes.
        fails, works, margin = 0, len(own) + 1, 0.0
        while works - fails > 1 and not self.budget.is_spent():
            middle = (fails + works) // 2
            if (tried := self._margin(_with((), *own[:middle]))) > self.tolerance:
                works, margin = middle, tried
            else:
                fails = middle
        if margin:
            self._prune(_with((), *own[:works]), margin)

    def _prune(self, edits: Edits, margin: float) -> None:
        """Keep a set that works, less the edits that it can do without."""
        self._keep(edits, margin)
        while len(edits) > 1:
            margins = self._margins(edits, _array(edits), self.budget.total // 30)
            if margins.max(initial=0) <= self.tolerance:
                return
            spare = int(margins.argmax())
            edits = edits[:spare] + edits[spare + 1 :]
            self._keep(edits, float(margins[spare]))

    def _beam(self, scope: Scope, width: int) -> None:
        """Grow the `width` most promising sets side by side, looking for a smaller answer."""
        beam: list[Edits] = [()]
        while beam and len(beam[0]) + 1 < min(self.size, 64) and not self.budget.is_spent():
            grown = {
                _with(edits, move): margin
                for edits in beam
                for margin, move in self._best_moves(edits, scope)[:width]
            }
            beam = sorted(grown, key=grown.__getitem__, reverse=True)[:width]
            for edits in beam:
                if grown[edits] > self.tolerance:
                    self._prune(edits, grown[edits])

    def _exhaust(self, scope: Scope, *, listing: bool = False) -> float:
        """Try all sets of 1, 2, 3... edits while the budget allows.

        Return the size below which none works, which is infinite if none works at all.
        """
        first = self._ranks((), scope, -1, _MOST_MOVES)
        for level in count(1):
            if level > self.size:
                break
            only_ties = level == self.size and not listing
            allowance = self.budget.left * (0.15 if only_ties else 1)
            self.level_has_sets = False
            if len(first) >= _MOST_MOVES or not self._try_level(first, level, scope, allowance):
                return level
            if not self.level_has_sets:
                break
        return self.size

    def _try_level(self, first: np.ndarray, level: int, scope: Scope, allowance: float) -> bool:
        """Try every set of `level` edits, or give up once that is seen to cost over `allowance`."""
        if level == 1:
            return len(first) * self.move_work <= allowance and self._try_all((), first)
        first = self._hopeful((), first, level, scope)
        if len(first) * _STEP_WORK > allowance:
            return False
        start = self.budget.left
        # In random order, the first few branches show what all of them will cost.
        for begun, rank in enumerate(np.random.default_rng(0).permutation(first).tolist(), 1):
            for edits, ranks in self._branch((), rank, level - 1, scope):
                spent = start - self.budget.left
                if spent > allowance / 25 and spent / begun * len(first) > 1.5 * allowance:
                    return False
                if self.budget.is_spent() or not self._try_all(edits, ranks):
                    return False
        return True

    def _branch(
        self, edits: Edits, rank: int, to_go: int, scope: Scope
    ) -> Iterator[tuple[Edits, np.ndarray]]:
        """Each set that begins with `edits` and `rank`, with the last moves to try after it.

        Sets that are more than one move short of the level come with none.
        """
        edits = _with(edits, rank % self.graph.size**2)
        ranks = self._hopeful(edits, self._ranks(edits, scope, rank, _MOST_MOVES), to_go, scope)
        yield edits, ranks if to_go == 1 else NOTHING
        for later in ranks.tolist() if to_go > 1 else ():
            yield from self._branch(edits, later, to_go - 1, scope)

    def _hopeful(self, edits: Edits, ranks: np.ndarray, to_go: int, scope: Scope) -> np.ndarray:
        """The `ranks` whose move, with `to_go` - 1 later ones, might still gain enough."""
        if len(scope.partners) or len(ranks) < _FEWEST_TO_BOUND:
            return ranks
        ranks = np.sort(ranks)
        gains, work = self.scorer.most_gain(_array(edits), ranks % self.graph.size**2, to_go)
        self.budget.spend(work)
        if np.isinf(gains).all():
            return ranks
        if to_go > 1:  # a move's unlisted twins can follow it, so it counts among the later ones
            gains = gains + (to_go - 1) * np.maximum.accumulate(gains[::-1])[::-1]
        hopeful = ranks[self._margin(edits) + gains >= -self.tolerance]
        self.level_has_sets |= len(hopeful) < len(ranks)
        return hopeful

    def _try_all(self, edits: Edits, ranks: np.ndarray) -> bool:
        """Keep the moves that work. Return whether every one of them was settled."""
        if not len(ranks):
            return True
        self.level_has_sets = True
        moves = ranks % self.graph.size**2
        margins = self._margins(edits, moves, math.inf)
        self._keep_best(edits, moves, margins)
        classifier = self.question.classifier
        for move in moves[: len(margins)][abs(margins) <= self.tolerance]:
            if self.budget.is_spent():
                return False
            self.budget.spend(classifier.pass_work)
            grown = _with(edits, move)
            if self.question.is_met(classifier.judge(self.question.node, _array(grown))):
                self._keep(grown, 0.0)
        return len(margins) == len(moves) < _MOST_MOVES


def _with(edits: Edits, *moves: int) -> Edits:
    return tuple(sorted((*edits, *map(int, moves))))


def _array(edits: Edits) -> np.ndarray:
    return np.array(edits, np.int64)


def _largest(values: np.ndarray, most: int) -> np.ndarray:
    """The places of the `most` largest values, largest first and then in order."""
    if len(values) <= most:
        return np.argsort(-values, kind="stable")
    contenders = np.flatnonzero(values >= np.partition(values, -most)[-most])
    return contenders[np.argsort(-values[contenders], kind="stable")[:most]]
