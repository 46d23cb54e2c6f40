"""The bound for any number of removals: each place in the tree chooses its own edges.

A node that occurs at several places may have other edges at each. That only raises the bound.
"""

import numpy as np

from cfx_core.graph.models.bounds.tree import Edges, Place, Region, add, kernel, scale, step, value


@step
def choose_scales(region: Region, edges: Edges, sent: np.ndarray) -> None:
    """Multiply the inputs `sent` along `edges` by the best scale that the `region` allows."""
    for index, at in enumerate(edges.others):
        low, high = scale(region.most[at]), scale(max(region.fewest[at], 1))
        for each in range(sent.shape[1]):
            sent[index, each] *= high if sent[index, each] > 0 else low


# For a given number of edges lost the scale is fixed, so it is best to lose those that send least.
@kernel
def choose_edges(place: Place, edges: Edges, terms: np.ndarray, sent: np.ndarray) -> np.ndarray:
    """Return the highest `value` of `terms` at a `place`, as `edges` go with what they `sent`."""
    lowest = np.full((edges.most_lost, terms.shape[1]), 1e300)
    _sort_lowest(sent, edges.is_free, lowest)
    highest = np.full(terms.shape[1], -1e300)
    for count in range(edges.most_lost + 1):
        if count:
            add(terms[1], lowest[count - 1], -1.0)
        if count >= edges.fewest_lost:
            own_scale = scale(len(edges.others) - count)
            for each in range(len(highest)):
                highest[each] = max(highest[each], value(place, terms, each, own_scale))
    return highest


@step
def _sort_lowest(sent: np.ndarray, is_free: np.ndarray, lowest: np.ndarray) -> None:
    """An insertion sort of the free rows of `sent`, in all columns at once. It spoils `sent`."""
    seen = 0
    for index in range(len(is_free)):
        if is_free[index]:
            seen += 1
            for rank in range(min(seen, len(lowest))):
                for each in range(sent.shape[1]):
                    one, other = lowest[rank, each], sent[index, each]
                    lowest[rank, each], sent[index, each] = min(one, other), max(one, other)
