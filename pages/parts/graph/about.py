"""The "Graph and model" tab."""

from typing import cast

import numpy as np
import pandas as pd
import streamlit as st

from cfx_core.export import to_zip
from cfx_core.graph.explainer import GraphExplainer
from cfx_core.graph.io import folder_files, has_features
from cfx_core.graph.models import GCN
from cfx_core.text import counted
from pages.parts.graph.loaded_graph import LoadedGraph
from pages.parts.text import plain, synthetic_badge


def about_tab(loaded: LoadedGraph) -> None:
    """Draw the graph's sizes, the model's accuracy, and a download of both."""
    explainer, graph = loaded.explainer, loaded.explainer.graph
    st.markdown(plain(loaded.about))
    if loaded.is_synthetic:
        synthetic_badge()
    with st.container(horizontal=True):
        st.metric("Nodes", f"{loaded.size:,}")
        st.metric("Edges", f"{graph.num_edges // 2:,}")
        st.metric("Features", f"{graph.num_features:,}" if has_features(graph) else "None")
        if loaded.test_accuracy:
            share, tested = loaded.test_accuracy
            about = f"On {counted(tested, 'node')} whose classes the model never saw."
            st.metric("Test accuracy", f"{share:.1%}", help=about)
        elif loaded.labelled_accuracy:
            share, labelled = loaded.labelled_accuracy
            about = f"On {counted(labelled, 'labelled node')}, which may include those in training."
            st.metric("Accuracy", f"{share:.1%}", help=about)
    st.dataframe(_class_counts(explainer), hide_index=True)
    hops = explainer.hops
    st.caption(
        f"The model is a graph convolutional network (GCN) with {counted(hops, 'layer')}, so only "
        f"edges with an end within {counted(hops, 'hop')} of a node can matter to it. An answer "
        "shows what changes the model's output. It is no evidence of cause in the world."
    )
    st.download_button(
        "Graph and model",
        lambda: graph_zip(explainer),
        "graph.zip",
        icon=":material/download:",
        on_click="ignore",
        help="Upload it again under Your own graph, or give it to `cfx graph`.",
    )


def _class_counts(explainer: GraphExplainer) -> pd.DataFrame:
    graph, classes = explainer.graph, explainer.classes.all
    predicted = explainer.logits.argmax(axis=1)
    table = pd.DataFrame({"Class": list(map(str, classes))})
    if list(graph.get("class_names", [])) == list(classes):
        y = graph.y.numpy()
        table["In the data"] = np.bincount(y[y >= 0], minlength=len(classes))
        table["Predicted right"] = np.bincount(y[y == predicted], minlength=len(classes))
    table["Predicted in all"] = np.bincount(predicted, minlength=len(classes))
    return table


def graph_zip(explainer: GraphExplainer) -> bytes:
    """The graph, its split and its model, as a zipped folder that the page opens."""
    model = cast(GCN, explainer.model)  # the page trains or loads no other kind
    return to_zip(folder_files(explainer.graph, model))
