"""Times `explain()` on every model family and wrapper, and on many classes, ranges and rules."""

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn import ensemble, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_diabetes, load_digits
from sklearn.model_selection import (
    FixedThresholdClassifier,
    TunedThresholdClassifierCV,
    train_test_split,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    PowerTransformer,
    QuantileTransformer,
    StandardScaler,
)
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
WRAPPER_TABLES = ("diabetes", "german", "online_shoppers")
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


def wrapped_trees() -> dict[str, Any]:
    forest, boosted = FAMILIES["random forest"], FAMILIES["XGBoost"]
    calibrated = partial(CalibratedClassifierCV, ensemble=False, cv=3)
    members = [("forest", forest()), ("extra", FAMILIES["extra trees"]())]
    return {
        "bare forest": forest(),
        "forest, threshold 0.3": FixedThresholdClassifier(forest(), threshold=0.3),
        "XGBoost, tuned threshold": TunedThresholdClassifierCV(boosted(), cv=3),
        "forest, sigmoid": calibrated(forest()),
        "forest, isotonic": calibrated(forest(), method="isotonic"),
        "XGBoost, isotonic": calibrated(boosted(), method="isotonic"),
        "LightGBM, temperature": calibrated(FAMILIES["LightGBM"](), method="temperature"),
        "log1p, forest": make_pipeline(FunctionTransformer(np.log1p), forest()),
        "Yeo-Johnson, forest": make_pipeline(PowerTransformer(), forest()),
        "quantiles, XGBoost": make_pipeline(QuantileTransformer(n_quantiles=500), boosted()),
        "50 bagged trees": ensemble.BaggingClassifier(
            n_estimators=50, max_features=0.8, random_state=0
        ),
        "vote of two forests": ensemble.VotingClassifier(members, voting="soft"),
        "vote of two forests, 2 to 1": ensemble.VotingClassifier(
            members, voting="soft", weights=[2, 1]
        ),
    }


def wrapper_cases(folder: Path) -> Iterator[tuple[str, tuple, cfx.Schema | None, dict]]:
    for table in WRAPPER_TABLES:
        features, outcomes = public(folder, table)
        for name, model in wrapped_trees().items():
            yield (
                f"{table}, {name}",
                fitted(model, pd.get_dummies(features, dtype=int), outcomes),
                None,
                {},
            )


def catboost_cases(folder: Path) -> Iterator[tuple[str, tuple, cfx.Schema | None, dict]]:
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    for table in WRAPPER_TABLES:
        features, outcomes = public(folder, table)
        categories = list(features.select_dtypes("category"))
        for trees in (200, 1000):
            model = CatBoostClassifier(trees, cat_features=categories, one_hot_max_size=64, **quiet)
            yield f"{table}, CatBoost, {trees} trees", fitted(model, features, outcomes), None, {}


PARTS = {"families": cases, "wrappers": wrapper_cases, "catboost": catboost_cases}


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
    parser.add_argument("--part", choices=PARTS, default="families")
    options = parser.parse_args()
    examples.warm_up()
    with threadpool_limits(1):
        print_table(
            [
                {"Case": name} | measure(*parts, schema, settings, options.queries)
                for name, parts, schema, settings in PARTS[options.part](options.folder)
            ]
        )


if __name__ == "__main__":
    main()
