"""Shares a question's work between finding a good answer and proving that none is better."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfx_core.tabular.meter import Meter
from cfx_core.tabular.methods.exact import greedy, proof
from cfx_core.tabular.methods.exact.problem import Problem
from cfx_core.tabular.methods.exact.workspace import Workspace, new_workspace, start_at

_CALL = 20_000  # the work that stands for one call from Python
_TURN = 10_000_000  # the proof's turn; most questions end within their first
_NEIGHBOURHOOD = 1_500_000
_SHARE_TO_IMPROVE, _SHARE_TO_BOUND = 0.3, 0.08


@dataclass
class Answer:
    """The best point so far. With `proven`, nothing is cheaper, or nothing passes at all."""

    point: np.ndarray | None = None
    cost: float = np.inf
    proven: bool = False
    lower_bound: float = 0.0

    def offer(self, problem: Problem, point: np.ndarray) -> None:
        cost = float(_costs(problem, point))
        if cost <= self.cost:
            self.point, self.cost = point.copy(), cost


def solve(
    problem: Problem, real_points: Callable[[], np.ndarray], meter: Meter, seed: int
) -> Answer:
    """The cheapest passing point. `real_points` gives places to start from if climbing fails."""
    if problem.max_changes < 0 or not problem.excluded.any(axis=1).all():
        return Answer(proven=True)
    answer = Answer()
    main = meter.part(meter.left * (1 - _SHARE_TO_BOUND))
    guesser = _Guesser(problem, answer, real_points, seed)
    guesser.descend_from(problem.home, main.part(main.left / 2))
    prover = _Prover(problem, answer)
    # With no answer yet, hand over soon: real rows are the likelier way to a first one.
    turn = _TURN if answer.point is not None else _TURN / 10
    while main.left and not prover.advance(main.part(turn)):
        guesser.improve(main, _TURN * _SHARE_TO_IMPROVE)
        turn = _TURN
    if answer.point is not None:
        if not answer.proven:
            _raise_lower_bound(problem, answer, meter)
        guesser.descend_from(answer.point, meter)
    return answer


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

    With a fee, it runs once for each number of changes: knowing how much of the budget goes in
    fees makes the bounds far tighter.
    """

    def __init__(self, problem: Problem, answer: Answer, ceiling: float = np.inf) -> None:
        self._problem, self._answer, self._ceiling = problem, answer, ceiling
        self._space = new_workspace(problem)
        self._least = float(_costs(problem, problem.home))
        self._begin()

    def _begin(self) -> None:
        self._by_changes = self._problem.fee > 0 and self._answer.point is not None
        self._start_with(0 if self._by_changes else self._problem.max_changes)

    def _start_with(self, changes: int) -> None:
        first = self._problem.first
        self._changes = changes
        self._top = start_at(self._problem, self._space, first[:-1], first[1:] - 1)

    def advance(self, meter: Meter) -> bool:
        """Search on while `meter` lasts. Returns whether the search has ended."""
        problem, answer = self._problem, self._answer
        while meter.left:
            if problem.fee > 0 and answer.point is not None and not self._by_changes:
                self._begin()
            fees = problem.fee * self._changes * self._by_changes
            limit = min(answer.cost, self._ceiling)
            answer.lower_bound = max(answer.lower_bound, min(self._least + fees, limit))
            if self._changes > problem.max_changes or self._least + fees >= limit:
                return self._finish()
            self._top = _search(
                problem, self._space, self._top, self._changes, limit - fees, answer, meter
            )
            if self._top < 0 and self._by_changes:
                self._start_with(self._changes + 1)
            elif self._top < 0 and (problem.fee == 0 or answer.point is None):
                return self._finish()
        return False

    def _finish(self) -> bool:
        self._answer.lower_bound = min(self._answer.cost, self._ceiling)
        self._answer.proven = self._answer.cost <= self._ceiling
        return True


def _search(
    problem: Problem,
    space: Workspace,
    top: int,
    changes: int,
    budget: float,
    answer: Answer,
    meter: Meter,
) -> int:
    # The knapsack needs a finite budget, and no point costs this much.
    budget = min(budget, np.maximum.reduceat(problem.cost, problem.first[:-1]).sum() + 1)
    point = problem.home.copy()
    top, cost = proof.search(problem, space, top, changes, budget, point, meter.left, meter.alarm)
    meter.spend(space.work[0] + _CALL)
    if cost < budget:
        answer.offer(problem, point)
    return top


def _raise_lower_bound(problem: Problem, answer: Answer, meter: Meter) -> None:
    """Prove what little the remaining work can: each proof covers a third of the gap."""
    while not answer.proven:
        ceiling = answer.lower_bound + (answer.cost - answer.lower_bound) / 3
        if not _Prover(problem, answer, ceiling).advance(meter):
            return


class _Guesser:
    """Looks for cheaper answers, and proves nothing."""

    def __init__(
        self, problem: Problem, answer: Answer, real_points: Callable[[], np.ndarray], seed: int
    ) -> None:
        self._problem, self._answer, self._real_points = problem, answer, real_points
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

    def descend_from(self, start: np.ndarray, meter: Meter) -> None:
        problem, point, work = self._problem, start.copy(), self._scratch.work
        work[0] = 0
        if greedy.climb(problem, self._scratch, point, meter.left, meter.alarm):
            greedy.pull_back(problem, self._scratch, point, meter.left, meter.alarm)
            changed = _changed(problem, point)
            is_excluded = (problem.excluded <= changed).all(axis=1).any()
            if changed.sum() <= problem.max_changes and not is_excluded:
                self._answer.offer(problem, point)
        meter.spend(work[0] + _CALL)

    def improve(self, meter: Meter, units: float) -> None:
        """Start new tries for about `units` of work."""
        until = max(meter.left - units, 0)
        while meter.left > until and self._answer.point is None and self._starts:
            self.descend_from(self._starts.pop(), meter)
        while meter.left > until and self._answer.point is not None:
            self._shake(self._answer.point, meter)

    def _shake(self, best: np.ndarray, meter: Meter) -> None:
        """Keep a random part of the best point, and search the rest afresh."""
        problem = self._problem
        changed = _changed(problem, best)
        kept = changed & (self._random.random(len(best)) < self._random.uniform(0.2, 0.8))
        self.descend_from(np.where(kept, best, problem.home), meter)
        top = start_at(
            problem,
            self._space,
            np.where(kept, best, problem.first[:-1]),
            np.where(kept, best, problem.first[1:] - 1),
        )
        changes = problem.max_changes
        if problem.fee > 0:
            changes = min(changes, int(changed.sum()) + int(self._random.integers(-1, 2)))
        budget = self._answer.cost - problem.fee * changes
        _search(
            problem, self._space, top, changes, budget, self._answer, meter.part(_NEIGHBOURHOOD)
        )
