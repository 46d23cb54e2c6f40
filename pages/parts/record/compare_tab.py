"""The Compare tab: other answers to the same question."""

from dataclasses import replace
from time import perf_counter
from typing import Any

import streamlit as st

from cfx_core.jobs import Progress
from cfx_core.status import Status
from cfx_core.tabular import (
    METHODS,
    TALK_COSTS,
    Result,
    Tweak,
    effort_curve,
    evaluate,
    forbidden_changes,
    wording,
)
from cfx_core.text import capital, counted, joined, percent
from pages.parts.controls import keys_in_use
from pages.parts.jobs import job_result
from pages.parts.memory import has_changed
from pages.parts.record.answer import refusal_buttons
from pages.parts.record.charts import draw_curve, draw_shift
from pages.parts.record.inputs import type_values, value_controls
from pages.parts.record.learnt_methods import trained_explainer
from pages.parts.record.options_tab import typicality_words
from pages.parts.record.refits import has_refits
from pages.parts.record.searches import Case, note_if_timed_out, searching
from pages.parts.text import plain, status_badge

_ALTERNATIVES, _CARDS_IN_A_ROW = 5, 3


def draw_compare(case: Case) -> None:
    """Draw the choice of comparison, and the chosen one."""
    views = {
        "Alternatives": _draw_alternatives,
        "Effort and probability": _draw_curve,
        "The talk's method": _draw_talks_method,
        "All methods": _draw_all_methods,
        "Try your own values": _draw_own_values,
    }
    view = case.settings.view.draw(
        st.pills, "Compare with", required=True, label_visibility="collapsed"
    )
    views[view](case)


def _asked_again(case: Case, slot: str, doing: str, **changes: Any) -> Result | None:
    explainer, result = case.bundle.explainer, case.result
    question = replace(result.question, **changes)

    def work(progress: Progress) -> Result:
        return explainer.ask(result.record, question, lambda share, _: progress(share, doing))

    found = job_result(slot, (result, repr(changes)), searching(question, work))
    if found:
        note_if_timed_out(found.timed_out, slot)
    return found


def _draw_alternatives(case: Case) -> None:
    if not case.result.tweaks:
        st.caption("There is no change to find alternatives to.")
        return
    found = _asked_again(
        case, "record_alternatives", "Finding alternatives", alternatives=_ALTERNATIVES
    )
    if found is None:
        return
    st.caption(
        "Each plan leaves out at least one of the features of every plan before it."
        if len(found.tweaks) > 1
        else "No other plan was found that leaves out one of these features."
    )
    holds = _holds_in_words(case, found)
    for rank, tweak in enumerate(found.tweaks):
        if rank % _CARDS_IN_A_ROW == 0:
            places = st.columns(_CARDS_IN_A_ROW)
        with places[rank % _CARDS_IN_A_ROW].card(f"Plan {rank + 1}", key=f"record_plan_{rank}"):
            _draw_plan(found, tweak)
            st.caption(f"{typicality_words(replace(case, result=found), rank)} {holds[rank]}")
            with st.container(gap="xsmall"):
                refusal_buttons(case, tweak, f"record_plan_{rank}_refuse")


def _holds_in_words(case: Case, result: Result) -> list[str]:
    """How many retrained models accept each of the `result`'s tweaks, once that is known."""
    explainer, records = case.bundle.explainer, [tweak.record for tweak in result.tweaks]
    if not has_refits(explainer):
        return [""] * len(records)
    return [f"{capital(str(each))}." for each in explainer.holds(records, result.target)]


def _draw_plan(result: Result, tweak: Tweak) -> None:
    lines = (plain(capital(wording.advice(change))) for change in tweak.chosen)
    st.markdown("\n".join(f"- {line}" for line in lines))
    chances, outcome = tweak.prediction.probabilities, tweak.prediction.outcome
    reached = f"probability {percent(chances[result.target])}" if chances else None
    st.markdown(
        f"**Cost {tweak.cost:.3g}** · {reached or 'predicts ' + wording.outcome_words(outcome)}"
    )


def _draw_curve(case: Case) -> None:
    explainer, result = case.bundle.explainer, case.result
    if not explainer.has_probabilities:
        st.caption("This model gives only a class, so there is no probability to aim for.")
        return
    work = searching(
        result.question, lambda progress: effort_curve(explainer, result, progress=progress)
    )
    curve = job_result("record_curve", result, work)
    if curve is not None and curve.empty:
        st.caption("No probability was reached under these rules.")
    elif curve is not None:
        draw_curve(curve, result.target, result.question.cost)
        is_proven = Status.BEST_FOUND not in set(curve["status"])
        unproven = "" if is_proven else " Hollow points are not proven smallest."
        st.caption(
            f"Hover to see each change, or tap it. To ask for one, set its probability in "
            f"Options.{unproven}"
        )
    if curve is not None:
        note_if_timed_out(curve.attrs["timed_out"], "record_curve")


