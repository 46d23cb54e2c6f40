"""The talk's method laid open: every candidate that it makes, and those that an index spares it."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import partial
from math import log10

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from cfx_core.tabular.data.space import Record
from cfx_core.tabular.methods.epsilon.survey import all_candidates
from cfx_core.tabular.question.costs import TALK_COSTS
from cfx_core.tabular.results import Result
from cfx_core.tabular.training.bundle import Bundle


@dataclass(frozen=True)
class Branch:
    """A split, or a leaf if it has no `children`."""

    node: int
    test: str
    is_positive: bool  # some leaf from here votes for the wanted outcome
    children: tuple["Branch", ...] = ()  # where the test holds, and where it fails


def branches(bundle: Bundle, tree: DecisionTreeClassifier, node: int = 0) -> Branch:
    """One tree of a forest on whole numbers."""
    arrays = tree.tree_
    if arrays.children_left[node] < 0:
        return Branch(node, "", bundle.model.classes_[arrays.value[node].argmax()] == bundle.target)
    sides = (arrays.children_left, arrays.children_right)
    children = tuple(branches(bundle, tree, side[node]) for side in sides)
    test = f"{bundle.features.columns[arrays.feature[node]]} ≤ {int(arrays.threshold[node])}"
    return Branch(node, test, any(child.is_positive for child in children), children)


def tweak(bundle: Bundle, record: Record, epsilon: float, cost: str = "euclidean") -> Result:
    return bundle.explainer.explain(
        record, bundle.target, method="epsilon", cost=cost, epsilon=epsilon
    )


def optimum(bundle: Bundle, record: Record) -> Result:
    """The proven least Euclidean cost."""
    return bundle.explainer.explain(record, bundle.target, cost="l2")


def every_candidate(bundle: Bundle, result: Result) -> pd.DataFrame:
    """The candidates behind a result of `tweak`, by path: tree, values, five costs and `flips`."""
    known = bundle.explainer.knowledge
    found = all_candidates(known, result.record, result.question)
    rows = found.rows(np.arange(len(found.paths)))
    return pd.DataFrame(rows, found.paths, bundle.features.columns).assign(
        tree=known.positive_paths(result.target, False).paths.tree(found.paths),
        flips=found.task.scores.shortfall(rows) == 0,
        **{name: found.costs(name) for name in TALK_COSTS},
    )


def nearest_first(bundle: Bundle, result: Result) -> np.ndarray:
    """The paths that the index yields before it can tell that no other beats the result."""
    known = bundle.explainer.knowledge
    positive, row = known.positive_paths(result.target, True), known.encode(result.record)
    if positive.index is None or not result.tweaks:
        return positive.all
    nearest, cost = partial(positive.index.nearest, row), result.tweaks[0].cost
    enough = bisect_left(range(len(positive.all)), cost, lo=1, key=lambda count: nearest(count)[1])
    return nearest(enough)[0]


def leaf_choices(bundle: Bundle) -> float:
    """The ways to pick one leaf in every tree, as a power of ten."""
    return sum(log10(tree.get_n_leaves()) for tree in bundle.model.estimators_)
