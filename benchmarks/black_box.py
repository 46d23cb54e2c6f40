"""CFX's methods for any model beside DiCE and NICE, in one process, on held-out rows.

Times are CPU time on one thread. docs/benchmarks.md says how to install the peers.
"""

import warnings
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from sklearn.neighbors import LocalOutlierFactor
from threadpoolctl import threadpool_limits

import cfx_core as cfx
from benchmarks.black_box_workloads import MODELS, TABLES, Workload, load_workload
from benchmarks.printing import milliseconds, print_table
from benchmarks.table_peers import capped

Method = Callable[[pd.DataFrame], pd.DataFrame | None]  # one row -> its answer
OURS, PEERS = ["search", "rl", "generative"], ["DiCE", "NICE, sparsity", "NICE, proximity"]
DICE_CAP_SECONDS = 5
TIME_LIMIT = 120  # so that a busy machine cuts no answer short


class Counted:
    """All that any method sees of the model. It counts the calls and their rows."""

    def __init__(self, model: object) -> None:
        self._model, self.classes_, self.calls, self.rows = model, model.classes_, 0, 0

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return self._call(self._model.predict, rows)

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        return self._call(self._model.predict_proba, rows)

    def _call(self, method: Callable, rows: pd.DataFrame) -> np.ndarray:
        self.calls, self.rows = self.calls + 1, self.rows + len(rows)
        return method(rows)


def set_up_cfx(work: Workload, model: object, method: str) -> Method:
    explainer = cfx.TabularExplainer(model, work.features)
    explainer.prepare(method, 1)

    def explain(query):
        result = explainer.explain(query, 1, method=method, time_limit=TIME_LIMIT)
        if method == "exact" and result.status != "optimal":
            return None
        return result.tweaks[0].record if result.tweaks and not result.fell_back else None

    return explain


def set_up_dice(work: Workload, model: Counted) -> Method:
    import dice_ml
    from raiutils.exceptions import UserConfigValidationException

    text = list(work.features.select_dtypes(exclude="number"))
    as_objects = dict.fromkeys(text, object)
    data = dice_ml.Data(
        dataframe=work.features.astype(as_objects).assign(outcome=work.outcomes),
        continuous_features=list(work.features.columns.drop(text)),
        outcome_name="outcome",
    )
    explainer = dice_ml.Dice(data, dice_ml.Model(model, backend="sklearn"), method="random")

    def explain(query):
        try:
            found = explainer.generate_counterfactuals(query, 1, desired_class=1, random_seed=0)
        except UserConfigValidationException:
            return None, False
        (examples,) = found.cf_examples_list
        sparse = examples.final_cfs_df_sparse
        return (examples.final_cfs_df if sparse is None else sparse).iloc[0], False

    return lambda query: capped(explain, query.astype(as_objects), DICE_CAP_SECONDS)[0]


def set_up_nice(work: Workload, model: Counted, aim: str) -> Method:
    from nice import NICE

    features = work.features
    text = [at for at, name in enumerate(features) if features[name].dtype == "str"]
    kind = object if text else float
    explainer = NICE(
        lambda rows: model.predict_proba(pd.DataFrame(rows, columns=features.columns)),
        features.to_numpy(kind, copy=True),
        cat_feat=text,
        y_train=work.outcomes.to_numpy(),
        optimization=aim,
        num_normalization="std",
    )
    return lambda query: pd.Series(
        explainer.explain(query.to_numpy(kind, copy=True))[0], features.columns
    )


class Judge:
    """Checks and prices every method's answers alike, with none of CFX's code but typicality."""

    def __init__(self, work: Workload) -> None:
        self._work, self._numbers = work, list(work.features.select_dtypes("number"))
        self._explainer = cfx.TabularExplainer(work.model, work.features)
        real = work.features[work.model.predict(work.features) == 1]
        self._neighbours = LocalOutlierFactor(novelty=True).fit(work.model[:-1].transform(real))

    def __call__(self, query: pd.DataFrame, answer: pd.Series | None) -> dict[str, float]:
        work, numbers = self._work, self._numbers
        if answer is None:
            return {}
        row = answer[list(query)].to_frame().T.astype(dict.fromkeys(numbers, float))
        if work.model.predict(row)[0] != 1:
            return {}
        before, after = query.iloc[0], row.iloc[0]
        sizes = (before != after).astype(float)
        moved = (after[numbers] - before[numbers]).abs().astype(float)
        sizes[numbers] = moved / work.features[numbers].std(ddof=0)
        density = self._neighbours.score_samples(work.model[:-1].transform(row))[0]
        return {
            "effort": sizes.sum() + 0.5 * (sizes > 1e-9).sum(),
            "changes": (sizes > 1e-9).sum(),
            "isolation": self._explainer.typicality(after, 1),
            "neighbours": np.mean(self._neighbours.negative_outlier_factor_ <= density),
        }


