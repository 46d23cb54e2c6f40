"""The plain search on synthetic tables of ever more columns: CPU time, memory and effort.

    python -m benchmarks.wide [--columns 500 5000]

Memory is the peak of Python's allocations during the first question, which also fits the search's
linear guess. The other questions are timed without tracing.
"""

import tracemalloc
from argparse import ArgumentParser
from time import process_time

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import cfx_core as cfx
from benchmarks.printing import print_table

_ROWS, _QUESTIONS, _DECIDING_COLUMNS = 1000, 6, 10
MODELS = {
    "Logistic": LogisticRegression(),
    "Neural network": MLPClassifier(32, max_iter=60, tol=0.01, random_state=0),
    "Forest": RandomForestClassifier(50, max_depth=6, random_state=0),
}


def measure(name: str, columns: int) -> dict[str, object]:
    random = np.random.default_rng(0)
    features = pd.DataFrame(random.normal(size=(_ROWS, columns)).round(2)).add_prefix("x")
    is_good = features.sample(_DECIDING_COLUMNS, axis=1, random_state=0).sum(axis=1) > 0
    explainer = cfx.TabularExplainer(MODELS[name].fit(features, is_good), features)
    first, *others = (row for _, row in features[~is_good].head(1 + _QUESTIONS).iterrows())
    tracemalloc.start()
    explainer.explain(first, True, method="search")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    seconds, efforts = [], []
    for record in others:
        started, result = process_time(), explainer.explain(record, True, method="search")
        seconds.append(process_time() - started)
        efforts += [tweak.cost for tweak in result.tweaks]
    return {
        "Model": name,
        "Columns": f"{columns:,}",
        "Answered": f"{len(efforts)} of {len(others)}",
        "Mean effort": f"{np.mean(efforts):.1f}",
        "Slowest, s": f"{max(seconds):.2f}",
        "Peak MB": round(peak / 1e6),
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--columns", type=int, nargs="+", default=[500, 5000, 10_000])
    widths = parser.parse_args().columns
    with threadpool_limits(1):
        print_table([measure(name, columns) for name in MODELS for columns in widths])


if __name__ == "__main__":
    main()
