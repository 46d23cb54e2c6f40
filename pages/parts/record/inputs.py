"""The record to explain, and the outcome wanted for it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cfx_core.export import to_csv_file
from cfx_core.tables import read_table
from cfx_core.tabular import Bundle, Feature, Question, first_row_to_fix, usual_target
from pages.parts.links import Address, number, one_of, optional
from pages.parts.memory import remembered
from pages.parts.record.link import ANY_NUMBER
from pages.parts.record.settings import Settings
from pages.parts.record.sources import Source
from pages.parts.text import plain
from pages.parts.uploads import kept_upload, read_upload

_WAYS = _TYPE, _ROW, _UPLOAD = "Type values", "Pick a row", "Upload"
_FIELDS_WITHOUT_SCROLLING = 8


def choose_target(source: Source, address: Address) -> Any:
    bundle, settings = source.bundle, Settings(source)
    classes = bundle.explainer.classes
    usual = remembered("record_target", bundle, lambda: usual_target(bundle))
    if classes:
        address.keep("want", source.key("target"), usual, one_of(classes))
        return st.selectbox(
            "Wanted outcome", classes, classes.index(usual), **settings.widget("target")
        )
    ends = []
    for place, label, end in zip(st.columns(2), ("at least", "at most"), usual, strict=True):
        start = float(end) if np.isfinite(end) else None
        address.keep(label, source.key(label), start, optional(ANY_NUMBER))
        field = settings.clearable(label, start)
        ends.append(
            place.number_input(f"Wanted: {label}", format="%.15g", placeholder="No limit", **field)
        )
    return bundle.explainer.checked(Question(ends)).target


def choose_record(
    source: Source, bundle: Bundle, target: Any, address: Address
) -> pd.Series | None:
    usual_way = _TYPE if source.example_record else _ROW
    address.keep("record", source.key("way"), usual_way, one_of(_WAYS))
    way = st.segmented_control(
        "Record",
        _WAYS,
        default=usual_way,
        required=True,
        width="stretch",
        key=source.key("way"),
        persist_state="session",
    )
    if way == _UPLOAD:
        records = upload_records(source, "Records", "record_records")
        return None if records is None else _pick_row(source, records, "uploaded_row", 0)
    first = remembered(
        "record_first",
        (bundle.explainer, target),
        lambda: first_row_to_fix(bundle, target),
    )
    rows = len(bundle.table)
    row = address.keep("row", source.key(f"row_of_{rows}"), first + 1, number(1, rows)) - 1
    # Without an example to type over, start from the row last picked.
    start = bundle.explainer.as_record(source.example_record or bundle.table.iloc[[row]])
    key = source.key("typed" if source.example_record else f"typed_{row}")
    _keep_typed(address, bundle.explainer.features, start, key)
    if way == _ROW:
        return _pick_row(source, bundle.table, "row", first)
    return type_values(bundle, start, key)


def _keep_typed(address: Address, features: list[Feature], start: pd.Series, key: str) -> None:
    for feature in features:
        code = feature.read(start)
        usual = None if np.isnan(code) else feature.decode(code) if feature.is_category else code
        read = one_of(feature.categories) if feature.is_category else ANY_NUMBER
        address.keep(f"value.{feature.name}", _field_key(key, feature), usual, read)


def _field_key(key: str, feature: Feature) -> str:
    return f"{key}_{feature.name}_{feature.is_category}"


def upload_records(source: Source, label: str, key: str) -> pd.DataFrame | None:
    features = source.bundle.features
    upload = kept_upload(label, key=key, help="CSV or Excel, with the training table's columns.")
    st.download_button(
        "Download a template",
        lambda: to_csv_file(features.head(1)),
        "template.csv",
        key=f"{key}_template",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
    return upload and read_upload(upload, key, source.name, partial(read_table, like=features))


def _pick_row(source: Source, table: pd.DataFrame, name: str, first: int) -> pd.Series:
    row = 1
    if len(table) > 1:
        row = st.number_input(
            f"Row (1 to {len(table):,})",
            min_value=1,
            max_value=len(table),
            value=first + 1,
            key=source.key(f"{name}_of_{len(table)}"),
            persist_state="session",
        )
    record = table.iloc[[row - 1]].astype(object).iloc[0]
    ids = [f"{column}: {record[column]}" for column in source.bundle.left_out if column in record]
    if ids:
        st.caption(plain(" · ".join(ids[:3])[:200]))
    return record


def type_values(
    bundle: Bundle, start: pd.Series, key: str, columns: int = 2, persist: str | None = "session"
) -> pd.Series:
    """A field for each feature, beginning at `start`. Derived features follow by themselves."""
    typed = [feature for feature in bundle.explainer.features if feature.formula is None]
    values = {}
    is_long = len(typed) > _FIELDS_WITHOUT_SCROLLING * columns / 2
    with st.container(height=330 if is_long else "content", border=is_long):
        for at in range(0, len(typed), columns):
            for place, feature in zip(st.columns(columns, gap="xsmall"), typed[at:], strict=False):
                widget = {"key": _field_key(key, feature), "persist_state": persist}
                values[feature.name] = _field(place, feature, feature.read(start), widget)
    own_columns = [name for feature in bundle.explainer.features for name in feature.columns]
    return bundle.explainer.with_changes(start[own_columns], values)


def _field(place: Any, feature: Feature, code: float, widget: dict[str, Any]) -> Any:
    shared = {"label": plain(feature.label), **widget}
    if feature.is_category:
        index = None if np.isnan(code) else int(code)
        return place.selectbox(
            options=feature.categories, index=index, placeholder="Empty", **shared
        )
    value = None if np.isnan(code) else float(code)
    return place.number_input(
        value=value, step=feature.step, format="%.15g", placeholder="Empty", **shared
    )


def choose_locks(settings: Settings) -> None:
    labels = {feature.name: feature.label for feature in settings.grouped.explainer.features}
    ways, key = settings.rules_table["change"], settings.source.key("locks")
    locked = st.session_state[key] = list(ways.index[ways == "locked"])

    def apply() -> None:
        for name in set(locked) ^ set(st.session_state[key]):
            settings.set_locked(name, name not in locked)

    st.multiselect(
        "Locked",
        list(labels),
        format_func=labels.__getitem__,
        key=key,
        on_change=apply,
        placeholder="Nothing: any feature may change",
        wrap=True,
    )
