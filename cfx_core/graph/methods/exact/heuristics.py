"""Quick ways to a small answer. They prove nothing, but limit the sizes that the proof must try."""

import math

import numpy as np

from cfx_core.graph.methods.exact.search import Edits, Search, as_array, with_moves
from cfx_core.graph.neighbourhood import Scope


def greedy(search: Search, scope: Scope) -> None:
    """Take the best move until the class changes, or several at once if the budget is short.

    Args:
        search: Records any answer.
        scope: The edits to choose from.
    """
    edits: Edits = ()
    margin, stalls = search.start_margin, 0
    reserve = search.budget.total // 2
    while search.budget.left > reserve and stalls < 4:
        before = search.budget.left
        best = search.best_moves(edits, scope)
        if not best:
            return
        gain = best[0][0] - margin
        stalls += gain < 0.002 * -margin
        # If the steps that the budget still covers would gain too little, take more moves in each.
        steps_left = max(search.budget.left - reserve, 1) / max(before - search.budget.left, 1)
        stride = math.ceil(-margin / gain / max(steps_left, 1)) if gain > 1e-6 else 1
        taken = [move for after, move in best[1 : max(stride, 1)] if after > margin]
        edits = with_moves(edits, best[0][1], *taken)
        margin = search.margin(edits) if taken else best[0][0]
        if margin > search.tolerance:
            prune(search, edits, margin)
            return


def isolate(search: Search) -> None:
    """Remove the node's own edges, and record in `search` any answer that this gives.

    That often works where no single removal raises the margin, and greedy steps go astray.
    """
    own = search.ranks((), search.removals._replace(hops=0, merge_twins=False), -1, 1)
    margins = search.margins((), own, search.budget.total // 10)
    own = np.concatenate([own[search.widest(margins, len(margins))], own[len(margins) :]])
    # Bisect for the fewest of these edges, best first, whose removal changes the class.
    fails, works, margin = 0, len(own) + 1, 0.0
    while works - fails > 1 and search.budget.left:
        middle = (fails + works) // 2
        if (tried := search.margin(with_moves((), *own[:middle]))) > search.tolerance:
            works, margin = middle, tried
        else:
            fails = middle
    if margin:
        prune(search, with_moves((), *own[:works]), margin)


def beam_search(search: Search, scope: Scope, width: int, below: float) -> None:
    """Grow several sets of edits side by side, looking for a smaller answer.

    Args:
        search: Records any answer.
        scope: The edits to choose from.
        width: How many sets to keep at each size.
        below: The sets stay smaller than this. They stop growing once one works.
    """
    beam: list[Edits] = [()]
    while beam and len(beam[0]) + 1 < min(below, 64) and search.budget.left:
        grown = {
            with_moves(edits, move): margin
            for edits in beam
            for margin, move in search.best_moves(edits, scope)[:width]
        }
        beam = search.best_sets(grown, width)
        working = [edits for edits in beam if grown[edits] > search.tolerance]
        for edits in working:
            prune(search, edits, grown[edits])
        if working:
            return


def prune(search: Search, edits: Edits, margin: float) -> None:
    """Record in `search` these `edits`, which work by this `margin`, and drop any spare ones."""
    search.keep(edits, margin)
    while len(edits) > 1:
        margins = search.margins(edits, as_array(edits), search.budget.total // 30)
        spares = np.flatnonzero(margins > search.tolerance)
        if not len(spares):
            return
        spare = int(spares[search.widest(margins[spares], 1)[0]])
        edits = edits[:spare] + edits[spare + 1 :]
        search.keep(edits, float(margins[spare]))
