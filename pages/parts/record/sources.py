"""Where the data and the model come from: an example, or the visitor's own files."""

import io
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from cfx_core.jobs import Progress
from cfx_core.projects.codecs import Codec
from cfx_core.tables import read_table
from cfx_core.tabular import (
    KINDS,
    Bundle,
    adopt,
    examples,
    is_bundle,
    load_bundle,
    load_model,
    may_be_classes_or_amounts,
    train,
)
from cfx_core.workers import here_if_quick, in_worker
from pages.parts.checks import list_of, one_of, yes_or_no
from pages.parts.controls import Choice, Control, fingerprint
from pages.parts.downloads import saved_bundle
from pages.parts.jobs import job_result, ready_a_worker
from pages.parts.links import Address
from pages.parts.text import input_errors, plain, synthetic_badge
from pages.parts.uploads import SMALL_FILE, kept_upload, read_upload, where_files_are_kept

DIABETES, _CANCER, _OWN = "Diabetes patient", "Breast cancer", "Your own data"
_EXAMPLES = {DIABETES: examples.diabetes, _CANCER: examples.breast_cancer}
_DATA = Choice("record", "data", [*_EXAMPLES, _OWN], survives_reset=True)
_KIND = Choice("record", "model", KINDS, "forest")
# Apart, so that a link to an example changes no model of the visitor's own.
_OWN_KIND = Choice("record", "model", KINDS, "forest", scope="own")
_CREDIT = "Real data: Wisconsin Diagnostic Breast Cancer (Wolberg, Street and Mangasarian)."
_SMALL_TABLE = 100_000  # cells on which a forest trains in about a second


@dataclass(frozen=True)
class ModelSource:
    """A model with its data, and where they came from.

    `name` is the scope of the visitor's settings. It stays the same for another kind of model, and
    for another file with the same columns, so that the settings stay too. `rules_scope` stays the
    same even when columns come or go, as long as the outcome's remains.
    """

    name: str
    bundle: Bundle
    model_id: Hashable  # what the model was made from, the same in every session
    example_record: dict[str, Any] | None = None
    is_trained_here: bool = True
    is_example: bool = False
    outcome_id: str = ""  # for a table of the visitor's own

    @property
    def rules_scope(self) -> str:
        return self.outcome_id or self.name


def choose_source(address: Address) -> ModelSource | None:
    """Draw the choice of data. Returns None while there is no model yet."""
    choice = address.keep(_DATA)
    address.keep(_KIND)
    address.is_private = choice == _OWN
    with st.container(horizontal=True, vertical_alignment="center"):
        _DATA.draw(st.segmented_control, "Data", required=True, label_visibility="collapsed")
        about = st.container(horizontal=True, vertical_alignment="center")
    source = None
    with input_errors():
        source = own_source() if choice == _OWN else _example_source(choice)
    if source is not None:
        with about:
            if source.bundle.is_synthetic:
                synthetic_badge()
            st.caption(plain(source.bundle.in_words), width="content")
        if choice == _CANCER:
            st.caption(_CREDIT)
        _note_what_is_left_out(source.bundle)
    elif _kind().value != _KIND.default:
        choose_kind()  # its tab is not drawn yet, and a slow or failed choice needs a way back
    return source


def choose_kind() -> None:
    """Draw the choice of which kind of model to train."""
    _kind().draw(st.radio, "Model to train", format_func=KINDS.__getitem__)


def _kind() -> Choice:
    return _OWN_KIND if _DATA.value == _OWN else _KIND


def _example_source(choice: str) -> ModelSource | None:
    bundle: Bundle | None
    if _KIND.value == _KIND.default:
        bundle = shared_example(choice)
    else:
        bundle = _prepared(
            (choice, _KIND.value), partial(_EXAMPLES[choice], _KIND.value), is_small=True
        )
    record = examples.PATIENT if choice == DIABETES else None
    name = _EXAMPLES[choice].__name__
    if bundle is None:
        return None
    return ModelSource(name, bundle, (name, _KIND.value), record, is_example=True)


@st.cache_resource(show_spinner="Preparing the example. After installing, this takes a minute.")
def shared_example(choice: str) -> Bundle:
    """An example with its forest, prepared once for all visitors."""
    bundle = _EXAMPLES[choice]()
    _ = bundle.explainer  # built on first use: here, so that visitors do not each build one
    return bundle


def _prepared(
    inputs: Any, make: Callable[..., Bundle], *, is_small: bool, keep: Codec[Bundle] | None = None
) -> Bundle | None:
    def work(progress: Progress) -> Bundle:
        bundle = make(progress=progress)
        progress(1.0, "Reading the model")
        _ = bundle.explainer  # built on first use: here, so that the page need not wait
        return bundle

    run = here_if_quick if is_small else in_worker
    return job_result("record_model", inputs, run(work), keep=keep)


