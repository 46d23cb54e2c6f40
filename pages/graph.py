"""Explain a node: the fewest edges to change so that a graph model predicts another class."""

import streamlit as st

from pages.parts.controls import Choice
from pages.parts.layout import page
from pages.parts.links import Address
from pages.parts.loading import loading
from pages.parts.text import input_errors

TAB = Choice("graph", "tab", ["Options", "Compare", "Graph and model"])

with page("Explain a node"):
    address = Address("graph")
    # PyTorch takes a few seconds to load, once, and only this page should wait for it.
    with loading("Loading the graph tools"):
        from pages.parts.graph import about, answer, compare, options, sources
        from pages.parts.graph.selection import choose_node, choose_whole_view, current_selection

    inputs = st.container(horizontal=True, vertical_alignment="bottom")
    with inputs:
        name = sources.choose_source(address)
    address.keep(TAB)
    address.is_private = name == "own"
    selection = None
    with st.container(), input_errors():
        if loaded := sources.load_graph(name, address):
            selection = current_selection("graph", loaded)

    if selection:
        selection.keep_question(address)
        with inputs:
            choose_node(selection)
            whole = choose_whole_view(selection.loaded, address)
        chosen = options.read_options(selection, address)
        frame = answer.first_view(selection, chosen, address, whole=whole)

        tabs = TAB.draw_tabs()
        with tabs[0]:
            options.options_tab(selection, chosen, frame.edges)
        if tabs[1].open:
            with tabs[1], input_errors():
                compare.compare_tab(selection, chosen)
        if tabs[2].open:
            with tabs[2]:
                about.about_tab(selection.loaded)
    if selection or address.is_private:  # a generated graph's link waits for its model
        address.write()
