"""Made-up lenders that look at two features, so that everything about them can be drawn."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier

from cfx_core.tabular import Bundle

FEATURES = ["income", "savings"]
MOST = 100  # of either, in thousands
REFUSED, APPROVED = "no loan", "a loan"
# For each tree, the (income, savings) above both of which it approves. They are placed so that
# the talk's method can find the optimum, miss it, or find nothing.
_CORNERS = [[(-1, 80), (50, 40)], [(80, -1), (30, 50)], [(65, 20)]]


def everyone() -> pd.DataFrame:
    """Every whole-number pair of income and savings."""
    return pd.DataFrame(product(range(MOST + 1), repeat=2), columns=FEATURES)


@cache
def three_trees() -> Bundle:
    """Every leaf is pure, so the forest's mean probability is the talk's majority vote."""
    table = everyone()
    rows = table.to_numpy()
    votes = [(rows[:, None] > corners).all(axis=2).any(axis=1) for corners in _CORNERS]
    forest = RandomForestClassifier(len(votes), max_features=None, random_state=0)
    forest.fit(table, np.where(np.sum(votes, axis=0) >= 2, APPROVED, REFUSED))
    for tree, approves in zip(forest.estimators_, votes, strict=True):
        tree.fit(rows, np.searchsorted(forest.classes_, np.where(approves, APPROVED, REFUSED)))
    return Bundle(forest, table, None, "Three trees", target=APPROVED, is_synthetic=True)


@cache
def grown_forest(trees: int) -> Bundle:
    """A forest trained on noisy decisions, in which income and savings make up for each other."""
    random = np.random.default_rng(0)
    table = everyone().sample(400, random_state=0)
    approves = random.random(len(table)) < expit((np.sqrt(table.prod(axis=1)) - 50) / 7)
    forest = RandomForestClassifier(trees, max_depth=6, random_state=0)
    forest.fit(table, np.where(approves, APPROVED, REFUSED))
    return Bundle(forest, table, None, f"{trees} trees", target=APPROVED, is_synthetic=True)
