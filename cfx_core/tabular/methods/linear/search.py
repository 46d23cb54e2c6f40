"""A branch and bound over boxes of values, each bounded by its linear program."""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np

from cfx_core.budget import Budget
from cfx_core.tabular.linear.scoring import LinearScores
from cfx_core.tabular.methods.base import EncodedQuestion
from cfx_core.tabular.methods.exact.search import Solution
from cfx_core.tabular.methods.linear.columns import new_simplex
from cfx_core.tabular.methods.linear.problem import Caps, Pieces, Problem
from cfx_core.tabular.methods.linear.relaxation import SOLVED, relax
from cfx_core.tabular.methods.linear.ties import with_ties
from cfx_core.tabular.methods.linear.typical import TypicalSum
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import ADDITIVE_COSTS, AdditiveCost

# A bound that is within this share of the answer's cost is a proof.
_GAP, _GAP_IN_32_BITS = 1e-6, 1e-3
_WORK_TO_SET_UP, _WORK_PER_BOX, _WORK_PER_ROW = 100_000, 4_000, 15_000
_WORK_TO_BREAK_TIES, _STEPS_TO_START = 5_000_000, 4


class _Box(NamedTuple):
    least_cost: float
    order: int  # among equals, the newest box comes first
    ticks: np.ndarray  # the lowest, the highest, and the point nearest to the relaxed answer
    feature: int  # to split next
    tick: float


def compile_for(bounds: Bounds, scores: LinearScores) -> None:
    """Have numba compile or load the kernels that `scores` need, so that no time limit pays."""
    pieces, no_caps = Pieces(bounds), Caps(np.zeros((0, len(bounds.record))), np.zeros(0))
    problem = pieces.problem(scores, ADDITIVE_COSTS["l1"], no_caps)
    box = np.tile(problem.origin, (3, 1))
    relax(problem, new_simplex(problem), box, 0.0, np.ones(1, bool))
    if scores.typical:
        typical = TypicalSum(*scores.typical, pieces, problem)
        typical.fit_to(box)
        typical.split(box)


def solve_linear(question: EncodedQuestion, bounds: Bounds, excluded: np.ndarray) -> Solution:
    """The cheapest row within `bounds` that passes. No answer changes all of an `excluded` set.

    Derived features move for free, and follow their parts only as closely as `with_ties` says.
    """
    scores, bounds = with_ties(question.scores, bounds)
    cost, pieces, budget = ADDITIVE_COSTS[question.cost], Pieces(bounds), question.budget
    budget.spend(_WORK_TO_SET_UP)
    if not pieces.exist or (scores.need == np.inf).any():
        return Solution(None, True, np.inf)
    caps = Caps(excluded, excluded.sum(axis=1) - 1)
    found = _cheapest_clear(pieces, scores, cost, caps, budget)
    if found.row is not None and not cost.weight:  # of the answers that count the same, the nearest
        counted = bounds.difficulty @ question.changed(found.row)
        caps = Caps(np.vstack([excluded, bounds.difficulty]), np.append(caps.most, counted))
        part = budget.part(_WORK_TO_BREAK_TIES)
        nearest = _cheapest_clear(pieces, scores, ADDITIVE_COSTS["l1"], caps, part)
        found = found if nearest.row is None else found._replace(row=nearest.row)
    return found


def _cheapest_clear(
    pieces: Pieces, scores: LinearScores, cost: AdditiveCost, caps: Caps, budget: Budget
) -> Solution:
    """The cheapest row; but in 32 bits, one that no rounding can undo if it costs hardly more."""
    found, bounds = _Search(pieces, scores, cost, caps, budget).solve(), pieces.bounds
    clear = scores.raised(np.finfo(float).tiny)
    if found.row is None or not bounds.space.is_float32.any() or clear.passes(found.row[None])[0]:
        return found
    row = _Search(pieces, clear, cost, caps, budget).solve().row
    most = cost(bounds, found.row[None])[0] * (1 + _GAP_IN_32_BITS)
    return found if row is None or cost(bounds, row[None])[0] > most else found._replace(row=row)


