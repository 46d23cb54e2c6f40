"""Explain a node: the fewest edges to change so that a graph model predicts another class."""

import streamlit as st

from pages.parts.layout import page
from pages.parts.text import input_errors

with page("Explain a node"):
    # PyTorch takes a few seconds to load, once, and only this page should wait for it.
    with st.spinner("Loading the graph tools"):
        from pages.parts.graph import about, answer, compare, options, source, visit

    inputs = st.container(horizontal=True, vertical_alignment="bottom")
    with inputs:
        name = visit.choose_source()
    this = None
    with st.container(), input_errors():
        if subject := source.load_subject(name):
            this = visit.current_visit(subject)
    visit.write_address(name, this)

    if this:
        with inputs:
            visit.choose_node(this)
            whole = visit.choose_whole_view(this.subject)
        chosen = options.read_options(this)
        frame = answer.first_view(this, chosen, whole=whole)

        tabs = st.tabs(
            ["Options", "Compare", "Graph and model"], key="graph_tab", on_change="rerun"
        )
        with tabs[0]:
            options.options_tab(this, chosen, frame.edges)
        if tabs[1].open:
            with tabs[1], input_errors():
                compare.compare_tab(this, chosen)
        if tabs[2].open:
            with tabs[2]:
                about.about_tab(this.subject)
