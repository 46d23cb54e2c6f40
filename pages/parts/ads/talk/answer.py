"""An ad's predicted quality, and its plans as cards."""

import re
from functools import partial

import streamlit as st

from cfx_core.ads import advice
from cfx_core.ads.brief import client_brief
from cfx_core.ads.features import Ad, Reading
from cfx_core.ads.model import GOOD, AdModel
from cfx_core.ads.plans import Plan, next_plan, quality
from cfx_core.status import TIMED_OUT
from cfx_core.tabular import Change, Question
from pages.parts.ads.handover import draw_handover
from pages.parts.ads.talk.rules import draw_rules_in_force, lock, rules_in_words
from pages.parts.memory import remembered
from pages.parts.text import plain


def draw_answer(model: AdModel, ad: Ad, reading: Reading, question: Question) -> None:
    """Draw the predicted quality of `ad`, and the plans that reach the `question`'s aim."""
    features, aim = reading.features, question.min_probability or 0.0
    explainer, values = model.bundle.explainer, repr(reading.parts)
    now = remembered(
        "ads_quality", (model, values), lambda: explainer.predict(features).probabilities[GOOD]
    )
    verdict = "That meets" if now >= aim else "Here is how to reach"
    heading = st.empty()
    say = partial(heading.subheader, anchor=False)
    score = f"Predicted quality: {advice.score(now, aim)}."
    say(f"{score} {verdict} the aim of {aim:.0%}.")
    st.caption(model.meaning)
    for warning in advice.warnings(reading):
        st.warning(warning, icon=":material/visibility_off:")
    draw_rules_in_force()
    inputs = (model, values, repr(question))
    plans: list[Plan] = []
    find = partial(next_plan, model, features, question, plans)
    with st.container():
        # One at a time, so that the first shows while the next is being found.
        while plan := remembered(f"ads_plan_{len(plans)}", inputs, find):
            plans.append(plan)
            _draw_plan(len(plans), plan, reading, aim)
    if now >= aim:
        st.success("Nothing needs to change. To aim higher, see Options.", icon=":material/check:")
    elif not plans:
        say(f"{score} No plan was found that reaches {aim:.0%}.")
        st.info("Unlock something, or lower the aim under Options.", icon=":material/lock:")
    draw_handover(partial(client_brief, model, ad, reading, now, aim, plans, rules_in_words()))


def _draw_plan(number: int, plan: Plan, reading: Reading, aim: float) -> None:
    name = plan.name(number)
    with st.container(border=True, gap="xsmall"):
        st.markdown(
            f"##### {name} :green-badge[to {advice.score(quality(plan.tweak), aim)}]", anchors=False
        )
        _draw_changes(f"ads_refuse_{number}", plan.tweak.chosen, reading)
        if following := advice.consequences(plan.tweak):
            st.caption(plain(following))
        if plan.timed_out:
            st.caption(f":material/timer: {TIMED_OUT}")
    if plan.whole:
        reached = advice.score(quality(plan.whole), aim)
        with st.expander(f"These three fall short of the aim. See the rest, which reach {reached}"):
            _draw_changes("ads_refuse_later", plan.later, reading)


def _with_code(text: str) -> str:
    """Show HTML tags as code: `plain` adds invisible characters, which would be copied too."""
    parts = re.split("(<[^`]*>)", text)
    return "".join(f"`{part}`" if at % 2 else plain(part) for at, part in enumerate(parts))


def _draw_changes(key: str, changes: list[Change], reading: Reading) -> None:
    for at, change in enumerate(changes):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            how = _with_code(advice.how_to(change, reading.found))
            st.markdown(f"**{plain(advice.advice(change))}.**  \n:small[{how}]", width="stretch")
            st.button(
                "I can't do that",
                key=f"{key}_{at}",
                icon=":material/lock:",
                size="small",
                on_click=lock,
                args=[change.feature],
            )
