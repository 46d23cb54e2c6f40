"""The experiments on the examples: their stored results, and how to make those again."""

from functools import cache

from cfx_core.errors import require_choice
from cfx_core.experiments.published import GRAPHS
from cfx_core.experiments.report import Report
from cfx_core.jobs import Progress, no_progress
from cfx_core.locations import ASSETS

FOLDER = ASSETS / "experiments"
TABLES = {"ads": "Synthetic ads", "diabetes": "Synthetic patients", "cancer": "Breast cancer"}
NAMES = [*TABLES, *GRAPHS]
USUAL_RECORDS = 100


@cache
def stored(name: str) -> Report:
    """The report that ships with CFX for the example `name`, one of `NAMES`."""
    require_choice("experiment", name, NAMES)
    return Report.load(FOLDER / name)


def run_example(name: str, most: int | None = None, progress: Progress = no_progress) -> Report:
    """Run an example's experiment again.

    Args:
        name: One of `NAMES`.
        most: How many records or nodes to explain. By default, 100 records or every test node.
        progress: Called with the share done and a description.

    Returns:
        The report, in the same form as the stored one.
    """
    require_choice("experiment", name, NAMES)
    progress(0.0, "Loading the model")
    if name in GRAPHS:
        return _run_graph(name, most, progress)
    return _run_table(name, USUAL_RECORDS if most is None else most, progress)


# These two import the engine late, so that stored results load quickly.
def _run_table(name: str, most: int, progress: Progress) -> Report:
    from cfx_core.ads.example import example_model
    from cfx_core.experiments.tables import run_table
    from cfx_core.tabular import Rules, examples

    if name == "ads":
        # As in the talk, an ad's history is fixed and nothing else is limited.
        bundle = example_model().bundle
        bundle = bundle.with_rules(Rules(locked=bundle.rules.locked))
    else:
        bundle = examples.diabetes() if name == "diabetes" else examples.breast_cancer()
    return run_table(bundle, most_records=most, progress=progress)


def _run_graph(name: str, most: int | None, progress: Progress) -> Report:
    import torch

    from cfx_core.experiments.graphs import run_graph
    from cfx_core.graph.examples import load_example
    from cfx_core.graph.explainer import GraphExplainer
    from cfx_core.graph.metrics import PAPER_SETTINGS

    torch.set_num_threads(1)  # quicker on small graphs, and the figures then repeat exactly
    explainer = GraphExplainer(*load_example(name))
    return run_graph(explainer, settings=PAPER_SETTINGS[name], most_nodes=most, progress=progress)
