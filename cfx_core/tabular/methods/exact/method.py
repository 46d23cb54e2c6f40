"""`method="exact"`: the cheapest change, then the cheapest that does without each earlier one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cfx_core.jobs import Progress
from cfx_core.tabular.methods.base import EncodedQuestion, Proposal, TreeMethod
from cfx_core.tabular.methods.exact.problem import Options
from cfx_core.tabular.methods.exact.search import Solution, compile_for, solve_untied
from cfx_core.tabular.methods.exact.ties import TiedSearch, can_split
from cfx_core.tabular.methods.local_search import LocalSearch
from cfx_core.tabular.methods.moves import nearest_allowed
from cfx_core.tabular.question.bounds import Bounds
from cfx_core.tabular.question.costs import ADDITIVE_COSTS
from cfx_core.tabular.question.question import Question
from cfx_core.tabular.question.rules import Rules

_A_MOMENT = 3_000_000
_SHARE_FOR_TIES = 0.7


class ExactSearch(TreeMethod):
    name, title = "exact", "Exact search"
    summary = "Reads the model's trees or weights, and can prove."
    needs = "trees or a linear model"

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
        return propose_in_turn(_solve, question)


def propose_in_turn(
    solve: Callable[[EncodedQuestion, np.ndarray], Solution], question: EncodedQuestion
) -> Proposal:
    """Ask `solve` for each alternative, given the sets of features that earlier ones changed."""
    proposal = Proposal()
    excluded = np.zeros((0, len(question.bounds.record)), bool)
    for rank in range(question.alternatives):
        is_last = rank + 1 == question.alternatives
        share = question.with_work(question.budget.left * (1 if is_last else 0.6))
        row, proven, lower_bound = solve(share, excluded)
        if rank == 0:
            proposal.proven, proposal.lower_bound = proven, lower_bound
        if row is None:
            break
        proposal.rows.append(row)
        excluded = np.vstack([excluded, question.changed(row)])
    return proposal


def is_plainly_impossible(question: EncodedQuestion) -> bool:
    """Whether a moment of the exact search proves that nothing works."""
    no_sets = np.zeros((0, len(question.bounds.record)), bool)
    moment = replace(question.with_work(_A_MOMENT), cost="l1")
    row, proven, _ = solve_untied(moment, question.bounds, no_sets)
    return proven and row is None


def _solve(question: EncodedQuestion, excluded: np.ndarray) -> Solution:
    bounds, is_sum = question.bounds, question.scores.probability is None
    if is_sum and not (bounds.moves_derived or bounds.pairs):
        return solve_untied(question, bounds, excluded)
    tied = Solution(None, False, 0.0)
    if is_sum and can_split(bounds):
        part = question.with_work(question.budget.left * _SHARE_FOR_TIES)
        tied = TiedSearch(part, excluded, solve_untied).solve()
    return tied if tied.proven else _search_locally(question, excluded, tied)


def _search_locally(question: EncodedQuestion, excluded: np.ndarray, so_far: Solution) -> Solution:
    """Where there is no proof, two more exact answers are starts for a local search.

    One is to an easier question (no ties; a margin over each rival is enough), so its bound holds
    here too. The other holds derived features still and is sure of the margin.
    """
    bounds, scores, part = question.bounds, question.scores, question.budget.left / 5
    easier = solve_untied(question.with_work(part), bounds, excluded)
    if (easier.proven and easier.row is None) or (home := nearest_allowed(bounds)) is None:
        return Solution(None, easier.proven, easier.lower_bound)
    sure = replace(question, scores=replace(scores, need=scores.sufficient_need()))
    cautious = solve_untied(sure.with_work(part), bounds.with_derived_held(), excluded)
    starts = [each.row for each in (so_far, cautious, easier) if each.row is not None]
    row = LocalSearch(question, home, excluded).best_from(starts)
    return Solution(
        so_far.row if row is None else row, False, max(so_far.lower_bound, easier.lower_bound)
    )
