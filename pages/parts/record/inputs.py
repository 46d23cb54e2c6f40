"""The record to explain, and the outcome wanted for it."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cfx_core.export import to_csv_file
from cfx_core.tables import read_table
from cfx_core.tabular import (
    Bundle,
    Feature,
    Question,
    RecordNames,
    first_row_to_fix,
    starting_range,
    usual_target,
    wording,
)
from cfx_core.text import capital
from pages.parts.checks import number, optional
from pages.parts.controls import Choice, Control, keys_in_use, mirror
from pages.parts.links import Address
from pages.parts.memory import remembered
from pages.parts.record.settings import ANY_NUMBER, Settings
from pages.parts.record.sources import ModelSource
from pages.parts.text import plain
from pages.parts.uploads import kept_upload, read_upload

_WAYS = _TYPE, _ROW, _UPLOAD = "Type values", "Pick a row", "Upload"
_FIELDS_WITHOUT_SCROLLING = 8
_MOST_FIELDS = 30  # each takes a millisecond or two of every redraw
_MOST_OFFERS = 12


def choose_target(source: ModelSource, address: Address, for_question: Any = st) -> Any:
    """Draw the wanted outcome, and return it: a class, or the ends of a range.

    While it is not clear what is wanted, ask in the container `for_question`, and return None.
    """
    bundle = source.bundle
    usual = remembered("record_target", bundle, lambda: usual_target(bundle))
    if classes := bundle.explainer.classes:
        wanted = Choice("record", "want", classes, usual, scope=source.rules_scope)
        address.keep(wanted)
        index = None if usual is None else 0
        target = wanted.draw(st.selectbox, "Wanted outcome", index=index, placeholder="Choose one")
        if target is None:
            offers = {each: partial(wanted.set, each) for each in classes[:_MOST_OFFERS]}
            _ask_for_target(for_question, bundle, offers)
        return target
    limits, ends = [], usual or (-np.inf, np.inf)
    for place, label, end in zip(st.columns(2), ("at least", "at most"), ends, strict=True):
        start = float(end) if np.isfinite(end) else None
        limits.append(
            Control("record", label, start, optional(ANY_NUMBER), scope=source.rules_scope)
        )
        address.keep(limits[-1])
        place.number_input(
            f"Wanted: {label}",
            value=None,
            format="%.15g",
            placeholder="No limit",
            **limits[-1].widget(),
        )
    if all(limit.value is None for limit in limits):
        top = remembered("record_top", bundle, lambda: starting_range(bundle))
        _ask_for_target(for_question, bundle, {top: partial(limits[0].set, top[0])})
        return None
    return bundle.explainer.checked(Question([limit.value for limit in limits])).target


def _ask_for_target(place: Any, bundle: Bundle, offers: Mapping[Any, Callable[[], None]]) -> None:
    with place.container():
        name = "outcome" if bundle.outcome is None else bundle.outcome
        st.subheader(f"What should the model predict for {plain(name)}?", anchor=False)
        st.caption(
            "The names do not say which outcome is the good one."
            if bundle.explainer.classes
            else "Type a limit under Wanted, or aim for the top quarter of the predictions."
        )
        with st.container(horizontal=True):
            for at, (target, choose) in enumerate(offers.items()):
                words = capital(wording.outcome_words(target))
                st.button(plain(words), key=f"record_offer_{at}", on_click=choose)


def choose_record(
    source: ModelSource, bundle: Bundle, target: Any, address: Address
) -> tuple[pd.Series, str] | None:
    """Draw the ways to give a record. Return it and its name, or None while a file is awaited."""
    usual_way = _TYPE if source.example_record else _ROW
    ways = Choice("record", "record", _WAYS, usual_way, scope=source.name)
    address.keep(ways)
    way = ways.draw(st.segmented_control, "Record", required=True, width="stretch")
    if way == _UPLOAD:
        records = upload_records(source, "Records", "record_records")
        if records is None:
            return None
        return _pick_row(source, records, _row_control(source, "uploaded_row", records, 0))
    first = remembered(
        "record_first", (bundle.explainer, target), lambda: first_row_to_fix(bundle, target)
    )
    row_control = _row_control(source, "row", bundle.table, first)
    row = address.keep(row_control) - 1
    # Without an example to type over, start from the row last picked.
    start = bundle.explainer.as_record(source.example_record or bundle.table.iloc[[row]])
    scope = f"{source.name}_typed" if source.example_record else f"{source.name}_typed_{row}"
    fields = value_controls("record_typed", bundle, start, scope)
    address.keep_all(fields.values())
    if way == _ROW:
        return _pick_row(source, bundle.table, row_control)
    return type_values("record_typed", bundle, start, fields), "Typed values"


def value_controls(
    slot: str, bundle: Bundle, start: pd.Series, scope: str
) -> dict[Hashable, Control]:
    """A control for each feature, by its name, whose default is its value in `start`."""
    inputs = (bundle.explainer, repr(start.tolist()), scope)
    return remembered(slot, inputs, lambda: _value_controls(bundle, start, scope))


def _value_controls(bundle: Bundle, start: pd.Series, scope: str) -> dict[Hashable, Control]:
    controls: dict[Hashable, Control] = {}
    for feature in bundle.explainer.features:
        name, code = f"value.{feature.name}", feature.read(start)
        # A column can be made a category, and its typed number must not follow it.
        if feature.is_category:
            category = None if np.isnan(code) else feature.decode(code)
            controls[feature.name] = Choice(
                "record", name, feature.categories, category, scope=f"{scope}_category"
            )
        else:
            amount = None if np.isnan(code) else float(code)
            check = optional(ANY_NUMBER) if amount is None else ANY_NUMBER
            controls[feature.name] = Control("record", name, amount, check, scope=scope)
    return controls


def upload_records(source: ModelSource, label: str, key: str) -> pd.DataFrame | None:
    """Draw an upload box for records like the source's. Return them once they are read."""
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


