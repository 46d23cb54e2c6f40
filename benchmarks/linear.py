"""Proofs for linear models, beside the plain search: python -m benchmarks.linear DATA"""

import argparse
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_diabetes, load_digits
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import cfx_core as cfx
from benchmarks.printing import print_table
from cfx_core.tabular import Result

TABLES = ["german", "adult", "spambase", "diabetes", "online_shoppers", "digits", "progression"]
SETTINGS: dict[str, dict[str, Any]] = {
    "default": {},
    "l1": {"cost": "l1"},
    "l2": {"cost": "l2"},
    "count": {"cost": "count"},
    "unrounded": {"rules": cfx.Rules(round_values=False)},
    "unrounded-l2": {"rules": cfx.Rules(round_values=False), "cost": "l2"},
    "two-changes": {"rules": cfx.Rules(max_changes=2)},
    "three-answers": {"alternatives": 3},
    "probability": {"min_probability": 0.9},
    "typical": {"rules": cfx.Rules(min_typicality=0.1)},
    "very-typical": {"rules": cfx.Rules(min_typicality=0.5)},
}


def load(name: str, folder: Path) -> tuple[pd.DataFrame, pd.Series, Any]:
    """The features, the outcomes and the wanted one. Two tables come with scikit-learn."""
    if name == "digits":
        return *load_digits(return_X_y=True, as_frame=True), 8
    if name == "progression":
        return *load_diabetes(return_X_y=True, as_frame=True, scaled=False), (90, 100)
    table = pd.read_csv(folder / f"{name}.csv")
    outcomes = table.pop(table.columns[-1])
    return table, outcomes, outcomes.value_counts().idxmin()


def measure(name: str, folder: Path, options: argparse.Namespace) -> list[dict[str, str]]:
    features, outcomes, target = load(name, folder)
    is_range = isinstance(target, tuple)
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    model = make_pipeline(columns, Ridge() if is_range else LogisticRegression(max_iter=1000))
    explainer = cfx.TabularExplainer(model.fit(features, outcomes), features)
    drawn = features.sample(400, random_state=options.seed)
    records = drawn.iloc[explainer.rows_lacking(drawn, target)[: options.records]]

    def ask(**settings: Any) -> tuple[list[Result], list[float]]:
        results, times = [], []
        for at in range(len(records)):
            started = process_time()
            results.append(explainer.explain(records.iloc[[at]], target, **settings))
            times.append(1000 * (process_time() - started))
        return results, times

    rows = []
    for setting in options.settings:
        if is_range and setting == "probability":
            continue
        results, times = ask(**SETTINGS[setting])
        proven = sum(each.status in ("optimal", "impossible") for each in results)
        row = {
            "Table": name,
            "Question": setting,
            "Proven": f"{proven}/{len(results)}",
            "Median ms": f"{np.median(times):.0f}",
            "p95 ms": f"{np.percentile(times, 95):.0f}",
        }
        if options.search:
            searched, times = ask(method="search", **SETTINGS[setting])
            ratios = [
                theirs.tweaks[0].cost / ours.tweaks[0].cost
                for ours, theirs in zip(results, searched, strict=True)
                if ours.tweaks and theirs.tweaks
            ]
            row["Answers: exact, search"] = ", ".join(
                str(sum(bool(each.tweaks) for each in own)) for own in (results, searched)
            )
            row["Search's ms"] = f"{np.median(times):.0f}"
            row["Its cost: least, mean, most"] = ", ".join(
                f"{each(ratios or [np.nan]):.3f}" for each in (np.min, np.mean, np.max)
            )
        rows.append(row)
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--records", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--search", action="store_true", help="also run the plain search")
    arguments = parser.parse_args()
    print_table(
        [row for name in arguments.tables for row in measure(name, arguments.data, arguments)]
    )
