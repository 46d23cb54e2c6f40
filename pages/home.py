"""Home: a counterfactual explanation of each kind to try, and the way to each page."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.parts.home.your_work import draw_your_work
from pages.parts.layout import page
from pages.parts.links import Address
from pages.parts.text import input_errors

# Who it is for, what they find there, the button, the page, and the address on that page.
PATHS = [
    ("Strategists", "lift a weak ad.", "Improve an ad", "ads", None),
    ("Presenters", "show the talk's results.", "Open the experiments", "experiments", None),
    ("Teachers", "give the talk in steps.", "Start the lesson", "learn", None),
    ("Your own data", "a table or a model.", "Upload a table", "record", "Your own data"),
]
# An answer's length changes as a control moves, and must not move what lies under it.
STYLE = """<style>
  .st-key-home_patient_answer, .st-key-home_graph_answer { min-height: 3.2rem }
  @media (max-width: 1000px) { .st-key-home_graph_answer { min-height: 4.8rem } }
  .st-key-home_work .stHorizontalBlock { row-gap: 0 }
  .stHorizontalBlock[class*=st-key-home_work_] { border-top: 1px solid #8883 }
</style>"""


def way_to(label: str, name: str, data: str | None = None) -> None:
    if st.button(label, type="tertiary", icon=":material/arrow_forward:", icon_position="right"):
        st.switch_page(f"pages/{name}.py", query_params={"data": data} if data else None)


def example_places(label: str, name: str) -> tuple[DeltaGenerator, DeltaGenerator]:
    """Room for an example and for its badges, which stand beside the way to its page."""
    example = st.container(gap="xsmall", height="stretch")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        badges = st.container(horizontal=True, gap="xsmall", width="content")
        st.space("stretch")
        way_to(label, name)
    return example, badges


with page("What would flip this prediction?"):
    address = Address("home")
    st.html(STYLE)
    st.markdown(
        "A **counterfactual explanation** is the smallest change to a case that makes a model say "
        "otherwise. CFX finds it, and says when it has **proved that none is smaller**."
    )
    for_work = st.container()
    # The examples are filled in last, so that the way to every page is open while they load.
    left, right = st.columns(2)
    with left.card("A row of a table: move a slider", icon=":material/tune:"):
        for_patient, patients_badges = example_places("Start with a patient", "record")
    with right.card("A node of a graph: click a node or an edge", icon=":material/hub:"):
        for_graph, graphs_badges = example_places("Start with a graph", "graph")
    places = st.columns(len(PATHS))
    for place, (who, what, label, name, data) in zip(places, PATHS, strict=True):
        with place.container(gap=None):
            st.markdown(f"**{who}:** {what}")
            way_to(label, name, data)
    for_opening = st.container()
    st.caption(
        "A counterfactual changes what the model predicts. It is no evidence that the real outcome "
        "would change. CFX builds on Fabrizio Silvestri's talk *Counterfactual Explanations of "
        "(some) ML Models*, and runs offline."
    )

    with for_work, input_errors():
        draw_your_work(when_empty=for_opening)
    with for_patient, input_errors():
        from pages.parts.home.patient import draw_patient

        draw_patient(address, patients_badges)
    with for_graph, input_errors():
        from pages.parts.home.graph import draw_graph

        draw_graph(address, graphs_badges)
    address.write()
