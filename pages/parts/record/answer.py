"""The first view of an answer: one sentence, the prediction, and the before/after table."""

from collections.abc import Hashable
from functools import partial

import pandas as pd
import streamlit as st

from cfx_core.export import to_csv_file
from cfx_core.status import Status
from cfx_core.tables import category_key
from cfx_core.tabular import Tweak, report, rules_to_relax, wording, working_values
from cfx_core.text import capital
from pages.parts.before_after import draw_before_after
from pages.parts.jobs import job_result
from pages.parts.memory import remembered
from pages.parts.record.charts import draw_shift
from pages.parts.record.searches import Case, searching
from pages.parts.text import plain, status_badge

_MOST_BUTTONS = 8


def draw_answer(case: Case) -> None:
    """Draw the answer, or the rules to relax if there is none."""
    bundle, result = case.bundle, case.result
    best = result.tweaks[0] if result.tweaks else None
    st.subheader(plain(wording.sentence(result, bundle.outcome)), anchor=False)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        status_badge(result.status)
        if notes := _notes(case):
            st.caption(plain(" ".join(notes)), width="content")
    with st.container(horizontal=best is not None, gap="xsmall"):
        if best is not None:
            refusal_buttons(case, best, "record_refuse")
        elif result.status in (Status.IMPOSSIBLE, Status.NOT_FOUND):
            _draw_ways_out(case)
    draw_shift(result, best.prediction if best else None, key="record_shift")
    table = wording.before_after(bundle.explainer.features, result, best)
    draw_before_after(table, _also_works(case), result.question.rules.locked)
    st.download_button(
        "Download this table",
        lambda: to_csv_file(report.marked(table, bundle.is_synthetic)),
        "before-and-after.csv",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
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


def _notes(case: Case) -> list[str]:
    result, outcome, notes = case.result, case.bundle.outcome, []
    if result.status is Status.BEST_FOUND and result.lower_bound:
        cost = result.tweaks[0].cost
        notes.append(f"It costs {cost:.2f}, and nothing costs less than {result.lower_bound:.2f}.")
    truth, predicted = result.record.get(outcome), result.prediction.outcome
    if pd.notna(truth) and not result.prediction.probabilities:
        notes.append(f"In the data, {outcome} is {wording.show(truth)}.")
    elif pd.notna(truth) and category_key(truth) != category_key(predicted):
        notes.append(
            f"The data says “{wording.show(truth)}”, but the model predicts “{predicted}”. "
            "It is the prediction that is explained."
        )
    return notes


def _also_works(case: Case) -> dict[Hashable, str]:
    explainer, result = case.bundle.explainer, case.result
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
        st.info("No single rule was found whose removal would be enough.", icon=":material/lock:")
    for at, way in enumerate(ways[:3]):
        with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
            tweaks = way.result.tweaks
            then = wording.all_advice(tweaks[0]) if tweaks else "nothing needs to change"
            st.markdown(f"**{plain(capital(way.words))}**, then {plain(then)}.", width="stretch")
            if len(way.rules) == 1 and way.rules[0][0] == "locked":
                unlock = partial(case.settings.set_locked, way.rules[0][1], is_locked=False)
                st.button("Unlock", key=f"record_unlock_{at}", on_click=unlock)
