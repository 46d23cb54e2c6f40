"""The model that scores ads: the example's, or one that the visitor saved."""

import streamlit as st

from cfx_core.ads.example import example_model
from cfx_core.ads.model import AdModel
from cfx_core.jobs import Progress, Work
from cfx_core.tabular import load_bundle
from cfx_core.workers import in_worker
from pages.parts.jobs import job_result, ready_a_worker
from pages.parts.text import input_errors, plain
from pages.parts.uploads import Upload, kept_upload, uploaded

SAVED = "ads_saved"


def teams_model() -> AdModel | None:
    """The saved model that this visitor has opened, if any."""
    if (upload := uploaded(SAVED)) is None:
        return None
    return job_result("ads_model", upload.id, in_worker(_opening(upload)))


def current_model() -> AdModel | None:
    """The visitor's saved model, which is None until it has opened, or else the example's."""
    if uploaded(SAVED):
        with input_errors():
            return teams_model()
        return None
    with st.spinner("Preparing the example's model"):
        return example_model()


def draw_model(model: AdModel | None) -> None:
    """Draw the tab that describes `model`, and opens another."""
    if model:
        right = model.bundle.quality.get("accuracy", 0)
        st.markdown(f"{model.origin} It judged {right:.0%} of its held-out ads correctly.")
        st.caption(plain(model.bundle.in_words))
    ready_a_worker("cfx_core.ads.model")
    kept_upload(
        "Open a model of dwell time that you saved as ads.cfx",
        key=SAVED,
        types=["cfx"],
        help="One that learnt from your own ads and pages can score another of yours here.",
    )


def _opening(upload: Upload) -> Work[AdModel]:
    file = upload.open()

    def work(progress: Progress) -> AdModel:
        progress(0.1, f"Opening {file.name}")
        return AdModel(load_bundle(file))

    return work
