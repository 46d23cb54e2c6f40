"""The five table workloads: random forests on standardised public tables."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

# name -> (table, its first rows, trees, depth)
WORKLOADS = {
    "A": ("diabetes.csv", None, 100, 5),
    "B": ("diabetes.csv", None, 100, None),
    "C": ("spambase.csv", None, 100, 5),
    "D": ("spambase.csv", None, 100, 8),
    "E": ("news.csv", 1500, 1000, 16),
}


@dataclass
class Workload:
    model: RandomForestClassifier
    features: pd.DataFrame
    outcomes: pd.Series
    queries: pd.DataFrame  # the test rows that are predicted 0


def load_workload(name: str, folder: Path) -> Workload:
    file, rows, trees, depth = WORKLOADS[name]
    table = pd.read_csv(folder / file, nrows=rows)
    seen, tested, outcomes, _ = train_test_split(
        table.iloc[:, :-1], table.iloc[:, -1], test_size=0.2, random_state=0
    )
    mean, spread = seen.mean(), seen.std(ddof=0).replace(0, 1)
    seen, tested = (seen - mean) / spread, (tested - mean) / spread
    model = RandomForestClassifier(trees, max_depth=depth, random_state=0)
    model.fit(seen.to_numpy(), outcomes)
    return Workload(model, seen, outcomes, tested[model.predict(tested.to_numpy()) == 0])
