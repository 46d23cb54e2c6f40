"""Explain a node: the fewest edges to change so that a graph model predicts another class."""

import streamlit as st

from pages.parts.layout import page
from pages.parts.links import Address, one_of
from pages.parts.loading import loading
from pages.parts.text import input_errors

TABS = ["Options", "Compare", "Graph and model"]

with page("Explain a node"):
    address = Address("graph")
    # PyTorch takes a few seconds to load, once, and only this page should wait for it.
    with loading("Loading the graph tools"):
        from pages.parts.graph import about, answer, compare, link, options, selection, sources

    inputs = st.container(horizontal=True, vertical_alignment="bottom")
    with inputs:
        name = selection.choose_source(address)
    address.keep("tab", "graph_tab", TABS[0], one_of(TABS))
    address.is_private = name == "own"
    this = None
    with st.container(), input_errors():
        if subject := sources.load_subject(name, address):
            this = selection.current_visit(subject)

    if this:
        link.keep_question(address, this)
        with inputs:
            selection.choose_node(this)
            whole = selection.choose_whole_view(this.subject, address)
        chosen = options.read_options(this, address)
        frame = answer.first_view(this, chosen, address, whole=whole)

        tabs = st.tabs(TABS, key="graph_tab", on_change="rerun")
        with tabs[0]:
            options.options_tab(this, chosen, frame.edges)
        if tabs[1].open:
            with tabs[1], input_errors():
                compare.compare_tab(this, chosen)
        if tabs[2].open:
            with tabs[2]:
                about.about_tab(this.subject)
    if this or address.is_private:  # a generated graph's link waits for its model
        address.write()
