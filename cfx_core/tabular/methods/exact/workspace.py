"""The memory that one branch and bound works in."""

from typing import NamedTuple

import numpy as np

from cfx_core.tabular.methods.exact.problem import Problem
from cfx_core.tabular.trees.forest import NODE

_DEEPEST = 4096  # a search that fills its stack goes no further, and stays unproven
# A box keeps its own copy of the trees when that is smaller than this share, which bounds the room
# that all copies take. It is compiled into proof.py: touch that file after changing it.
SHRINK = 0.8

# A detour leaves its parent's path at `split`, by moving `feature` to `option` or beyond (as far
# as `end`), and then follows the moved point from `node` down to `leaf`. A tree's first detour is
# the path of the box's cheapest point. `cost` and `changes` count the whole way from that point.
DETOUR = np.dtype(
    [(name, "i4") for name in ("parent", "split", "feature", "option", "end", "node", "leaf")]
    + [("changes", "i4"), ("cost", "f8"), ("value", "f8"), ("owed", "f8")]
)
# A tree's promise that its value rises by `amount` when a feature lies in [low, high].
CREDIT = np.dtype(
    [("low", "i4"), ("high", "i4"), ("feature", "i4"), ("next", "i4"), ("amount", "f8")]
)
# A box's trees: `roots[start:end]`, of `size` splits in all. `nodes[free:]` is unused.
TREES = np.dtype([(name, "i8") for name in ("start", "end", "size", "free")])
MOVE = np.dtype([("option", "i8"), ("cost", "f8"), ("gain", "f8")])


class Workspace(NamedTuple):
    # The stack of waiting boxes. `settled` sums the trees that have one value all over the box.
    lows: np.ndarray
    highs: np.ndarray
    trees: np.ndarray
    settled: np.ndarray
    nodes: np.ndarray
    roots: np.ndarray
    # The box in hand, its cheapest point, and that point's scores.
    low: np.ndarray
    high: np.ndarray
    point: np.ndarray
    totals: np.ndarray
    # The same three along one detour, and the farthest option that any detour needs.
    path_low: np.ndarray
    path_high: np.ndarray
    path: np.ndarray
    reach_low: np.ndarray
    reach_high: np.ndarray
    detours: np.ndarray
    first_detour: np.ndarray
    needed: np.ndarray
    credits: np.ndarray
    first_credit: np.ndarray
    # By option: its credits, the losses that start there, and how often the knapsack has gone that
    # far lately. The last two only steer the search; no bound's truth rests on them.
    gain: np.ndarray
    loss: np.ndarray
    usage: np.ndarray
    # The knapsack: each feature's moves that gain more than all cheaper ones.
    moves: np.ndarray
    first_move: np.ndarray
    chosen: np.ndarray
    profit: np.ndarray
    ranked: np.ndarray
    work: np.ndarray


def new_workspace(problem: Problem) -> Workspace:
    """Most of it is never touched, and so never really taken."""
    features, options, trees = len(problem.home), len(problem.cost), len(problem.roots)
    splits, scores = len(problem.nodes), len(problem.need)
    copies = int(np.log(splits + 1) / -np.log(SHRINK)) + 3
    deepest = min(options + 2, _DEEPEST)  # every split takes at least one option from the box
    nodes = np.empty(int(splits / (1 - SHRINK)) + 8, NODE)
    nodes[:splits].view(np.int32)[:] = problem.nodes.view(np.int32)  # far faster than by field
    roots = np.empty(trees * copies, np.int32)
    roots[:trees] = problem.roots

    def by_feature() -> np.ndarray:
        return np.empty(features, np.int32)

    return Workspace(
        lows=np.empty((deepest, features), np.int32),
        highs=np.empty((deepest, features), np.int32),
        trees=np.empty(deepest, TREES),
        settled=np.empty((deepest, scores)),
        nodes=nodes,
        roots=roots,
        low=by_feature(),
        high=by_feature(),
        point=by_feature(),
        totals=np.empty(scores),
        path_low=by_feature(),
        path_high=by_feature(),
        path=by_feature(),
        reach_low=by_feature(),
        reach_high=by_feature(),
        detours=np.empty(splits + trees + 1, DETOUR),
        first_detour=np.empty(trees + 1, np.int64),
        needed=by_feature(),
        credits=np.empty(splits + 1, CREDIT),
        first_credit=np.full(features, -1, np.int32),
        gain=np.empty(options),
        loss=np.empty(options),
        usage=np.zeros(options),
        moves=np.empty(options, MOVE),
        first_move=np.empty(features + 1, np.int64),
        chosen=by_feature(),
        profit=np.empty(features),
        ranked=np.empty(features + 1),
        work=np.zeros(1, np.int64),
    )


def start_at(problem: Problem, space: Workspace, low: np.ndarray, high: np.ndarray) -> int:
    """Put the box from `low` to `high` on an empty stack, and return the stack's top."""
    space.lows[0], space.highs[0], space.settled[0] = low, high, 0.0
    space.trees[0] = (0, len(problem.roots), len(problem.nodes), len(problem.nodes))
    return 0
