"""Feature tweaking on the loan forests: their trees, the method's answer and the optimum."""

from dataclasses import dataclass
from math import log10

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


def leaf_choices(bundle: Bundle) -> float:
    """The ways to pick one leaf in every tree, as a power of ten."""
    return sum(log10(tree.get_n_leaves()) for tree in bundle.model.estimators_)
