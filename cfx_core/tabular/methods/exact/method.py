"""`method="exact"`: the cheapest change, then the cheapest that does without each earlier one."""

from dataclasses import replace

import numpy as np

from cfx_core.jobs import Progress
from cfx_core.tabular.methods.base import EncodedQuestion, Proposal, TreeMethod
from cfx_core.tabular.methods.exact.problem import Options
from cfx_core.tabular.methods.exact.search import Incumbent, compile_for, solve
from cfx_core.tabular.methods.local_search import LocalSearch
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import ADDITIVE_COSTS
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.question.rules import Rules

_A_MOMENT = 3_000_000


class ExactSearch(TreeMethod):
    name, title = "exact", "Exact search"
    summary = "Reads the model's trees, and can prove."

    def warm_up(self) -> None:
        """Have numba compile or load the kernels now, so that no time limit pays for it."""
        forest, row = self.trees.forest, self.predictor.sample[0]
        options = Options(forest, Bounds(self.predictor.space, Rules(), row), ADDITIVE_COSTS["l1"])
        no_sets = np.zeros((0, len(row)), bool)
        compile_for(options.problem(forest.leaf_values[:, :1], np.zeros(1), no_sets))
        forest.sums(row[None], forest.leaf_values)
        forest.with_own_leaves(row)

    def prepare(self, question: Question, progress: Progress) -> None:
        """It needs nothing for a particular target."""

    def propose(self, question: EncodedQuestion) -> Proposal:
        return _propose(question)


def _propose(question: EncodedQuestion) -> Proposal:
    cost = ADDITIVE_COSTS[question.cost]
    options = Options(question.scores.forest, question.bounds, cost)
    if not options.exist:
        return Proposal(proven=True)
    is_sum = not question.bounds.moves_derived and question.scores.probability is None
    proposal = Proposal()
    excluded = np.zeros((0, len(question.bounds.record)), bool)
    for rank in range(question.alternatives):
        is_last = rank + 1 == question.alternatives
        share = question.with_work(question.budget.left * (1 if is_last else 0.6))
        incumbent, row = (_solve if is_sum else _solve_and_finish)(share, options, excluded)
        if rank == 0:
            proposal.proven = incumbent.proven and (is_sum or incumbent.point is None)
            proposal.lower_bound = cost.total(
                max(incumbent.lower_bound - options.tie_allowance, 0.0)
            )
        if row is None:
            break
        proposal.rows.append(row)
        excluded = np.vstack([excluded, question.changed(row)])
    return proposal


def is_plainly_impossible(question: EncodedQuestion) -> bool:
    """Whether a moment of the exact search proves that nothing works."""
    options = Options(question.scores.forest, question.bounds, ADDITIVE_COSTS["l1"])
    no_sets = np.zeros((0, len(question.bounds.record)), bool)
    incumbent, row = _solve(question.with_work(_A_MOMENT), options, no_sets)
    return incumbent.proven and row is None


def _solve(
    question: EncodedQuestion, options: Options, excluded: np.ndarray
) -> tuple[Incumbent, np.ndarray | None]:
    problem = options.problem(question.scores.values, question.scores.need, excluded)
    incumbent = solve(
        problem, lambda: options.points_near(question.target_rows()), question.budget, question.seed
    )
    return incumbent, None if incumbent.point is None else options.value[incumbent.point]


def _solve_and_finish(
    question: EncodedQuestion, options: Options, excluded: np.ndarray
) -> tuple[Incumbent, np.ndarray | None]:
    """Where the goal is no sum of leaves, two exact answers are starts for a local search.

    One is to an easier question (derived features move freely; a margin over each rival is enough),
    so its bound holds here too. The other holds derived features still and is sure of the margin.
    """
    bounds, scores, part = question.bounds, question.scores, question.budget.left / 5
    easier, optimistic = _solve(question.with_work(part), options, excluded)
    if easier.proven and optimistic is None:
        return easier, None
    held = bounds.with_derived_held()
    cost = ADDITIVE_COSTS[question.cost]
    sure = replace(question, scores=replace(scores, need=scores.sufficient_need()))
    _, cautious = _solve(sure.with_work(part), Options(scores.forest, held, cost), excluded)
    starts = [row for row in (cautious, optimistic) if row is not None]
    search = LocalSearch(question, options.value[options.home], excluded)
    return replace(easier, proven=False), search.best_from(starts)
