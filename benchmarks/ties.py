"""Proofs where columns are tied: python -m benchmarks.ties DATA"""

import sys
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

import cfx_core as cfx
from benchmarks.printing import print_table

QUERIES = 30
KINDS = ("forest", "gbdt", "logistic")


def houses() -> pd.DataFrame:
    """Synthetic: an area that is the sum of three floors, and two years in order."""
    random = np.random.default_rng(0)
    floors = random.integers([400, 0, 0], [2000, 1200, 900], (2000, 3))
    table = pd.DataFrame(floors, columns=["ground", "upper", "cellar"])
    table = table.assign(area=floors.sum(axis=1), built=random.integers(1900, 2010, 2000))
    table["renovated"] = np.minimum(table.built + random.integers(0, 60, 2000), 2020)
    worth = table.area + 12 * table.built + 6 * table.renovated + random.normal(0, 300, 2000)
    return table.assign(dear=worth > worth.median())


def measure(name: str, table: pd.DataFrame, target: object, kind: str, **ties) -> dict[str, str]:
    bundle = cfx.train(table, table.columns[-1], kind)
    explainer = cfx.TabularExplainer(
        bundle.model, bundle.features, cfx.Schema(derived=ties["derived"])
    )
    rules, seconds, statuses = cfx.Rules(at_most=ties.get("at_most", ())), [], []
    for at in explainer.rows_lacking(table.head(300), target)[:QUERIES]:
        started = process_time()
        statuses.append(explainer.explain(table.iloc[at], target, rules=rules).status)
        seconds.append(process_time() - started)
    return {
        "Model, table": f"{kind}, {name}",
        "Proven": f"{statuses.count('optimal')}/{len(statuses)}",
        "Median ms": f"{1000 * np.median(seconds):.0f}",
        "Slowest ms": f"{1000 * max(seconds):.0f}",
    }


if __name__ == "__main__":
    german = pd.read_csv(Path(sys.argv[1]) / "german.csv")
    german.insert(0, "monthly", (german.credit_amount / german.duration_months).round(2))
    ratio = {"derived": {"monthly": "round(credit_amount / duration_months, 2)"}}
    total = {"derived": {"area": "ground + upper + cellar"}, "at_most": [("built", "renovated")]}
    rows = [measure("german with a ratio", german, "good", kind, **ratio) for kind in KINDS]
    rows += [measure("synthetic houses", houses(), True, kind, **total) for kind in KINDS]
    print_table(rows)
