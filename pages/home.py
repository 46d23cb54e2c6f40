"""Home: what a counterfactual explanation is, and the way to each page."""

import streamlit as st

from pages.parts.layout import page


def start_button(label: str, script: str) -> None:
    if st.button(label, type="primary", icon=":material/arrow_forward:", icon_position="right"):
        st.switch_page(script)


with page("What would flip this prediction?"):
    st.markdown(
        "A model says no to a loan, or yes to a risk of diabetes. A **counterfactual explanation** "
        "is the smallest change to the case that makes the model say otherwise: *with more "
        "exercise and less fat, it would not predict diabetes.*\n\n"
        "CFX finds that change, checks it with the model, and says when it has **proved that none "
        "is smaller**.",
        width=760,
    )
    for_tables, for_graphs = st.columns(2)
    with for_tables.card("Tweak a record", icon=":material/tune:"):
        st.markdown(
            "For a row of a table: a patient, a loan, a customer. See which values to change and "
            "by how much. Bring your own spreadsheet or model."
        )
        start_button("Start with a patient", "pages/record.py")
    with for_graphs.card("Explain a node", icon=":material/hub:"):
        st.markdown(
            "For a node of a network, classified by a graph neural network. Click a node and see "
            "the fewest links to cut for the model to give it another class."
        )
        start_button("Start with a graph", "pages/graph.py")
    st.caption(
        "A counterfactual changes what the model predicts. It is no evidence that the real outcome "
        "would change. CFX builds on Fabrizio Silvestri's talk *Counterfactual Explanations of "
        "(some) ML Models*, and runs offline.",
        width=760,
    )