def measure(work: Workload, queries: int, has_trees: bool) -> pd.DataFrame:
    """A row for each method and query. An answer that is not valid has no effort."""
    model, judge = Counted(work.model), Judge(work)
    set_ups = {name: partial(set_up_cfx, work, model, name) for name in OURS}
    set_ups["DiCE"] = partial(set_up_dice, work, model)
    for aim in ("sparsity", "proximity"):
        set_ups[f"NICE, {aim}"] = partial(set_up_nice, work, model, aim)
    if has_trees:
        set_ups["exact"] = partial(set_up_cfx, work, work.model, "exact")
    methods, set_up_seconds, runs = {}, {}, []
    for name, set_up in set_ups.items():
        started = process_time()
        methods[name] = set_up()
        set_up_seconds[name] = process_time() - started
        methods[name](work.queries.tail(1))  # whatever a first call loads is not timed
    # Query by query, so that a slow spell of the machine falls on every method alike.
    for at in range(min(queries, len(work.queries))):
        query = work.queries.iloc[[at]]
        for name, method in methods.items():
            model.calls, model.rows, started = 0, 0, process_time()
            answer = method(query.copy())
            run = {"seconds": process_time() - started, "calls": model.calls, "rows": model.rows}
            run |= {"method": name, "query": at, "set-up": set_up_seconds[name]}
            runs.append(run | judge(query, answer))
    return pd.DataFrame(runs)


def by_method(runs: pd.DataFrame) -> list[dict[str, object]]:
    return [
        {
            "Method": name,
            "Valid": f"{own.effort.count()}/{len(own)}",
            "Effort": f"{own.effort.mean():.2f}",
            "Changes": f"{own.changes.mean():.1f}",
            "Typical: isolation": f"{own.isolation.mean():.0%}",
            "Typical: neighbours": f"{own.neighbours.mean():.0%}",
            "Median ms": milliseconds(own.seconds.median()),
            "Mean ms": milliseconds(own.seconds.mean()),
            "Calls": f"{own.calls.mean():.1f}",
            "Rows": f"{own.rows.mean():,.0f}",
            "Longest set-up, s": f"{own['set-up'].max():.1f}",
        }
        for name, own in runs[runs.method != "exact"].groupby("method", sort=False)
    ]


def targets(workload: str, runs: pd.DataFrame) -> tuple[dict[str, object], dict[str, object]]:
    """For "search", and for the learnt methods. Two methods are compared where both are valid."""
    wide = runs.pivot(index="query", columns="method")
    effort, seconds, is_valid = wide["effort"], wide["seconds"], wide["effort"].notna()

    def means(measure: str, *methods: str) -> pd.Series:
        return wide[measure][list(methods)].dropna().mean()

    def against(*peers: str) -> str:
        return f"{max(np.divide(*means('effort', 'search', peer)) for peer in peers):.2f}"

    def typical(measure: str) -> str:
        return "{:.0%} / {:.0%}".format(*means(measure, "generative", "search"))

    over = (effort["search"] / effort["exact"]).dropna() - 1 if "exact" in effort else []
    search = {
        "Workload": workload,
        "Valid": f"{is_valid['search'].sum()}/{len(wide)}",
        "Valid only for a peer": (is_valid[PEERS].any(axis=1) & ~is_valid["search"]).sum(),
        "Effort ÷ DiCE's": against("DiCE"),
        "Effort ÷ NICE's": against(*PEERS[1:]),
        "Median ms": milliseconds(seconds["search"].median()),
        "DiCE's time ÷ its": f"{seconds['DiCE'].median() / seconds['search'].median():.1f}",
        "Over the optimum": f"{np.mean(over):.1%} ({len(over)} proven)" if len(over) else "",
    }
    training = wide["set-up"].max()
    learnt = {
        "Workload": workload,
        "rl: valid": f"{is_valid['rl'].sum()}/{len(wide)}",
        "Rows ÷ search's": f"{np.divide(*means('rows', 'rl', 'search')):.2f}",
        "generative: valid": f"{is_valid['generative'].sum()}/{len(wide)}",
        "Typical, its / search's: isolation": typical("isolation"),
        "The same: neighbours": typical("neighbours"),
        "Training s: rl / generative": f"{training['rl']:.1f} / {training['generative']:.1f}",
    }
    return search, learnt


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the public tables are")
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=TABLES)
    parser.add_argument("--models", nargs="+", default=list(MODELS), choices=MODELS)
    parser.add_argument("--queries", type=int, default=20)
    parser.add_argument("--save", type=Path, help="a CSV file for every query's figures")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    runs = {}
    for table in options.tables:
        for model in options.models:
            with threadpool_limits(1), redirect_stdout(StringIO()), redirect_stderr(StringIO()):
                work = load_workload(table, model, options.folder)
                runs[f"{table}, {model}"] = measure(work, options.queries, model == "forest")
    every = pd.concat(runs, names=["workload", None])
    if options.save:
        every.to_csv(options.save)
    print_table(by_method(every))
    for rows in zip(*(targets(*each) for each in runs.items()), strict=True):
        print_table(list(rows))


if __name__ == "__main__":
    main()
