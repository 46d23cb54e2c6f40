"""Shares a question's work between finding a good answer and proving that none is better."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cfx_core.budget import Budget
from cfx_core.tabular.methods.base import EncodedQuestion
from cfx_core.tabular.methods.exact import greedy, proof
from cfx_core.tabular.methods.exact.problem import Options, Problem
from cfx_core.tabular.methods.exact.workspace import Workspace, new_workspace, start_at
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import ADDITIVE_COSTS

_CALL = 20_000  # the work that stands for one call from Python
_TURN = 5_000_000  # the proof's shortest turn; most questions end within their first
_TURN_TO_IMPROVE, _NEIGHBOURHOOD = 4_000_000, 1_000_000
_SHARE_TO_BOUND = 0.05


@dataclass
class Incumbent:
    """The best point so far. With `proven`, nothing is cheaper, or nothing passes at all."""

    point: np.ndarray | None = None
    cost: float = np.inf
    proven: bool = False
    lower_bound: float = 0.0

    def offer(self, problem: Problem, point: np.ndarray) -> None:
        cost = float(_costs(problem, point))
        if cost <= self.cost:
            self.point, self.cost = point.copy(), cost


class Solution(NamedTuple):
    """With `proven`, nothing is cheaper than `row` or, if that is None, nothing passes."""

    row: np.ndarray | None
    proven: bool
    lower_bound: float


def solve_untied(question: EncodedQuestion, bounds: Bounds, excluded: np.ndarray) -> Solution:
    """The cheapest row within `bounds` whose sums pass, with derived features moving for free."""
    cost, scores = ADDITIVE_COSTS[question.cost], question.scores
    options = Options(scores.forest, bounds, cost)
    if not options.exist:
        return Solution(None, True, np.inf)
    problem = options.problem(scores.values, scores.need, excluded)
    best = _solve(
        problem, lambda: options.points_near(question.target_rows()), question.budget, question.seed
    )
    row = None if best.point is None else options.value[best.point]
    return Solution(
        row, best.proven, cost.total(max(best.lower_bound - options.tie_allowance, 0.0))
    )


def _solve(
    problem: Problem, target_points: Callable[[], np.ndarray], budget: Budget, seed: int
) -> Incumbent:
    """The cheapest passing point. `target_points` gives places to start from if climbing fails."""
    if problem.max_changes < 0 or not problem.excluded.any(axis=1).all():
        return Incumbent(proven=True)
    incumbent = Incumbent()
    main = budget.part(budget.left * (1 - _SHARE_TO_BOUND))
    guesser = _Guesser(problem, incumbent, target_points, seed)
    guesser.descend_from(problem.home, main.part(main.left / 2))
    guess, prover = incumbent.point, _Prover(problem, incumbent)
    # With no answer yet, hand over soon: real rows are the likelier way to a first one.
    turn = _TURN if incumbent.point is not None else _TURN / 5
    while main.left and not prover.advance(main.part(turn)):
        cost = incumbent.cost
        guesser.improve(main, _TURN_TO_IMPROVE)
        # The longer an answer stands, the likelier it is that only the proof is missing.
        turn = turn * 1.5 if incumbent.cost == cost < np.inf else _TURN
    if incumbent.point is not None and not incumbent.proven:
        _raise_lower_bound(problem, incumbent, budget)
    if incumbent.point is not None and incumbent.point is not guess:
        guesser.pull_back(incumbent.point.copy(), budget)
    return incumbent


def compile_for(problem: Problem) -> None:
    """Have numba compile or load the kernels now, so that no time limit pays for it."""
    point, rung, scratch = problem.home.copy(), np.ones(1, bool), greedy.scratch(problem)
    greedy.climb(problem, scratch, point, 0, rung)
    greedy.pull_back(problem, scratch, point, 0, rung)
    proof.search(problem, new_workspace(problem), -1, 0, 0.0, point, 0, rung)


def _changed(problem: Problem, points: np.ndarray) -> np.ndarray:
    return (points != problem.stay) & (problem.stay >= 0)


def _costs(problem: Problem, points: np.ndarray) -> np.ndarray:
    return problem.cost[points].sum(axis=-1) + problem.fee * _changed(problem, points).sum(axis=-1)


class _Prover:
    """A branch and bound that can be paused. It searches below `ceiling` and the answer's cost.

    With a fee, it runs once for each number of changes: otherwise the bound would hardly notice
    the tiny costs that break ties.
    """

    def __init__(self, problem: Problem, incumbent: Incumbent, ceiling: float = np.inf) -> None:
        self._problem, self._incumbent, self._ceiling = problem, incumbent, ceiling
        self._space = new_workspace(problem)
        self._least = float(_costs(problem, problem.home))
        self._begin()

    def _begin(self) -> None:
        self._by_changes = self._problem.fee > 0 and self._incumbent.point is not None
        self._start_with(0 if self._by_changes else self._problem.max_changes)

    def _start_with(self, changes: int) -> None:
        first = self._problem.first
        self._changes = changes
        self._top = start_at(self._problem, self._space, first[:-1], first[1:] - 1)

    def advance(self, budget: Budget) -> bool:
        """Search on while `budget` lasts. Returns whether the search has ended."""
        problem, incumbent = self._problem, self._incumbent
        while budget.left:
            if problem.fee > 0 and incumbent.point is not None and not self._by_changes:
                self._begin()
            fees = problem.fee * self._changes * self._by_changes
            limit = min(incumbent.cost, self._ceiling)
            incumbent.lower_bound = max(incumbent.lower_bound, min(self._least + fees, limit))
            if self._changes > problem.max_changes or self._least + fees >= limit:
                return self._finish()
            self._top = _search(
                problem, self._space, self._top, self._changes, limit - fees, incumbent, budget
            )
            if self._top < 0 and self._by_changes:
                self._start_with(self._changes + 1)
            elif self._top < 0 and (problem.fee == 0 or incumbent.point is None):
                return self._finish()
        return False

    def _finish(self) -> bool:
        self._incumbent.lower_bound = min(self._incumbent.cost, self._ceiling)
        self._incumbent.proven = self._incumbent.cost <= self._ceiling
        return True


def _search(
    problem: Problem,
    space: Workspace,
    top: int,
    changes: int,
    max_cost: float,
    incumbent: Incumbent,
    budget: Budget,
) -> int:
    # The knapsack needs a finite budget, and no point costs this much.
    max_cost = min(max_cost, np.maximum.reduceat(problem.cost, problem.first[:-1]).sum() + 1)
    point = problem.home.copy()
    top, cost = proof.search(
        problem, space, top, changes, max_cost, point, budget.left, budget.alarm
    )
    budget.spend(space.work[0] + _CALL)
    if cost < max_cost:
        incumbent.offer(problem, point)
    return top


def _raise_lower_bound(problem: Problem, incumbent: Incumbent, budget: Budget) -> None:
    """Prove what little the remaining work can: each proof covers a third of the gap."""
    while not incumbent.proven:
        ceiling = incumbent.lower_bound + (incumbent.cost - incumbent.lower_bound) / 3
        if not _Prover(problem, incumbent, ceiling).advance(budget):
            return


class _Guesser:
    """Looks for cheaper answers, and proves nothing."""

    def __init__(
        self,
        problem: Problem,
        incumbent: Incumbent,
        target_points: Callable[[], np.ndarray],
        seed: int,
    ) -> None:
        self._problem, self._incumbent, self._real_points = problem, incumbent, target_points
        self._seed = seed
        self._scratch = greedy.scratch(problem)

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self._seed)

    @cached_property
    def _space(self) -> Workspace:
        return new_workspace(self._problem)

    @cached_property
    def _starts(self) -> list[np.ndarray]:
        """Real rows, the nearest last."""
        points = self._real_points()
        return list(points[np.argsort(-_costs(self._problem, points), kind="stable")])

    def descend_from(self, start: np.ndarray, budget: Budget) -> None:
        point, work = start.copy(), self._scratch.work
        work[0] = 0
        passes = greedy.climb(self._problem, self._scratch, point, budget.left, budget.alarm)
        budget.spend(work[0] + _CALL)
        if passes:
            self.pull_back(point, budget)

    def pull_back(self, point: np.ndarray, budget: Budget) -> None:
        """Make the passing `point` as cheap as single moves can, and offer it."""
        problem, work = self._problem, self._scratch.work
        work[0] = 0
        greedy.pull_back(problem, self._scratch, point, budget.left, budget.alarm)
        budget.spend(work[0])
        changed = _changed(problem, point)
        is_excluded = (problem.excluded <= changed).all(axis=1).any()
        if changed.sum() <= problem.max_changes and not is_excluded:
            self._incumbent.offer(problem, point)

    def improve(self, budget: Budget, units: float) -> None:
        """Start new tries for about `units` of work."""
        until = max(budget.left - units, 0)
        while budget.left > until and self._incumbent.point is None and self._starts:
            self.descend_from(self._starts.pop(), budget)
        while budget.left > until and self._incumbent.point is not None:
            self._shake(self._incumbent.point, budget)

    def _shake(self, best: np.ndarray, budget: Budget) -> None:
        """Keep a random part of the best point, and search the rest afresh."""
        problem = self._problem
        changed = _changed(problem, best)
        kept = changed & (self._random.random(len(best)) < self._random.uniform(0.2, 0.8))
        self.descend_from(np.where(kept, best, problem.home), budget)
        top = start_at(
            problem,
            self._space,
            np.where(kept, best, problem.first[:-1]),
            np.where(kept, best, problem.first[1:] - 1),
        )
        changes = problem.max_changes
        if problem.fee > 0:
            changes = min(changes, int(changed.sum()) + int(self._random.integers(-1, 2)))
        max_cost = self._incumbent.cost - problem.fee * changes
        _search(
            problem,
            self._space,
            top,
            changes,
            max_cost,
            self._incumbent,
            budget.part(_NEIGHBOURHOOD),
        )
