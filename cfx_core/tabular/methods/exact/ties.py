"""The exact search where features are tied: by a formula, or by "A is at most B".

The kernels take each feature on its own. So this is a branch and bound around them, over boxes of
values. Within a box, a derived feature may take any value that its parts could give it, and the
order of pairs is ignored. The answer to that easier question is a lower bound for the box. If it
holds with the ties too, it is the box's answer; otherwise the box is split.
"""

import heapq
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np

from cfx_core.tabular.data.formulas import Formula
from cfx_core.tabular.data.space import FeatureSpace
from cfx_core.tabular.methods.base import EncodedQuestion
from cfx_core.tabular.methods.exact.search import Solution
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import ADDITIVE_COSTS, sizes
from cfx_core.tabular.trees.scoring import TreeScores

_MOST_PARTS = 10  # that can move, in all formulas together; with more, the boxes are too many
_WORK_PER_BOX = 60_000
_GAP = 1e-9  # without steps, halving never ends, so a bound this near the answer is a proof

Solver = Callable[[EncodedQuestion, Bounds, np.ndarray], Solution]
"""Answers the easier question within a box, given the excluded sets of features."""


class _Box(NamedTuple):
    least_cost: float
    order: int  # among equals, the newest box comes first
    bounds: Bounds
    row: np.ndarray | None  # the easier answer in the box that this one was split from


def are_formulas(space: FeatureSpace) -> bool:
    """Whether every derived feature is a formula of number features that are known before it."""
    for order, at in enumerate(space.derived):
        formula = space.features[at].formula
        if not (isinstance(formula, Formula) and formula.parts <= space.positions.keys()):
            return False
        parts = {space.positions[name] for name in formula.parts}
        if space.is_category[list(parts)].any() or parts & set(space.derived[order:]):
            return False
    return True


def can_split(bounds: Bounds) -> bool:
    """Whether there are only such formulas, and so few of their parts can move as suits trees."""
    space = bounds.space
    if not are_formulas(space):
        return False
    parts = {space.positions[name] for at in space.derived for name in formula_of(space, at).parts}
    return sum(bounds.low[at] < bounds.high[at] for at in parts) <= _MOST_PARTS


def formula_of(space: FeatureSpace, at: int) -> Formula:
    """The formula of derived feature `at`, where `are_formulas` holds."""
    formula = space.features[at].formula
    assert isinstance(formula, Formula)
    return formula


