"""The Model tab: which model to train, what its columns mean, and saving it."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from cfx_core.tables import row_numbers
from cfx_core.tabular import Bundle
from pages.parts.downloads import saved_bundle
from pages.parts.record.settings import Settings
from pages.parts.record.sources import choose_kind

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 1000, 100


def draw_model(settings: Settings, bundle: Bundle | None, target: Any) -> None:
    """Draw the tab. `bundle` is None while the rules have an error, and cannot then be saved."""
    for_kind, for_rest = st.columns([2, 3])
    if settings.source.is_trained_here:
        with for_kind:
            choose_kind()
    if "exact" not in settings.source.bundle.explainer.methods:
        for_kind.caption(
            "CFX can read neither trees nor linear weights in this model, so it searches by "
            "asking it. Every answer works, but none is proven smallest."
        )
    base = settings.source.bundle
    with for_rest:
        if base.trials:
            measure = "AUC" if base.explainer.classes else "R²"
            scores = pd.Series(base.trials).sort_values(ascending=False).map("{:.3f}".format)
            st.table(
                scores.rename(f"{measure} over 10 folds").rename_axis("Model"), border="horizontal"
            )
        _draw_suggestions(settings)
    if bundle is not None:
        question = replace(settings.question(bundle, target), epsilon=settings.epsilon.value)
        asked = bundle.with_question(question)
        for_kind.download_button(
            "Save the model and its rules",
            lambda: saved_bundle(asked),
            "model.cfx",
            on_click="ignore",
            icon=":material/save:",
        )
        for_kind.caption("The file holds the training table too. Open it under Your own data.")
    rows, width = base.table.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS], base.table.shape[1]
    part = f"The first {len(rows):,} of" if len(rows) < len(base.table) else "All"
    kind = "synthetic rows" if base.is_synthetic else "rows"
    cut = f", in the first {_PREVIEW_COLUMNS} of {width:,} columns"
    for_rest.caption(f"{part} {len(base.table):,} {kind}{cut if width > _PREVIEW_COLUMNS else ''}")
    for_rest.dataframe(rows.set_axis(row_numbers(rows)), height=280, alt="The training table")


def _draw_suggestions(settings: Settings) -> None:
    suggested = settings.suggestions
    if suggested.groups:
        st.multiselect(
            "These look like one-hot groups. Treat as one feature each:",
            list(suggested.groups),
            format_func=lambda name: f"{name} ({len(suggested.groups[name])} columns)",
            **settings.groups.widget(),
        )
    if suggested.categories:
        st.multiselect(
            "These hold a few whole numbers, which may be codes. Treat as categories:",
            suggested.categories,
            **settings.categories.widget(),
        )
