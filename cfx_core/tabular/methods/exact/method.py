"""`method="exact"`: the cheapest change, then the cheapest that does without each earlier one."""

from dataclasses import replace

import numpy as np

from cfx_core.tabular.methods.exact.problem import Options
from cfx_core.tabular.methods.exact.search import Answer, solve
from cfx_core.tabular.methods.local_search import LocalSearch
from cfx_core.tabular.question.costs import ADDITIVE_COSTS
from cfx_core.tabular.question.question import Proposal, Task

_A_MOMENT = 3_000_000


def propose_exact(task: Task) -> Proposal:
    cost = ADDITIVE_COSTS[task.question.cost]
    options = Options(task.scores.forest, task.limits, cost)
    if not options.exist:
        return Proposal(proven=True)
    is_sum = not task.limits.moves_derived and task.scores.probability is None
    proposal = Proposal()
    excluded = np.zeros((0, len(task.limits.record)), bool)
    for rank in range(task.question.alternatives):
        is_last = rank + 1 == task.question.alternatives
        share = replace(task, meter=task.meter.part(task.meter.left * (1 if is_last else 0.6)))
        answer, row = (_solve if is_sum else _solve_and_finish)(share, options, excluded)
        if rank == 0:
            proposal.proven = answer.proven and (is_sum or answer.point is None)
            proposal.lower_bound = cost.total(max(answer.lower_bound - options.tie_allowance, 0.0))
        if row is None:
            break
        proposal.rows.append(row)
        excluded = np.vstack([excluded, task.changed(row)])
    return proposal


def is_plainly_impossible(task: Task) -> bool:
    """Whether a moment of the exact search proves that nothing works."""
    options = Options(task.scores.forest, task.limits, ADDITIVE_COSTS["l1"])
    no_sets = np.zeros((0, len(task.limits.record)), bool)
    answer, row = _solve(replace(task, meter=task.meter.part(_A_MOMENT)), options, no_sets)
    return answer.proven and row is None


def _solve(task: Task, options: Options, excluded: np.ndarray) -> tuple[Answer, np.ndarray | None]:
    problem = options.problem(task.scores.values, task.scores.need, excluded)
    answer = solve(
        problem, lambda: options.points_near(task.real_rows()), task.meter, task.question.seed
    )
    return answer, None if answer.point is None else options.value[answer.point]


def _solve_and_finish(
    task: Task, options: Options, excluded: np.ndarray
) -> tuple[Answer, np.ndarray | None]:
    """Where the goal is no sum of leaves, two exact answers are starts for a local search.

    One is to an easier question (derived features move freely; a lead over each rival is enough),
    so its bound holds here too. The other holds derived features still and is sure of the lead.
    """
    limits, scores, part = task.limits, task.scores, task.meter.left / 5
    easier, optimistic = _solve(replace(task, meter=task.meter.part(part)), options, excluded)
    if easier.proven and optimistic is None:
        return easier, None
    held = limits.with_derived_held()
    cost = ADDITIVE_COSTS[task.question.cost]
    sure = replace(task, scores=replace(scores, need=scores.sufficient_need()))
    _, cautious = _solve(
        replace(sure, meter=task.meter.part(part)), Options(scores.forest, held, cost), excluded
    )
    starts = [row for row in (cautious, optimistic) if row is not None]
    search = LocalSearch(task, options.value[options.home], excluded)
    return replace(easier, proven=False), search.best_from(starts)
