"""Where the graph comes from: an example, a generator, or the visitor's files."""

import streamlit as st

from cfx_core.errors import InputError
from cfx_core.graph import limits
from cfx_core.graph.columns import GraphTables, build_graph
from cfx_core.graph.examples import EXAMPLES, load_example
from cfx_core.graph.explainer import GraphExplainer
from cfx_core.graph.files import read_features, read_graphml, read_tables
from cfx_core.graph.gcn import load_gcn
from cfx_core.graph.generators import FEWEST_BASE_NODES, RECIPES, generate
from cfx_core.graph.training import train_gcn
from cfx_core.jobs import Progress
from pages.parts.graph.subject import Subject
from pages.parts.graph.words import counted
from pages.parts.jobs import job_result
from pages.parts.links import Address, number, one_of
from pages.parts.text import plain
from pages.parts.uploads import TABLE_TYPES, Upload, kept_upload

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
_EDGE_TEMPLATE = "source,target\nAda,Ben\nBen,Cy\nCy,Ada\nCy,Dee\nDee,Eli\nEli,Fay\nFay,Dee\n"
_NODE_TEMPLATE = "id,label\nAda,red\nBen,red\nCy,red\nDee,blue\nEli,blue\nFay,blue\n"


def load_subject(source: str, address: Address) -> Subject | None:
    """Draw the inputs that `source` needs. Return None until its graph and model are ready."""
    if source in EXAMPLES:
        return example_subject(source)
    with st.expander("Size and seed" if source == "generated" else "Your files", expanded=True):
        subject = _generated(address) if source == "generated" else _own()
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
        address.keep(name, f"graph_{name}", default, number(least, limits.NODES))
    columns = st.columns(4)
    kind = columns[0].selectbox(
        "Kind", RECIPES, format_func=SOURCES.__getitem__, key="graph_kind", persist_state="session"
    )
    base_nodes, motifs, seed = (
        column.number_input(
            label, least, limits.NODES, default, key=f"graph_{key}", persist_state="session"
        )
        for column, (key, (label, least, default)) in zip(columns[1:], _SIZES.items(), strict=True)
    )
    key = f"{kind} {base_nodes} {motifs} {seed}"

    def work(progress: Progress) -> Subject:
        graph = generate(kind, base_nodes=base_nodes, motifs=motifs, seed=seed)
        trained = train_gcn(graph, seed=seed, progress=progress)
        return Subject(key, GraphExplainer(*trained), EXAMPLES[kind].about)

    return job_result("graph_generated", key, work)


def _own() -> Subject | None:
    left, right = st.columns(2)
    with left:
        edges = kept_upload(
            "Edge list, or a GraphML file",
            key="graph_edges",
            types=[*TABLE_TYPES, "graphml"],
            help="A row for each edge, with the ids of its two ends under source and target.",
        )
    with right:
        nodes = kept_upload(
            "Node list",
            key="graph_nodes",
            help="A row for each node: its id, its class where known, and any features. "
            "A GraphML file needs none.",
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label_place = st.container(width=260) if edges else st.empty()
        with st.popover("More files", type="tertiary"):
            weights = kept_upload("A trained GCN (weights.npz)", key="graph_weights", types=["npz"])
            features = kept_upload("Sparse features (features.npz)", key="graph_x", types=["npz"])
        for name, text in (("edges", _EDGE_TEMPLATE), ("nodes", _NODE_TEMPLATE)):
            st.download_button(
                f"Sample {name}.csv", text, f"{name}.csv", on_click="ignore", type="tertiary"
            )
    if edges is None or not (nodes or weights or _is_graphml(edges)):
        st.caption("Upload both lists. CFX then trains a GCN to predict the nodes' classes.")
        return None

    files = " ".join(file.id if file else "-" for file in (edges, nodes))
    tables = job_result("graph_tables", files, lambda _: _read(edges, nodes))
    if tables is None:
        return None
    choices, label = tables.label_choices, None
    if choices:
        label = label_place.selectbox(
            "Column to predict", choices, key=f"graph_label {choices}", persist_state="session"
        )
    elif weights is None:
        raise InputError(
            f"The nodes need a column to predict, with 2 to {limits.CLASSES} classes such as "
            "red and blue."
        )
    key = f"{files} {label} {weights and weights.id} {features and features.id}"

    def work(progress: Progress) -> Subject:
        x = read_features(features.open()) if features else None
        graph = build_graph(tables, label=label, features=x)
        trained = (
            (load_gcn(weights.open()), graph) if weights else train_gcn(graph, progress=progress)
        )
        return Subject(
            key, GraphExplainer(*trained), f"Your graph, from {edges.name}.", files=files
        )

    return job_result("graph_own", key, work)


def _is_graphml(file: Upload) -> bool:
    return file.name.lower().endswith(".graphml")


def _read(edges: Upload, nodes: Upload | None) -> GraphTables:
    if not _is_graphml(edges):
        return read_tables(edges.open(), nodes.open() if nodes else None)
    if nodes:
        raise InputError("A GraphML file holds its own nodes. Remove the node list.")
    return read_graphml(edges.open())


def _report(subject: Subject) -> None:
    graph = subject.explainer.graph
    facts = f"{counted(subject.size, 'node')} and {counted(graph.num_edges // 2, 'edge')}."
    if subject.test_accuracy:
        share, tested = subject.test_accuracy
        facts += f" The model is right on **{share:.0%}** of {counted(tested, 'held-out node')}."
    st.markdown(facts)
    if notes := subject.explainer.notes:
        st.caption(plain(" ".join(notes)))
