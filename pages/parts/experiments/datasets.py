"""What the experiments run on: an example, or what the visitor has loaded here or elsewhere."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import streamlit as st

from cfx_core.experiments.examples import TABLES, run_example, stored
from cfx_core.experiments.published import GRAPHS
from cfx_core.experiments.report import Report
from cfx_core.jobs import Progress, part_of
from pages.parts.controls import Choice
from pages.parts.links import Address
from pages.parts.loading import loading

Reports = dict[str, Report]  # by the name of the table or graph

HEADLINES = "headlines"
_THREE_GRAPHS, _OWN_TABLE, _OWN_GRAPH = "graphs", "own-table", "own-graph"
_TITLES = {name: f"Table: {title.lower()}" for name, title in TABLES.items()} | {
    _OWN_TABLE: "Table: your own…",
    _THREE_GRAPHS: "Graphs: the talk's three",
    _OWN_GRAPH: "Graph: your own…",
    HEADLINES: "Ads: real headline tests",
}


@dataclass(frozen=True)
class Dataset:
    """What an experiment runs on, how to run it, and any results that come with CFX."""

    name: str
    is_graph: bool
    run: Callable[[int, Progress], Reports]  # on at most so many records or nodes
    stored: Reports | None = None
    inputs: Hashable = None  # results are out of date once this changes

    @property
    def slot(self) -> str:
        """Its job's. A run on the visitor's own data is kept in the project that has that data."""
        page = {_OWN_TABLE: "record", _OWN_GRAPH: "graph"}.get(self.name, "experiments")
        return f"{page}_run_on_{self.name}"


def choose_name(address: Address) -> str:
    """Draw the choice of data, and return its name."""
    data = Choice("experiments", "data", _TITLES, survives_reset=True)
    address.keep(data)
    return data.draw(
        st.selectbox,
        "Data",
        format_func=_TITLES.__getitem__,
        label_visibility="collapsed",
        width=250,
    )


def load_dataset(name: str, address: Address) -> Dataset | None:
    """Draw the inputs that the visitor's own data needs. Return None until it is ready."""
    address.is_private = name in (_OWN_TABLE, _OWN_GRAPH)
    if address.is_private:
        return _own_table(address) if name == _OWN_TABLE else _own_graph(address)
    names = list(GRAPHS) if name == _THREE_GRAPHS else [name]

    def run(most: int, progress: Progress) -> Reports:
        reports = {}
        for at, each in enumerate(names):
            part = part_of(progress, at / len(names), (at + 1) / len(names), GRAPHS.get(each, ""))
            reports[each] = run_example(each, most, part)
        return reports

    return Dataset(name, name == _THREE_GRAPHS, run, {each: stored(each) for each in names})


def _own_table(address: Address) -> Dataset | None:
    from cfx_core.experiments.tables import require_trees, run_table
    from pages.parts.record.inputs import choose_target
    from pages.parts.record.settings import Settings
    from pages.parts.record.sources import own_source

    st.caption("The table, the model and the rules are shared with “Tweak a record”.")
    if (source := own_source()) is None:
        return None
    require_trees(
        source.bundle,
        "Choose one under Model in “Tweak a record”."
        if source.is_trained_here
        else "Remove the model file, and CFX trains one on your table.",
    )
    with st.container(width=340):
        target = choose_target(source, address)
    if target is None:
        return None
    settings = Settings(source)
    bundle, rules = settings.bundle(), settings.rules()

    def run(most: int, progress: Progress) -> Reports:
        ruled = replace(bundle, rules=rules, target=target)
        return {_OWN_TABLE: run_table(ruled, most_records=most, progress=progress)}

    inputs = (source.model_id, repr(bundle.schema), repr(rules), target)
    return Dataset(_OWN_TABLE, False, run, inputs=inputs)


def _own_graph(address: Address) -> Dataset | None:
    st.caption("The graph and its model are shared with “Explain a node”.")
    with loading("Loading the graph tools"):
        from cfx_core.experiments.graphs import run_graph
        from pages.parts.graph import sources

    if (graph := sources.load_graph("own", address)) is None:
        return None
    explainer = graph.explainer

    def run(most: int, progress: Progress) -> Reports:
        return {_OWN_GRAPH: run_graph(explainer, most_nodes=most, progress=progress)}

    return Dataset(_OWN_GRAPH, True, run, inputs=graph.key)
