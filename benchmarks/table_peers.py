"""CFX beside OCEAN, NICE, DiCE and pacex, in one process, on the same models and queries.

docs/benchmarks.md says how to install the peers, which are no dependencies of CFX.
"""

import signal
import warnings
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from time import process_time

import numpy as np
from threadpoolctl import threadpool_limits

import cfx_core as cfx
from benchmarks.printing import milliseconds, print_table
from benchmarks.table_workloads import WORKLOADS, Workload, load_workload

# A query -> (the answer or None, whether the method claims that it is optimal)
Method = Callable[[np.ndarray], tuple[np.ndarray | None, bool]]
CAP_SECONDS = 30


def set_up_cfx(work: Workload, cost: str = "l1", **settings: object) -> Method:
    explainer, rules = (
        cfx.TabularExplainer(work.model, work.features),
        cfx.Rules(round_values=False),
    )

    def explain(query):
        record = dict(zip(work.features, query, strict=True))
        result = explainer.explain(record, 1, cost=cost, rules=rules, **settings)
        answer = result.tweaks[0].record.to_numpy(float) if result.tweaks else None
        return answer, result.status == "optimal"

    return explain


def set_up_ocean(work: Workload) -> Method:
    from ocean import ConstraintProgrammingExplainer
    from ocean.abc import Mapper
    from ocean.feature import Feature

    # Its own parser would recode two-valued columns and drop constant ones, changing the model.
    features = {
        name: Feature(Feature.Type.CONTINUOUS, levels=(column.min() - 0.5, column.max() + 0.5))
        for name, column in work.features.items()
    }
    mapper = Mapper(features, columns=work.features.columns)
    explainer = ConstraintProgrammingExplainer(work.model, mapper=mapper)
    tuning = explainer.solver.parameters
    tuning.linearization_level, tuning.cp_model_presolve, tuning.cp_model_probing_level = (
        0,
        False,
        0,
    )

    def explain(query):
        found = explainer.explain(query, y=1, norm=1, max_time=CAP_SECONDS, num_workers=1)
        return found and found.x, explainer.get_solving_status() == "OPTIMAL"

    return explain


def set_up_nice(work: Workload) -> Method:
    from nice import NICE

    explainer = NICE(
        work.model.predict_proba,
        work.features.to_numpy(copy=True),
        cat_feat=[],
        y_train=work.outcomes.to_numpy(),
        optimization="proximity",
        num_normalization="std",
    )
    return lambda query: (explainer.explain(query[None].copy())[0], False)


def set_up_dice(work: Workload) -> Method:
    import dice_ml
    import pandas as pd
    from raiutils.exceptions import UserConfigValidationException

    table = work.features.assign(outcome=work.outcomes)
    data = dice_ml.Data(
        dataframe=table, continuous_features=list(work.features), outcome_name="outcome"
    )
    explainer = dice_ml.Dice(data, dice_ml.Model(work.model, backend="sklearn"), method="random")

    def explain(query):
        record = pd.DataFrame([query], columns=work.features.columns)
        try:
            found = explainer.generate_counterfactuals(record, 1, desired_class=1, random_seed=0)
        except UserConfigValidationException:
            return None, False
        return found.cf_examples_list[0].final_cfs_df.to_numpy(float)[0, :-1], False

    return partial(capped, explain)


def set_up_pacex(work: Workload) -> Method:
    from pace import PACE

    explainer = PACE(X_train=work.features.to_numpy(), predict_proba=work.model.predict_proba)
    return lambda query: (explainer.explain(query, y_desired=1)[0], False)


METHODS = {
    "CFX exact": set_up_cfx,
    "CFX exact, effort": partial(set_up_cfx, cost="effort"),
    "CFX epsilon": partial(set_up_cfx, method="epsilon", epsilon=0.01),
    "OCEAN": set_up_ocean,
    "NICE": set_up_nice,
    "DiCE": set_up_dice,
    "pacex": set_up_pacex,
}


def capped(
    method: Method, query: np.ndarray, seconds: int = CAP_SECONDS
) -> tuple[np.ndarray | None, bool]:
    """DiCE has no time limit of its own, and some of its queries would take an hour."""

    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, seconds)  # CPU time
    try:
        return method(query)
    except TimeoutError:
        return None, False
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def measure(work: Workload, counts: dict[str, int]) -> dict[str, np.ndarray]:
    """Method -> a row (seconds, cost or NaN if not valid, proven) for each of its queries."""
    queries = work.queries.to_numpy()
    methods = {name: METHODS[name](work) for name, count in counts.items() if count}
    runs = {name: [] for name in methods}
    for name in methods.keys() - {"OCEAN"}:
        methods[name](queries[-1])  # whatever a first call loads is not timed
    # Query by query, so that a slow spell of the machine falls on every method alike.
    for at, query in enumerate(queries[: max(counts.values())]):
        for name in (name for name in methods if at < counts[name]):
            started = process_time()
            answer, is_proven = methods[name](query)
            seconds = process_time() - started
            is_valid = answer is not None and work.model.predict(answer[None])[0] == 1
            runs[name].append(
                (seconds, np.abs(answer - query).sum() if is_valid else np.nan, is_proven)
            )
    return {name: np.array(rows) for name, rows in runs.items()}


def summarise(workload: str, runs: dict[str, np.ndarray]) -> list[dict[str, object]]:
    rows = []
    for name, run in runs.items():
        seconds, costs, proven = run.T
        our_seconds, our_costs, _ = runs["CFX exact"][: len(run)].T
        valid = ~np.isnan(costs)
        rows.append(
            {
                "Workload": workload,
                "Method": name,
                "Median ms": milliseconds(np.median(seconds)),
                "Times CFX's": f"{np.median(seconds) / np.median(our_seconds):,.1f}",
                "Valid": f"{valid.sum()}/{len(run)}",
                "Proven": int(proven[valid].sum()),
                "Mean cost": f"{costs[valid].mean():.3f}" if valid.any() else "",
                "CFX's on those": f"{our_costs[valid].mean():.3f}" if valid.any() else "",
                "Cheaper than CFX": int((costs < our_costs - 1e-6).sum()),
            }
        )
    return rows


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the public tables are")
    parser.add_argument("--workloads", default="".join(WORKLOADS))
    parser.add_argument("--queries", type=int, default=25)
    parser.add_argument("--ocean-queries", type=int, default=5, help="two at most on E")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.workloads:
        counts = dict.fromkeys(METHODS, options.queries)
        counts["OCEAN"] = min(options.ocean_queries, 2 if name == "E" else options.queries)
        with threadpool_limits(1), redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            runs = measure(load_workload(name, options.folder), counts)
        print_table(summarise(name, runs))


if __name__ == "__main__":
    main()
