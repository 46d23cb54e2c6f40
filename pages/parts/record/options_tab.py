"""The Options tab: the table of rules, and the settings of the search."""

from functools import partial

import pandas as pd
import streamlit as st

from cfx_core.errors import InputError
from cfx_core.tables.reader import TABLE_TYPES
from cfx_core.tabular import rules_table
from pages.parts.controls import Choice, mirror
from pages.parts.memory import remembered
from pages.parts.record.searches import Case
from pages.parts.record.settings import COST_WORDS, TYPICALITY_WORDS, Settings
from pages.parts.text import plain

_LOADING_FAULT = "record_rules_fault"
_SET_BELOW = "Set this with Categories, under the table."


def draw_options(settings: Settings, case: Case | None) -> None:
    """Draw the tab. `case` is None while there is no answer."""
    _draw_settings(settings, case)
    _draw_rules(settings)


def _draw_settings(settings: Settings, case: Case | None) -> None:
    explainer = settings.source.bundle.explainer
    cost, most, probability, typical = st.columns([6, 4, 4, 5])
    settings.cost.draw(
        cost.selectbox,
        "What counts as small",
        format_func=COST_WORDS.__getitem__,
        help="A number's change is measured in standard deviations of its column, and another "
        "category counts as 1. Effort adds 0.5 for each changed feature.",
    )
    most.number_input(
        "Most changes",
        min_value=0,
        step=1,
        placeholder="No limit",
        value=None,  # so that it can be emptied
        **settings.max_changes.widget(),
    )
    probability.number_input(
        "Least probability (%)",
        min_value=0,
        max_value=100,
        value=None,
        step=5,
        placeholder="Just flip it",
        # One that was set for another model must stay within reach, to be cleared.
        disabled=not (explainer.has_probabilities or settings.probability.value is not None),
        help=None if explainer.has_probabilities else "This model gives no probabilities.",
        **settings.probability.widget(),
    )
    settings.typicality.draw(
        typical.selectbox,
        "Require a typical result",
        format_func=lambda share: TYPICALITY_WORDS.get(share, f"Not in the oddest {share:.0%}"),
        help="Compared, by an isolation forest, with the rows that have the wanted outcome.",
    )
    if case is not None and case.result.tweaks:
        result = case.result
        typical.caption(remembered("record_typical", result, lambda: typicality_words(case, 0)))
    cost.toggle(
        "Keep values on each column's step",
        wrap=True,
        help="Whole numbers stay whole, and a column typed to one decimal stays at one.",
        **settings.round_values.widget(),
    )


def typicality_words(case: Case, rank: int) -> str:
    """A sentence on how typical the answer at `rank` is of rows with the wanted outcome."""
    result = case.result
    share = case.bundle.explainer.typicality(result.tweaks[rank].record, result.target)
    if share is None:
        return "Too few rows have this outcome to say what is typical."
    return f"More typical than {share:.0%} of the rows with this outcome."


