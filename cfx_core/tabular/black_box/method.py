"""What "search", "rl" and "generative" share: alternatives, and falling back on the search."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cfx_core.tabular.black_box.search import search
from cfx_core.tabular.moves import Moves, nearest_allowed
from cfx_core.tabular.task import Proposal, Task

Finder = Callable[[Moves], list[np.ndarray]]
"""The rows on the way to one answer, which is the last of them; none if it finds no answer."""


def propose_black_box(task: Task, learnt: Finder | None = None) -> Proposal:
    proposal = _propose(task, learnt or search)
    if learnt and not proposal.rows:
        proposal = replace(_propose(task, search), fell_back=True)
    return proposal


def _propose(task: Task, find: Finder) -> Proposal:
    proposal, home = Proposal(), nearest_allowed(task.limits)
    excluded = np.zeros((0, len(task.limits.record)), bool)
    while home is not None and len(proposal.rows) < task.question.alternatives:
        moves = Moves(task, home, excluded)
        can_change = moves.movable.any() or task.changed(home).any()
        is_open = can_change and moves.is_fit(moves.home[None])[0]
        path = find(moves) if is_open and task.meter.left else []
        if not path:
            break
        proposal.rows.append(path[-1])
        proposal.paths.append(path)
        excluded = np.vstack([excluded, task.changed(path[-1])])
    return replace(proposal, is_finished=task.meter.left > 0 and not task.scores.is_late)
