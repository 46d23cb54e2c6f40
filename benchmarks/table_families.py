"""Times `explain()` on every model family, and on categories, many classes, ranges and rules."""

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import ensemble, tree
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_diabetes, load_digits
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

import cfx_core as cfx
from benchmarks.printing import milliseconds, print_table
from cfx_core.tabular import examples

FAMILIES = {
    "decision tree": lambda: tree.DecisionTreeClassifier(random_state=0),
    "random forest": lambda: ensemble.RandomForestClassifier(random_state=0),
    "extra trees": lambda: ensemble.ExtraTreesClassifier(random_state=0),
    "gradient boosting": lambda: ensemble.GradientBoostingClassifier(random_state=0),
    "histogram boosting": lambda: ensemble.HistGradientBoostingClassifier(random_state=0),
    "AdaBoost": lambda: ensemble.AdaBoostClassifier(random_state=0),
    "XGBoost": lambda: XGBClassifier(n_jobs=1, enable_categorical=True),
    "LightGBM": lambda: LGBMClassifier(n_jobs=1, verbose=-1),
}
TAKE_CATEGORIES = ("histogram boosting", "XGBoost", "LightGBM")
GERMAN_RULES = cfx.Rules(
    locked=["personal_status_sex", "foreign_worker", "dependents", "credit_history"],
    increase_only=["age"],
    ranges={"duration_months": (6, 48)},
    steps={"credit_amount": 100},
    difficulty={"checking_account": 3, "age": 4},
    max_changes=3,
)


def fitted(model, features, outcomes, encode=False):
    """(The model, its training frame, the held-out rows)"""
    seen, tested, outcomes, _ = train_test_split(features, outcomes, test_size=0.2, random_state=0)
    if encode:
        text = make_column_selector(dtype_include="category")
        switches = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        columns = make_column_transformer((switches, text), remainder=StandardScaler())
        model = make_pipeline(columns, model)
    return model.fit(seen, outcomes), seen, tested


def public(folder: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(folder / f"{name}.csv")
    table = table.astype(dict.fromkeys(table.select_dtypes("str"), "category"))
    return table.iloc[:, :-1], table.iloc[:, -1].astype("category").cat.codes


def cases(folder: Path) -> Iterator[tuple[str, tuple, cfx.Schema | None, dict]]:
    for table in ("adult", "spambase"):
        for name, make in FAMILIES.items():
            encode = table == "adult" and name not in TAKE_CATEGORIES
            yield f"{table}, {name}", fitted(make(), *public(folder, table), encode), None, {}
    forest = FAMILIES["random forest"]
    shoppers = fitted(forest(), *public(folder, "online_shoppers"), encode=True)
    yield "online_shoppers, random forest", shoppers, None, {}
    german = fitted(forest(), *public(folder, "german"), encode=True)
    for name, settings in {
        "no rules": {},
        "six kinds of rule": {"rules": GERMAN_RULES},
        "probability 0.8": {"min_probability": 0.8},
        "typicality 0.25": {"rules": cfx.Rules(min_typicality=0.25)},
        "five alternatives": {"alternatives": 5},
    }.items():
        yield f"german, random forest, {name}", german, None, settings
    features, outcomes = public(folder, "german")
    features["monthly"] = features["credit_amount"] / features["duration_months"]
    schema = cfx.Schema(derived={"monthly": "credit_amount / duration_months"})
    derived = fitted(forest(), features, outcomes, encode=True)
    yield "german, random forest, a derived ratio", derived, schema, {}
    digits = load_digits(return_X_y=True, as_frame=True)
    for name in ("random forest", "XGBoost"):
        yield f"digits (10 classes), {name}", fitted(FAMILIES[name](), *digits), None, {}
    amounts = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    regressor = fitted(ensemble.RandomForestRegressor(random_state=0), *amounts)
    yield "diabetes progression, random forest, 100 to 110", regressor, None, {"target": (100, 110)}


def measure(model, seen, tested, schema, settings, count: int) -> dict[str, object]:
    started = perf_counter()
    explainer = cfx.TabularExplainer(model, seen, schema)
    set_up = perf_counter() - started
    seconds, statuses = [], Counter()
    for at in range(len(tested)):
        started = perf_counter()
        status = explainer.explain(tested.iloc[[at]], **{"target": 1} | settings).status
        if status != "already_met":
            seconds.append(perf_counter() - started)
            statuses[status] += 1
        if len(seconds) == count:
            break
    return {
        "Set-up ms": milliseconds(set_up),
        "Median ms": milliseconds(np.median(seconds)),
        "Slowest ms": milliseconds(max(seconds)),
        "Proven": statuses["optimal"] + statuses["impossible"],
        "Unproven": statuses["best_found"],
        "Not found": statuses["not_found"],
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the public tables are")
    parser.add_argument("--queries", type=int, default=20)
    options = parser.parse_args()
    examples.warm_up()
    with threadpool_limits(1):
        print_table(
            [
                {"Case": name} | measure(*parts, schema, settings, options.queries)
                for name, parts, schema, settings in cases(options.folder)
            ]
        )


if __name__ == "__main__":
    main()
