"""CPU time and peak memory at the usual size and at ten times that, on synthetic data.

    python -m benchmarks.scale [rows columns trees batch workbook graph]

Each job runs in a new process, after a tiny run of itself has loaded the libraries. Its memory is
the most that the process held above its level at the start, sampled every 10 ms.
"""

import io
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd
import psutil
from sklearn.ensemble import RandomForestClassifier

import cfx_core as cfx
from benchmarks.printing import print_table
from cfx_core.export import to_csv, to_excel
from cfx_core.tabular import Bundle, examples, explain_batch, load_bundle, save_bundle, train


def table(rows: int, columns: int) -> pd.DataFrame:
    """Every fifth column is a category, and three numbers with noise decide the outcome."""
    random = np.random.default_rng(0)
    numbers = random.normal(50, 10, (rows, columns)).round(2)
    frame = pd.DataFrame(numbers).add_prefix("x")
    frame = frame.assign(
        **{name: random.choice(list("abcde"), rows) for name in frame.columns[4::5]}
    )
    is_good = numbers[:, :3].sum(axis=1) + random.normal(0, 5, rows) > 150
    return pd.concat([frame, pd.Series(np.where(is_good, "yes", "no"), name="outcome")], axis=1)


def write_rows(folder: Path, rows: int) -> None:
    table(rows, 10).to_csv(folder / "table.csv", index=False)


def write_columns(folder: Path, columns: int) -> None:
    table(2000, columns).to_csv(folder / "table.csv", index=False)


def from_a_table(folder: Path) -> Iterator[str]:
    read = cfx.read_table(folder / "table.csv")
    yield "Read the CSV"
    bundle = train(read, "outcome")
    yield "Train a forest"
    first_answer(bundle)
    yield "First answer"


def first_answer(bundle: Bundle) -> None:
    assert bundle.explainer.explain(bundle.features.iloc[0]).tweaks


def write_trees(folder: Path, trees: int) -> None:
    rows = table(500, 4)
    forest = RandomForestClassifier(trees, max_depth=4, random_state=0)
    forest.fit(rows.iloc[:, :-1], rows["outcome"])
    save_bundle(Bundle(forest, rows, "outcome", "Forest"), folder / "model.cfx")


def from_a_model(folder: Path) -> Iterator[str]:
    bundle = load_bundle(folder / "model.cfx")
    yield "Open the .cfx file"
    first_answer(bundle)
    yield "First answer"
    save_bundle(bundle, io.BytesIO())
    yield "Save it again"


def write_batch(folder: Path, records: int) -> None:
    examples.synthetic_patients(records, seed=1).to_csv(folder / "records.csv", index=False)


def from_a_batch(folder: Path) -> Iterator[str]:
    bundle = examples.diabetes()
    explainer = bundle.explainer
    yield ""
    records = cfx.read_table(folder / "records.csv", like=bundle.features)
    batch = explain_batch(explainer, records, bundle.target, rules=bundle.rules, n_jobs=1)
    yield "Explain them"
    to_csv(batch.table())
    yield "Write the CSV"


def write_workbook(folder: Path, rows: int) -> None:
    (folder / "table.xlsx").write_bytes(to_excel({"table": table(rows, 5)}))


def from_a_workbook(folder: Path) -> Iterator[str]:
    cfx.read_table(folder / "table.xlsx")
    yield "Read it"


def write_graph(folder: Path, nodes: int) -> None:
    ids = "node " + pd.RangeIndex(nodes).astype(str)
    ends = ids.to_numpy()[np.random.default_rng(0).integers(nodes, size=(4 * nodes, 2))]
    pd.DataFrame(ends, columns=["source", "target"]).to_csv(folder / "edges.csv", index=False)
    listed = table(nodes, 5).rename(columns={"outcome": "label"}).set_axis(ids)
    listed.to_csv(folder / "nodes.csv", index_label="id")


def from_a_graph(folder: Path) -> Iterator[str]:
    cfx.load_graph(folder)
    yield "Read both lists"


# name -> (what grows, its usual size, how to write the files, the job's steps)
JOBS = {
    "rows": ("rows", 20_000, write_rows, from_a_table),
    "columns": ("columns", 50, write_columns, from_a_table),
    "trees": ("trees", 1000, write_trees, from_a_model),
    "batch": ("records in a batch", 1000, write_batch, from_a_batch),
    "workbook": ("rows of an .xlsx file", 20_000, write_workbook, from_a_workbook),
    "graph": ("nodes", 10_000, write_graph, from_a_graph),
}


def seconds_by_step(name: str, folder: Path) -> dict[str, float]:
    """A step with no name is not counted."""
    seconds, last = {}, process_time()
    for step in JOBS[name][3](folder):
        seconds[step], last = process_time() - last, process_time()
    return {step: spent for step, spent in seconds.items() if step}


def measure(name: str, size: int) -> dict[str, float]:
    _, usual, write, _ = JOBS[name]
    with (
        TemporaryDirectory() as tiny,
        TemporaryDirectory() as real,
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        write(Path(tiny), max(usual // 100, 5))
        write(Path(real), size)
        pool.submit(seconds_by_step, name, Path(tiny)).result()
        worker = psutil.Process(pool.submit(os.getpid).result())
        level = peak = worker.memory_info().rss
        job = pool.submit(seconds_by_step, name, Path(real))
        while wait([job], timeout=0.01).not_done:
            peak = max(peak, worker.memory_info().rss)
        seconds = {f"{step} (s)": spent for step, spent in job.result().items()}
        return seconds | {"Peak memory (MB)": (peak - level) / 1e6}


def rows(name: str) -> Iterator[dict[str, object]]:
    what, size, *_ = JOBS[name]
    usual, tenfold = measure(name, size), measure(name, 10 * size)
    for at, step in enumerate(usual):
        places = 0 if "MB" in step else 2
        yield {
            "Size": "" if at else f"{size:,} and {10 * size:,} {what}",
            "Step": step,
            "Usual": f"{usual[step]:,.{places}f}",
            "Tenfold": f"{tenfold[step]:,.{places}f}",
            "Ratio": f"{tenfold[step] / max(usual[step], 1e-3):.1f}",
        }


if __name__ == "__main__":
    print_table([row for name in sys.argv[1:] or JOBS for row in rows(name)])
