"""Where the data and the model come from: an example, or the visitor's own files."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from typing import Any

import pandas as pd
import streamlit as st

from cfx_core.jobs import Progress
from cfx_core.tables import read_table
from cfx_core.tabular import (
    KINDS,
    Bundle,
    adopt,
    examples,
    is_bundle,
    load_bundle,
    load_model,
    train,
)
from cfx_core.workers import here_if_quick, in_worker
from pages.parts.jobs import job_result, ready_a_worker
from pages.parts.text import input_errors, plain, synthetic_badge
from pages.parts.uploads import SMALL_FILE, kept_upload, read_upload

_KIND_KEY = "record_model_kind"
DIABETES, _CANCER, _OWN = "Diabetes patient", "Breast cancer", "Your own data"
_EXAMPLES = {DIABETES: examples.diabetes, _CANCER: examples.breast_cancer}
_CREDIT = "Real data: Wisconsin Diagnostic Breast Cancer (Wolberg, Street and Mangasarian)."
_SMALL_TABLE = 100_000  # cells on which a forest trains in about a second


@dataclass(frozen=True)
class Source:
    """`name` starts the keys of the visitor's choices, which outlive a change of model or file."""

    name: str
    bundle: Bundle
    example_record: dict[str, Any] | None = None
    is_trained_here: bool = True

    def key(self, widget: str) -> str:
        return f"record_{self.name}_{widget}"


def choose_source() -> Source | None:
    """Draw the choice of data. Returns None while there is no model yet."""
    with st.container(horizontal=True, vertical_alignment="center"):
        choice = st.segmented_control(
            "Data",
            [*_EXAMPLES, _OWN],
            default=DIABETES,
            required=True,
            key="data",
            bind="query-params",
            label_visibility="collapsed",
        )
        about = st.container(horizontal=True, vertical_alignment="center")
    source = None
    with input_errors():
        source = own_source() if choice == _OWN else _example_source(choice or DIABETES)
    if source is not None:
        with about:
            if source.bundle.is_synthetic:
                synthetic_badge()
            st.caption(plain(source.bundle.in_words), width="content")
        if choice == _CANCER:
            st.caption(_CREDIT)
        _note_what_is_left_out(source.bundle)
    elif _kind() != "forest":
        choose_kind()  # its tab is not drawn yet, and a slow or failed choice needs a way back
    return source


def choose_kind() -> None:
    words = KINDS.__getitem__
    st.radio(
        "Model to train", list(KINDS), format_func=words, key=_KIND_KEY, persist_state="session"
    )


def _kind() -> str:
    return st.session_state.get(_KIND_KEY) or "forest"


def _example_source(choice: str) -> Source | None:
    bundle: Bundle | None
    if _kind() == "forest":
        bundle = shared_example(choice)
    else:
        bundle = _prepared((choice, _kind()), partial(_EXAMPLES[choice], _kind()), is_small=True)
    record = examples.PATIENT if choice == DIABETES else None
    return Source(_EXAMPLES[choice].__name__, bundle, record) if bundle else None


@st.cache_resource(show_spinner="Preparing the example. After installing, this takes a minute.")
def shared_example(choice: str) -> Bundle:
    bundle = _EXAMPLES[choice]()
    bundle.explainer  # noqa: B018 - built once, for every visitor
    return bundle


def _prepared(inputs: Any, make: Callable[..., Bundle], *, is_small: bool) -> Bundle | None:
    def work(progress: Progress) -> Bundle:
        bundle = make(progress=progress)
        progress(1.0, "Reading the model")
        bundle.explainer  # noqa: B018 - built here, off the page's own thread
        return bundle

    return job_result("record_model", inputs, here_if_quick(work) if is_small else in_worker(work))


def own_source() -> Source | None:
    ready_a_worker("cfx_core.tabular.training.train")
    for_table, for_model, for_outcome = st.container(border=True).columns([3, 3, 2])
    with for_table:
        table_file = kept_upload(
            "Training table",
            key="record_table",
            help="CSV or Excel, with a row for each past case and a column for its outcome.",
        )
    with for_model:
        model_file = kept_upload(
            "Your own model (optional)",
            key="record_model_file",
            types=None,
            help="A .cfx file saved here, which needs no table; or a skops, XGBoost JSON or "
            "LightGBM text file. Without one, CFX trains a model on your table.",
        )
    if model_file and is_bundle(model_file.data):
        for_outcome.caption("This saved model brings its own table and rules.")
        data = model_file.data
        saved = _prepared(
            model_file.id,
            lambda progress: load_bundle(io.BytesIO(data)),
            is_small=len(data) <= SMALL_FILE,
        )
        return Source(_digest(model_file.data), saved, is_trained_here=False) if saved else None
    model = model_file and read_upload(model_file, "record_model_file", None, load_model)
    if table_file is None:
        what = "the table that this model was trained on" if model_file else "a table to begin"
        st.info(f"Upload {what}. It stays on the computer that runs CFX.", icon=":material/upload:")
        return None
    table = read_upload(table_file, "record_table", None, read_table)
    if table is None or (model_file and model is None):
        return None
    columns = _digest(repr(list(table)).encode())
    outcome = _choose_outcome(for_outcome, table, columns, is_optional=model_file is not None)
    is_small = table.size <= _SMALL_TABLE
    if model_file:
        is_small = is_small and len(model_file.data) <= SMALL_FILE
        inputs = (table_file.id, outcome, model_file.id)
        bundle = _prepared(inputs, lambda progress: adopt(model, table, outcome), is_small=is_small)
    else:
        training = partial(train, table, outcome, _kind())
        bundle = _prepared((table_file.id, outcome, _kind()), training, is_small=is_small)
    name = _digest(repr((columns, outcome)).encode())
    return Source(name, bundle, is_trained_here=model_file is None) if bundle else None


def _choose_outcome(place: Any, table: pd.DataFrame, columns: str, is_optional: bool) -> Any:
    return place.selectbox(
        "Outcome column",
        [*table.columns, *[None] * is_optional],
        index=table.shape[1] - 1,
        format_func=lambda name: "The table has none" if name is None else str(name),
        key=f"record_{columns}_outcome",
        persist_state="session",
    )


def _digest(data: bytes) -> str:
    return blake2b(data, digest_size=6).hexdigest()


def _note_what_is_left_out(bundle: Bundle) -> None:
    notes = [f"**{plain(name)}** ({reason})" for name, reason in bundle.left_out.items()]
    if bundle.quality and (unlabelled := bundle.table[bundle.outcome].isna().sum()):
        notes.append(f"the rows with no outcome ({unlabelled:,})")
    if notes:
        st.caption(f":material/visibility_off: Left out of the model: {', '.join(notes)}.")
