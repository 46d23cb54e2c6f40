"""Where the graph comes from: an example, a generator, or the visitor's files."""

import streamlit as st

from cfx_core.graph.examples import EXAMPLES, load_example
from cfx_core.graph.explainer import GraphExplainer
from cfx_core.graph.generators import FEWEST_BASE_NODES, RECIPES, generate
from cfx_core.graph.io import MOST_NODES
from cfx_core.graph.training import train_gcn
from cfx_core.jobs import Progress
from cfx_core.workers import here_if_quick, in_worker
from pages.parts.graph.loaded_graph import Subject
from pages.parts.graph.own_graph import own_subject
from pages.parts.graph.words import counted
from pages.parts.jobs import job_result
from pages.parts.links import Address, number, one_of
from pages.parts.text import plain

SOURCES = {name: example.title for name, example in EXAMPLES.items()} | {
    "generated": "Generate a graph…",
    "own": "Your own graph…",
}
# The label, least value and default of each of a generated graph's numbers.
_SIZES = {
    "base": ("Base nodes", FEWEST_BASE_NODES, 300),
    "motifs": ("Motifs", 1, 40),
    "generator_seed": ("Seed", 0, 1),
}
_FEW_NODES = 2000  # base nodes or motifs, of which a graph is made well within a second


def load_subject(source: str, address: Address) -> Subject | None:
    """Draw the inputs that `source` needs. Return None until its graph and model are ready."""
    if source in EXAMPLES:
        return example_subject(source)
    with st.expander("Size and seed" if source == "generated" else "Your files", expanded=True):
        subject = _generated(address) if source == "generated" else own_subject()
        if subject:
            _report(subject)
    return subject


@st.cache_resource(show_spinner="Loading the graph")
def example_subject(name: str) -> Subject:
    return Subject(
        name, GraphExplainer(*load_example(name)), EXAMPLES[name].about, EXAMPLES[name].node
    )


def _generated(address: Address) -> Subject | None:
    address.keep("kind", "graph_kind", next(iter(RECIPES)), one_of(RECIPES))
    for name, (_, least, default) in _SIZES.items():
        address.keep(name, f"graph_{name}", default, number(least, MOST_NODES))
    columns = st.columns(4)
    kind = columns[0].selectbox(
        "Kind", RECIPES, format_func=SOURCES.__getitem__, key="graph_kind", persist_state="session"
    )
    base_nodes, motifs, seed = (
        column.number_input(
            label, least, MOST_NODES, default, key=f"graph_{key}", persist_state="session"
        )
        for column, (key, (label, least, default)) in zip(columns[1:], _SIZES.items(), strict=True)
    )
    key = f"{kind} {base_nodes} {motifs} {seed}"

    def work(progress: Progress) -> Subject:
        graph = generate(kind, base_nodes=base_nodes, motifs=motifs, seed=seed)
        trained = train_gcn(graph, seed=seed, progress=progress)
        return Subject(key, GraphExplainer(*trained), EXAMPLES[kind].about)

    run = here_if_quick if max(base_nodes, motifs) <= _FEW_NODES else in_worker
    return job_result("graph_generated", key, run(work))


def _report(subject: Subject) -> None:
    graph = subject.explainer.graph
    facts = f"{counted(subject.size, 'node')} and {counted(graph.num_edges // 2, 'edge')}."
    model = "The model, trained here,"
    if subject.saved_model:
        model = f"Using the saved model in **{plain(subject.saved_model)}**. It"
    if subject.test_accuracy:
        share, tested = subject.test_accuracy
        facts += f" {model} is right on **{share:.0%}** of {counted(tested, 'held-out node')}."
    elif subject.labelled_accuracy:
        share, tested = subject.labelled_accuracy
        facts += f" {model} is right on **{share:.0%}** of {counted(tested, 'labelled node')}."
    else:
        facts += f" {model} cannot be scored, as no node has a class."
    st.markdown(facts)
    if notes := subject.explainer.notes:
        st.caption(plain(" ".join(notes)))