class _Search:
    """Takes the cheapest box, and follows its cheapest parts down, which finds answers early."""

    def __init__(
        self, pieces: Pieces, scores: LinearScores, cost: AdditiveCost, caps: Caps, budget: Budget
    ) -> None:
        self._pieces, self._scores, self._cost, self._budget = pieces, scores, cost, budget
        self._problem = problem = pieces.problem(scores, cost, caps)
        self._simplex, self._order = new_simplex(problem), count(0, -1)
        self._typical = scores.typical and TypicalSum(*scores.typical, pieces, problem)
        self._best: np.ndarray | None = None
        self._limit = _above_every_cost(problem)

    def solve(self) -> Solution:
        boxes = self._bounded([_whole_box(self._problem)], 0.0)
        while boxes and boxes[0].least_cost < self._limit:
            parts = [heapq.heappop(boxes)]
            while parts and self._budget.left:
                cheapest, *others = parts
                for each in others:
                    heapq.heappush(boxes, each)
                parts = self._bounded(_split(cheapest), cheapest.least_cost)
            if parts:
                return Solution(self._best, False, self._cost.total(min(parts + boxes).least_cost))
        least = np.inf if self._best is None else self._cost.total(self._limit)
        return Solution(self._best, True, least)

    def _bounded(self, parts: list[np.ndarray], least_cost: float) -> list[_Box]:
        """Those of `parts` that may hold a better answer, the cheapest first."""
        boxes = [box for ticks in parts if (box := self._bound(ticks, least_cost))]
        return sorted(box for box in boxes if box.least_cost < self._limit)

    def _bound(self, ticks: np.ndarray, least_cost: float) -> _Box | None:
        """Keep the box's point if it is the best answer yet. None if nothing is left to search."""
        problem, budget, typical = self._problem, self._budget, self._typical
        if typical:
            budget.spend(typical.fit_to(ticks))
        bound, cost, feature, tick = relax(problem, self._simplex, ticks, self._limit, budget.alarm)
        budget.spend(self._simplex.work[0] + _WORK_PER_BOX)
        if bound >= self._limit or (feature == SOLVED and self._limit <= cost < np.inf):
            return None
        if typical and (split := typical.split(ticks)):
            is_count_open = feature == len(problem.origin) - 1
            feature, tick = (feature, tick) if is_count_open else split
        elif cost < self._limit and self._offer(ticks[2], cost) and feature == SOLVED:
            return None
        if feature < 0:  # the point is no answer after all: cut it out, a changed feature first
            free = np.flatnonzero(ticks[0] < ticks[1])
            if not len(free):
                return None
            feature = free[np.argmax(ticks[2, free] != problem.origin[free])]
            tick = ticks[2, feature]
        return _Box(max(bound, least_cost), next(self._order), ticks, feature, tick)

    def _offer(self, point: np.ndarray, cost: float) -> bool:
        row = self._pieces.row(point)
        self._budget.spend(_WORK_PER_ROW)
        if is_answer := bool(self._scores.passes(row[None])[0]):
            self._best, self._limit = row, cost * (1 - _GAP)
        return is_answer


def _split(box: _Box) -> list[np.ndarray]:
    """The parts below the box's tick, above it, and at it."""
    parts, (low, high) = [], box.ticks[:2, box.feature]
    below, above = np.nextafter(box.tick, [-np.inf, np.inf])
    for start, end in ((low, below), (above, high), (box.tick, box.tick)):
        if (start := max(start, low)) <= (end := min(end, high)):
            parts.append(box.ticks.copy())
            parts[-1][:2, box.feature] = start, end
    return parts


def _whole_box(problem: Problem) -> np.ndarray:
    """All the values, and a point to start from.

    A squared cost moves every number a little, which would take the simplex method several pivots
    for each. So they start on their way up the sum that is furthest from its need.
    """
    low = np.minimum.reduceat(problem.low, problem.first[:-1])
    high = np.maximum.reduceat(problem.high, problem.first[:-1])
    if not problem.curve.any():
        return np.array([low, high, problem.origin])
    row = problem.aim.argmax()
    slopes = problem.slopes[:, row]
    way = np.divide(slopes, problem.curve, out=np.zeros(len(low)), where=problem.curve > 0)
    point = problem.origin
    for _ in range(_STEPS_TO_START):  # each makes up for the numbers that have reached an end
        left = problem.aim[row] - slopes @ (point - problem.origin)
        if left > 0 and (rate := slopes @ way) > 0:
            point = np.clip(point + way * left / rate, low, high)
            way = np.where(point == np.where(way > 0, high, low), 0, way)
    return np.array([low, high, point])


def _above_every_cost(problem: Problem) -> float:
    feature = np.repeat(np.arange(len(problem.origin)), np.diff(problem.first))
    moves = np.array([problem.low, problem.high]) - problem.origin[feature]
    costs = problem.fee + moves * (problem.rate + problem.curve[feature] * moves)
    return 2 * float(np.maximum.reduceat(costs.max(axis=0), problem.first[:-1]).sum()) + 1
