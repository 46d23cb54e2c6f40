"""Where the graph comes from: an example, a generator, or the visitor's files."""

import streamlit as st

from cfx_core.graph.examples import EXAMPLES, load_example
from cfx_core.graph.explainer import GraphExplainer
from cfx_core.graph.generators import FEWEST_BASE_NODES, RECIPES, generate
from cfx_core.graph.io import MOST_NODES
from cfx_core.graph.training import train_gcn
from cfx_core.jobs import Progress
from cfx_core.text import counted
from cfx_core.workers import here_if_quick, in_worker
from pages.parts.checks import (
    number,
)
from pages.parts.controls import Choice, Control
from pages.parts.graph.loaded_graph import LoadedGraph
from pages.parts.graph.own_graph import own_graph
from pages.parts.jobs import job_result
from pages.parts.links import Address
from pages.parts.text import plain

SOURCES = {name: example.title for name, example in EXAMPLES.items()} | {
    "generated": "Generate a graph…",
    "own": "Your own graph…",
}
_SOURCE = Choice("graph", "graph", SOURCES, survives_reset=True)
_KIND = Choice("graph", "kind", RECIPES)
# The name, label, least value and default of each of a generated graph's numbers.
_SIZES = [
    ("base", "Base nodes", FEWEST_BASE_NODES, 300),
    ("motifs", "Motifs", 1, 40),
    ("generator_seed", "Seed", 0, 1),
]
_FEW_NODES = 2000  # base nodes or motifs, of which a graph is made well within a second


def choose_source(address: Address) -> str:
    """Draw the choice of graph, and return its name in `SOURCES`."""
    address.keep(_SOURCE)
    return _SOURCE.draw(st.selectbox, "Graph", format_func=SOURCES.__getitem__, width=195)


def load_graph(source: str, address: Address) -> LoadedGraph | None:
    """Draw the inputs that `source` needs. Return None until its graph and model are ready."""
    if source in EXAMPLES:
        return example_graph(source)
    if _SOURCE.value != source:  # on Experiments: the project must open on this graph here too
        _SOURCE.set(source)
    with st.expander("Size and seed" if source == "generated" else "Your files", expanded=True):
        loaded = _generated(address) if source == "generated" else own_graph()
        if loaded:
            _report(loaded)
    return loaded


@st.cache_resource(show_spinner="Loading the graph")
def example_graph(name: str) -> LoadedGraph:
    """An example and its model, loaded once for all visitors."""
    return LoadedGraph(
        name, GraphExplainer(*load_example(name)), EXAMPLES[name].about, EXAMPLES[name].node
    )


def _generated(address: Address) -> LoadedGraph | None:
    for_kind, *for_sizes = st.columns(4)
    address.keep(_KIND)
    kind = _KIND.draw(for_kind.selectbox, "Kind", format_func=SOURCES.__getitem__)
    sizes = []
    for place, (name, label, least, default) in zip(for_sizes, _SIZES, strict=True):
        size = Control("graph", name, default, number(least, MOST_NODES))
        address.keep(size)
        sizes.append(place.number_input(label, least, MOST_NODES, **size.widget()))
    base_nodes, motifs, seed = sizes
    key = f"{kind} {base_nodes} {motifs} {seed}"

    def work(progress: Progress) -> LoadedGraph:
        graph = generate(kind, base_nodes=base_nodes, motifs=motifs, seed=seed)
        trained = train_gcn(graph, seed=seed, progress=progress)
        return LoadedGraph(key, GraphExplainer(*trained), EXAMPLES[kind].about)

    run = here_if_quick if max(base_nodes, motifs) <= _FEW_NODES else in_worker
    return job_result("graph_generated", key, run(work))


def _report(loaded: LoadedGraph) -> None:
    graph = loaded.explainer.graph
    facts = f"{counted(loaded.size, 'node')} and {counted(graph.num_edges // 2, 'edge')}."
    model = "The model, trained here,"
    if loaded.saved_model:
        model = f"Using the saved model in **{plain(loaded.saved_model)}**. It"
    if loaded.test_accuracy:
        share, tested = loaded.test_accuracy
        facts += f" {model} is right on **{share:.0%}** of {counted(tested, 'held-out node')}."
    elif loaded.labelled_accuracy:
        share, tested = loaded.labelled_accuracy
        facts += f" {model} is right on **{share:.0%}** of {counted(tested, 'labelled node')}."
    else:
        facts += f" {model} cannot be scored, as no node has a class."
    st.markdown(facts)
    if notes := loaded.explainer.notes:
        st.caption(plain(" ".join(notes)))