def _row_control(source: ModelSource, name: str, table: pd.DataFrame, first: int) -> Control[int]:
    """Rows count from 1 here. A table of another length starts again at the position `first`."""
    rows = len(table)
    return Control("record", name, first + 1, number(1, rows), scope=f"{source.name}_{rows}")


def _pick_row(
    source: ModelSource, table: pd.DataFrame, control: Control[int]
) -> tuple[pd.Series, str]:
    """The control holds the record's place in `table`, but the visitor sees its row in the file."""
    explainer, at = source.bundle.explainer, control.value - 1
    # The table is kept too, so that no other can get its `id`.
    names, _ = remembered(
        "record_names", (explainer, id(table)), lambda: (RecordNames(table, explainer), table)
    )
    rows = names.rows
    first, last = min(rows), max(rows)

    def go_to(row: int) -> None:
        # A row that is no record, such as a blank one, is stepped over.
        if row > rows[at]:
            nearest = min(each for each in rows if each >= row)
        else:
            nearest = max(each for each in rows if each <= row)
        control.set(rows.index(nearest) + 1)

    if len(table) > 1:
        st.number_input(
            f"Row ({first} to {last:,})",
            first,
            last,
            help="As a spreadsheet counts them: the header is a row too.",
            **mirror(f"{control.key}_in_file", rows[at], go_to),
        )
    if names.id_column is not None:
        st.caption(plain(names[at][:200]))
    return table.iloc[[at]].astype(object).iloc[0], names[at]


def type_values(
    slot: str, bundle: Bundle, start: pd.Series, controls: dict[Hashable, Control], columns: int = 2
) -> pd.Series:
    """Draw the `value_controls`, and return their record. Derived features follow by themselves."""
    typed = [feature for feature in bundle.explainer.features if feature.formula is None]
    if len(typed) > _MOST_FIELDS:
        typed = _find_features(slot, typed, controls)
    values = {}
    is_long = len(typed) > _FIELDS_WITHOUT_SCROLLING * columns / 2
    with st.container(height=330 if is_long else "content", border=is_long):
        for at in range(0, len(typed), columns):
            # Unlike columns, which stack on a phone, a row wraps only where it must.
            row = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
            for feature in typed[at : at + columns]:
                values[feature.name] = _field(row, feature, controls[feature.name])
    own_columns = [name for feature in bundle.explainer.features for name in feature.columns]
    return bundle.explainer.with_changes(start[own_columns], values)


def _find_features(
    slot: str, features: list[Feature], controls: dict[Hashable, Control]
) -> list[Feature]:
    """Draw a search box. Return its first matches, and any feature whose value was typed over."""
    page, _, name = slot.partition("_")
    sought = st.text_input(
        "Find a feature",
        placeholder="Part of its name",
        icon=":material/search:",
        live="200ms",
        **Control(page, f"find_{name}", "", str).widget(),
    )
    words = sought.strip().casefold()
    matches = [each for each in features if words in each.label.casefold()]
    # The shortest names first, or “gene 1” could be lost among “gene 1000” and its like.
    best = sorted(matches, key=lambda each: len(each.label)) if words else matches
    shown = {each.name for each in best[:_MOST_FIELDS]}
    in_use = keys_in_use(page)
    for feature_name, control in controls.items():
        if control.key in in_use and control.value != control.default:
            shown.add(feature_name)
    if not matches:
        st.caption("No feature has that in its name.")
    elif len(matches) > _MOST_FIELDS:
        st.caption(f"{_MOST_FIELDS} of {len(matches):,} are shown, and any that you changed.")
    return [each for each in features if each.name in shown]


def _field(place: Any, feature: Feature, control: Control) -> Any:
    # Streamlit lets a field be emptied if its own default is None: so only those that began empty.
    label, is_empty = plain(feature.label), control.default is None
    if isinstance(control, Choice):
        return control.draw(
            place.selectbox, label, index=None if is_empty else 0, placeholder="Empty"
        )
    return place.number_input(
        label,
        value=None if is_empty else "min",
        step=feature.step,
        format="%.15g",
        placeholder="Empty",
        **control.widget(),
    )


def choose_locks(settings: Settings) -> None:
    """Draw the list of locked features, which is a view of the rules table."""
    labels = {feature.name: feature.label for feature in settings.grouped.explainer.features}
    ways = settings.rules_table["change"]
    locked = list(ways.index[ways == "locked"])

    def apply(chosen: list[Hashable]) -> None:
        for name in set(locked) ^ set(chosen):
            settings.set_locked(name, name not in locked)

    st.multiselect(
        "Locked",
        list(labels),
        format_func=labels.__getitem__,
        placeholder="Nothing: any feature may change",
        wrap=True,
        **mirror(f"record_{settings.source.name}_locks", locked, apply),
    )