def _as_saved_model(table: pd.DataFrame) -> Codec[Bundle]:
    """A saved model lacks the left-out columns, such as ids, so they come back from `table`."""

    def load(content: bytes) -> Bundle:
        bundle = load_bundle(io.BytesIO(content))
        whole = bundle.table.join(table[[name for name in table if name not in bundle.table]])
        whole.attrs = bundle.table.attrs
        bundle = replace(bundle, table=whole[[name for name in table if name in whole]])
        _ = bundle.explainer
        return bundle

    return Codec(saved_bundle, load)


def own_source() -> ModelSource | None:
    """Draw the upload boxes. Return None until the files have given a model."""
    ready_a_worker("cfx_core.tabular.training.train")
    if _DATA.value != _OWN:  # on Experiments: the project must open on this data here too
        _DATA.set(_OWN)
    for_table, for_model, for_outcome = st.container(border=True).columns([3, 3, 2])
    with for_table:
        table_file = kept_upload(
            "Training table",
            key="record_table",
            help="CSV or Excel, with a row for each past case and a column for its outcome.",
            is_main=True,
        )
    with for_model:
        model_file = kept_upload(
            "Your own model (optional)",
            key="record_model_file",
            types=None,
            help="A .cfx file saved here, which needs no table; or a skops, XGBoost JSON, "
            "CatBoost JSON or LightGBM text file. Without one, CFX trains a model on your table.",
            is_main=True,
        )
    if model_file and is_bundle(model_file.data):
        for_outcome.caption("This saved model brings its own table and rules.")
        data = model_file.data
        saved = _prepared(
            model_file.id,
            lambda progress: load_bundle(io.BytesIO(data)),
            is_small=len(data) <= SMALL_FILE,
        )
        if saved is None:
            return None
        return ModelSource(model_file.id, saved, model_file.id, is_trained_here=False)
    model = model_file and read_upload(model_file, "record_model_file", None, load_model)
    if table_file is None:
        what = "the table that this model was trained on" if model_file else "a table to begin"
        st.info(f"Upload {what}. {where_files_are_kept()}", icon=":material/upload:")
        return None
    table = read_upload(table_file, "record_table", None, read_table)
    if table is None or (model_file and model is None):
        return None
    columns = fingerprint(repr(list(table)))
    outcome = _choose_outcome(for_outcome, table, is_optional=model_file is not None)
    inputs: tuple
    if model_file:
        is_small = table.size <= _SMALL_TABLE and len(model_file.data) <= SMALL_FILE
        inputs = (table_file.id, outcome, model_file.id)
        content = model_file.data
        bundle = _prepared(
            inputs,
            lambda progress: adopt(model, table, outcome, model_file=content),
            is_small=is_small,
        )
    else:
        bundle, inputs = _trained(table_file.id, table, outcome, for_outcome)
    if bundle is None:
        return None
    return ModelSource(
        fingerprint(repr((columns, outcome))),
        bundle,
        inputs,
        is_trained_here=model_file is None,
        outcome_id=fingerprint(repr(outcome)),
    )


def _choose_outcome(place: Any, table: pd.DataFrame, is_optional: bool) -> Any:
    options = [*table.columns, None] if is_optional else list(table.columns)
    return Choice("record", "outcome", options, table.columns[-1]).draw(
        place.selectbox,
        "Outcome column",
        format_func=lambda name: "The table has none" if name is None else str(name),
    )


def _trained(
    file_id: str, table: pd.DataFrame, outcome: Hashable, place: Any
) -> tuple[Bundle | None, tuple]:
    """Train with the few choices that are drawn in `place`. Also returns what it was made from."""
    control = partial(Control, "record", scope=fingerprint(repr(outcome)), in_link=False)
    as_number = may_be_classes_or_amounts(table[outcome]) and place.checkbox(
        "Predict it as a number",
        help="Otherwise each of its few values is a class of its own.",
        **control("as_number", False, yes_or_no).widget(),
    )
    keep: Control = control("keep", [], list_of(one_of(table.columns)))
    kept = [name for name in keep.value if name in table]  # another file may lack one
    inputs, bundle = (file_id, outcome, _OWN_KIND.value, as_number, tuple(kept)), None
    training = partial(train, table, outcome, _OWN_KIND.value, as_number=as_number, keep=kept)
    try:
        is_small = table.size <= _SMALL_TABLE
        bundle = _prepared(inputs, training, is_small=is_small, keep=_as_saved_model(table))
    finally:  # a kept column may be why the training failed, so there must be a way back
        if options := [*kept, *(bundle.left_out if bundle else ())]:
            keep.set(kept)
            place.popover("Keep a column", type="tertiary", key="record_keeping").multiselect(
                "Learn from these all the same", options, **keep.widget()
            )
    return bundle, inputs


def _note_what_is_left_out(bundle: Bundle) -> None:
    notes = [f"**{plain(name)}** ({reason})" for name, reason in bundle.left_out.items()]
    if bundle.quality and (unlabelled := bundle.table[bundle.outcome].isna().sum()):
        notes.append(f"the rows with no outcome ({unlabelled:,})")
    if notes:
        st.caption(f":material/visibility_off: Left out of the model: {', '.join(notes)}.")
