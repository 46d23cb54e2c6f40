"""Feature tweaking on the loan forests: their trees, the method's answer and the optimum."""

from dataclasses import dataclass
from functools import cache
from math import log10

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from cfx_core.tabular import Bundle, Record, Result


@dataclass(frozen=True)
class Branch:
    """A split, or a leaf if it has no `children`."""

    node: int
    test: str
    is_positive: bool  # some leaf from here votes for the wanted outcome
    children: tuple["Branch", ...] = ()  # where the test holds, and where it fails


def branches(bundle: Bundle, tree: DecisionTreeClassifier, node: int = 0) -> Branch:
    """`tree` from `node` down, as nested branches. Its features must be whole numbers."""
    arrays = tree.tree_
    if arrays.children_left[node] < 0:
        return Branch(node, "", bundle.model.classes_[arrays.value[node].argmax()] == bundle.target)
    sides = (arrays.children_left, arrays.children_right)
    children = tuple(branches(bundle, tree, side[node]) for side in sides)
    test = f"{bundle.features.columns[arrays.feature[node]]} ≤ {int(arrays.threshold[node])}"
    return Branch(node, test, any(child.is_positive for child in children), children)


def tweak(bundle: Bundle, record: Record, epsilon: float, cost: str = "euclidean") -> Result:
    """The result of feature tweaking on `record`."""
    return bundle.explainer.explain(
        record, bundle.target, method="epsilon", cost=cost, epsilon=epsilon
    )


def optimum(bundle: Bundle, record: Record) -> Result:
    """The proven least Euclidean cost."""
    return bundle.explainer.explain(record, bundle.target, cost="l2")


def nearest_points(bundle: Bundle, result: Result, candidates: pd.DataFrame) -> pd.DataFrame:
    """For each row of a `candidate_table`, the point of its box that is nearest the record."""
    names = result.record.index
    rows, trees = candidates[names].to_numpy(np.float32), candidates["tree"].to_numpy()
    nearest = np.empty(rows.shape)
    for at in np.unique(trees):
        tree, is_own = bundle.model.estimators_[at], trees == at
        lows, highs = _boxes(tree)[:, tree.apply(rows[is_own], check_input=False)]
        nearest[is_own] = np.clip(result.record.to_numpy(float), lows, highs)
    return pd.DataFrame(nearest, candidates.index, names)


@cache
def _boxes(tree: DecisionTreeClassifier) -> np.ndarray:
    """The lowest and the highest values that reach each node, of shape (2, nodes, features)."""
    arrays = tree.tree_
    lows = np.full((arrays.node_count, tree.n_features_in_), -np.inf)
    highs = -lows
    for node in np.flatnonzero(arrays.children_left >= 0):  # a parent comes before its children
        left, right = arrays.children_left[node], arrays.children_right[node]
        lows[[left, right]], highs[[left, right]] = lows[node], highs[node]
        feature = arrays.feature[node]
        highs[left, feature] = lows[right, feature] = arrays.threshold[node]
    return np.stack([lows, highs])


def leaf_choices(bundle: Bundle) -> float:
    """The ways to pick one leaf in every tree, as a power of ten."""
    return sum(log10(tree.get_n_leaves()) for tree in bundle.model.estimators_)
