"""What "search", "rl" and "generative" share: alternatives, and falling back on the search."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cfx_core.tabular.methods.black_box.search import search
from cfx_core.tabular.methods.moves import Moves, nearest_allowed
from cfx_core.tabular.question.question import Proposal, Task

Finder = Callable[[Moves], list[np.ndarray]]
"""The rows on the way to one answer, which is the last of them; none if it finds no answer."""


def propose_black_box(task: Task, learnt: Finder | None = None) -> Proposal:
    proposal = _propose(task, learnt or search)
    if learnt and not proposal.rows:
        proposal = replace(_propose(task, search), fell_back=True)
    return proposal


def _propose(task: Task, find: Finder) -> Proposal:
    paths: list[list[np.ndarray]] = []
    home, excluded = nearest_allowed(task.limits), np.zeros((0, len(task.limits.record)), bool)
    while home is not None and len(paths) < task.question.alternatives:
        moves = Moves(task, home, excluded)
        can_change = moves.movable.any() or task.changed(home).any()
        is_open = can_change and moves.is_fit(moves.home[None])[0]
        path = find(moves) if is_open and task.meter.left else []
        if not path:
            break
        paths = [*(each for each in paths if not _outdoes(moves, path[-1], each[-1])), path]
        excluded = np.vstack([excluded, task.changed(path[-1])])
    is_finished = task.meter.left > 0 and not task.scores.is_late
    return Proposal([path[-1] for path in paths], paths=paths, is_finished=is_finished)


def _outdoes(moves: Moves, row: np.ndarray, earlier: np.ndarray) -> bool:
    """With some of the same features, and for less. Nothing here is proven, so it can happen."""
    rows = np.array([row, earlier])
    changed, costs = moves.task.changed(rows), moves.cost(rows)
    return bool((changed[0] <= changed[1]).all() and costs[0] < costs[1])
