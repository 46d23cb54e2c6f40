"""Tweak a record: the smallest change to one row of a table that flips its prediction."""

import streamlit as st

from pages.parts.controls import Choice
from pages.parts.layout import page
from pages.parts.links import Address
from pages.parts.record.answer import draw_answer
from pages.parts.record.batch_tab import draw_batch
from pages.parts.record.compare_tab import draw_compare
from pages.parts.record.inputs import choose_locks, choose_record, choose_target
from pages.parts.record.model_tab import draw_model
from pages.parts.record.options_tab import draw_options
from pages.parts.record.proposals import ask_what_can_change, draw_proposed_rules
from pages.parts.record.searches import Case, ask
from pages.parts.record.settings import Settings
from pages.parts.record.sources import choose_source
from pages.parts.text import input_errors, plain

TAB = Choice("record", "tab", ["Options", "Compare", "Batch", "Model"])

with page("Tweak a record"):
    address = Address("record")
    address.keep(TAB)
    with st.container():
        source = choose_source(address)
    if source is None:
        if address.is_private:  # an example's link waits for its model
            address.write()
        st.stop()

    # An error in one input leaves everything else on the page, so that it can be put right.
    settings = Settings(source)
    settings.keep_in(address)
    bundle = target = named = question = case = None
    for_answer, for_input = st.columns([5, 3], gap="medium")
    with for_answer, input_errors():
        bundle, rules = settings.bundle(), settings.rules()
    with for_input:
        with st.container(), input_errors():
            target = choose_target(source, address, for_answer)
            if target is not None:
                named = choose_record(source, bundle or settings.grouped, target, address)
        choose_locks(settings)
        if bundle is not None:
            draw_proposed_rules(settings, bundle, rules)
        for_asking = st.container()
        if groups := settings.grouped.schema.groups:
            st.caption(f"Each one-hot group is one feature: {plain(', '.join(groups))}. See Model.")
    if bundle is not None and target is not None:
        question = settings.question(bundle, target)
        with for_answer, input_errors():
            if named is None:
                st.info("The answer appears here once there is a record.", icon=":material/edit:")
            else:
                record, name = named
                case = Case(settings, bundle, ask(bundle, record, question), name)
                draw_answer(case)
        with for_asking, input_errors():
            ask_what_can_change(settings, bundle, question)

    options, compare, batch, model = TAB.draw_tabs()
    with options, input_errors():
        if options.open:
            draw_options(settings, case)
    with compare, input_errors():
        if compare.open and case:
            draw_compare(case)
        elif compare.open:
            st.caption("There is no answer to compare yet: see above.")
    with batch, input_errors():
        if batch.open and bundle and question:
            draw_batch(settings, bundle, question)
        elif batch.open:
            st.caption("A batch needs a wanted outcome and sound rules: see above.")
    with model, input_errors():
        if model.open:
            draw_model(settings, bundle, target)
    address.write()
