"""Experiments: the talk's figures, on the examples or on the visitor's own data."""

import streamlit as st

from pages.parts.experiments import running
from pages.parts.experiments.datasets import HEADLINES, choose_name, load_dataset
from pages.parts.experiments.graph_figures import draw_graph_figures
from pages.parts.experiments.headline_figures import draw_headline_figures
from pages.parts.experiments.table_figures import draw_table_figures
from pages.parts.layout import page
from pages.parts.links import Address
from pages.parts.text import input_errors, synthetic_badge

with page("Experiments"):
    address = Address("experiments")
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    with toolbar:
        name = choose_name(address)
    dataset = fresh = None
    with st.container(), input_errors():
        if name == HEADLINES:
            draw_headline_figures(address)
        elif dataset := load_dataset(name, address):
            if dataset.stored is None:
                running.run_controls(dataset)
            fresh = running.fresh_reports(dataset, forget=address.is_reset)

    if dataset and (reports := fresh or dataset.stored):
        with toolbar:
            if any(report.settings["synthetic data"] for report in reports.values()):
                synthetic_badge()
            st.badge("Your own run" if fresh else "Stored results", color="gray")
            st.space("stretch")
            with st.container(horizontal=True, vertical_alignment="center", width="content"):
                running.downloads(dataset, reports)
                if dataset.stored:
                    running.run_again(dataset)
        if dataset.is_graph:
            draw_graph_figures(reports, address)
        else:
            draw_table_figures(name, reports[name], address)
    address.write()
