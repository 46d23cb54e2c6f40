"""The first view of an answer: one sentence, the prediction, and the before/after table."""

from collections.abc import Hashable
from typing import Any

import pandas as pd
import streamlit as st

from cfx_core.export import to_csv_file
from cfx_core.status import Status
from cfx_core.tables import category_key
from cfx_core.tabular import (
    Tweak,
    deciding_traits,
    report,
    rules_to_relax,
    traits_in_words,
    wording,
    working_values,
)
from cfx_core.text import capital
from pages.parts.before_after import draw_before_after
from pages.parts.jobs import job_result
from pages.parts.memory import remembered
from pages.parts.record.charts import draw_shift
from pages.parts.record.refits import await_refits, has_refits
from pages.parts.record.searches import ANSWER, Case, note_if_timed_out, searching
from pages.parts.text import plain, status_badge

_MOST_BUTTONS = 8
_STURDY_HELP = (
    "The smallest change only just crosses the line, so it may fail once the model is retrained. "
    "A sturdy one costs more, and retrained models are likely to accept it too."
)


def draw_answer(case: Case) -> None:
    """Draw the answer, or the rules to relax if there is none."""
    bundle, result = case.bundle, case.result
    best = result.tweaks[0] if result.tweaks else None
    st.subheader(plain(wording.sentence(result, bundle.outcome)), anchor=False)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        status_badge(result.status, wording.status_words(result.status, result.question))
        for_holds = st.container(horizontal=True, vertical_alignment="center", width="content")
        if notes := _notes(case):
            st.caption(plain(" ".join(notes)), width="content")
    note_if_timed_out(result.timed_out, ANSWER)
    if far := wording.outlier_words(result, bundle.explainer.features):
        st.caption(f":orange[:material/warning:] {plain(far)}")
    with st.container(horizontal=best is not None, gap="xsmall"):
        if best is not None:
            refusal_buttons(case, best, "record_refuse")
        elif result.status in (Status.IMPOSSIBLE, Status.NOT_FOUND):
            _draw_ways_out(case)
    draw_shift(result, best.prediction if best else None, key="record_shift")
    features = bundle.explainer.features
    table = remembered("record_rows", result, lambda: wording.before_after(features, result, best))
    draw_before_after(table, _also_works(case), result.question.rules.locked)
    traits = remembered("record_traits", result, lambda: deciding_traits(bundle.explainer, result))
    if traits:
        st.caption(f":material/balance: {plain(traits_in_words(traits, bundle.outcome))}")
    _draw_downloads(case, table)
    with for_holds:  # last, so that the retraining starts once the answer is on show
        _draw_holds(case)


def _draw_downloads(case: Case, table: pd.DataFrame) -> None:
    bundle, holds, name = case.bundle, _holds(case), case.name
    with st.container(horizontal=True):
        st.download_button(
            "Download this table",
            lambda: to_csv_file(report.marked(table, bundle.is_synthetic)),
            "before-and-after.csv",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )
        st.download_button(
            "Printable page",
            lambda: report.printable_page(bundle, case.result, name, holds),
            "answer.html",
            on_click="ignore",
            type="tertiary",
            icon=":material/print:",
        )


def refusal_buttons(case: Case, tweak: Tweak, key: str) -> None:
    """Draw a button for each of the `tweak`'s changes, which locks that feature."""
    for at, change in enumerate(tweak.chosen[:_MOST_BUTTONS]):
        st.button(
            f"I can't do that: {plain(change.label)}",
            key=f"{key}_{at}",
            icon=":material/lock:",
            size="small",
            on_click=case.settings.set_locked,
            args=[change.feature],
        )


def _holds(case: Case) -> Any:
    """How many retrained models accept the answer; None until that is known."""
    explainer, result = case.bundle.explainer, case.result
    if not (result.tweaks and has_refits(explainer)):
        return None
    records = [result.tweaks[0].record]
    return remembered("record_holds", result, lambda: explainer.holds(records, result.target)[0])


def _draw_holds(case: Case) -> None:
    explainer, sturdy = case.bundle.explainer, case.settings.sturdy
    if not (case.result.tweaks or sturdy.value):
        return
    await_refits(explainer)
    if holds := _holds(case):
        st.caption(capital(str(holds)), width="content")
    if has_refits(explainer) or sturdy.value:
        st.toggle(
            "Sturdy answer",
            help=plain(wording.sturdy_words(case.result) or _STURDY_HELP),
            **sturdy.widget(),
        )


def _notes(case: Case) -> list[str]:
    result, outcome, notes = case.result, case.bundle.outcome, []
    if result.status is Status.BEST_FOUND and result.lower_bound:
        cost = result.tweaks[0].cost
        notes.append(f"It costs {cost:.2f}, and nothing costs less than {result.lower_bound:.2f}.")
    truth, predicted = result.record.get(outcome), result.prediction.outcome
    if pd.notna(truth) and not result.prediction.probabilities:
        notes.append(f"In the data, {outcome} is {wording.show(truth)}.")
    elif pd.notna(truth) and not _is_same_class(truth, predicted, case.bundle.explainer.classes):
        notes.append(
            f"The data says “{wording.show(truth)}”, but the model predicts “{predicted}”. "
            "It is the prediction that is explained."
        )
    return notes


def _is_same_class(written: Any, predicted: Any, classes: list[Any]) -> bool:
    """A file may spell a class in its own way, unless that spelling is another class."""
    if written in classes:
        return written == predicted
    return category_key(written) == category_key(predicted)


def _also_works(case: Case) -> dict[Hashable, str]:
    explainer, result = case.bundle.explainer, case.result
    if result.question.sturdy:  # other values that this model accepts need not be sturdy
        return {}
    values = remembered("record_working", result, lambda: working_values(explainer, result))
    features = [feature for feature in explainer.features if feature.name in values]
    return {each.name: wording.values_words(each, values[each.name]) for each in features}


def _draw_ways_out(case: Case) -> None:
    explainer, result = case.bundle.explainer, case.result
    work = searching(
        result.question, lambda progress: rules_to_relax(explainer, result, progress=progress)
    )
    ways = job_result("record_relax", result, work)
    if ways is None:
        return
    if not ways:
        st.info("Dropping the rules gives no answer either.", icon=":material/lock:")
    for at, way in enumerate(ways[:3]):
        with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
            tweaks = way.result.tweaks
            then = wording.all_advice(tweaks[0]) if tweaks else "nothing needs to change"
            st.markdown(f"**{plain(capital(way.words))}**, then {plain(then)}.", width="stretch")
            st.button(
                "Unlock" if all(kind == "locked" for kind, _ in way.rules) else "Relax",
                key=f"record_relax_{at}",
                on_click=case.settings.relax_to,
                args=[way.result.question],
            )