def _draw_rules(settings: Settings) -> None:
    table, features = settings.rules_table, settings.grouped.explainer.features
    key = f"{settings.editor_key}_{hash(tuple(table.index))}"

    def apply() -> None:
        # A cell that is put back to how it began drops out of the editor's list.
        settings.rule_edits.set(st.session_state["record_rules_earlier_edits"])
        for row, cells in st.session_state[key]["edited_rows"].items():
            for column, value in cells.items():
                settings.edit(table.index[row], column, value)

    # The editor keeps its edits on top of the table that it began with, so that must not change.
    if key not in st.session_state:
        shown = table.astype({"formula": "str"})
        for name in rules_table.NUMBER_COLUMNS:
            shown[name] = pd.to_numeric(table[name], errors="coerce").astype(float)
        for name in rules_table.LIST_COLUMNS:
            shown[name] = [list(cell or []) for cell in table[name]]
        shown.insert(0, "feature", [feature.label for feature in features])
        st.session_state["record_rules_earlier_edits"] = settings.rule_edits.value
        st.session_state["record_rules_shown"] = shown.reset_index(drop=True)
    column = st.column_config
    st.data_editor(
        st.session_state["record_rules_shown"],
        key=key,
        on_change=apply,
        hide_index=True,
        placeholder="",
        alt="The rules, with a row for each feature",
        column_config={
            "feature": column.TextColumn("Feature", disabled=True, pinned=True),
            "change": column.SelectboxColumn(
                "May change", options=[rules_table.FREELY, *rules_table.DIRECTIONS], required=True
            ),
            "lowest": column.NumberColumn("Lowest", help="By default, the data's lowest."),
            "highest": column.NumberColumn("Highest", help="By default, the data's highest."),
            "step": column.NumberColumn("Step", help="A changed value is a multiple of this."),
            "difficulty": column.NumberColumn(
                "Difficulty", help="2 doubles its cost; 0.5 halves it."
            ),
            # A grid offers the same choices in every row, so these two are set under it.
            "allowed": column.ListColumn("Allowed categories", disabled=True, help=_SET_BELOW),
            "order": column.ListColumn("Order of categories", disabled=True, help=_SET_BELOW),
            "at most": column.MultiselectColumn(
                "At most",
                options=[str(each.name) for each in features if not each.is_category],
                help="Other numbers that this one may not exceed.",
            ),
            "formula": column.TextColumn(
                "Computed as",
                help="Such as debt / income. Put `backticks` round names with spaces.",
            ),
        },
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("To edit a cell, double-click it or press Enter.")
        _offer_categories(settings)
        settings.time_limit.draw(
            st.selectbox,
            "Time limit",
            format_func="Search for up to {:g} s".format,
            label_visibility="collapsed",
            width=200,
        )
        st.button("Reset rules", icon=":material/undo:", on_click=settings.reset_rules)
        st.download_button(
            "Download rules",
            settings.rules_file(),
            "rules.csv",
            on_click="ignore",
            icon=":material/download:",
        )
        _offer_loading(settings)


def _offer_categories(settings: Settings) -> None:
    features = {each.name: each for each in settings.grouped.explainer.features if each.is_category}
    if not features:
        return
    with st.popover("Categories", icon=":material/category:", key="record_categories"):
        name = Choice("record", "categories_of", features, scope=settings.source.name).draw(
            st.selectbox, "Feature", format_func=lambda name: features[name].label, width=360
        )
        own, table = [str(each) for each in features[name].categories], settings.rules_table

        def choose(column: str, label: str, if_empty: str) -> None:
            apply = partial(settings.set_cell, name, column)
            chosen = [str(each) for each in table.at[name, column] or []]
            st.multiselect(
                label,
                list(dict.fromkeys([*own, *chosen])),
                placeholder=if_empty,
                wrap=True,
                width=360,
                **mirror(f"record_categories_{column}_{name}", chosen, apply),
            )

        choose("allowed", "Allowed categories", "Any")
        choose("order", "Order of categories: all of them, lowest first", "No order")


def _offer_loading(settings: Settings) -> None:
    # A new key empties the box, so that the same file can be loaded again after other edits.
    key = f"{settings.editor_key}_file"

    def load() -> None:
        if file := st.session_state[key]:
            try:
                settings.load_rules(file)
            except InputError as error:
                st.session_state[_LOADING_FAULT] = f"Your rules are unchanged. {error}"
            else:
                st.toast(f"The rules are now those of {plain(file.name)}.")

    with st.popover("Load rules", icon=":material/upload:"):
        st.file_uploader(
            "A file of rules, from this page or from a study. It replaces yours.",
            type=TABLE_TYPES,
            key=key,
            on_change=load,
        )
        if fault := st.session_state.pop(_LOADING_FAULT, None):
            st.error(plain(fault), icon=":material/error:")
