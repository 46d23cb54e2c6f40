"""The visitor's own graph: the upload boxes, and the graph and model that the files make."""

import io
import json
from functools import partial
from typing import cast
from zipfile import ZipFile

import streamlit as st

from cfx_core.errors import InputError
from cfx_core.graph.explainer import GraphExplainer
from cfx_core.graph.io import (
    MOST_CLASSES,
    WHOLE_GRAPH_TYPES,
    GraphTables,
    build_graph,
    is_whole_graph,
    read_uploads,
)
from cfx_core.graph.models import GCN
from cfx_core.graph.training import train_gcn
from cfx_core.jobs import Progress
from cfx_core.projects.codecs import Codec
from cfx_core.workers import here_if_quick, in_worker
from pages.parts.controls import Choice, fingerprint
from pages.parts.graph.about import graph_zip
from pages.parts.graph.loaded_graph import LoadedGraph
from pages.parts.jobs import job_result
from pages.parts.uploads import TABLE_TYPES, Upload, kept_upload, where_files_are_kept

_SMALL_FILES = 500_000  # bytes that are read well within a second
_NOTES = "notes.json"
_EDGE_TEMPLATE = "source,target\nAda,Ben\nBen,Cy\nCy,Ada\nCy,Dee\nDee,Eli\nEli,Fay\nFay,Dee\n"
_NODE_TEMPLATE = "id,label\nAda,red\nBen,red\nCy,red\nDee,blue\nEli,blue\nFay,blue\n"


def own_graph() -> LoadedGraph | None:
    """Draw the upload boxes. Return None until the graph and its model are ready."""
    left, right = st.columns(2)
    with left:
        edges = kept_upload(
            "Edge list, or a whole graph",
            key="graph_edges",
            types=[*TABLE_TYPES, *WHOLE_GRAPH_TYPES],
            help="A row for each edge, with the ids of its two ends. Or a GraphML, GEXF or GML "
            "file, or the graph.zip that this page gave you.",
            is_main=True,
        )
    with right:
        nodes = kept_upload(
            "Node list",
            key="graph_nodes",
            help="A row for each node: its id, its class where known, and any features. "
            "A whole graph needs none.",
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choices_place = st.container(horizontal=True, vertical_alignment="bottom", width="content")
        with st.popover("More files", type="tertiary"):
            weights = kept_upload("A trained GCN (weights.npz)", key="graph_weights", types=["npz"])
            features = kept_upload("Sparse features (features.npz)", key="graph_x", types=["npz"])
        for name, text in (("edges", _EDGE_TEMPLATE), ("nodes", _NODE_TEMPLATE)):
            st.download_button(
                f"Sample {name}.csv", text, f"{name}.csv", on_click="ignore", type="tertiary"
            )
    if edges is None or not (nodes or weights or is_whole_graph(edges.name)):
        st.caption(
            "Upload both lists. CFX then trains a GCN to predict the nodes' classes. "
            + where_files_are_kept()
        )
        return None

    lists, every_file = _upload_ids(edges, nodes), _upload_ids(edges, nodes, weights, features)
    size = sum(len(upload.data) for upload in (edges, nodes, weights, features) if upload)
    run = here_if_quick if size <= _SMALL_FILES else in_worker
    contents = job_result(
        "graph_tables",
        every_file,
        run(
            lambda _: read_uploads(
                edges.open(),
                *(each.open() if each else None for each in (nodes, weights, features)),
            )
        ),
    )
    if contents is None:
        return None
    with choices_place:
        model = _choose_model(contents.model, every_file)
        label = _choose_label(contents.tables, model)
    key = f"{every_file} {label} {model is None}"

    about, saved = f"Your graph, from {edges.name}.", (weights or edges).name if model else None
    as_loaded = partial(LoadedGraph, key, about=about, files=lists, saved_model=saved)

    def work(progress: Progress) -> LoadedGraph:
        graph = build_graph(contents.tables, label=label, features=contents.features)
        if model is None:
            return as_loaded(GraphExplainer(*train_gcn(graph, progress=progress)))
        return as_loaded(GraphExplainer(model, graph))

    trained = Codec(_zipped, lambda content: as_loaded(_unzipped(content)))
    return job_result("graph_own", key, run(work), keep=trained if model is None else None)


def _zipped(loaded: LoadedGraph) -> bytes:
    """The page's graph.zip, with the notes that were made on reading and training."""
    file = io.BytesIO(graph_zip(loaded.explainer))
    with ZipFile(file, "a") as archive:
        archive.writestr(_NOTES, json.dumps(loaded.explainer.graph.get("notes", [])))
    return file.getvalue()


def _unzipped(content: bytes) -> GraphExplainer:
    file = io.BytesIO(content)
    file.name = "graph.zip"
    tables, features, model = read_uploads(file)
    graph = build_graph(tables, features=features)
    graph.notes = json.loads(ZipFile(file).read(_NOTES))
    return GraphExplainer(cast(GCN, model), graph)


def _upload_ids(*uploads: Upload | None) -> str:
    return " ".join(upload.id if upload else "-" for upload in uploads)


def _choose_model(saved: GCN | None, files: str) -> GCN | None:
    """The saved model, or None to train a new one."""
    if saved is None:
        return None
    choice = Choice("graph", "model", ["The saved one", "Train a new one"], scope=files)
    return saved if choice.draw(st.selectbox, "Model", width=180) == choice.default else None


def _choose_label(tables: GraphTables, model: GCN | None) -> str | None:
    choices = tables.label_choices
    if model is not None and model.signature is not None:
        return None  # the saved model names its own column
    if choices:
        columns = list(map(str, choices))
        choice = Choice("graph", "label", columns, scope=fingerprint(repr(columns)))
        return choice.draw(st.selectbox, "Column to predict", width=260)
    if model is None:
        raise InputError(
            f"The nodes need a column to predict, with 2 to {MOST_CLASSES} classes such as "
            "red and blue."
        )
    return None
