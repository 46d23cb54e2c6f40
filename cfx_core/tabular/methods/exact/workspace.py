"""The memory that one branch and bound works in."""

from typing import NamedTuple

import numpy as np

from cfx_core.tabular.methods.exact.problem import Problem
from cfx_core.tabular.trees.forest import NODE

_DEEPEST = 4096  # a search that fills its stack goes no further, and stays unproven
# A box keeps its own copy of the trees when that is smaller than this share, which bounds the room
# that all copies take. It is compiled into proof.py, whose cache must go when it changes.
SHRINK = 0.8

# A detour leaves its parent's path at `split`, by moving `feature` to `option` or beyond (as far
# as `end`), and then follows the moved point from `node` down to `leaf`. A tree's first detour is
# the path of the box's cheapest point. `cost` and `changes` count the whole way from that point.
DETOUR = np.dtype(
    [(name, "i4") for name in ("parent", "split", "feature", "option", "end", "node", "leaf")]
    + [("changes", "i4"), ("cost", "f8")]
)
# A box's trees: `roots[start:end]`, of `size` splits in all. `nodes[free:]` is unused.
TREES = np.dtype([(name, "i8") for name in ("start", "end", "size", "free")])


class Links(NamedTuple):
    """The detours that the bound works on, in plain arrays because it passes over them often."""

    of_detour: np.ndarray  # -1 for a detour without a link
    first: np.ndarray  # by tree, with the number of links last
    detour: np.ndarray
    parent: np.ndarray
    feature: np.ndarray
    start: np.ndarray  # only points in the cells from `start` up to `stop` take the detour
    stop: np.ndarray
    gain: np.ndarray  # of its leaf over the tree's present one
    toll: np.ndarray
    least_toll: np.ndarray  # 0 where passing it by must stay free
    drift: np.ndarray  # the toll's last step
    net: np.ndarray  # the gain, less the tolls on the way to the leaf
    flow: np.ndarray  # into the detour
    passing: np.ndarray  # the flow that reaches its split and passes it by
    share: np.ndarray  # of its cells together
    best_net: np.ndarray  # by tree


class Cells(NamedTuple):
    """The runs of a box's options that no detour tells apart, numbered across all features."""

    of_option: np.ndarray
    first: np.ndarray  # by feature, with the number of cells last
    tolls: np.ndarray  # by feature: how many of its detours have one
    best_profit: np.ndarray  # by feature
    option: np.ndarray  # the nearest to the box's cheapest point
    cost: np.ndarray  # of moving there from that point
    is_change: np.ndarray  # whether that changes one more feature
    earned: np.ndarray
    profit: np.ndarray
    share: np.ndarray
    below: np.ndarray  # the sum of all earlier cells' shares
    doubt: np.ndarray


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
    links: Links
    cells: Cells
    surplus: np.ndarray
    # Where the bound left off, and starts from in the next box. No bound's truth rests on these.
    left_toll: np.ndarray  # by node: the toll of a detour to the left, or minus that to the right
    usage: np.ndarray  # by option: the share of the cell that it was nearest in
    weights: np.ndarray  # by waiting box: the blend of the scores
    prices: np.ndarray  # by waiting box: of cost, and of a change
    work: np.ndarray


def new_workspace(problem: Problem) -> Workspace:
    """Most of it is never touched, and so never really taken."""
    features, options, trees = len(problem.home), len(problem.cost), len(problem.roots)
    splits, scores = len(problem.nodes), len(problem.need)
    detours = splits + trees + 1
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
        detours=np.empty(detours, DETOUR),
        first_detour=np.empty(trees + 1, np.uint32),
        links=_new_links(detours, trees),
        cells=_new_cells(options, features),
        surplus=np.empty(scores),
        left_toll=np.zeros(len(nodes)),
        usage=np.zeros(options),
        weights=np.empty((deepest, scores)),
        prices=np.empty((deepest, 2)),
        work=np.zeros(1, np.int64),
    )


def _new_links(detours: int, trees: int) -> Links:
    # Unsigned, an index needs no check for counting from the end.
    detour, parent, feature, start, stop = np.empty((5, detours), np.uint32)
    gain, toll, least_toll, drift, net = np.empty((5, detours))
    flow, passing, share = np.empty((3, detours), np.float32)
    return Links(
        of_detour=np.empty(detours, np.int32),
        first=np.empty(trees + 1, np.uint32),
        detour=detour,
        parent=parent,
        feature=feature,
        start=start,
        stop=stop,
        gain=gain,
        toll=toll,
        least_toll=least_toll,
        drift=drift,
        net=net,
        flow=flow,
        passing=passing,
        share=share,
        best_net=np.empty(trees),
    )


def _new_cells(options: int, features: int) -> Cells:
    cost, is_change, earned, profit, share, below, doubt = np.empty((7, options + 1))
    return Cells(
        of_option=np.empty(options + 1, np.int32),
        first=np.empty(features + 1, np.uint32),
        tolls=np.empty(features, np.int32),
        best_profit=np.empty(features),
        option=np.empty(options + 1, np.int32),
        cost=cost,
        is_change=is_change,
        earned=earned,
        profit=profit,
        share=share,
        below=below,
        doubt=doubt,
    )


def start_at(problem: Problem, space: Workspace, low: np.ndarray, high: np.ndarray) -> int:
    """Put the box from `low` to `high` on an empty stack, and return the stack's top."""
    space.lows[0], space.highs[0], space.settled[0] = low, high, 0.0
    space.trees[0] = (0, len(problem.roots), len(problem.nodes), len(problem.nodes))
    space.weights[0] = space.prices[0] = 0.0
    return 0