def _draw_talks_method(case: Case) -> None:
    st.caption(
        "Feature tweaking (Tolomei et al., 2017) moves the record ε past the thresholds of one "
        "positive path of one tree, and keeps the cheapest such move that flips the whole model."
    )
    if "epsilon" not in case.bundle.explainer.methods:
        st.info(
            "This model has no trees that CFX can read. All methods shows those that work on it.",
            icon=":material/info:",
        )
        return
    own_cost, settings = case.result.question.cost, case.settings
    for_epsilon, for_cost = st.columns(2)
    epsilon = settings.epsilon.draw(for_epsilon.select_slider, "ε, in standard deviations")
    cost = settings.talks_cost.draw(
        for_cost.selectbox, "Its cost", format_func=lambda name: capital(name.replace("_", " "))
    )
    changes = {
        "method": "epsilon",
        "sturdy": False,
        "epsilon": epsilon,
        "cost": cost if cost in TALK_COSTS else own_cost,
    }
    talks = _asked_again(case, "record_epsilon", "Checking candidates", **changes)
    if talks is None:
        return
    sides = {
        "Sturdy answer" if case.result.question.sturdy else "Exact search": case.result,
        "The talk's method": talks,
    }
    for place, (title, result) in zip(st.columns(2), sides.items(), strict=True):
        with place.card(title):
            status_badge(result.status, wording.status_words(result.status, result.question))
            if result.tweaks:
                # Both are priced in the same cost, whichever one the talk's method chose by.
                _draw_plan(
                    result, evaluate(case.bundle.explainer, case.result, result.tweaks[0].record)
                )


def _draw_all_methods(case: Case) -> None:
    if case.result.status is Status.ALREADY_MET:
        st.caption("No change is needed, so there is nothing to compare.")
        return
    st.caption(
        "The same question, put to every method that works on this model. The agent and the "
        "generator are trained once for each model and outcome; times leave that out."
    )
    methods = case.bundle.explainer.methods
    # The methods that read trees have a row of their own.
    for reads_trees in (True, False):
        if row := [each for each in methods if METHODS[each].reads_trees == reads_trees]:
            for place, method in zip(st.columns(_CARDS_IN_A_ROW), row, strict=False):
                title = wording.method_name(method)
                with place.card(title, key=f"record_card_{method}", height="stretch"):
                    st.caption(METHODS[method].summary)
                    _draw_method(case, method)


def _draw_method(case: Case, method: str) -> None:
    record, question = (
        case.result.record,
        replace(case.result.question, method=method, sturdy=False),
    )
    explainer = case.bundle.explainer
    if METHODS[method].is_learnt:
        if (trained := trained_explainer(explainer, question)) is None:
            return
        explainer = trained

    def work(progress: Progress) -> tuple[Result, float]:
        explainer.prepare(method, question.target, seed=question.seed, progress=progress)
        started = perf_counter()
        return explainer.ask(record, question, progress), perf_counter() - started

    slot, inputs = f"record_method_{method}", (explainer, case.result)
    done = job_result(slot, inputs, searching(question, work), wait_seconds=0.5)
    if done is None:
        return
    result, seconds = done
    status_badge(result.status)
    if result.fell_back and result.tweaks:
        st.markdown("**It found nothing itself.** This is the plain search's answer.")
    if result.tweaks:
        _draw_plan(result, result.tweaks[0])
        typical = typicality_words(replace(case, result=result), 0)
        st.caption(f"{typical} {_holds_in_words(case, result)[0]}")
    note_if_timed_out(result.timed_out, slot)
    calls, rows = counted(result.model_calls, "model call"), counted(result.model_rows, "row")
    st.caption(f"{1000 * seconds:,.0f} ms · {calls} · {rows}")


def _draw_own_values(case: Case) -> None:
    result, settings = case.result, case.settings
    start = result.tweaks[0].record if result.tweaks else result.record
    chart = st.container()
    scope = f"{settings.source.name}_tried"
    fields = value_controls("record_tried", case.bundle, start, scope)
    if has_changed(f"record_{scope}", repr(start.tolist())):  # start again from each new answer
        in_use = keys_in_use("record")
        for control in fields.values():
            if control.key in in_use:
                control.reset()
    record = type_values("record_tried", case.bundle, start, fields, columns=4)
    own = evaluate(case.bundle.explainer, result, record)
    with chart:
        predicted = wording.outcome_words(own.prediction.outcome, case.bundle.outcome)
        st.markdown(
            f"With these values, the model predicts **{plain(predicted)}**. Cost {own.cost:.3g}."
        )
        if forbidden := forbidden_changes(case.bundle.explainer, result, own):
            locked = result.question.rules.locked
            names = [
                f"{each.label} is locked"
                if each.feature in locked
                else f"{each.label} may not be {wording.show(each.after)}"
                for each in forbidden
            ]
            st.warning(f"This breaks your rules: {plain(joined(names))}.", icon=":material/lock:")
        draw_shift(result, own.prediction, key="record_own_shift", then="Yours")
