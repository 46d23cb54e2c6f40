"""The figures in Silvestri's talk, as its slides give them. None of them is computed by CFX."""

import numpy as np
import pandas as pd

# Tolomei, Silvestri, Haines and Lalmas (KDD 2017), on 1,500 private ads from Yahoo Gemini.
COVERAGE = {0.01: 0.585, 0.05: 0.642, 0.1: 0.723, 0.5: 0.774, 1.0: 0.632}
BEST_MODEL = "a random forest of 1,000 trees and depth 16"

GRAPHS = {"tree-cycles": "Tree-Cycles", "tree-grid": "Tree-Grid", "ba-shapes": "BA-Shapes"}
METRICS = ["fidelity", "size", "sparsity", "accuracy"]

# Lucic, ter Hoeve, Tolomei, de Rijke and Silvestri (2021): for each graph, the four metrics.
_GRAPH_ROWS = {
    "random": [(0.00, 4.70, 0.79, 0.63), (0.00, 9.06, 0.75, 0.77), (0.00, 503.31, 0.58, 0.17)],
    "keep-1hop": [(0.32, 15.64, 0.13, 0.45), (0.32, 29.30, 0.09, 0.72), (0.60, 504.18, 0.05, 0.18)],
    "remove-1hop": [
        (0.46, 2.11, 0.89, np.nan),
        (0.61, 2.27, 0.92, np.nan),
        (0.21, 10.56, 0.97, 0.99),
    ],
    "gnnexplainer": [(0.55, 6.00, 0.57, 0.46), (0.34, 8.00, 0.68, 0.74), (0.81, 6.00, 0.81, 0.27)],
    "cf-gnn": [(0.21, 2.09, 0.90, 0.94), (0.07, 1.47, 0.94, 0.96), (0.39, 2.39, 0.99, 0.96)],
}


def coverage_table() -> pd.DataFrame:
    """A row for each ε, with the share of ads that feature tweaking could flip."""
    return pd.DataFrame(COVERAGE.items(), columns=["epsilon", "coverage"])


def graph_table() -> pd.DataFrame:
    """A row for each of `GRAPHS` and each method, with the `METRICS`."""
    rows = [
        (graph, method, *figures[at])
        for at, graph in enumerate(GRAPHS)
        for method, figures in _GRAPH_ROWS.items()
    ]
    return pd.DataFrame(rows, columns=["graph", "method", *METRICS])
