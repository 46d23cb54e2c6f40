"""The largest workload's targets, the R-tree against sorting, and batches."""

import tracemalloc
from argparse import ArgumentParser
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import cfx_core as cfx
from benchmarks.printing import milliseconds, print_table, timed
from benchmarks.table_workloads import Workload, load_workload
from cfx_core.tabular.methods.epsilon import method as tweaking
from cfx_core.tabular.methods.epsilon.survey import all_candidates
from cfx_core.tabular.training.examples import warm_up

UNROUNDED = cfx.Rules(round_values=False)


def set_up(work: Workload) -> cfx.TabularExplainer:
    seconds, explainer = timed(cfx.TabularExplainer, work.model, work.features)
    tracemalloc.start()
    cfx.TabularExplainer(work.model, work.features)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print_table([{"E: set-up ms": milliseconds(seconds), "Peak MB": round(peak / 1e6)}])
    return explainer


def exact_search(explainer: cfx.TabularExplainer, queries: list[pd.Series]) -> None:
    rows = []
    for cost in ("effort", "l1"):
        settings = {"cost": cost, "rules": UNROUNDED}
        seconds, results = zip(
            *(timed(explainer.explain, q, **settings) for q in queries), strict=True
        )
        excess = [
            result.tweaks[0].cost
            / explainer.explain(query, **settings, time_limit=60).tweaks[0].cost
            - 1
            for query, result in zip(queries, results, strict=True)
            if result.status != "optimal"
        ]
        rows.append(
            {
                "E: cost": cost,
                "Median ms": milliseconds(np.median(seconds)),
                "Slowest ms": milliseconds(max(seconds)),
                "Proven": f"{len(queries) - len(excess)}/{len(queries)}",
                "Most above a 60 s search": f"{max(excess, default=0):.1%}",
            }
        )
    print_table(rows)


def epsilon(work: Workload, explainer: cfx.TabularExplainer, queries: list[pd.Series]) -> None:
    """Against one `predict` of all candidates. Making them is not charged to that side."""
    settings = {"method": "epsilon", "cost": "l1", "epsilon": 0.01, "rules": UNROUNDED}
    early, full = [], []

    for query in queries:
        seconds, result = timed(explainer.explain, query, **settings)
        found = all_candidates(explainer, query, result.question)
        early.append(seconds)
        full.append(timed(work.model.predict, found.rows(np.arange(len(found.paths))))[0])
    ours, batched = np.median(early), np.median(full)
    row = {
        "E: epsilon, median ms": milliseconds(ours),
        "One batched predict, ms": milliseconds(batched),
    }
    print_table([row | {"Times faster": f"{batched / ours:.1f}"}])


def leaf_index() -> None:
    """On synthetic tables, whose width and size can be chosen."""
    rows, random = [], np.random.default_rng(0)
    for width, length in [
        (2, 300),
        (2, 3000),
        (4, 3000),
        (8, 800),
        (8, 3000),
        (8, 15000),
        (16, 3000),
    ]:
        features = pd.DataFrame(random.normal(size=(length, width)))
        signal = features.sum(axis=1) / width**0.5 + features[0] * features[1]
        model = RandomForestClassifier(random_state=0)
        model.fit(features, signal + random.normal(size=length) > 0)
        explainer = cfx.TabularExplainer(model, features)
        row = {
            "Columns": width,
            "Splits": f"{sum(tree.get_n_leaves() - 1 for tree in model.estimators_):,}",
        }
        for name, indexed in (("Sorting", False), ("R-tree", True)):
            with patch.object(tweaking, "index_pays", return_value=indexed):
                seconds = [
                    timed(explainer.explain, query, True, method="epsilon", cost="euclidean")[0]
                    for _, query in features[~model.predict(features)].head(21).iterrows()
                ]
            row[f"{name}, median ms"] = milliseconds(np.median(seconds[1:]))
        rows.append(row | {"R-tree, first call ms": milliseconds(seconds[0])})
    print_table(rows)


def batches(folder: Path) -> None:
    """The quickest of three runs, in milliseconds for each row."""
    rows = []
    for name, count in (("adult", 2000), ("german", 1000), ("spambase", 600)):
        table = cfx.read_table(folder / f"{name}.csv")
        explainer = cfx.train(table, table.columns[-1], suggest=False).explainer
        records, target = table.sample(count, random_state=0), explainer.classes[1]
        row = {"Batch": f"{count:,} rows of {name}"}
        for label, jobs in (("One core", 1), ("All cores", -1)):
            runs = [
                timed(cfx.explain_batch, explainer, records, target, n_jobs=jobs) for _ in range(3)
            ]
            row[label] = f"{1000 * min(seconds for seconds, _ in runs) / count:.2f}"
        rows.append(row)
    print_table(rows)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the public tables are")
    parser.add_argument("--queries", type=int, default=40)
    parser.add_argument("--only", choices=["largest", "index", "batches"])
    options = parser.parse_args()
    warm_up()
    if options.only in (None, "largest"):
        work = load_workload("E", options.folder)
        explainer = set_up(work)
        queries = [query for _, query in work.queries.head(options.queries).iterrows()]
        exact_search(explainer, queries)
        epsilon(work, explainer, queries[:20])
    if options.only in (None, "index"):
        leaf_index()
    if options.only in (None, "batches"):
        batches(options.folder)


if __name__ == "__main__":
    main()
