"""The model that scores ads: the example's, or one that the visitor trained or opened."""

from functools import cache, partial

import streamlit as st

from cfx_core.ads.example import example_model
from cfx_core.ads.model import AdModel
from cfx_core.ads.own_ads import NEEDED, OPTIONAL, guess_columns, train_on_ads
from cfx_core.ads.synthetic import sample_files
from cfx_core.jobs import Progress, Work
from cfx_core.tables import read_table
from cfx_core.tabular import load_bundle
from cfx_core.text import capital
from cfx_core.workers import in_worker
from pages.parts.controls import Choice
from pages.parts.downloads import saved_bundle
from pages.parts.jobs import job_result, ready_a_worker
from pages.parts.text import input_errors, plain
from pages.parts.uploads import Upload, kept_upload, read_upload

_MODEL, _WORK = "ads_teams_model", "ads_model_work"
_sample_files = cache(sample_files)


def teams_model() -> AdModel | None:
    """The model that this visitor trained or opened, if any."""
    return st.session_state.get(_MODEL)


def current_model() -> AdModel:
    """The visitor's own model, or else the example's."""
    if model := teams_model():
        return model
    with st.spinner("Preparing the example's model"):
        return example_model()


def draw_model(model: AdModel) -> None:
    """Draw the tab that describes `model`, and trains or opens another."""
    right = model.bundle.quality.get("accuracy", 0)
    st.markdown(f"{model.origin} It judged {right:.0%} of the ads kept back as a test correctly.")
    st.caption(plain(model.bundle.in_words))
    if model is teams_model():
        with st.container(horizontal=True):
            st.download_button(
                "Save this model",
                partial(saved_bundle, model.bundle),
                "ads.cfx",
                on_click="ignore",
                icon=":material/download:",
                help="It lasts only while this tab is open. The file holds the ads' text too.",
            )
            st.button("Back to the example's model", on_click=st.session_state.pop, args=[_MODEL])
    ready_a_worker("cfx_core.ads.own_ads")
    to_train, to_open = st.columns([2, 1])
    with to_train.card("Train on your own ads"), input_errors():
        _draw_training()
    with to_open.card("Open a saved model"):
        file = kept_upload("A model that you saved here", key="ads_saved", types=["cfx"])
        if file and st.button("Open it"):
            st.session_state[_WORK] = _opening(file)


def _draw_training() -> None:
    for_table, for_pages = st.columns(2)
    with for_table:
        table_file = kept_upload(
            "A table of ads",
            key="ads_table",
            help="A row for each ad: its title, its text, its page's file name and its dwell time.",
        )
    with for_pages:
        pages = kept_upload("A zip of their landing pages", key="ads_pages", types=["zip"])
    if table_file is None:
        _offer_samples()
        return
    table = read_upload(table_file, "ads_table", None, read_table)
    if table is None:
        return
    headers, guesses, places = [*table.columns], guess_columns(table), st.columns(3)
    columns = {}
    for at, role in enumerate([*NEEDED, *OPTIONAL]):
        label = f"{capital(role)} (optional)" if role in OPTIONAL else capital(role)
        choice = Choice(
            "ads", f"column_{role}", headers, guesses[role], scope=table_file.id, may_be_empty=True
        )
        columns[role] = choice.draw(
            places[at % 3].selectbox, label, index=None, placeholder="Choose a column"
        )
    if (
        st.button("Train", type="primary", icon=":material/play_arrow:", disabled=not pages)
        and pages
    ):
        train = partial(train_on_ads, table_file.open(), pages.data, columns)
        st.session_state[_WORK] = lambda progress: train(progress=progress)


def _offer_samples() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("To see the format, take 200 synthetic ads:", width="content")
        for at, name in enumerate(["synthetic-ads.csv", "synthetic-pages.zip"]):
            make = partial(lambda at: _sample_files()[at], at)
            st.download_button(name, make, name, on_click="ignore", type="tertiary")


def finish_training() -> None:
    """Show how far a model's training or opening is, and then put that model to use."""
    if work := st.session_state.get(_WORK):
        model = job_result("ads_model", work, in_worker(work))
        if model is not None:
            st.session_state[_MODEL] = model
            del st.session_state[_WORK]
            st.rerun()


def _opening(upload: Upload) -> Work[AdModel]:
    file = upload.open()

    def work(progress: Progress) -> AdModel:
        progress(0.1, f"Opening {file.name}")
        return AdModel(load_bundle(file))

    return work
