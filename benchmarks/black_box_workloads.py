"""The black-box workloads: three models on each of four public tables, in their own units."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

# table -> the wanted outcome
TABLES = {"german": "good", "spambase": 0, "diabetes": 0, "adult": ">50K"}
MODELS = {
    "network": lambda: MLPClassifier((64, 32), alpha=0.01, max_iter=60, random_state=0),
    "SVM": lambda: CalibratedClassifierCV(SVC(), cv=3, ensemble=False),
    "forest": lambda: RandomForestClassifier(100, max_depth=8, random_state=0),
}
_MOST_ROWS = 5000


@dataclass
class Workload:
    model: Pipeline
    features: pd.DataFrame
    outcomes: pd.Series  # 1 is wanted
    queries: pd.DataFrame  # the held-out rows that are predicted 0


def load_workload(table_name: str, model_name: str, folder: Path) -> Workload:
    table = pd.read_csv(folder / f"{table_name}.csv", nrows=_MOST_ROWS)
    is_wanted = (table.iloc[:, -1] == TABLES[table_name]).astype(int)
    seen, held_out, outcomes, _ = train_test_split(
        table.iloc[:, :-1], is_wanted, test_size=0.2, random_state=0
    )
    columns = StandardScaler()
    if text := list(seen.select_dtypes(exclude="number")):
        switches = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        columns = make_column_transformer((switches, text), remainder=columns)
        is_known = [held_out[name].isin(seen[name]) for name in text]
        held_out = held_out[pd.concat(is_known, axis=1).all(axis=1)]
    model = make_pipeline(columns, MODELS[model_name]()).fit(seen, outcomes)
    return Workload(model, seen, outcomes, held_out[model.predict(held_out) == 0])
