"""How often advice survives retraining: python -m benchmarks.sturdy DATA [TABLE ...]"""

import sys
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from sklearn.base import clone

import cfx_core as cfx
from benchmarks.printing import print_table
from cfx_core.tabular import Bundle, examples

# table -> (outcome, wanted). The margin's rule was chosen on the first five alone.
TABLES = {
    "german": ("credit_risk", "good"),
    "diabetes": ("diabetes", 0),
    "online_shoppers": ("purchase", 1),
    "adult": ("income", ">50K"),
    "spambase": ("spam", 0),
    "news": ("popular", 1),
    "cancer": ("diagnosis", "benign"),
}
MOST_ROWS, QUERIES, JUDGES = 4000, 25, 8


def judges(bundle: Bundle) -> list:
    """The same model on other four fifths of the rows, made apart from CFX's own refits."""
    models = []
    for seed in range(1000, 1000 + JUDGES):
        rows = bundle.table.sample(frac=0.8, random_state=seed)
        model = clone(bundle.model).set_params(model__random_state=seed)
        models.append(model.fit(rows[list(bundle.features)], rows[bundle.outcome]))
    return models


def nearest_real_effort(explainer, record: pd.Series, confident: pd.DataFrame) -> float:
    efforts = np.zeros(len(confident))
    for feature in explainer.features:
        differs = (confident[list(feature.columns)] != record[list(feature.columns)]).any(axis=1)
        size = (
            1
            if feature.is_category
            else abs(confident[feature.name] - record[feature.name]) / feature.spread
        )
        efforts += np.where(differs, size + 0.5, 0)
    return efforts.min()


def measure(folder: Path, name: str, kind: str) -> dict[str, str]:
    outcome, wanted = TABLES[name]
    path = folder / f"{name}.csv"
    table = examples.breast_cancer().table if name == "cancer" else pd.read_csv(path)
    table = table.sample(min(len(table), MOST_ROWS), random_state=0)
    bundle = cfx.train(table, outcome, kind, suggest=False)
    features, others = bundle.features, judges(bundle)
    explainer = cfx.TabularExplainer(bundle.model, features, outcomes=bundle.table[outcome])
    started = process_time()
    explainer.refit()
    row = {"Model, table": f"{kind}, {name}", "Refits, s": f"{process_time() - started:.1f}"}
    chances = bundle.model.predict_proba(features)[:, explainer.classes.index(wanted)]
    confident = features[chances >= np.median(chances[chances > 0.5])]
    records = [record for _, record in features[chances < 0.5].head(QUERIES).iterrows()]
    for title, sturdy in (("Smallest", False), ("Sturdy", True)):
        results, seconds = [], []
        for record in records:
            started = process_time()
            results.append(explainer.explain(record, wanted, sturdy=sturdy))
            seconds.append(process_time() - started)
        answers = pd.DataFrame([each.tweaks[0].record for each in results]).astype(features.dtypes)
        survival = np.mean([model.predict(answers) == wanted for model in others])
        row[title] = f"{survival:.0%} · {np.mean([each.tweaks[0].cost for each in results]):.2f}"
    nearest = np.mean([nearest_real_effort(explainer, record, confident) for record in records])
    proven = sum(each.status == "optimal" for each in results)
    return row | {
        "Nearest real row": f"{nearest:.1f}",
        "Proven": f"{proven}/{len(results)}",
        "Median ms": f"{1000 * np.median(seconds):.0f}",
    }


if __name__ == "__main__":
    names = sys.argv[2:] or TABLES
    print_table(
        [measure(Path(sys.argv[1]), name, kind) for name in names for kind in ("forest", "gbdt")]
    )
