"""The proof that no removals work, however many: split into cases until a bound rules out each."""

import heapq
import math
from itertools import count
from typing import NamedTuple

import numpy as np

from cfx_core.graph.methods.exact.heuristics import prune
from cfx_core.graph.methods.exact.search import STEP_WORK, Edits, Search, as_array, with_moves
from cfx_core.graph.neighbourhood import NOTHING, Ball, ball, encode

_BUDGET_SHARE = 2 / 3  # the rest is for the stages that look for an answer
_WIDEST_SPREAD = 1.3  # a range of degrees that is wider is split before any of the node's edges


class _Case(NamedTuple):
    """All graphs that lack some edges, have some others, and keep some degrees within a range."""

    removed: Edits
    kept: Edits
    degrees: dict[int, tuple[int, int]]  # the fewest and the most


class _Choices(NamedTuple):
    """What a case leaves open at one node."""

    node: int
    free: list[int]  # its edges that may go or stay, those to hubs first
    kept: int  # how many others it has
    fewest: int  # the range of its degree
    most: int

    @property
    def spread(self) -> float:
        return (self.most + 1) / (self.fewest + 1)


def rule_out_removals(search: Search) -> bool:
    """Try to prove that no set of removals reaches the goal.

    Args:
        search: Records an answer, if a case turns out to be one.

    Returns:
        Whether the proof is complete.
    """
    if search.bounds is None:
        return False
    budget = search.budget.part(search.budget.left * _BUDGET_SHARE)
    margin_of = np.max if search.question.target is None else np.min
    new = [_Case((), tuple(search.question.protected.tolist()), {})]
    waiting: list[tuple[float, int, _Case]] = []  # the highest bound first
    numbers = count()
    while new and budget.left:
        for case in new:
            gaps, work = search.bounds.highest(
                as_array(case.removed), as_array(case.kept), case.degrees, search.bound_allowance
            )
            budget.spend(work + 3 * STEP_WORK)
            if (bound := margin_of(gaps)) == math.inf:
                return False
            if bound >= -search.tolerance:
                heapq.heappush(waiting, (-bound, next(numbers), case))
        if not waiting:
            return True
        _, _, case = heapq.heappop(waiting)
        if (margin := search.margin(case.removed)) > search.tolerance:
            prune(search, case.removed, margin)
            return False
        new = _split(search, case)
    return False


def _split(search: Search, case: _Case) -> list[_Case]:
    """Cases that together hold the same graphs, or none if every edge is decided.

    Rings are decided from the node outwards, so a node that is given a range of degrees stays
    joined to it. The bound lets a node have another degree at each place where it occurs, which
    costs more than its choice of edges. So degrees are narrowed first.
    """
    node, hops, kept = search.question.node, search.scorer.hops, set(case.kept)
    around = ball(search.graph, as_array(case.removed), node, NOTHING, hops, search.slots)
    for ring in range(hops + 1):
        nodes = np.flatnonzero(around.ring == ring).tolist()
        choices = [_choices(case, kept, around, at, search.graph.size) for at in nodes]
        if choices := [each for each in choices if each.free]:
            break
    else:
        return []
    for each in choices:
        if each.most <= each.kept:
            return [case._replace(removed=with_moves(case.removed, *each.free))]
        if each.fewest >= each.kept + len(each.free):
            return [case._replace(kept=with_moves(case.kept, *each.free))]
    widest = max(choices, key=lambda each: each.spread)
    if ring > 0 and widest.spread > _WIDEST_SPREAD:
        middle = math.isqrt((widest.fewest + 1) * (widest.most + 1)) - 1
        halves = (widest.fewest, middle), (middle + 1, widest.most)
        return [case._replace(degrees={**case.degrees, widest.node: half}) for half in halves]
    edge = min((each.free for each in choices), key=len)[0]
    return [
        case._replace(removed=with_moves(case.removed, edge)),
        case._replace(kept=with_moves(case.kept, edge)),
    ]


def _choices(case: _Case, kept: set[int], around: Ball, at: int, size: int) -> _Choices:
    node = int(around.nodes[at])
    others = around.neighbours[around.starts[at] : around.starts[at + 1]]
    others = around.nodes[others[np.argsort(-around.degree[others], kind="stable")]]
    edges = encode(np.array([np.full_like(others, node), others]), size).tolist()
    free = [edge for edge in edges if edge not in kept]
    staying = len(edges) - len(free)
    fewest, most = case.degrees.get(node, (0, len(edges)))
    return _Choices(node, free, staying, max(fewest, staying), min(most, len(edges)))
