"""Experiments: the talk's figures, on the examples or on the visitor's own data."""

import streamlit as st

from pages.parts.experiments import running
from pages.parts.experiments.datasets import choose_name, load_subject
from pages.parts.experiments.graph_figures import draw_graph_figures
from pages.parts.experiments.table_figures import draw_table_figures
from pages.parts.layout import page
from pages.parts.links import Address
from pages.parts.text import input_errors, synthetic_badge

with page("Experiments"):
    address = Address("experiments")
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    with toolbar:
        name = choose_name(address)
    subject = fresh = None
    with st.container(), input_errors():
        if subject := load_subject(name, address):
            if subject.stored is None:
                running.run_controls(subject)
            fresh = running.fresh_reports(subject, forget=address.is_reset)

    if subject and (reports := fresh or subject.stored):
        with toolbar:
            if any(report.settings["synthetic data"] for report in reports.values()):
                synthetic_badge()
            st.badge("Your own run" if fresh else "Stored results", color="gray")
            st.space("stretch")
            with st.container(horizontal=True, vertical_alignment="center", width="content"):
                running.downloads(subject, reports)
                if subject.stored:
                    running.run_again(subject)
        if subject.is_graph:
            draw_graph_figures(reports, address)
        else:
            draw_table_figures(name, reports[name], address)
    address.write()