class TiedSearch:
    """Searches the cheapest box first. No answer changes all of an `excluded` set."""

    def __init__(self, question: EncodedQuestion, excluded: np.ndarray, solve: Solver) -> None:
        self._question, self._excluded, self._solve_untied = question, excluded, solve
        self._whole, self._space = question.bounds, question.bounds.space
        self._has_trees = isinstance(question.scores, TreeScores)
        self._pricing = ADDITIVE_COSTS[question.cost]
        self._best: np.ndarray | None = None
        self._best_cost, self._order = np.inf, count(0, -1)
        self._boxes = [_Box(0.0, next(self._order), self._whole, None)]

    def solve(self) -> Solution:
        """The cheapest row that keeps the ties if the budget lasts, and else the best one seen."""
        boxes = self._boxes
        while boxes and boxes[0].least_cost < self._best_cost * (1 - _GAP):
            if not (self._question.budget.left and self._explore(heapq.heappop(boxes))):
                return Solution(self._best, False, min(boxes[0].least_cost, self._best_cost))
        return Solution(self._best, True, self._best_cost)

    def _explore(self, box: _Box) -> bool:
        """Solve, drop or split a box. If the budget runs out first, put it back and say so."""
        question, bounds, row = self._question, self._tightened(box.bounds), box.row
        question.budget.spend(_WORK_PER_BOX)
        is_proven, least_cost = True, box.least_cost
        # A linear model's easier question is stricter in a smaller box, even where `row` is in it.
        if row is None or not self._has_trees or not bounds.permits(row[None]).all():
            row, is_proven, lower_bound = self._solve_untied(question, bounds, self._excluded)
            least_cost = max(least_cost, lower_bound)
        parts = []
        if row is not None:
            cost = float(self._pricing(self._whole, row[None])[0])
            true_row = self._space.follow(self._whole.record, row[None])
            if not (self._whole.allows(true_row)[0] and question.scores.passes(true_row)[0]):
                parts = [(cost, each) for each in self._split(bounds, row, true_row[0])]
            elif cost < self._best_cost:
                self._best, self._best_cost = true_row[0], cost
        for cost, part in parts if is_proven else [(least_cost, bounds)]:
            heapq.heappush(self._boxes, _Box(cost, next(self._order), part, row))
        return is_proven

    def _tightened(self, box: Bounds) -> Bounds:
        """Without values that are out of reach, or that no values of the parts give."""
        space, record, box = self._space, self._whole.record, self._within_reach(box)
        every = np.arange(len(record))
        with np.errstate(invalid="ignore"):  # a value may be off its step only by staying as it is
            may_stay = (box.low <= record) & (record <= box.high)
            low, high = box.round_up(every, box.low), box.round_down(every, box.high)
        box = box.within(
            np.where(may_stay, np.fmin(low, record), low),
            np.where(may_stay, np.fmax(high, record), high),
        )
        for at in space.derived:
            box = _narrowed(box, at, *self._derived_interval(at, box))
        return box

    def _within_reach(self, box: Bounds) -> Bounds:
        """Without moves that, beside those the box forces, are too many or dearer than the best."""
        space, record, pricing = self._space, self._whole.record, self._pricing
        forced = sizes(box, slice(None), record.clip(box.low, box.high))
        if np.count_nonzero(forced) >= box.max_changes:
            held = np.where((forced > 0) | space.is_derived, np.nan, record)
            box = box.within(held, held)
        if not pricing.weight or self._best is None:
            return box
        paid = pricing.parts(forced, forced > 0, box.difficulty)
        left = pricing.total(np.maximum(self._best_cost**pricing.power - paid.sum() + paid, 0))
        most = np.maximum((left / box.difficulty - pricing.fee) / pricing.weight, 0)
        reach = np.where(space.is_category | space.is_derived, np.nan, most * space.spread)
        return box.within(record - reach, record + reach)

    def _derived_interval(self, at: int, box: Bounds) -> tuple[float, float]:
        formula, record = formula_of(self._space, at), self._whole.record
        parts = {name: self._space.positions[name] for name in formula.parts}
        if np.isnan(record[[at, *parts.values()]]).any():
            return record[at], record[at]
        low, high = formula.interval(
            {name: (box.low[each], box.high[each]) for name, each in parts.items()}
        )
        now, _ = formula.interval(
            {name: (record[each], record[each]) for name, each in parts.items()}
        )
        # While the formula's value stays as it is, so does the record's own, which may differ.
        if low <= now <= high or np.isinf(now):
            return min(low, record[at]), max(high, record[at])
        return low, high

    def _split(self, box: Bounds, row: np.ndarray, true_row: np.ndarray) -> list[Bounds]:
        """Boxes that hold all of this one's answers, and that come nearer to ruling out `row`."""
        if (derived := self._furthest_off(box, row, true_row)) is not None:
            return self._split_parts(box, derived, true_row[derived])
        if not box.excess(true_row[None]).any():  # the kernels' sum passes, and ours just fails
            return []
        a, b, slack = box.pairs[int(box.excess(true_row[None])[0].argmax())]
        middle = (true_row[a] + true_row[b] + slack) / 2
        middle = min(middle, np.nextafter(true_row[a], -np.inf))
        above = _narrowed(box, a, np.nextafter(middle, np.inf), np.inf)
        return [_narrowed(box, a, -np.inf, middle), _narrowed(above, b, middle - slack, np.inf)]

    def _furthest_off(self, box: Bounds, row: np.ndarray, true_row: np.ndarray) -> int | None:
        """A derived feature whose value in `row` the scores or the box can tell from the truth."""
        scores, derived = self._question.scores, self._space.derived
        is_off = ~box.permits(true_row[None])[0]
        if self._has_trees:
            assumed, true = scores.forest.bins(np.array([row, true_row]))
            is_off |= assumed != true
        elif not box.excess(true_row[None]).any():  # any difference counts, so the largest first
            is_off |= box.low < box.high
            error = np.nan_to_num(np.abs(row - true_row) / self._space.spread)
            derived = sorted(derived, key=lambda at: -error[at])
        return next((at for at in derived if is_off[at]), None)

    def _split_parts(self, box: Bounds, derived: int, true_value: float) -> list[Bounds]:
        record = self._whole.record
        parts = [at for at in self._free_parts(derived) if box.low[at] < box.high[at]]
        if not parts:
            is_number = np.isfinite(true_value)
            return [_narrowed(box, derived, true_value, true_value)] if is_number else []
        # First settle whether each part moves at all, which costs its fee.
        for at in parts:
            if box.low[at] <= (own := record[at]) <= box.high[at]:
                ends = [
                    (np.nextafter(own, np.inf), np.inf),
                    (-np.inf, np.nextafter(own, -np.inf)),
                    (own, own),
                ]
                return [_narrowed(box, at, *each) for each in ends]
        at = max(parts, key=lambda at: (box.high[at] - box.low[at]) / self._space.spread[at])
        middle = min((box.low[at] + box.high[at]) / 2, np.nextafter(box.high[at], -np.inf))
        return [
            _narrowed(box, at, -np.inf, middle),
            _narrowed(box, at, np.nextafter(middle, np.inf), np.inf),
        ]

    def _free_parts(self, derived: int) -> list[int]:
        """The features that a formula rests on, through any formulas before it."""
        space, free = self._space, set()
        for at in (space.positions[name] for name in formula_of(self._space, derived).parts):
            free |= set(self._free_parts(at)) if space.is_derived[at] else {at}
        return sorted(at for at in free if not np.isnan(self._whole.record[at]))


def _narrowed(box: Bounds, at: int, low: float, high: float) -> Bounds:
    is_own = np.arange(len(box.record)) == at
    return box.within(np.where(is_own, low, np.nan), np.where(is_own, high, np.nan))
