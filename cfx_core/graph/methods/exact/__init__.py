"""The fewest edits that change a node's class: a greedy answer first, then a proof.

Among equally small answers, the one that flips the class by the widest margin comes first.
"""

import math

import numpy as np

from cfx_core.budget import Budget
from cfx_core.graph.methods.exact.cases import rule_out_removals
from cfx_core.graph.methods.exact.heuristics import beam_search, greedy, isolate
from cfx_core.graph.methods.exact.proof import search_by_size
from cfx_core.graph.methods.exact.search import Search
from cfx_core.graph.methods.method import Method
from cfx_core.graph.neighbourhood import NOTHING, Scope, ball
from cfx_core.graph.question import Proposal, Question

MOST_NEAR_PARTNERS = 128
MOST_NODES_FOR_ALL_PARTNERS = 20_000
_BEAM_WIDTHS = (3, 12)


def exact(question: Question, budget: Budget) -> Proposal:
    """Search for the fewest edits that reach the goal.

    Args:
        question: What was asked.
        budget: The search stops early once it runs out.

    Returns:
        The smallest sets of edits found, and the size below which none works.
    """
    search = Search(question, budget)
    bounded, complete = _scopes(search)
    greedy(search, bounded)
    greedy_size = search.size
    if greedy_size > 2:
        isolate(search)
    if not (search.found or question.allows_additions) and rule_out_removals(search):
        return Proposal(lower_bound=None)
    # With bounds, the proof could spend all on ever larger sizes. So those wait for the beam.
    is_bounded = search.size > 1 and not question.allows_additions and search.bounds is not None
    lower_bound: float = 1
    if complete and search.size > 1:
        lower_bound = search_by_size(search, complete, sparing=is_bounded)
    if lower_bound < search.size and complete is not search.removals:
        search_by_size(search, search.removals)  # proves nothing, but may find a smaller answer
    for width in _BEAM_WIDTHS:
        if lower_bound < search.size:
            # A set that is larger than the best answer may yet be pruned to a smaller one.
            beam_search(search, bounded, width, below=greedy_size)
    if is_bounded and lower_bound < search.size:
        lower_bound = search_by_size(search, search.removals, start=int(lower_bound))
    if question.alternatives > 1 and lower_bound == search.size < math.inf:
        listed = _all_removals(search)._replace(partners=bounded.partners, merge_twins=False)
        search_by_size(search, listed, listing=True)
    return Proposal(
        [np.array(edits) for edits in search.best_sets(search.found, question.alternatives)],
        None if lower_bound == math.inf else int(lower_bound),
    )


def _scopes(search: Search) -> tuple[Scope, Scope | None]:
    """A short list of edits for the heuristics, and all allowed edits for the proof.

    The second is None if there are too many possible new edges to list.
    """
    if search.question.far_partners is None:
        return search.removals, _all_removals(search)
    near = ball(
        search.graph, NOTHING, search.question.node, NOTHING, search.scorer.hops, search.slots
    )
    partners = np.union1d(near.nodes[:MOST_NEAR_PARTNERS], search.question.far_partners)
    bounded = search.removals._replace(partners=partners)
    if search.graph.size > MOST_NODES_FOR_ALL_PARTNERS:
        return bounded, None
    return bounded, _all_removals(search)._replace(partners=np.arange(search.graph.size))


def _all_removals(search: Search) -> Scope:
    """Every removal that could matter. Unless the model is local, that is every edge there is."""
    if search.scorer.is_local:
        return search.removals
    return search.removals._replace(extra_nodes=np.arange(search.graph.size))


EXACT = Method(
    name="exact",
    title="Exact search",
    summary="Finds the fewest changes, and proves it where time allows.",
    propose=exact,
    adds_edges=True,
    is_exact=True,
)
